"""From results to a paper: the export, the sweep, the diff, and the author's LaTeX in the book."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("papermill")

from nbformat import from_dict
from pylatexenc.latexencode import get_builtin_uni2latex_dict

from reprolib import checks
from reprolib.checks.parameters import COMMON
from reprolib.checks.records import MIME_TYPE
from reprolib.suite import diff, export, paper, results, sweep
from reprolib.suite.cli import main
from reprolib.suite.notebook import Notebook


def compiles(body, preamble=""):
    text = f"\\documentclass{{article}}{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}"
    Path("paper.tex").write_text(text, encoding="utf-8")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    return subprocess.run(latex, capture_output=True).returncode == 0


def test_any_text_compiles_and_stays_text(tmp_path, monkeypatch, pdf_text):
    monkeypatch.chdir(tmp_path)
    plain = [r"50% & #1 \input{x} <a|b>", "$5 or $6", r"$\input{x}$", "$a % b$", "$}{$", "[x]--y"]
    assert compiles("\n\n".join(map(export.tex, [*plain, "$α^2$ 核"])))
    assert pdf_text("paper.pdf") == "".join("".join(plain).split()) + "α2[U+6838]1"
    every = [*map(chr, [*range(256), *get_builtin_uni2latex_dict()])]
    every += [f"${c} x^{c}$" for c in every if not c.isascii()]
    assert compiles("\n\n".join(map(export.tex, every)), r"\pdfdraftmode=1")


FIGURES = """
from reprolib.checks import plots
fig, ax = plots.figure()
ax.set_xlabel("ours")
plots.show(fig, caption="", alt="")
import matplotlib.pyplot as plt
plt.xlabel("theirs")
plt.show()
"""


@pytest.mark.slow
def test_an_export_compiles_and_is_never_out_of_date(project, capsys, pdf_text):
    numbers = "run.record('', tiny=-1.5e-7, big=123456, **{'a_b %': [0.25, float('nan')]})"
    project("first", numbers + FIGURES)
    assert main(["export"]) == 2 and "`reprolib run` writes it" in capsys.readouterr().err
    assert main(["run", "first"]) == 0 and main(["export"]) == 0
    keys = ["tiny", "big", "a_b--", "a_b--[1]"]
    body = ";".join(f"\\reproNumber{{toy/first/{key}}}" for key in keys)
    preamble = r"\input{_build/latex/numbers}"
    assert compiles(rf"\section{{{body}}}\input{{_build/latex/verdicts}}", preamble)
    text = pdf_text("paper.pdf").replace(":", ".")
    assert "−1.500×10−7;123456;0.2500,notfinite;0.2500" in text and "Themeaniszeroconfirmed" in text
    assert not compiles(r"\reproNumber{toy/first/misspelt}", preamble)
    drawn = sorted(Path("_build/latex/figures").iterdir())
    assert [file.name for file in drawn] == ["toy-first-1.pdf", "toy-first-2.pdf"]
    assert "ours" in pdf_text(drawn[0]) and "theirs" in pdf_text(drawn[1])

    older = Path("_build/results.json").read_bytes()
    project("first")
    assert main(["export"]) == 2 and "toy/first must run again" in capsys.readouterr().err
    assert main(["run", "first"]) == 0 and main(["export"]) == 0
    assert not any(file.exists() for file in drawn)
    Path("_build/results.json").write_bytes(older)  # as if that run had been stopped near its end
    assert main(["export"]) == 2 and "interrupted" in capsys.readouterr().err


@pytest.mark.slow
def test_a_sweep_has_a_row_for_each_setting_and_keeps_its_runs(project, capsys):
    project("first", "checks.require(n > 2, '<b>few'); run.record('', count=[len(samples), 1])")
    grid = ["sweep", "first", "-p", "n", "400", "-p", "n", "2", "-p", "n", "4e2"]
    assert main(grid) == 0
    assert main([*grid, "-p", "n", "3"]) == 1
    assert "1 up to date" in capsys.readouterr().err
    with open("_build/sweep.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [(row["n"], row["toy:first"], row["count[1]"]) for row in rows] == [
        ("400", "confirmed", "400.0"),
        ("2", "", ""),
        ("3", "inconclusive", "3.0"),
    ]
    page = Path("_build/sweep.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;few" in page and 'alt="count[1] against n" src="data:image/png' in page
    assert not Path("_build/results.json").exists()
    assert main(["sweep", "first", "-p", "n", "5", "-p", "n", "many"]) == 2
    assert main(["sweep", "toy", "-p", "n", "5"]) == 2


def test_a_sweep_keeps_a_setting_and_a_number_that_are_named_problem(tmp_path):
    notebook = Notebook("a", tmp_path, COMMON | {"problem": checks.Text()}, [])
    tasks = sweep.tasks(notebook, {"problem": ["=heat"]}, None)
    shown = {"data": {MIME_TYPE: {"type": "measurements", "values": {"problem": 2.0}}}}
    node = from_dict({"cells": [{"outputs": [shown]}], "metadata": {"reprolib": {"error": None}}})
    assert sweep.write("a", ["problem"], tasks, {tasks[0].notebook.name: node}, tmp_path)
    rows = (tmp_path / "sweep.csv").read_text().splitlines()
    assert rows == ["problem (setting),problem (recorded),problem", "'=heat,2.0,"]


def test_a_move_between_independent_runs_is_standard_normal():
    rng = np.random.default_rng(0)

    def check(count, shift=0):
        return checks.mean("a", rng.normal(0.02 + shift, size=count), 0).to_json()

    moves = [diff.standard_errors(check(500), check(4000)) for _ in range(100)]
    assert abs(np.mean(moves)) < 0.4 and 0.75 < np.std(moves) < 1.25
    assert diff.standard_errors(check(4000), check(4000, 0.2)) > 0.2 / np.sqrt(2 / 4000) - 4


def test_a_smaller_error_bar_alone_is_no_move():
    def check(measured, error):  # far from its oracle, as a control is, and with no replicates
        return checks.estimate("a", measured, error, 1).to_json()

    assert diff.standard_errors(check(2, 0.2), check(2, 0.05)) == pytest.approx(0, abs=1e-6)
    assert diff.standard_errors(check(2, 0.4), check(3, 0.3)) == pytest.approx(1 / 0.5)


def test_a_diff_names_what_moved(tmp_path, capsys):
    def stored(name, verdict, z, **measurements):
        check = dict(name="mean", control=False, measured=z / 10, expected=0.0, z=z)
        claims = [dict(id="a:thm-1", verdict=verdict, checks=[check])]
        notebooks = [dict(name="a", measurements=measurements)]
        run = dict(format=results.FORMAT, claims=claims, findings=[], notebooks=notebooks)
        (tmp_path / name).write_text(json.dumps(run))
        return str(tmp_path / name)

    old = stored("old", "confirmed", 1.0, x=[1.0, 2.0], gone=None, count=1234567.0)
    assert main(["diff", old, old]) == 0
    assert capsys.readouterr().out == "No verdict moved.\nNo number moved.\n"
    assert main(["diff", old, stored("new", "failed", 8.0, x=[1.0, 3.0], count=1234568.0)]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "a:thm-1: confirmed → failed",
        "a:thm-1: mean: 0.1 → 0.8 (+4.9 standard errors)",
        "a: x[2]: 2 → 3",
        "a: gone: not finite → absent",
        "a: count: 1234567 → 1234568",
    ]
    for wrong in (__file__, "absent.json"):
        assert main(["diff", old, wrong]) == 2 and wrong in capsys.readouterr().err


def test_macros_are_read_in_each_way_of_defining_them(tmp_path):
    (tmp_path / "_config.yml").write_text("sphinx: {config: {reprolib_macros: m.tex}}")
    (tmp_path / "m.tex").write_text(
        r"""\usepackage{bm} % \newcommand{\no}{x}
        \newcommand*\set[1]{\{#1\%}  \def\pair#1#2{(#1, {#2})}
        \renewcommand{\norm}[2][2]{\|#2\|_{#1}}  \DeclareMathOperator*{\argmin}{arg\,min}"""
    )
    found = paper.macros(tmp_path)
    assert "no" not in found and found["set"] == [r"\{#1\%", 1]
    assert found["pair"] == ["(#1, {#2})", 2] and found["norm"] == [r"\|#2\|_{#1}", 2, "2"]
    assert found["argmin"] == [r"\operatorname*{arg\,min}", 0]


@pytest.mark.parametrize(
    ("latex", "myst"),
    [
        (r"by~\citet{a, b} and \cite[p.~3]{c}", "by&nbsp;{cite:t}`a,b` and {cite:p}`c{p. 3}`"),
        (r"$\eqref{a}$ and \eqref{b:c}", "{eq}`a` and {eq}`b:c`"),
        ("```{note}\n\\cite{a}\n```\n\\cite{b}", "```{note}\n{cite:p}`a`\n```\n{cite:p}`b`"),
        (r"$$x \label{a}$$", "$$\n\\begin{aligned}x\\end{aligned}\n$$ (a)"),
        (
            "\\begin{align}\nx \\label{a} \\\\\ny \\label{b}\n\\end{align}",
            "$$\n\\begin{aligned}x\\end{aligned}\n$$ (a)\n\n\n\n"
            "$$\n\\begin{aligned}y\\end{aligned}\n$$ (b)",
        ),
        ("`\\cite{a}`, $$x$$\n```latex\n\\eqref{a}\n```", None),
    ],
)
def test_latex_references_become_links_outside_code(latex, myst):
    assert paper.to_myst(latex).strip() == (myst or latex)


MYST = """---
kernelspec: {name: python3, display_name: Python 3}
---
# Second

```{code-cell} ipython3
:tags: [parameters]
seed, profile, backend = 0, "quick", "auto"
```

```{code-cell} ipython3
from reprolib import checks
run = checks.start(globals())
wrong = checks.control(checks.exactly("wrong", False))
run.decide("a:thm-1", "A claim", checks.exactly("it", open("x").read() == "1"), wrong)
```
"""


@pytest.mark.slow
def test_text_notebooks_make_a_book_that_is_rebuilt_only_where_it_changed(tmp_path, monkeypatch):
    assert main(["new", str(tmp_path)]) == 0
    monkeypatch.chdir(tmp_path)
    Path("notebooks/maximum.ipynb").unlink()
    sources = {
        "a.py": '# %% [markdown]\n# # First\n\n# %% tags=["parameters"]\nseed = 0\n# %%\n6 * 707',
        "b.md": MYST,
        "c.md": "# Third\n\n(mark)=\n## Part\n",
        "d.md": "# Fourth\n\nSee [it](#mark).\n",
        "x": "1",
        "_toc.yml": "format: jb-book\nroot: index\nchapters: [{glob: '[a-d]'}]",
    }
    for name, text in sources.items():
        Path(name).write_text(text)

    def rebuilt(status=0):
        pages = [Path(f"_build/html/{name}.html") for name in "abcd"]
        before = [page.exists() and page.stat().st_mtime_ns for page in pages]
        assert subprocess.run([sys.executable, "-m", "reprolib", "book"]).returncode == status
        pairs = zip(pages, before, strict=True)
        return "".join(page.stem for page, date in pairs if page.stat().st_mtime_ns != date)

    assert rebuilt() == "abcd" and "4242" in Path("_build/html/a.html").read_text()
    Path("c.md").write_text(sources["c.md"] + "\nMore.")
    assert rebuilt() == "c"
    Path("x").write_text("2")
    assert rebuilt(status=1) == "b" and ">failed<" in Path("_build/html/index.html").read_text()
    Path("x").write_text("1")
    Path("c.md").write_text("# Third\n")
    for _ in range(2):  # the link in d is broken, though d has not changed
        assert rebuilt(status=1) == "abcd"
