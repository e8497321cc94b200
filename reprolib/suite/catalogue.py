"""The notebooks, their claims and their parameters, read from the notebooks without running them.

A claim is a call ``run.decide("id", "title", ...)``, and the parameters are those declared to
``checks.start``. So adding a chapter means adding notebooks, and nothing here.
"""

import ast
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from reprolib import checks, paths
from reprolib.checks.parameters import COMMON, Parameter, ParameterError, read_parameters, suggest


class UsageError(ValueError):
    """The suite was called wrongly. The command line reports it and exits with 2."""


@dataclass(frozen=True)
class Notebook:
    """A source notebook. ``claims`` and ``findings`` map ids to titles."""

    name: str
    path: Path
    claims: dict[str, str]
    findings: dict[str, str]
    parameters: dict[str, Parameter]


def _calls(path: Path) -> Iterable[tuple[str, ast.Call]]:
    for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] != "code":
            continue
        try:
            tree = ast.parse("".join(cell["source"]))
        except SyntaxError:  # an IPython magic, or a mistake that running the cell will report
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                yield ast.unparse(node.func), node


def _declared_type(node: ast.expr) -> Parameter:
    """``Count(1, 10**4)`` as written in a notebook, evaluated with none of its variables."""
    return eval(ast.unparse(node), {**vars(checks), "checks": checks, "__builtins__": {}})


def read_notebook(name: str, path: Path) -> Notebook:
    notebook = Notebook(name, path, {}, {}, dict(COMMON))
    titles = {"run.decide": notebook.claims, "run.finding": notebook.findings}
    try:
        for function, call in _calls(path):
            if function in titles:
                id, title = map(ast.literal_eval, call.args[:2])
                titles[function][id] = title
            elif function == "checks.start":
                notebook.parameters.update(
                    {str(word.arg): _declared_type(word.value) for word in call.keywords}
                )
    except (ValueError, NameError) as error:
        raise UsageError(
            f"cannot read {name}: it must be a notebook whose claim ids, titles and parameter "
            f"limits are literals ({error})"
        ) from None
    return notebook


def _contents(entry: Any) -> Iterable[str]:
    """The files that a table of contents names, in reading order."""
    if isinstance(entry, dict) and "file" in entry:
        yield entry["file"]
    if isinstance(entry, dict | list):
        for child in entry.values() if isinstance(entry, dict) else entry:
            yield from _contents(child)


def notebooks() -> list[Notebook]:
    """Every notebook, in the book's order."""
    found = {
        path.relative_to(paths.NOTEBOOKS).with_suffix("").as_posix(): path
        for path in sorted(paths.NOTEBOOKS.glob("[!.]*/*.ipynb"))
    }
    contents = yaml.safe_load((paths.SOURCES / "_toc.yml").read_text(encoding="utf-8"))
    listed = [file.removeprefix("notebooks/") for file in _contents(contents)]
    names = dict.fromkeys([name for name in listed if name in found] + list(found))
    return [read_notebook(name, found[name]) for name in names]


def select(wanted: Sequence[str]) -> list[Notebook]:
    """The notebooks meant by claim ids, notebook names or paths, or chapters. No name means all."""
    everything = notebooks()
    meanings: dict[str, list[str]] = {}
    for notebook in everything:
        chapter, _, stem = notebook.name.partition("/")
        for alias in (*notebook.claims, *notebook.findings, notebook.name, stem, chapter):
            meanings.setdefault(alias, []).append(notebook.name)
    chosen = set()
    for word in wanted:
        alias = "/".join(Path(word).parts[-2:]).removeprefix("notebooks/").removesuffix(".ipynb")
        if alias not in meanings:
            raise UsageError(
                f"unknown claim or notebook {word!r}. {suggest(alias, meanings)} "
                "`reprolib list` shows them."
            )
        chosen.update(meanings[alias])
    return [notebook for notebook in everything if notebook.name in chosen or not wanted]


def assign(given: Mapping[str, Any], chosen: Sequence[Notebook]) -> dict[str, dict[str, Any]]:
    """Hand each parameter to the notebooks that take it, or refuse it if none does."""
    known = {name: kind for notebook in chosen for name, kind in notebook.parameters.items()}
    assigned = {}
    try:
        read_parameters({name: given[name] for name in given if name not in known}, known)
    except ParameterError as error:
        raise UsageError(str(error)) from None
    for notebook in chosen:
        own = {name: given[name] for name in given if name in notebook.parameters}
        try:
            assigned[notebook.name] = read_parameters(own, notebook.parameters)
        except ParameterError as error:
            raise UsageError(f"{notebook.name}: {error}") from None
    return assigned
