"""Run an application notebook on a user's table, and render it as one HTML file."""

import argparse
import csv
import html
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from nbformat import NotebookNode

from reprolib._core.files import write_atomically
from reprolib.checks.parameters import suggest
from reprolib.suite import catalogue, runner
from reprolib.suite.catalogue import UsageError
from reprolib.suite.execution import execute, kernel_manager, kernel_pool
from reprolib.suite.store import reserve

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 50em; margin: auto; padding: 1em }}
img {{ max-width: 100% }}
pre {{ white-space: pre-wrap }}
table {{ border-collapse: collapse; display: block; overflow-x: auto; margin: 1em 0 }}
th, td {{ border-bottom: 1px solid #ccc; padding: .3rem .8rem; text-align: left }}
</style>
{body}
</html>
"""
FILES = ("report.html", "predictions.csv")
OPTIONS = ("target", "features", "predict")  # the flags that set a parameter of the same name


def add_arguments(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("name", metavar="NAME", help="an application notebook, like flow_regression")
    add("table", metavar="FILE", type=Path, help="a CSV file")
    add("--target", metavar="COLUMN", help="the column to predict")
    add("--features", metavar="A,B", help="the inputs (default: all other columns)")
    add("--predict", metavar="NEW_FILE", help="rows to predict, from a fit to the whole of FILE")


def _blocks(executed: NotebookNode) -> Iterator[str]:
    markdown = MarkdownIt("js-default")  # tables on, raw HTML off
    for rule in ("link_open", "link_close"):  # links lead into the book, which is not here
        markdown.add_render_rule(rule, lambda *_: "")
    for cell in executed.cells:
        if "book-only" in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "markdown":
            yield markdown.render(cell.source)
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if "image/png" in data:
                alt = html.escape(data["text/plain"])
                yield f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"]}">'
            elif "text/markdown" in data:
                yield markdown.render(data["text/markdown"])
            elif output.output_type == "stream":
                yield f"<pre>{html.escape(output.text)}</pre>"


def render(executed: NotebookNode, title: str) -> str:
    """A notebook's prose and outputs, without its code, as a page that needs no other file."""
    return PAGE.format(title=html.escape(title), body="\n".join(_blocks(executed)))


def _publish(drafts: Path, out: Path) -> None:
    """Move both files into place or neither, even if a signal comes between the two."""
    page, predictions = FILES
    try:
        (drafts / predictions).replace(out / predictions)
    except OSError as error:  # such as a spreadsheet that holds it open
        raise UsageError(f"cannot replace {out / predictions}: {error.strerror}") from None
    finally:
        if not (drafts / predictions).exists():
            (drafts / page).replace(out / page)


def _warn_of_problems(predictions: Path) -> None:
    with open(predictions, encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["problem"]]
    for row in rows[:5]:
        print(f"Row {row['row']} is not predicted: {row['problem']}", file=sys.stderr)
    if rows[5:]:
        print(f"Nor are {len(rows) - 5:,} more; see the column 'problem'.", file=sys.stderr)


def report(
    name: str, table: Path, given: Mapping[str, Any], *, out: Path, jobs: int | None
) -> Path:
    """Write ``out/report.html`` and ``out/predictions.csv``, and return the page's path."""
    applications = {
        notebook.name.removeprefix("apply/"): notebook
        for notebook in catalogue.notebooks()
        if notebook.name.startswith("apply/") and "data" in notebook.parameters
    }
    if (notebook := applications.get(name.removeprefix("apply/"))) is None:
        raise UsageError(
            f"unknown report {name!r}. {suggest(name, applications)} "
            f"The reports are: {', '.join(applications)}."
        )
    for source in [table, *map(Path, filter(None, [given.get("predict")]))]:
        if not source.expanduser().is_file():
            raise UsageError(f"there is no file {str(source)!r}")
        if any((out / file).resolve() == source.expanduser().resolve() for file in FILES):
            raise UsageError(
                f"the report would replace its own table {source}; choose another --out"
            )
    files = {"data": str(table), "predictions": str(out / "predictions.csv")}
    if clash := sorted(files.keys() & given.keys()):
        raise UsageError(f"parameter {clash[0]!r} follows from FILE and --out; leave it out")
    parameters = runner.prepare([notebook], {**given, **files}, None)[notebook.name]
    reserve(out, FILES)
    manager = kernel_manager(runner.share_cores(jobs, 1)[1])
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as folder:
        drafts = Path(folder)
        parameters["predictions"] = str(drafts / "predictions.csv")
        with kernel_pool(1) as submit:
            executed = submit(execute, notebook.path, parameters, manager).result()
        if error := executed.metadata.reprolib["error"]:
            kind, _, message = error.partition(": ")
            if kind in ("TableError", "ParameterError", "ValueError"):
                raise UsageError(message)
            raise SystemExit(f"reprolib: error: the report stopped with {error}")
        write_atomically(drafts / "report.html", render(executed, f"{table.name}: {name}"))
        _publish(drafts, out)
    if given.get("predict"):
        _warn_of_problems(out / "predictions.csv")
    return out / "report.html"
