import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import psutil
import pytest

pytest.importorskip("papermill")

from reprolib._core import paths
from reprolib.suite import catalogue, execution, pages, results
from reprolib.suite.cli import main
from reprolib.suite.store import Store


def stored(out="_build"):
    return results.read(Path(out, "results.json"))


def verdicts():
    return {claim["id"]: claim["verdict"] for claim in stored()["claims"]}


def test_list_prints_the_claims(project, capsys):
    assert main(["list", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == [
        {"id": f"toy:{name}", "title": "The mean is zero", "notebook": f"toy/{name}"}
        for name in ("first", "second")
    ]


@pytest.mark.parametrize("name", ["toy:first", "first", "toy/first", "notebooks/toy/first.ipynb"])
def test_a_notebook_answers_to_its_claims_name_and_path(project, name):
    assert [notebook.name for notebook in catalogue.select([name])] == ["toy/first"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["toy:frist"], "Did you mean 'toy:first'"),
        (["-p", "shfit", "1"], "'shfit'. Did you mean 'shift'"),
        (["-p", "n", "many"], "parameter 'n' must be a whole number"),
        (["-p", "n", "1e12"], "from 2 to 10,000"),
        (["-p", "shift", "-d1**2"], "got '-d1**2'"),
        (["-p", "n", "5", "first", "-p", "n", "6"], "'n' is given more than once"),
        (["--seed", "1", "-p", "seed", "2"], "'seed' is given more than once"),
        (["--seed", "-1"], "parameter 'seed'"),
        (["--out", "project/_toc.yml"], "cannot write to --out"),
        (["--out", "project"], "reprolib did not write it"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(project, capsys, arguments, message):
    before = sorted(Path().rglob("*"))
    assert main(["run", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert sorted(Path().rglob("*")) == before


@pytest.mark.slow
def test_a_run_is_kept_and_one_notebook_leaves_the_others_results(project, capsys):
    out = Path("o{u}t")
    (out / "notebooks").mkdir(parents=True)
    (out / "notebooks/mine.txt").write_text("mine")

    def run(*arguments):
        assert main(["run", "--out", str(out), *arguments]) == 0
        return stored(out), capsys.readouterr().err

    whole, log = run()
    assert "2 to run" in log
    assert whole["complete"] and (whole["seed"], whole["profile"]) == (0, "quick")
    assert [claim["verdict"] for claim in whole["claims"]] == ["confirmed"] * 2

    subset, log = run("toy:first")
    assert "0 to run" in log and subset == whole

    changed, log = run("first", "-p", "n", "1e3")
    assert "1 to run" in log and changed["notebooks"][0]["parameters"] == {"n": 1000}
    assert changed["claims"][1] == whole["claims"][1] and not changed["complete"]

    again, log = run()  # one notebook, so on every core: --jobs changes no number
    assert "1 to run" in log and again == whole
    assert (out / "notebooks/mine.txt").read_text() == "mine"

    project("second", "edited = True")
    left, log = run("first")
    assert "leaves out toy/second, as its source" in log
    assert left["claims"] == whole["claims"][:1] and not left["complete"]


@pytest.mark.slow
def test_a_wrong_claim_fails_the_run(project, capsys):
    assert main(["run", "-p", "shift", "3"]) == 1
    assert set(verdicts().values()) == {"failed"} and not stored()["complete"]
    assert "toy:first: check failed: zero" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("parameter", "status", "verdict", "reason"),
    [
        (["shift", "9"], 0, "not-applicable", "the shift is nine"),
        (["n", "3"], 1, "inconclusive", "the control “one” was not rejected: raise the number"),
    ],
)
@pytest.mark.slow
def test_an_undecided_claim_says_why(project, capsys, parameter, status, verdict, reason):
    assert main(["run", "first", "-p", *parameter]) == status
    (claim,) = stored()["claims"]
    assert claim["verdict"] == verdict and claim["reason"].startswith(reason)
    assert f"toy:first: {verdict}: {reason}" in capsys.readouterr().out
    (paths.NOTEBOOKS / "toy/second.ipynb").unlink()  # a book shows every notebook of its project
    generated = pages.Book(Path("_build"), paths.SOURCES).macros("generated.md")
    assert reason in generated["scoreboard"]("toy") and verdict in generated["tally"]()
    outputs = Store(Path("_build")).load("toy/first").cells[3].outputs
    assert f"**Reason:** {reason}" in outputs[0].data["text/markdown"]


@pytest.mark.parametrize("code", ["1 / 0", "os._exit(1)"])
@pytest.mark.slow
def test_a_notebook_that_raises_fails_the_build_every_time(project, capsys, code):
    project("first", code)
    for to_run in (2, 1):
        assert main(["book"]) == 1
        assert verdicts() == {"toy:first": "failed", "toy:second": "confirmed"}
        log = capsys.readouterr().err
        assert f"{to_run} to run" in log and "toy/first raised" in log
    assert not Path("_build/html").exists()


@pytest.mark.slow
def test_an_exception_comes_back_as_its_class_and_its_message(project):
    project("first", "raise RuntimeError('ParameterError: only words')")
    assert main(["run", "first"]) == 1
    error = Store(Path("_build")).load("toy/first").metadata.reprolib.error
    assert error == {"ename": "RuntimeError", "evalue": "ParameterError: only words"}
    assert results.errors(stored()) == {"toy/first": "RuntimeError: ParameterError: only words"}


@pytest.mark.slow
def test_the_kernel_imports_what_the_command_does(project, tmp_path, monkeypatch):
    Path("scipy.py").write_text("raise ImportError('a script of the user')")
    assert main(["run", "first", "--jobs", "1"]) == 0
    Path("scipy.py").unlink()
    Path("mine.py").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    project("first", "import mine")
    assert main(["run", "first", "--jobs", "1"]) == 0


def test_cores_are_never_oversubscribed(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    for jobs in (None, 1, 3, 8, 99):
        for notebooks in (0, 1, 3, 30):
            at_once, workers = execution.share_cores(jobs, notebooks)
            assert 1 <= at_once * workers <= min(jobs or 8, 8)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_run_leaves_nothing_running_and_resumes(project, tmp_path, capsys, stop):
    gate = ["-p", "gate", str(tmp_path)]
    assert main(["run", "first", *gate]) == 0
    before = stored()
    folders = {
        name: str(getattr(paths, name)) for name in ["SOURCES", "NOTEBOOKS", "DATA", "PACKAGE"]
    }
    code = f"""
import pathlib, signal, sys
from reprolib._core import paths
from reprolib.suite.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
vars(paths).update({{name: pathlib.Path(folder) for name, folder in {folders}.items()}})
sys.exit(main(sys.argv[1:]))
"""
    with subprocess.Popen([sys.executable, "-c", code, "run", *gate]) as suite:
        try:
            wait_until(lambda: any(tmp_path.glob("*.pid")))
            family = psutil.Process(suite.pid).children(recursive=True)
            suite.send_signal(stop)
            assert suite.wait(120) == (-stop if stop == signal.SIGKILL else 130)
            wait_until(lambda: not any(map(is_alive, family)))
        finally:
            (tmp_path / "open").touch()
    assert family and stored() == before
    capsys.readouterr()
    assert main(["run", *gate]) == 0
    assert "1 to run, 1 up to date" in capsys.readouterr().err


@pytest.mark.slow
def test_a_dask_cluster_gives_the_serial_results_with_a_module_that_it_lacks(project, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "own/mine").mkdir(parents=True)
    (tmp_path / "own/mine/__init__.py").write_text("from mine.laws import draw")
    (tmp_path / "own/mine/laws.py").write_text("SCALE = 3\ndraw = lambda rng: SCALE * rng.normal()")
    code = """import sys; sys.path.append("own"); import mine
run.record("", own=run.replicate("own", lambda rng: mine.draw(rng), 3))"""
    project("first", code)
    assert main(["run", "first", "--jobs", "1", "--out", "serial"]) == 0
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        assert main(["run", "first", "--scheduler", cluster.scheduler_address]) == 0
        assert cluster.scheduler.n_tasks > 0
    there, here = stored(), stored("serial")
    assert there["claims"] == here["claims"] and "distributed" in there["versions"]
    assert there["notebooks"][0]["measurements"] == here["notebooks"][0]["measurements"]
    assert len(set(there["notebooks"][0]["measurements"]["own"])) == 3


@pytest.mark.slow
def test_bare_papermill_reads_counts_and_refuses_misspellings(project):
    def papermill(*parameter):
        source = paths.NOTEBOOKS / "toy/first.ipynb"
        command = [sys.executable, "-m", "papermill", source, "out.ipynb", "-p", *parameter]
        return subprocess.run(command, capture_output=True, text=True)

    assert papermill("n", "1e3").returncode == 0
    assert "confirmed" in Path("out.ipynb").read_text(encoding="utf-8")
    refused = papermill("sede", "3")
    assert refused.returncode != 0 and "Did you mean 'seed'?" in refused.stderr


def test_a_future_results_format_is_refused(tmp_path):
    (tmp_path / "results.json").write_text('{"format": 2}')
    with pytest.raises(ValueError, match="has format 2"):
        stored(tmp_path)


@pytest.mark.slow
def test_a_precision_is_reached_from_a_pilot_that_leaves_no_trace(project, capsys):
    project("first", 'run.record("", mean=samples[:400].mean(), count=len(samples))')

    def run(*options):
        assert main(["run", "first", *options]) == 0
        return stored()["claims"][0], stored()["notebooks"][0]["measurements"], capsys.readouterr()

    (coarse, own, _), (fine, sized, said) = run(), run("--precision", "0.1")
    assert 0.08 < fine["resolutions"]["spread"] <= 0.1 < coarse["resolutions"]["spread"]
    assert sized["mean"] == own["mean"] and sized["count"] > 5 * own["count"]
    assert said.err.index("The run will take") < said.err.index("toy/first ran in")
    assert "% of the spread (precision 10%)" in said.out and stored()["precision"] == 0.1
    assert "0 to run" in run("--precision", "0.1")[2].err


@pytest.mark.slow
def test_a_precision_that_is_out_of_reach_is_inconclusive_at_once(project, capsys):
    assert main(["run", "first", "--precision", "1e-5"]) == 1
    assert "toy:first: more replicates cannot reach it" in capsys.readouterr().err
    assert verdicts() == {"toy:first": "inconclusive"}


@pytest.mark.parametrize("text", ["5%", "2", "0", "nan"])
def test_a_precision_must_be_a_fraction(project, capsys, text):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "--precision", text])
    assert "as 0.02 is for 2%" in capsys.readouterr().err
