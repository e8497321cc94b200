"""Run an application notebook on a user's table, and render it as one HTML file."""

import csv
import sys
import tempfile
from collections.abc import Mapping
from itertools import cycle
from pathlib import Path

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from nbformat import NotebookNode

from reprolib._core.files import write_atomically
from reprolib.checks.parameters import suggest
from reprolib.suite import catalogue, runner
from reprolib.suite.execution import error_text, execute
from reprolib.suite.notebook import Notebook, UsageError
from reprolib.suite.store import reserve
from reprolib.suite.templates import render

PAGE, PREDICTIONS = FILES = ("report.html", "predictions.csv")
WRONG_CALLS = ("TableError", "ParameterError", "ValueError")


def page(executed: NotebookNode, title: str) -> str:
    """A notebook's prose and outputs, without its code, as a page that needs no other file."""
    markdown = MarkdownIt("js-default")  # tables on, raw HTML off
    for rule in ("link_open", "link_close"):  # links lead into the book, which is not here
        markdown.add_render_rule(rule, lambda *_: "")
    html = render("report.html", title=title, cells=executed.cells, markdown=markdown.render)
    soup = BeautifulSoup(html, "html.parser")
    for table in soup("table"):  # a table too wide for the screen shows each cell under its name
        for cell, name in zip(table("td"), cycle(table("th"))):
            cell["data-name"] = name.get_text()
    return str(soup)


def _application(name: str) -> Notebook:
    applications = {
        notebook.name.removeprefix("apply/"): notebook
        for notebook in catalogue.notebooks()
        if notebook.name.startswith("apply/") and "data" in notebook.parameters
    }
    if notebook := applications.get(name.removeprefix("apply/")):
        return notebook
    known = f"The reports are: {', '.join(applications)}."
    raise UsageError(f"unknown report {name!r}. {suggest(name, applications)} {known}")


def _publish(drafts: Path, out: Path) -> None:
    """Move both files into place or neither, even if a signal comes between the two."""
    try:
        (drafts / PREDICTIONS).replace(out / PREDICTIONS)
    except OSError as error:  # such as a spreadsheet that holds it open
        raise UsageError(f"cannot replace {out / PREDICTIONS}: {error.strerror}") from None
    finally:
        if not (drafts / PREDICTIONS).exists():
            (drafts / PAGE).replace(out / PAGE)


def _warn_of_problems(predictions: Path) -> None:
    with open(predictions, encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["problem"]]
    for row in rows[:5]:
        print(f"Row {row['row']} is not predicted: {row['problem']}", file=sys.stderr)
    if rows[5:]:
        print(f"Nor are {len(rows) - 5:,} more; see the column 'problem'.", file=sys.stderr)


def write(name: str, table: Path, given: Mapping[str, str], out: Path, jobs: int | None) -> None:
    """Write the report's page and its predictions into ``out``."""
    notebook = _application(name)
    for source in [table, *map(Path, filter(None, [given.get("predict")]))]:
        if not source.expanduser().is_file():
            raise UsageError(f"there is no file {str(source)!r}")
        if any((out / file).resolve() == source.expanduser().resolve() for file in FILES):
            raise UsageError(f"the report would replace its own table {source}; change --out")
    if clash := sorted({"data", "predictions"} & given.keys()):
        raise UsageError(f"parameter {clash[0]!r} follows from FILE and --out; leave it out")
    (task,) = runner.prepare([notebook], {**given, "data": str(table)})
    reserve(out, FILES)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as drafts:
        task.parameters["predictions"] = str(Path(drafts, PREDICTIONS))
        (executed,) = execute([task], jobs)
        if error := executed.metadata.reprolib.error:
            if error.ename in WRONG_CALLS:
                raise UsageError(error.evalue)
            raise SystemExit(f"reprolib: error: the report stopped with {error_text(executed)}")
        write_atomically(Path(drafts, PAGE), page(executed, f"{table.name}: {name}"))
        _publish(Path(drafts), out)
    if given.get("predict"):
        _warn_of_problems(out / PREDICTIONS)
