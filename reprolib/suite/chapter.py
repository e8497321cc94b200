"""Arrange an executed notebook as a page that answers first.

The page opens with its verdicts and its main figure, has each verdict beside its statement,
folds its set-up away, and ends with how to run it again.
"""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from reprolib.checks.display import inline
from reprolib.checks.parameters import COMMON
from reprolib.checks.records import MIME_TYPE
from reprolib.suite.notebook import Notebook, Statement, defaults, label

_FENCE_OR_HEADING = re.compile(r"^```.*?^```|^(#{1,3}) [^\n]*", re.MULTILINE | re.DOTALL)
_PROMPTS = {"code_prompt_show": "Show the set-up", "code_prompt_hide": "Hide the set-up"}
Cells = list[NotebookNode]


def figures(cells: Cells) -> list[NotebookNode]:
    """The outputs that the page shows as images."""
    outputs = (output for cell in cells for output in cell.get("outputs", []) if "data" in output)
    return [o for o in outputs if "image/png" in o.data and "text/html" not in o.data]


def alt_text(figure: NotebookNode) -> str:
    return " ".join(figure.data.get("text/plain", "").split())


def _headings(cells: Cells) -> list[tuple[NotebookNode, re.Match[str]]]:
    """Each heading's cell, and its line there. The line's first group is the row of ``#``."""
    prose = (cell for cell in cells if cell.cell_type == "markdown")
    return [(c, line) for c in prose for line in _FENCE_OR_HEADING.finditer(c.source) if line[1]]


def _label_statement(id: str, earlier: Cells, verdict: str) -> None:
    """Put the verdict under the last heading that names the result, or else the last of all."""
    kind, number = Statement(id, "").numbering
    naming = re.compile(rf"(?i)\b{kind}.*(?<![\w.]){re.escape(number)}(?!\w|\.\d)")
    headings = _headings(earlier)
    named = [(cell, line) for cell, line in headings if number and naming.search(line[0])]
    cell, line = (named or headings)[-1]
    below = "" if line[1] == "#" else f"\n\n{verdict}\n"  # the title has the table of verdicts
    before, after = cell.source[: line.start()], cell.source[line.end() :]
    cell.source = f"{before}({label(id)})=\n{line[0]}{below}{after}"


def label_claims(cells: Cells, verdict: Callable[[str], str]) -> None:
    """Label each claim's statement and its evidence, for links, and put ``verdict(id)`` there."""
    outputs = [(i, output) for i, cell in enumerate(cells) for output in cell.get("outputs", [])]
    for index, output in reversed(outputs):
        if id := output.get("data", {}).get(MIME_TYPE, {}).get("id"):
            _label_statement(id, cells[:index], verdict(id))
            anchor, text = f"({label(id)}-evidence)=", output.data["text/markdown"]
            output.data["text/markdown"] = f"::::{{div}} evidence\n{anchor}\n{text}\n::::"


def _fold_set_up(cells: Cells) -> None:
    """Fold the parameters, the call of ``start`` and any other code before the first section."""
    first_section = next((cells.index(c) for c, line in _headings(cells) if line[1] != "#"), 0)
    set_up = []
    for index, cell in enumerate(cells):
        starts = "start(" in cell.source and "globals()" in cell.source
        has_parameters = any("parameters" in tag for tag in cell.metadata.tags)
        if cell.cell_type == "code" and (index < first_section or starts or has_parameters):
            cell.metadata.update(tags=sorted({*cell.metadata.tags, "hide-input"}), mystnb=_PROMPTS)
            set_up.append(cell)
    for cell, following in pairwise(list(cells)):  # neighbours share a fold, up to an output
        if cell in set_up and following in set_up and not cell.outputs:
            following.update(source=f"{cell.source}\n\n{following.source}", metadata=cell.metadata)
            cells.remove(cell)


def answer(cells: Cells) -> list[str]:
    """The Markdown that cells tagged ``answer`` show, apart from captions and verdicts."""
    tagged = (cell for cell in cells if "answer" in cell.metadata.tags)
    shown = [output.get("data", {}) for cell in tagged for output in cell.get("outputs", [])]
    texts = (data.get("text/markdown") for data in shown if "id" not in data.get(MIME_TYPE, {}))
    return [text for text in texts if text and not text.startswith("**Figure.")]


def main_figure(cells: Cells) -> Cells:
    """A cell with the figure tagged ``answer`` or ``main-figure``, or else the first."""
    for cell in sorted(cells, key=lambda c: {"answer", "main-figure"}.isdisjoint(c.metadata.tags)):
        for figure in figures([cell]):
            after = cell.outputs[cell.outputs.index(figure) + 1 :][:1]
            caption = [
                o for o in after if "**Figure." in o.get("data", {}).get("text/markdown", "")
            ]
            tags = ["remove-input", "opening-figure"]
            return [new_code_cell("...", metadata={"tags": tags}, outputs=[figure, *caption])]
    return []


def arrange(cells: Cells, notebook: Notebook, macros: Mapping[str, Callable[..., str]]) -> Cells:
    """The cells of a notebook's page. ``macros`` are those of ``templates/chapter.md.jinja``."""
    if not any(line[1] == "#" for _, line in _headings(cells[:1])):
        cells = [new_markdown_cell(f"# {inline(notebook.name)}", metadata={"tags": []}), *cells]
    _fold_set_up(cells)
    label_claims(cells, macros["verdict"])
    first, title = _headings(cells)[0]
    written = defaults(notebook)
    names = sorted((n for n in written if n in notebook.parameters), key=COMMON.__contains__)
    return [
        new_markdown_cell(f"{first.source[: title.end()]}\n\n{macros['opening'](notebook)}"),
        *map(new_markdown_cell, answer(cells)),
        *main_figure(cells),
        new_markdown_cell(first.source[title.end() :]),
        *cells[1:],
        new_markdown_cell(macros["rerun"](notebook, [written[name] for name in names])),
    ]
