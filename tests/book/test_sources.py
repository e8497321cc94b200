"""The book's sources: the notebooks' form, and the manual's examples."""

import json
import re

import pytest

pytest.importorskip("papermill")

import papermill

from reprolib._core import paths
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
