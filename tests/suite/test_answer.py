"""The page that a run of one notebook writes."""

import re
from pathlib import Path

import pytest

pytest.importorskip("papermill")

import nbformat

from reprolib._core import paths
from reprolib.suite.cli import main

ANSWER = r"""
from reprolib.checks import plots
fig, ax = plots.figure()
plots.show(fig, caption="Nothing.", alt="An empty figure")
run.record(rf"It is $a < b_1 * c_2 *$, for {checks.literal('<i>$x$ *y*')}. See [more](b.md).", x=1)
"""


@pytest.mark.slow
def test_each_setting_keeps_a_whole_page_that_opens_with_its_answer(project, capsys):
    def page(*options):
        assert main(["run", "toy/first", "--jobs", "1", *options]) == 0
        return Path(re.search(r"(?m)^Page: (.+)", capsys.readouterr().out)[1])

    project("first", ANSWER)
    notebook = nbformat.read(file := paths.NOTEBOOKS / "toy/first.ipynb", as_version=4)
    notebook.cells[-1].metadata.tags = ["answer"]
    nbformat.write(notebook, file)
    files = page(), page("-p", "shift", "9")
    usual, other = (file.read_text(encoding="utf-8").partition("<script>")[0] for file in files)

    answer = r'<span class="math inline">\(a &lt; b_1 * c_2 *\)</span>, for &lt;i&gt;$x$ *y*.'
    parts = [answer, "✓ confirmed to ±", 'alt="An empty figure"', "</header>", "Show the code"]
    assert sorted(parts, key=usual.index) == parts
    assert not re.search(r'(href|src)="(?!data:)', usual)
    assert "○ not-applicable.</strong> The claim was “The mean is zero”" in other
