"""Rules about the source as a whole: what oracles may import, and that CuPy has what is used."""

import ast
import functools
import inspect
import json
import sys

import pytest

from reprolib._core import paths

METHODS = {"flow", "boosting", "piks", "ckme"}
MODULES = sorted(paths.PACKAGE.rglob("*.py"))


def code_trees():
    for path in MODULES:
        yield path, ast.parse(path.read_text(encoding="utf-8"))
    for path in paths.NOTEBOOKS.glob("*/*.ipynb"):
        for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
            if cell["cell_type"] == "code":
                yield path, ast.parse("".join(cell["source"]))


def test_the_top_of_the_package_holds_only_what_the_manual_shows():
    page = (paths.SOURCES / "book/api.md").read_text(encoding="utf-8")
    public = {path.stem for path in paths.PACKAGE.glob("[a-z]*.py")}
    assert public and all(f"automodule:: reprolib.{name}\n" in page for name in public)


def imports(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    modules = {a.name for node in nodes if isinstance(node, ast.Import) for a in node.names}
    return modules | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}


@pytest.mark.parametrize("method", sorted(METHODS))
def test_plain_files_and_oracles_share_no_code_with_the_fast_paths(method):
    for module in imports(paths.PACKAGE / method / "plain.py") - {"reprolib.losses"}:
        assert module.split(".")[0] in {*sys.stdlib_module_names, "numpy", "scipy"}
    for path in (paths.PACKAGE / method / "theory").glob("*.py"):
        own = {module for module in imports(path) if module.startswith(f"reprolib.{method}")}
        assert all(module.startswith(f"reprolib.{method}.theory") for module in own), path


def test_every_array_function_and_keyword_exists_in_real_cupy():
    cupy = pytest.importorskip("cupy")
    seen, missing = set(), []
    for path, tree in code_trees():
        keywords = {
            node.func: [word.arg for word in node.keywords if word.arg]
            for node in ast.walk(tree)
            if isinstance(node, ast.Call)
        }
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Attribute)):
            root, *names = ast.unparse(node).split(".")
            if root.startswith("namespace(") and root.endswith(")") or root in ("xp", "cupy"):
                if not all(name.isidentifier() for name in names):
                    continue
                seen.add(names[-1])
                try:
                    found = functools.reduce(getattr, names, cupy)
                    used = dict.fromkeys(keywords.get(node, ()))
                    if isinstance(found, cupy.ufunc):
                        assert set(used) <= {"out", "dtype", "casting"}
                    elif inspect.isfunction(found):
                        inspect.signature(found).bind_partial(**used)
                except (AttributeError, TypeError, AssertionError):
                    missing.append(f"{path.name}: {ast.unparse(node)} {keywords.get(node, '')}")
    assert {"cholesky", "exp", "memGetInfo"} <= seen
    assert not missing
