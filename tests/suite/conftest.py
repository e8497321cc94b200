"""A miniature project of two notebooks, for testing the suite itself."""

import os
import shutil
import unicodedata

import pytest

from reprolib._core import paths

SETUP = """
from reprolib import checks
from reprolib.checks import Count, Real, Text, control
run = checks.start(globals(), n=Count(2, 10_000), shift=Real(0, 9), gate=Text())
"""
EXPERIMENT = """
import os, pathlib, time
def draw(rng):
    if gate and "NAME" == "second":  # say who is working, and wait to be let through
        pathlib.Path(gate, f"{os.getpid()}.pid").touch()
        while not os.path.exists(os.path.join(gate, "open")):
            time.sleep(0.1)
    return rng.normal() + shift
applies = checks.hypothesis(shift < 9, "the shift is nine")
samples = run.replicate("draws", draw, run.repeats(n))
run.decide(
    "toy:NAME", "The mean is zero",
    *applies.guard(checks.mean("zero", samples, 0), control(checks.mean("one", samples, 1))),
    precision=0.5,
)
"""
PARAMETERS = """seed: int = 0
profile: str = "quick"
backend: str = "auto"
n: int = 400
shift: float = 0.0
gate: str = ""
"""


@pytest.fixture
def pdf_text():
    """For a test that needs TeX: a function that gives a PDF's text, without its spaces."""
    if not (shutil.which("pdflatex") or os.environ.get("CI")):
        pytest.skip("there is no pdflatex")
    from pypdf import PdfReader

    def text(file):
        words = "".join(page.extract_text() for page in PdfReader(file).pages)
        return "".join(unicodedata.normalize("NFKC", words).replace("-\n", "").split())

    return text


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Point the suite at the miniature project. ``project(name, code)`` rewrites a notebook."""
    nbformat = pytest.importorskip("nbformat")
    root = tmp_path / "project"
    folders = {"SOURCES": "", "NOTEBOOKS": "notebooks", "DATA": "data", "PACKAGE": "library"}
    for name, folder in folders.items():
        (root / folder).mkdir(exist_ok=True)
        monkeypatch.setattr(paths, name, root / folder)
    (root / "notebooks/toy").mkdir()
    (root / "_toc.yml").write_text("root: index")
    (root / "library/code.py").write_text("x = 1")
    (root / "data/table.csv").write_text("x\n1")
    monkeypatch.chdir(tmp_path)

    def write(name, last_cell=""):
        sources = [PARAMETERS, SETUP, EXPERIMENT.replace("NAME", name), last_cell]
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        notebook.cells[0].metadata.tags = ["parameters"]
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
        nbformat.write(notebook, root / f"notebooks/toy/{name}.ipynb")

    write("first")
    write("second")
    return write
