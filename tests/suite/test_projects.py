"""A companion for another paper, as its author uses it."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("papermill")

from reprolib._core import paths
from reprolib.checks.display import verdict_words
from reprolib.suite import catalogue, execution, notebook, results
from reprolib.suite.cli import main

FIRST, SECOND = Path("notebooks/maximum.ipynb"), Path("notebooks/second.ipynb")
HERE = ["--project", "."]
FALSE = ("stats.expon()", "stats.expon(scale=2)")


@pytest.fixture(autouse=True)
def companion(tmp_path, monkeypatch):
    assert main(["new", str(tmp_path / "my paper")]) == 0
    monkeypatch.chdir(tmp_path / "my paper")


def edit(source, *changes, to=None):
    text = source.read_text(encoding="utf-8")
    for change in changes:
        old, new = (json.dumps(part)[1:-1] for part in change)
        assert old in text
        text = text.replace(old, new)
    (to or source).write_text(text, encoding="utf-8")


def verdicts():
    return [claim["verdict"] for claim in results.read(Path("_build/results.json"))["claims"]]


def test_new_replaces_nothing_and_then_writes_nothing(capsys):
    Path("used").mkdir()
    Path("used/README.md").write_text("mine")
    assert main(["new", "used"]) == 2
    assert "README.md" in capsys.readouterr().err
    assert [file.read_text() for file in Path("used").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("parameters", "settings"), "maximum has no parameters cell. Give the tag"),
        (
            ('"paper:thm-1"', 'f"paper:thm-{n}"'),
            "maximum: the id f'paper:thm-{n}' of a claim is",
        ),
        (('"paper:thm-1"', '"my theorem"'), "maximum: the id 'my theorem' cannot be used"),
        (("uses=[]", 'uses="paper:lem-1"'), 'write it out, as ["...", "..."]'),
        (("uses=[]", 'uses=["paper:thm-7"]'), "maximum: paper:thm-1 uses the unknown claim"),
        (("uses=[]", 'uses=["paper:thm-1"]'), "maximum: the proofs go in a circle"),
        (("Count(100, 10_000)", "Count(100, n)"), "maximum: cannot read n=Count(100, n)"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(capsys, change, message):
    edit(FIRST, change)
    assert main(["book", *HERE]) == 2
    assert message in capsys.readouterr().err and not Path("_build").exists()


def test_a_copy_needs_its_own_id_and_a_line_in_the_contents(capsys):
    shutil.copy(FIRST, SECOND)
    assert main(["list", *HERE]) == 2
    assert "second repeats the id 'paper:thm-1', which maximum has" in capsys.readouterr().err
    edit(SECOND, ("thm-1", "thm-2"))
    for command, status in (("list", 0), ("book", 2)):
        assert main([command, *HERE]) == status
        assert "add `- file: notebooks/second` to _toc.yml" in capsys.readouterr().err


def test_a_deleted_page_is_named(capsys):
    with open("_toc.yml", "a") as contents:
        contents.write("  - file: notebooks/gone\n")
    assert main(["book", *HERE]) == 2
    assert "lists notebooks/gone" in capsys.readouterr().err and not Path("_build").exists()


@pytest.mark.slow
def test_an_interruption_ends_a_projects_kernel():
    edit(FIRST, ("run.decide", "open('begun', 'w'); __import__('time').sleep(1e4); run.decide"))
    with subprocess.Popen([sys.executable, "-m", "reprolib", "run", *HERE]) as running:
        while running.poll() is None and not Path("notebooks/begun").exists():
            time.sleep(0.1)
        running.terminate()
        try:
            assert running.wait(120) == 130
        finally:
            running.kill()


def test_a_page_that_the_search_would_replace_is_refused(capsys):
    Path("search.md").write_text("# Mine")
    with open("_toc.yml", "a") as contents:
        contents.write("  - file: search\n")
    assert main(["book"]) == 2
    assert "rename search.md" in capsys.readouterr().err


@pytest.mark.parametrize("folder", [".", "notebooks"])
def test_a_command_means_the_companion_that_it_is_in(monkeypatch, capsys, folder):
    monkeypatch.chdir(folder)
    capsys.readouterr()
    assert main(["list", "--json"]) == 0
    assert [claim["id"] for claim in json.loads(capsys.readouterr().out)] == ["paper:thm-1"]
    assert main(["run", "explore/gamma_max", "-p", "depth", "none"]) == 2
    assert "explore/gamma_max: parameter 'depth'" in capsys.readouterr().err


def test_a_default_is_shown_as_it_is_written():
    edit(FIRST, ("seed: int = 0", 'seed = 0\nc: str = "#1=2"  # a = b\nsizes = [1,\n  2]  # both'))
    found = notebook.defaults(catalogue.notebooks(Path())[0])
    assert [(found[name]["default"], found[name]["help"]) for name in ("seed", "c", "sizes")] == [
        ("0", ""),
        ('"#1=2"', "a = b"),
        ("[1, 2]", "both"),
    ]


def test_a_folder_that_is_no_project_is_refused(capsys):
    assert main(["run", "--project", "notebooks"]) == 2
    assert "`reprolib new DIR` writes a project" in capsys.readouterr().err


def test_claims_are_found_under_any_name_for_the_run_and_below_a_magic():
    edit(FIRST, ("run.decide", "%%time\nlab.decide"), ("run = checks", "lab = checks"))
    assert list(catalogue.notebooks(Path())[0].claims) == ["paper:thm-1"]


@pytest.mark.slow
def test_a_claim_without_a_control_is_refused(capsys):
    edit(FIRST, ("control(checks", "(checks"))
    assert main(["run", *HERE]) == 2
    assert "maximum: paper:thm-1: a claim needs" in capsys.readouterr().err


@pytest.mark.parametrize(
    "file", ["your_theorem.ipynb", "guide/your_theorem.ipynb", "notebooks/guide/your_theorem.ipynb"]
)
def test_a_named_file_is_the_one_selected(file):
    Path(file).parent.mkdir(exist_ok=True)
    shutil.copy(FIRST, file)
    assert [chosen.path for chosen in catalogue.select([file])] == [Path(file).resolve()]


@pytest.mark.parametrize("file", ["your_theorem.ipynb", "mine/guide/your_theorem.ipynb"])
def test_a_missing_file_is_not_replaced_by_its_namesake(capsys, file):
    assert main(["run", file]) == 2
    assert "there is no file" in capsys.readouterr().err


@pytest.mark.slow
def test_an_edited_copy_of_a_shipped_notebook_fails_if_it_is_false():
    copy = Path("your_theorem.ipynb")
    edit(paths.NOTEBOOKS / "guide" / copy, ("4 * density", "2 * density"), to=copy)
    assert main(["run", str(copy)]) == 1


@pytest.mark.slow
def test_a_notebook_imports_its_neighbours_and_runs_again_when_they_change():
    edit(FIRST, ("stats.expon()", '__import__("oracle").law'))
    for scale, status in (("1", 0), ("2.0", 1)):
        oracle = f"from scipy import stats\nlaw = stats.expon(scale={scale})"
        Path("notebooks/oracle.py").write_text(oracle)
        assert main(["run", *HERE]) == status


@pytest.mark.slow
def test_a_later_verdict_cannot_hide_an_earlier_one(capsys):
    edit(FIRST, ("run.decide(", "for limit in (stats.expon(scale=2), limit): run.decide("))
    assert main(["run", *HERE]) == 1 and verdicts() == ["failed"]
    assert "paper:thm-1: failed: the notebook decided it more than once" in capsys.readouterr().out


@pytest.mark.slow
def test_a_start_up_file_changes_no_verdict_and_hides_no_misspelling(monkeypatch):
    Path("start.py").write_text("original_ps1 = '>>> '\nsede = 1")
    monkeypatch.setenv("PYTHONSTARTUP", str(Path("start.py").resolve()))
    papermill = [sys.executable, "-m", "papermill", FIRST, "out.ipynb"]
    assert subprocess.run(papermill, capture_output=True).returncode == 0
    refused = subprocess.run([*papermill, "-p", "sede", "3"], capture_output=True, text=True)
    assert "Did you mean 'seed'?" in refused.stderr


def test_a_kernel_that_falls_silent_fails_only_its_own_notebook(monkeypatch, capsys):
    from nbclient.exceptions import CellTimeoutError

    def fall_silent(client):
        raise CellTimeoutError(f"no output for {client.iopub_timeout} s")

    monkeypatch.setattr(execution.NotebookClient, "async_execute", fall_silent)
    assert main(["run", *HERE]) == 1
    assert "300 s" in results.errors(results.read(Path("_build/results.json")))["maximum"]
    assert "traceback: _build/notebooks/maximum.ipynb" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["seeds", "settings"])
def test_an_audit_passes_a_true_theorem_and_counts_the_alarms_of_a_false_one(kind):
    audit, report = ["audit", kind, "--draws", "2", "maximum"], Path(f"_build/audit/{kind}.md")
    assert main(audit) == 0 and "0 of " in report.read_text(encoding="utf-8")
    edit(FIRST, FALSE)
    assert main(audit) == 1 and " were `failed`" in report.read_text(encoding="utf-8")
    assert "2 of " in report.read_text(encoding="utf-8")


def test_the_pdf_says_what_it_lacks_before_anything_runs(monkeypatch, capsys):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    assert main(["book", "--pdf", *HERE]) == 2
    assert "needs Chromium" in capsys.readouterr().err and not Path("_build").exists()


def install(wheel, site):
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", site, wheel], check=True, capture_output=True)
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder in which the wheel is installed."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder]
    subprocess.run([*build, paths.SOURCES], check=True, capture_output=True)
    return install(next(folder.glob("*.whl")), folder / "site")


def test_a_companion_installs_this_reprolib_and_asks_no_index_for_it(site, tmp_path):
    wanted = Path("requirements.txt").read_text().splitlines()
    pins = Path("constraints.txt").read_text().splitlines()
    assert "-c constraints.txt" in wanted and f"numpy=={np.__version__}" in pins
    assert not [line for line in wanted + pins if line.startswith("reprolib")]
    assert Path("runtime.txt").read_text() == "python-{}.{}\n".format(*sys.version_info)
    (wheel,) = (line for line in wanted if line.endswith(".whl"))

    def files(folder):
        found = (p for p in (folder / "reprolib").rglob("*") if "__pycache__" not in p.parts)
        return {p.relative_to(folder): p.read_bytes() for p in found if p.is_file()}

    assert files(install(wheel, tmp_path / "again")) == files(site)
    assert (tmp_path / "again/bin/reprolib").exists()


@pytest.mark.slow
def test_the_guide_leads_from_an_empty_folder_to_a_compiled_paper(site, tmp_path, pdf_text):
    guide = paths.NOTEBOOKS / "guide/your_theorem.ipynb"
    prose = "\n".join(c.source for c in notebook.load(guide).cells if c.cell_type == "markdown")
    blocks = [found[1:] for found in re.findall(r"(?ms)^(`{3,})(\w+)\n(.*?)^\1$", prose)]
    start, _, to_paper, to_book = (text for kind, text in blocks if kind == "bash")
    search = {"PYTHONPATH": str(site), "PATH": f"{site / 'bin'}:{os.environ['PATH']}"}

    def follow(commands):
        script = ["bash", "-ec", commands.replace(" && ", "\n")]
        options = dict(stdin=subprocess.DEVNULL, capture_output=True, text=True)
        done = subprocess.run(script, env=os.environ | search, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    os.chdir(tmp_path)
    follow(start.partition("\n")[2])  # the first line installs reprolib
    os.chdir("my-paper")
    shutil.copy(guide, "notebooks/median.ipynb")
    Path("paper").mkdir()
    for kind, text in (block for block in blocks if block[0] != "bash"):
        with open("_toc.yml" if kind == "yaml" else text.split()[1], "a") as file:
            file.write(text)
    follow(to_paper)
    run, paper = results.read(Path("_build/results.json")), pdf_text("paper/paper.pdf")
    for entry in results.entries(run):
        assert "".join(f"{entry['title']}{verdict_words(entry)}".split()) in paper
    mean = run["notebooks"][0]["measurements"]["mean_gap"]
    assert f"ameanof{mean:#.4g}" in paper and "Theorem1isconfirmedto±" in paper
    assert "shareofscaledgapsbelow" in paper and "AsymptoticStatistics" in paper

    config = Path("_config.yml")
    config.write_text(re.sub(r"# (bibtex_bibfiles|reprolib_macros)", r"\1", config.read_text()))
    printed = follow(to_book)
    assert "No verdict moved" in printed and "standard errors" in printed
    notes = Path("_build/html/notes.html").read_text(encoding="utf-8")
    assert "\\cite" not in notes and "\\eqref" not in notes and "Asymptotic Statistics" in notes
    assert 'href="#equation-eq-median">(1)' in notes and '"abs": ["\\\\lvert #1' in notes
    assert Path("_build/sweep.csv").read_text().count("confirmed") == 2


@pytest.mark.slow
def test_from_the_wheel_to_a_book_with_a_second_theorem(site, tmp_path):
    (folder := tmp_path / "an empty folder").mkdir()
    os.chdir(folder)

    def python(*arguments, status=0):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    shipped = Path(python("-c", "from reprolib._core.paths import *; print(SOURCES)").strip())
    assert shipped == site / "reprolib/_sources"
    for file in [*catalogue.contents(), *paths.DATA.iterdir(), paths.SOURCES / "_config.yml"]:
        assert (shipped / file.relative_to(paths.SOURCES)).exists()
    assert "confirmed" in python("-m", "reprolib", "run", "guide:median", "--out", "../own")
    python("-m", "reprolib", "new", ".")
    assert Path(".github/workflows/book.yml").exists() and Path(".gitignore").exists()
    python("-m", "pytest")

    title = ("The gap above the largest draw is exponential", "A <b>gap</b> [sic] of *order* 1/n")
    changes = [("thm-1", "cor-2"), ("uses=[]", 'uses=["paper:thm-1"]'), title]
    edit(FIRST, *changes, ("Theorem 1", "Corollary 2"), to=SECOND)
    with open("_toc.yml", "a") as contents:
        contents.write("  - file: notebooks/second\n")
    config = Path("_config.yml").read_text().replace('url: ""', "url: https://github.com/a/b.git")
    Path("_config.yml").write_text(config.replace("{}", "{paper: 'https://example.org/p.pdf'}"))
    python("-m", "reprolib", "book", *HERE)
    front, page = (
        Path(f"_build/html/{name}.html").read_text(encoding="utf-8")
        for name in ("index", "notebooks/second")
    )
    assert 'data-from="paper:thm-1" data-to="paper:cor-2"' in front and "2\u00a0claims" in front
    assert "A &lt;b&gt;gap&lt;/b&gt; [sic] of *order* 1/n" in front and "<b>gap" not in page
    assert "https://example.org/p.pdf#section.1" in page and "requirements.txt" in page
    assert "a/b.git" not in page
    assert "google.com/github/a/b/blob/main/notebooks/second.ipynb" in page
    assert "mybinder.org/v2/gh/a/b/main" in page
    python("-m", "pytest", "--regen-all")
    python("-m", "pytest")

    edit(SECOND, FALSE)
    python("-m", "reprolib", "book", *HERE, status=1)
    assert verdicts() == ["confirmed", "failed"]
    assert "1 failed, 1 passed" in python("-m", "pytest", status=1)
