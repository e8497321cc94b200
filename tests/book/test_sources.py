"""The book's sources: the notebooks' form and imports, and the manual's examples."""

import ast
import importlib
import json
import re
import warnings
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm

pytest.importorskip("papermill")

import papermill

import reprolib
from reprolib._core import paths
from reprolib.suite import catalogue

NOTEBOOKS = catalogue.notebooks()
PAGES = [*sorted((paths.SOURCES / "book").rglob("*.md")), paths.SOURCES / "README.md"]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
TEMPLATE = [
    file for kind in ("ipynb", "py") for file in (paths.SOURCES / "template").rglob(f"*.{kind}")
]
each_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda nb: nb.name)


@each_notebook
def test_a_notebook_is_clean_listed_and_declares_its_parameters(notebook):
    cells = json.loads(notebook.path.read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    assert f"notebooks/{notebook.name}\n" in (paths.SOURCES / "_toc.yml").read_text()
    assert set(papermill.inspect_notebook(str(notebook.path))) == set(notebook.parameters)


@cache
def documented_names():
    """The full name of all that book/api.md lists, and of the packages that hold it."""
    page = (paths.SOURCES / "book/api.md").read_text(encoding="utf-8")
    directives = re.findall(r"^\.\. auto(\w+):: (\S+)(?:\n +:members: (.+))?", page, re.MULTILINE)
    names = set()
    for kind, target, members in directives:
        names |= {target.rsplit(".", depth)[0] for depth in range(target.count(".") + 1)}
        if kind == "module":
            names |= {f"{target}.{member}" for member in members.split(", ")}
    # An estimator is listed at the top level, and is also in its method's package.
    for method in ("flow", "boosting", "piks", "ckme"):
        exported = importlib.import_module(f"reprolib.{method}").__all__
        names |= {f"reprolib.{method}.{name}" for name in {*exported} & {*reprolib.__all__}}
    return names


def undocumented_imports(code):
    imported = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imported += [f"{node.module}.{alias.name}" for alias in node.names]
    ours = {name for name in imported if name.split(".")[0] == "reprolib"}
    plain = {name for name in ours if re.fullmatch(r"reprolib\.\w+\.plain(\.[^_]\w*)?", name)}
    return sorted(ours - plain - documented_names())


def test_an_undocumented_import_is_found():
    code = "import reprolib._core\nfrom reprolib.flow import plain, theory, tuning\nimport numpy"
    assert undocumented_imports(code) == ["reprolib._core", "reprolib.flow.tuning"]


@pytest.mark.parametrize(
    "file",
    [notebook.path for notebook in NOTEBOOKS] + sorted(TEMPLATE),
    ids=lambda file: f"{file.parent.name}/{file.stem}",
)
def test_only_documented_names_are_imported(file):
    code = file.read_text(encoding="utf-8")
    if file.suffix == ".ipynb":
        cells = json.loads(code)["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    names = undocumented_imports(code)
    assert not names, f"book/api.md does not list {names}"


# What each page's examples must leave behind and print, by its text and its comments.


def readme(made, printed):
    assert printed == f"{made.band.lower} {made.band.upper}\n" and made.band.lower.shape == (3,)
    assert np.abs(made.band.estimate - made.concrete.y[:3]).max() < made.concrete.y.std()


def concrete_and_penguins(made):
    groups = made.concrete.groups
    assert made.held.any() and not set(groups[made.held]) & set(groups[~made.held])
    chance = made.classifier.predict_proba(made.penguins.X[:3])[:, 1]
    assert ((made.lowest > 0) & (made.lowest < chance)).all()
    assert ((chance < made.highest) & (made.highest < 1)).all()
    assert made.paper.score(made.x, np.sin(2 * np.pi * made.x[:, 0])) > 0.5


def boosting(made, printed):
    concrete_and_penguins(made)
    assert made.errors[0] > made.errors[1] > made.errors[2] and made.errors[2] < made.y.std() / 2


def flow(made, printed):
    concrete_and_penguins(made)
    assert made.error < made.concrete.y.std() / 2


def ckme(made, printed):
    truth, noise = np.sin(made.queries[:, 0] / 16), 0.1 + made.queries[:, 0] / 200
    np.testing.assert_allclose([made.means, made.mean], [truth, truth], atol=0.15)
    np.testing.assert_allclose(made.square, truth**2 + noise**2, atol=0.2)
    np.testing.assert_allclose(made.chance, norm.cdf(truth / noise), atol=0.15)
    np.testing.assert_allclose(made.limits.T, norm.ppf([[0.1], [0.9]], truth, noise), atol=0.2)
    assert made.apart.shape == (3,) and made.apart[0] < 1e-6 < made.apart[1] < made.apart[2]
    assert (np.diff(made.budapest) > 0).all()


def piks(made, printed):
    true_slopes = made.engine.gradients[made.test]
    assert made.slopes.shape == true_slopes.shape
    assert np.linalg.norm(made.slopes - true_slopes) < np.linalg.norm(true_slopes) / 2
    t, x = made.queries.T
    heat = np.exp(-0.1 * np.pi**2 * t) * np.sin(np.pi * x)
    assert np.mean(np.abs(made.mean - heat) < 3 * made.std) > 0.9 and made.std.max() < 0.1
    assert made.errors.shape == (10, 10) and made.errors[made.row, made.column] < made.y.var()


def own_data(made, printed):
    assert list(made.new.usable) == [True, False] and len(made.new.X) == 1
    assert "Emperor" in printed.splitlines()[-1]


OUTCOMES = {
    "README": readme,
    "boosting": boosting,
    "flow": flow,
    "ckme": ckme,
    "piks": piks,
    "own-data": own_data,
}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.stem,
)
@pytest.mark.slow
def test_the_manuals_examples_do_what_their_page_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        assert not undocumented_imports(example)
        with warnings.catch_warnings(action="error"):
            exec(compile(example, str(page), "exec"), namespace)
        for name, value in namespace.items():
            if isinstance(value, reprolib.Band):
                assert ((value.lower < value.estimate) & (value.estimate < value.upper)).all()
                value = value.upper - value.lower
            if isinstance(value, float | np.ndarray) and np.asarray(value).dtype.kind == "f":
                assert np.isfinite(value).all(), name
    if page.stem in OUTCOMES:
        OUTCOMES[page.stem](SimpleNamespace(**namespace), capsys.readouterr().out)
