"""The predictions, as a CSV file and in the report."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from reprolib._core.files import write_atomically
from reprolib.checks.display import literal, markdown_table, say
from reprolib.reports.columns import as_number
from reprolib.reports.new_rows import NewRows
from reprolib.reports.sheet import TableError
from reprolib.reports.table import Table

SHOWN = 10  # new rows in the report itself


def amount(value: float, figures: int = 4) -> str:
    """A number as people write it: to so many ``figures``, but 16,740 in full."""
    whole = 10 ** (figures - 1) <= abs(value) < 1e15
    return (f"{value:,.0f}" if whole else f"{value:,.{figures}g}").replace("-", "−")


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, but not after an apostrophe."""
    if isinstance(cell, str) and unicodedata.normalize("NFKC", cell).startswith(tuple("=+-@")):
        return f"'{cell}" if as_number(cell.replace(",", "."), ".") is None else cell
    return cell


def _show_new_rows(table: Table, new: NewRows, results: Mapping[str, np.ndarray]) -> None:
    figures = 4 + int(np.log10(np.abs(table.y).max() / table.y.std()))  # 1,013.25 beside 1,013.31
    shown = {"row": [str(row) for row in new.rows[new.usable][:SHOWN]]}
    for name, values in results.items():
        cells = np.asarray(values)[:SHOWN].tolist()
        texts = [literal(c) if isinstance(c, str) else amount(c, figures) for c in cells]
        if not any(values is results.get(earlier) for earlier in shown):
            shown[name] = texts
    say("## The new rows\n\nThese predictions come from one fit to the whole table.")
    say(new.summary)
    header = [literal(name.replace("observation_", "observation ")) for name in shown]
    say(markdown_table(header, zip(*shown.values(), strict=True)))
    known = ~np.isnan(new.y)
    if known.any() and "observation_lower" in results:
        y, lower, upper = new.y, results["observation_lower"], results["observation_upper"]
        error = np.sqrt(np.mean((y - results["prediction"])[known] ** 2))
        say(
            f"The target is given for {known.sum():,} of these rows, and no fit saw it. Their RMSE "
            f"is {amount(error)}, and {np.mean(((lower <= y) & (y <= upper))[known]):.1%} lie "
            "within the limits for a new observation."
        )


def write_predictions(
    path: str | os.PathLike[str],
    table: Table,
    results: Mapping[str, np.ndarray],
    note: str = "",
    *,
    fold: np.ndarray | None = None,
    new: NewRows | None = None,
) -> None:
    """Write each row's number and cells beside ``results``, and say so with ``note``.

    The rows are the ``new`` ones, with what is wrong with each; or else the table's own, with
    their ``fold``. An empty ``path`` writes nothing. The file appears whole or not at all, and
    never replaces an input.
    """
    rows = (new or table).rows.tolist()
    added = {name: np.asarray(values).tolist() for name, values in results.items()}
    if new:
        _show_new_rows(table, new, results)
        by_row = {name: dict(zip(new.rows[new.usable], added[name], strict=True)) for name in added}
        by_row |= {"problem": new.problems, "caution": new.cautions}
        cells, added = new.cells, {name: [*map(by_row[name].get, rows)] for name in by_row}
        what = f"Predictions for {len(new.X):,} of the {len(rows):,} new rows"
    else:
        cells = {column.name: column.cells() for column in [*table.inputs, table.target]}
        added = added if fold is None else {"fold": (fold + 1).tolist()} | added
        what = f"Held-out predictions for all {len(rows):,} rows"
    if not path:
        return
    columns: dict[str, Iterable[object]] = {"row": rows}
    for name, column in cells.items():
        while name in columns or name in added:
            name += " (input)"
        columns[name] = column
    columns |= added
    lines = [list(columns), *zip(*columns.values(), strict=True)]
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, line) for line in lines)
    text = buffer.getvalue()

    destination = Path(os.path.realpath(os.path.expanduser(path)))
    sources = [table.path, new.path] if new and new.path else [table.path]
    try:
        if destination.exists() and any(map(destination.samefile, sources)):
            raise TableError(f"predictions: {str(path)!r} is the input file. Choose another path.")
        if destination.exists() and not destination.is_file():
            raise TableError(f"predictions: {str(path)!r} is not a file. Give a file's path.")
        # Excel reads anything but ASCII correctly only after a byte-order mark.
        write_atomically(destination, text if text.isascii() else "\N{BOM}" + text)
    except OSError as error:
        raise TableError(f"predictions: cannot write {str(path)!r}: {error.strerror}.") from None
    say(f"{what} are in **{literal(destination.name)}**. {note}")
