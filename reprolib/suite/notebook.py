"""One notebook's claims and parameters, read from its text without running it.

A claim is a call ``run.decide("id", "title", ...)``, and the parameters are those declared to
``checks.start``. So adding a chapter means adding notebooks, and nothing here.
"""

import ast
import contextlib
import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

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


def is_notebook(path: Path) -> bool:
    """Whether a file is a Jupyter notebook, or a text that jupytext reads as one."""
    header = rb"\A---\s(?:(?!^---).)*(?:jupytext|kernelspec|mystnb)"
    marks = {
        ".md": header + rb".*^(?:`{3,}|:{3,})(?:\{code-cell|python)",
        ".py": rb"^# ?(?:%%|\+ tags|jupyter:)",
    }
    if path.suffix in marks:
        return bool(re.search(marks[path.suffix], path.read_bytes(), re.DOTALL | re.MULTILINE))
    return path.suffix == ".ipynb"


def load(path: Path) -> NotebookNode:
    """A notebook in any format, with no outputs, and with tags on every cell."""
    try:
        if path.suffix == ".ipynb":
            node = nbformat.v4.upgrade(nbformat.read(path, as_version=4))
        else:
            import jupytext  # slow to import

            node = jupytext.read(path)
    except Exception as error:  # each format's parser has its own
        raise UsageError(f"{path} is not a notebook: {' '.join(str(error).split())}") from None
    for cell in node.cells:
        cell.metadata.setdefault("tags", [])
        if cell.cell_type == "code":
            cell.outputs = []  # an old verdict must not stand in for a cell that is not reached
    return node


def syntax(cells: Iterable[NotebookNode]) -> Iterator[ast.AST]:
    for source in (cell.source for cell in cells if cell.cell_type == "code"):
        with contextlib.suppress(SyntaxError):  # a mistake that running the cell will report
            yield from ast.walk(ast.parse(re.sub(r"(?m)^[%!].*", "", source)))  # without magics


def defaults(notebook: Notebook) -> dict[str, dict[str, str]]:
    """Each parameter's ``name``, its ``default`` as written, and the comment on it as ``help``."""
    found = {}
    for cell in (cell for cell in load(notebook.path).cells if "parameters" in cell.metadata.tags):
        tokens = tokenize.generate_tokens(io.StringIO(cell.source).readline)
        notes = {t.start[0]: t.string.lstrip("# ") for t in tokens if t.type == tokenize.COMMENT}
        for node in syntax([cell]):
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
                text = re.sub(
                    r"\s*\n\s*", " ", ast.get_source_segment(cell.source, node.value) or ""
                )
                found[name] = dict(
                    name=name, default=text, help=notes.get(node.end_lineno or 0, "")
                )
    return found


def _is_start(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and bool(re.match(r"[\w.]*start\(globals", ast.unparse(node)))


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
    cells = load(path).cells
    nodes = list(syntax(cells))
    starts = [node for node in nodes if isinstance(node, ast.Assign) and _is_start(node.value)]
    runs = {"run", *(ast.unparse(node.targets[0]) for node in starts)}
    notebook = Notebook(name, path, dict(COMMON), [])
    try:
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            owner, _, function = ast.unparse(call.func).rpartition(".")
            if owner in runs and function in ("decide", "finding"):
                notebook.statements.append(_statement(call, function == "finding"))
            elif function == "start" and _is_start(call):
                notebook.parameters.update({str(w.arg): _declared_type(w) for w in call.keywords})
    except ValueError as error:
        raise UsageError(f"{name}: {error}.") from None
    tagged = any("parameters" in cell.metadata.tags for cell in cells)
    if (starts or notebook.statements) and not tagged:
        raise UsageError(
            f"{name} has no parameters cell. Give the tag `parameters` to the cell that sets "
            "seed, profile and backend."
        )
    return notebook
