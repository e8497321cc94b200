"""A notebook runs again exactly when something that it read has changed."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

pytest.importorskip("papermill")

from reprolib.suite import catalogue, inputs, results, store
from reprolib.suite.cli import main
from reprolib.suite.watch import sitecustomize


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work/runs").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    for name in ("x.csv", "other.csv", "runs/a.csv", "mine.py"):
        Path(name).write_text("1")


def watched(code):
    log = Path("../log").resolve()
    log.write_text("")
    search = os.path.dirname(sitecustomize.__file__)
    environment = os.environ | {"PYTHONPATH": search, sitecustomize.LOG: str(log)}
    prelude = "import glob, os; from pathlib import Path\n"
    subprocess.run([sys.executable, "-c", prelude + code], env=environment, check=True)
    return inputs.collect(log.read_text().splitlines())


WORKER = """import multiprocessing
with multiprocessing.get_context("spawn").Pool(1) as pool:
    pool.apply(Path("x.csv").read_text)"""


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ("open('x.csv').read()", "x.csv"),
        ("open('x.csv', 'r+').read()", "x.csv"),
        ("os.path.getsize('runs/a.csv')", "runs/a.csv"),
        ("import mine", "mine.py"),
        ("try: import later\nexcept ImportError: pass", "later.py"),
        ("try: open('absent')\nexcept OSError: pass", "absent"),
        ("Path('absent').exists()", "absent"),
        ("glob.glob('runs/*.csv')", "runs/b.csv"),
        ("os.makedirs('new', exist_ok=True); os.listdir('new')", "new/b.csv"),
        ("Path('cache').exists() or Path('cache').write_text('1')", "cache"),
        ("os.listdir(); open('figure.pdf', 'w')", "y.csv"),
        (WORKER, "x.csv"),
        ("Path('notes').touch(); open('notes').read()", "notes"),
        ("import importlib.util; importlib.util.find_spec('later')", "later.py"),
        ("try: from runs import later\nexcept ImportError: pass", "runs/later.py"),
        ("os.symlink('runs/a.csv', 'link'); open('link').read()", "runs/a.csv"),
        ("os.mkdir('runs/b'); os.symlink('runs/b', 'link'); open('link/../a.csv')", "runs/a.csv"),
        ("open('runs/a.csv', 'a').write('1'); open('runs/a.csv').read()", "runs/a.csv"),
    ],
)
def test_a_change_counts_only_in_what_was_read(code, file):
    found = watched(code)
    assert not found["unseen"]
    Path("other.csv").write_text("2")
    for name in ("x.csv", "mine.py"):
        Path(name).write_text("1")  # a new date alone
    assert not inputs.changed(found)
    Path(file).write_text("2")
    assert inputs.changed(found)


def test_a_module_counts_when_its_compiled_copy_is_what_was_opened():
    watched("import py_compile; py_compile.compile('mine.py')")
    assert str(Path("mine.py").resolve()) in watched("import mine")["hashes"]


def test_outputs_and_scratch_files_are_no_inputs():
    found = watched(
        """import tempfile
open('x.csv', 'w').write('5'); open('x.csv').read(); open('log', 'a').write('more')
with tempfile.TemporaryDirectory() as t:
    Path(t, 'a').write_text('1'); Path(t, 'a').read_text(); os.listdir(t)"""
    )
    for name in ("x.csv", "log", "new.py"):
        Path(name).write_text("2")
    assert not inputs.changed(found)


@pytest.mark.parametrize("mode", ["w", "a"])
def test_an_output_that_is_looked_for_first_is_no_input(mode):
    found = watched(f"Path('x.csv').exists(); open('x.csv', {mode!r}).write('22')")
    Path("x.csv").write_text("333")  # as the next setting of a sweep would
    assert not inputs.changed(found)


def test_a_notebook_goes_on_when_its_current_folder_is_deleted():
    code = "os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone'); import numbers, packaging"
    assert "packaging" in watched(code)["versions"]


def test_links_are_copied_as_they_are_when_nothing_watches():
    Path("runs/link").symlink_to("a.csv")
    watched("import shutil; shutil.copy2('runs/link', 'copy', follow_symlinks=False)")
    assert Path("copy").is_symlink()


def test_a_file_that_changes_during_the_run_is_out_of_date():
    assert inputs.changed(watched("open('x.csv').read(); open('x.csv', 'w').write('22')"))


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("import subprocess, sys; subprocess.run([sys.executable, '-V'])", "another program"),
        ("os.system('exit')", "another program"),
        ("import sqlite3; sqlite3.connect('a.db')", "a database"),
        ("import sys; sys.path.append('site-packages'); import h5py", "imports h5py"),
        ("import ctypes\ntry: ctypes.CDLL('./own.so')\nexcept OSError: pass", "loads own.so"),
    ],
)
def test_what_cannot_be_watched_is_named(code, why):
    Path("site-packages").mkdir()
    Path("site-packages/h5py.py").touch()
    Path("own.so").touch()
    assert why in watched(code)["unseen"]


def project(**notebooks):
    """Percent-format notebooks of one cell, which start quickly as they import nothing."""
    files = "".join(f"  - file: {name}\n" for name in notebooks)
    Path("_toc.yml").write_text(f"root: index\nchapters:\n{files}")
    Path("_config.yml").write_text("sphinx: {extra_extensions: [reprolib.suite.sphinxext]}")
    for name, code in notebooks.items():
        Path(f"{name}.py").write_text(f'# %% tags=["parameters"]\nseed = 0\n# %%\n{code}\n')


@pytest.fixture
def run(capsys):
    def call(*arguments, status=0):
        assert main(["run", "--jobs", "1", *arguments]) == status
        return capsys.readouterr().err

    return call


@pytest.mark.slow
def test_a_run_follows_the_files_that_another_notebook_writes(run):
    copy = "text = open({!r}).read()\nwith open({!r}, 'w') as file: file.write(text)".format
    project(reader=copy("other.csv", "last"), writer=copy("x.csv", "other.csv"))
    run()
    assert "0 to run" in run()
    Path("x.csv").write_text("2")
    assert "1 to run" in run() and Path("last").read_text() == "2"
    assert "0 to run" in run() and "1 to run" in run("reader", "--force")
    files = results.read(Path("_build/results.json"))["notebooks"][1]["files"]
    assert files.keys() == {"writer.py", "x.csv"}
    assert files["x.csv"] == hashlib.sha256(b"2").hexdigest()


@pytest.mark.slow
@pytest.mark.parametrize(
    "write", ["import pathlib; pathlib.Path('x.csv').write_text('2')", "!echo 2 > x.csv"]
)
def test_a_run_follows_a_write_behind_a_link_or_by_a_program(run, write):
    Path("link").symlink_to("x.csv")
    project(reader="print(open('link').read().strip() * 5)", writer=write)
    run()
    assert "22222" in Path("_build/notebooks/reader.ipynb").read_text()


@pytest.mark.slow
def test_results_keep_only_what_is_this_projects(run, monkeypatch, capsys):
    project(a="", b="")
    Path("draft.py").write_text(Path("a.py").read_text())
    run("draft.py"), run(), run("b")
    assert [nb["name"] for nb in results.read(Path("_build/results.json"))["notebooks"]] == [*"ab"]
    project(a="", b="", c="")
    assert main(["export"]) == 2 and "c has not run" in capsys.readouterr().err
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    project(a="1 / 0", b="")
    assert main(["export"]) == 2 and "a must run again" in capsys.readouterr().err
    assert "leaves out a" in run("b")


def test_no_notebook_is_lost_to_its_name_or_its_layout():
    project(a="")
    Path("notebooks").mkdir()
    Path("notebooks/a.py").write_text(Path("a.py").read_text() + "start(\n    globals(),\n)")
    assert [nb.name for nb in catalogue.notebooks(Path())] == ["a", "notebooks/a"]


@pytest.mark.slow
def test_notebooks_that_write_one_file_do_not_chase_each_other(run):
    save = "import os; os.path.exists('figure'); open('figure', 'w').close()"
    project(a=save, b=save)
    assert run().count(" ran in ") == 2


@pytest.mark.slow
def test_a_notebook_that_starts_a_program_runs_every_time(run):
    project(a="import os; os.system('exit')")
    assert "it starts another program, so it will run every time" in run()
    assert "1 to run" in run()


@pytest.mark.slow
def test_a_file_that_is_only_named_counts_as_read(run):
    project(a="given_to_compiled_code = 'x.csv'")
    run()
    Path("x.csv").write_text("2")
    assert "1 to run" in run()


@pytest.mark.slow
def test_a_notebook_is_stopped_at_its_time_limit(run):
    project(a="import time; time.sleep(1e4)")
    assert "it was stopped at the --timeout of 1 s" in run("--timeout", "1", status=1)


@pytest.mark.slow
def test_two_runs_in_one_folder_keep_both_results_and_name_the_commit():
    project(a="", b="")
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *step], check=True)
    runs = [subprocess.Popen([sys.executable, "-m", "reprolib", "run", name]) for name in "ab"]
    assert [each.wait(300) for each in runs] == [0, 0]
    found = results.read(Path("_build/results.json"))
    assert [entry["name"] for entry in found["notebooks"]] == ["a", "b"] and found["complete"]
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    assert found["commit"] == head and "ipykernel" in found["versions"]
    Path("x.csv").write_text("2")
    assert results.commit(Path()) == f"{head}-dirty"


def test_a_second_run_waits_for_the_first():
    order = []

    def second():
        with store.Store(Path("out")).locked():
            order.append("second")

    with store.Store(Path("out")).locked():
        (waiting := threading.Thread(target=second)).start()
        waiting.join(0.3)
        order.append("first")
    waiting.join()
    assert order == ["first", "second"]


@pytest.mark.slow
def test_a_full_disk_is_one_line():
    resource = pytest.importorskip("resource")
    project(a="print('x' * 10**6)")
    done = subprocess.run(
        [sys.executable, "-m", "reprolib", "run"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "File too large: '_build/notebooks/a.ipynb'" in done.stderr.splitlines()[-1]
