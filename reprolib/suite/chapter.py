"""Arrange an executed notebook as a page that answers first.

The page opens with its verdicts and its main figure, has each verdict beside its statement,
folds its set-up away, and ends with how to run it again.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import papermill
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from reprolib.checks.display import inline, markdown_table
from reprolib.checks.parameters import COMMON
from reprolib.checks.records import MIME_TYPE
from reprolib.suite import pages, results, theme
from reprolib.suite.execution import literal_path
from reprolib.suite.notebook import Notebook, Statement, label

_FENCE_OR_HEADING = re.compile(r"^```.*?^```|^(#{1,3}) [^\n]*", re.MULTILINE | re.DOTALL)
Heading = tuple[NotebookNode, re.Match[str]]


def figures(executed: NotebookNode) -> list[NotebookNode]:
    """The outputs that the page shows as images."""
    outputs = (output for cell in executed.cells for output in cell.get("outputs", []))
    return [
        o for o in outputs if {"image/png", "text/html"} & {*o.get("data", ())} == {"image/png"}
    ]


def alt_text(figure: NotebookNode) -> str:
    return " ".join(figure.data.get("text/plain", "").split())


def _headings(cells: Sequence[NotebookNode]) -> Iterator[Heading]:
    for cell in (cell for cell in cells if cell.cell_type == "markdown"):
        yield from ((cell, found) for found in _FENCE_OR_HEADING.finditer(cell.source) if found[1])


def _statement_heading(id: str, earlier: Sequence[NotebookNode]) -> Heading | None:
    """The last heading that names the result's number or, failing that, the last heading."""
    kind, number = Statement(id, "").numbering
    naming = re.compile(rf"(?i)\b{kind}.*(?<![\w.]){re.escape(number)}(?!\w|\.\d)")
    headings = list(_headings(earlier))
    named = [heading for heading in headings if number and naming.search(heading[1][0])]
    return (named or headings or [None])[-1]  # type: ignore[list-item]


def label_claims(executed: NotebookNode, verdicts: Mapping[str, str] | None = None) -> None:
    """Label each claim's statement, for other pages to link to, and put its verdict there."""
    for index, cell in reversed(list(enumerate(executed.cells))):
        for id in reversed([r["id"] for r in results.cell_records(cell) if "id" in r]):
            if heading := _statement_heading(id, executed.cells[:index]):
                section, line = heading
                verdict = f"\n\n{verdicts[id]}\n" if verdicts and line[1] != "#" else ""
                before, after = line.string[: line.start()], line.string[line.end() :]
                section.source = f"{before}({label(id)})=\n{line[0]}{verdict}{after}"


def _paper_link(statement: Statement, papers: Mapping[str, str]) -> str:
    """A link to the statement's section, by the name that LaTeX gives it in a PDF."""
    if (address := papers.get(statement.paper)) is None:
        return ""
    if not (section := statement.section):
        return f" · [the paper](<{address}>)"
    level = "appendix" if section.isalpha() else "sub" * section.count(".") + "section"
    return f" · [§{inline(section)} of the paper](<{address}#{level}.{section}>)"


def _verdict_line(entry: Mapping[str, Any], statement: Statement, papers: Mapping[str, str]) -> str:
    evidence = f"[the evidence](#{label(entry['id'])}-evidence)"
    text = f"{pages.badge(entry['verdict'])} {inline(entry['title'])} · {evidence}"
    return f":::{{div}} verdict\n{text}{_paper_link(statement, papers)}\n:::"


def _label_evidence(executed: NotebookNode) -> None:
    for output in (output for cell in executed.cells for output in cell.get("outputs", [])):
        if "id" in (record := output.get("data", {}).get(MIME_TYPE, {})):
            anchor, text = f"({label(record['id'])}-evidence)=", output.data["text/markdown"]
            output.data["text/markdown"] = f"::::{{div}} evidence\n{anchor}\n{text}\n::::"


def _fold_set_up(cells: list[NotebookNode]) -> None:
    """Fold the parameters, the imports and any other code before the first section."""
    sections = [cell for cell, line in _headings(cells) if line[1] != "#"]
    end = cells.index(sections[0]) if sections else 0
    folded = None
    for index, cell in enumerate(list(cells)):
        starts = "start(" in cell.source and "globals()" in cell.source
        is_set_up = index < end or starts or any("parameters" in tag for tag in cell.metadata.tags)
        if cell.cell_type != "code" or not is_set_up:
            folded = None
        elif folded is not None and not folded.outputs:
            folded.source, folded.outputs = f"{folded.source}\n\n{cell.source}", cell.outputs
            cells.remove(cell)
        else:
            cell.metadata.tags = [*{*cell.metadata.tags, "hide-input"}]
            prompts = {"code_prompt_show": "Show the set-up", "code_prompt_hide": "Hide the set-up"}
            cell.metadata["mystnb"], folded = prompts, cell


def _main_figure(executed: NotebookNode) -> list[NotebookNode]:
    """A cell with the figure tagged ``main-figure``, or else the first, and its caption."""
    shown = figures(executed)
    for cell in sorted(executed.cells, key=lambda cell: "main-figure" not in cell.metadata.tags):
        outputs = cell.get("outputs", [])
        for index in (i for i, output in enumerate(outputs) if output in shown):
            after = outputs[index + 1 : index + 2]
            caption = [
                o for o in after if "**Figure." in o.get("data", {}).get("text/markdown", "")
            ]
            copy = new_code_cell("...", metadata={"tags": ["remove-input", "opening-figure"]})
            copy.outputs = [outputs[index], *caption]
            return [copy]
    return []


def _rerun(notebook: Notebook, run: pages.Results, page: str, repository: str) -> str:
    defaults = papermill.inspect_notebook(literal_path(notebook.path))
    rows = []
    for name in sorted(notebook.parameters.keys() & defaults.keys(), key=[*defaults].index):
        meaning, limits = inline(defaults[name]["help"]), notebook.parameters[name]
        description = f"{meaning}<br>" * bool(meaning) + f"<small>Takes {limits}.</small>"
        rows.append([f"`{name}` = `{defaults[name]['default']}`", description])
    rows.sort(key=lambda row: row[0].split("`")[1] in COMMON)
    commands = [pages.command(run, notebook.name), f"papermill {page}.ipynb out.ipynb -p seed 3"]
    parts = ["## Run this page again", "```bash\n{}\n```".format("\n".join(commands))]
    if rows:
        parts += ["Either command takes `-p NAME VALUE`, for any of these."]
        parts += [markdown_table(["Parameter and default", "Meaning and limits"], rows)]
    if repository:
        source = "-r book/requirements.txt" if "project" in run else "./book"
        parts += [f"On Colab, first run `!git clone {repository} book && pip install {source}`."]
    return "\n\n".join(parts)


def arrange(
    executed: NotebookNode,
    notebook: Notebook,
    run: pages.Results,
    page: str,
    config: Any,
) -> None:
    """Rearrange ``executed`` in place. ``config`` is Sphinx's."""
    entries = [entry for entry in pages.entries(run) if entry["notebook"] == notebook.name]
    statements = {statement.id: statement for statement in notebook.statements}
    verdicts = {
        e["id"]: _verdict_line(
            e, statements.get(e["id"], Statement(e["id"], "")), config.reprolib_papers
        )
        for e in entries
    }
    cells = executed.cells
    if not any(line[1] == "#" for _, line in _headings(cells[:1])):
        cells.insert(0, new_markdown_cell(f"# {inline(notebook.name)}", metadata={"tags": []}))
    opening = _main_figure(executed)
    _fold_set_up(cells)
    label_claims(executed, verdicts)
    _label_evidence(executed)
    if entries:
        table = markdown_table(
            ["Claim", "Verdict"], [[pages.link(e), pages.outcome(e)] for e in entries]
        )
        opening.insert(0, new_markdown_cell(f":::{{div}} verdicts\n{table}\n:::"))
    end, whole = next(_headings(cells))[1].end(), cells[0].source
    cells[:1] = [new_markdown_cell(whole[:end]), *opening, new_markdown_cell(whole[end:])]
    cells.append(new_markdown_cell(_rerun(notebook, run, page, theme.repository(config))))
