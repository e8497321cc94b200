"""One notebook's claims and parameters, read from its text without running it.

A claim is a call ``run.decide("id", "title", ...)``, and the parameters are those declared to
``checks.start``. So adding a chapter means adding notebooks, and nothing here.
"""

import ast
import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from reprolib import checks, models
from reprolib.checks.parameters import COMMON, Parameter

# An id that ends in one of these and a number, as "paper:thm-3.2" does, names a numbered result.
KINDS = {
    "thm": "Theorem", "lem": "Lemma", "prop": "Proposition", "cor": "Corollary", "rem": "Remark",
    "def": "Definition", "eq": "Equation", "fig": "Figure", "tab": "Table", "sec": "Section",
}  # fmt: skip
_NUMBERED = re.compile(rf"(?:.*:)?({'|'.join(KINDS)})-((?:[a-z]\.?)?\d[\d.]*)", re.IGNORECASE)


class UsageError(ValueError):
    """The suite was called wrongly. The command line reports it and exits with 2."""


def label(id: str) -> str:
    """The anchor of a claim's section."""
    return re.sub(r"[\W_]+", "-", id)


@dataclass(frozen=True)
class Statement:
    """A claim or a finding, with what :meth:`~reprolib.checks.Run.decide` was told of it."""

    id: str
    title: str
    is_finding: bool = False
    section: str = ""
    uses: Sequence[str] = ()
    names: Sequence[str] = ()

    @property
    def paper(self) -> str:
        return self.id.rpartition(":")[0]

    @property
    def numbering(self) -> tuple[str, str]:
        """Such as ("Lemma", "A.5"), or two empty strings."""
        found = _NUMBERED.fullmatch(self.id)
        return (KINDS[found[1].lower()], found[2].upper()) if found else ("", "")

    @property
    def reference(self) -> str:
        return " ".join(self.numbering).strip()


@dataclass(frozen=True)
class Notebook:
    """A source notebook. ``name`` is its path under ``notebooks/``, with no suffix."""

    name: str
    path: Path
    parameters: dict[str, Parameter]
    statements: list[Statement]

    @property
    def claims(self) -> dict[str, str]:
        return {s.id: s.title for s in self.statements if not s.is_finding}

    @property
    def findings(self) -> dict[str, str]:
        return {s.id: s.title for s in self.statements if s.is_finding}


def _syntax(sources: Iterable[str]) -> Iterator[ast.AST]:
    for source in sources:
        with contextlib.suppress(SyntaxError):  # a mistake that running the cell will report
            yield from ast.walk(ast.parse(re.sub(r"(?m)^[%!].*", "", source)))  # without magics


def _is_start(node: ast.AST) -> bool:
    return bool(re.match(r"[\w.]*start\(globals", ast.unparse(node)))


def _statement(call: ast.Call, is_finding: bool) -> Statement:
    written = dict(zip(("id", "title"), call.args, strict=False))
    written |= {word.arg: word.value for word in call.keywords if word.arg}
    values = {}
    for key in ("id", "title", "section", "uses", "names"):
        listed = key in ("uses", "names")
        node = written.get(key, ast.List([]) if listed else ast.Constant(""))
        items = getattr(node, "elts", [None]) if listed else [node]
        if not all(isinstance(getattr(item, "value", None), str) for item in items):
            example = '["...", "..."]' if listed else '"..."'
            raise ValueError(
                f"the {key} {ast.unparse(node)} of a claim is not a literal{' list' * listed}. "
                f"The book reads it without running the notebook, so write it out, as {example}"
            )
        values[key] = ast.literal_eval(node)
    if not re.fullmatch(r"[a-zA-Z][\w.:-]*", values["id"], re.ASCII):
        raise ValueError(
            f"the id {values['id']!r} cannot be used in links and commands. Start it with a "
            'letter, and keep to letters, digits and . : - _, as in "paper:thm-1"'
        )
    return Statement(is_finding=is_finding, **values)


def _declared_type(word: ast.keyword) -> Parameter:
    """``Count(1, 10**4)`` as written in a notebook, evaluated with none of its variables."""
    try:
        names = {**vars(checks), "checks": checks, "models": models, "__builtins__": {}}
        kind = eval(ast.unparse(word.value), names)
    except (NameError, TypeError):
        kind = None
    if not hasattr(kind, "read"):
        raise ValueError(
            f"cannot read {ast.unparse(word)} in checks.start. Give the parameter a type with "
            "literal limits, such as Count(1, 1000)"
        )
    return kind


def read_notebook(name: str, path: Path) -> Notebook:
    """Read a notebook, or say what its author must change."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is not a notebook: {error}") from None
    syntax = list(_syntax("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"))
    starts = [node for node in syntax if isinstance(node, ast.Assign) and _is_start(node.value)]
    runs = {"run", *(ast.unparse(node.targets[0]) for node in starts)}
    notebook = Notebook(name, path, dict(COMMON), [])
    try:
        for call in (node for node in syntax if isinstance(node, ast.Call)):
            owner, _, function = ast.unparse(call.func).rpartition(".")
            if owner in runs and function in ("decide", "finding"):
                notebook.statements.append(_statement(call, function == "finding"))
            elif function == "start" and _is_start(call):
                notebook.parameters.update({str(w.arg): _declared_type(w) for w in call.keywords})
    except ValueError as error:
        raise UsageError(f"{name}: {error}.") from None
    tagged = any("parameters" in cell["metadata"].get("tags", []) for cell in cells)
    if (starts or notebook.statements) and not tagged:
        raise UsageError(
            f"{name} has no parameters cell. Give the tag `parameters` to the cell that sets "
            "seed, profile and backend."
        )
    return notebook
