"""The book's sources: the notebooks' form, the manual's examples, and the wheel."""

import json
import os
import re
import subprocess
import sys
import zipfile

import pytest

pytest.importorskip("papermill")

import papermill

from reprolib import paths
from reprolib.suite import catalogue

NOTEBOOKS = catalogue.notebooks()
PAGES = [*sorted((paths.SOURCES / "book").rglob("*.md")), paths.SOURCES / "README.md"]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda nb: nb.name)


@each_notebook
def test_a_notebook_is_clean_listed_and_declares_its_parameters(notebook):
    cells = json.loads(notebook.path.read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    assert f"notebooks/{notebook.name}\n" in (paths.SOURCES / "_toc.yml").read_text()
    assert set(papermill.inspect_notebook(str(notebook.path))) == set(notebook.parameters)


def test_each_claim_is_decided_once():
    ids = [id for notebook in NOTEBOOKS for id in (*notebook.claims, *notebook.findings)]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.stem,
)
@pytest.mark.slow
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        exec(compile(example, str(page), "exec"), namespace)
    assert len(namespace) > 1


@pytest.mark.slow
def test_the_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, paths.SOURCES], check=True, capture_output=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    shipped = site / "reprolib" / "_sources"
    for page in [*PAGES[:-1], paths.SOURCES / "_config.yml", *paths.DATA.iterdir()]:
        assert (shipped / page.relative_to(paths.SOURCES)).exists()

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment)

    assert python("-c", "from reprolib.paths import *; print(SOURCES)").strip() == bytes(shipped)
    listed = json.loads(python("-m", "reprolib", "list", "--json"))
    assert [claim["id"] for claim in listed] == [id for nb in NOTEBOOKS for id in nb.claims]
    assert b"confirmed" in python("-m", "reprolib", "run", "guide:median", "--jobs", "1")
