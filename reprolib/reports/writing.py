"""The CSV file of predictions."""

import csv
import io
import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from reprolib.checks.display import literal, say
from reprolib.files import write_atomically
from reprolib.reports.sheet import TableError
from reprolib.reports.table import Table


def _inert(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, but not after an apostrophe."""
    if isinstance(cell, str) and unicodedata.normalize("NFKC", cell).startswith(tuple("=+-@")):
        return f"'{cell}"
    return cell


def write_predictions(
    path: str | os.PathLike[str], table: Table, results: Mapping[str, Any], note: str = ""
) -> None:
    """Write each row's number, inputs and target beside ``results``, and say so with ``note``.

    An empty ``path`` writes nothing. The file appears whole or not at all, and never replaces
    the table.
    """
    if not path:
        return
    columns: dict[str, Any] = {"row": table.rows.tolist()}
    for column in [*table.inputs, table.target]:
        name = column.name
        while name in columns or name in results:
            name += " (input)"
        columns[name] = column.cells()
    columns |= {name: np.asarray(values).tolist() for name, values in results.items()}
    lines = [list(columns), *zip(*columns.values(), strict=True)]
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, line) for line in lines)
    text = buffer.getvalue()

    destination = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        if destination.exists() and destination.samefile(table.path):
            raise TableError(f"predictions: {str(path)!r} is the input file. Choose another path.")
        if destination.exists() and not destination.is_file():
            raise TableError(f"predictions: {str(path)!r} is not a file. Give a file's path.")
        # Excel reads anything but ASCII correctly only after a byte-order mark.
        write_atomically(destination, text if text.isascii() else "\N{BOM}" + text)
    except OSError as error:
        raise TableError(f"predictions: cannot write {str(path)!r}: {error.strerror}.") from None
    name = literal(destination.name)
    say(f"Held-out predictions for all {len(table.y):,} rows are in **{name}**. {note}")
