"""A delimited text file as named columns of text cells, or a message that says what is wrong."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.memory import require_memory

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_WAYS_OUT = (
    "If there are lines above the header, set skip_rows to their number. If cells were split in "
    "the wrong place, set separator (',', ';' or 'tab'), or quote the cells that hold it."
)


class TableError(ValueError):
    """A table cannot be used as it is. The message gives the cause and the fix."""


def listing(names: Sequence[str], most: int = 40) -> str:
    """Names in quotes, with the middle of a long list left out."""
    quoted = [repr(name) for name in names]
    if len(quoted) > most:
        quoted[most // 2 : -most // 2] = [f"… {len(quoted) - most:,} more …"]
    return ", ".join(quoted)


def tidy(text: str) -> str:
    """Text with composed accents, and single spaces for white space and control characters."""
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", unicodedata.normalize("NFC", text)).strip()


def loose(text: str) -> str:
    """What is left of a name when letter case, letter width and spaces are ignored."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns of cells by name. ``rows`` numbers the cells as a spreadsheet would."""

    columns: dict[str, np.ndarray]
    rows: np.ndarray
    has_row_labels: bool

    def matches(self, name: str) -> list[str]:
        """The column of this name, or else those that differ from it only in case and spaces."""
        if tidy(name) in self.columns:
            return [tidy(name)]
        return [column for column in self.columns if loose(column) == loose(name)]

    def find(self, name: str, parameter: str) -> str:
        """The one column that ``name`` means."""
        matches = self.matches(name)
        if len(matches) > 1:
            raise TableError(f"{parameter}: {name!r} could be {listing(matches)}; type it exactly.")
        if not matches:
            raise TableError(
                f"{parameter}: there is no column {name.strip()!r}. "
                f"The columns are {listing(list(self.columns))}."
            )
        return matches[0]

    def find_all(self, names: str, parameter: str) -> list[str]:
        """The columns in a comma-separated list, where ``a..b`` runs from column a to column b.

        Neighbouring pieces that spell a column's name are that column, unless they are quoted.
        """
        pieces, found = next(csv.reader([tidy(names)], skipinitialspace=True)), []
        longest = 1 + max(column.count(",") for column in self.columns)
        if tidy(names).startswith('"'):
            longest = 1
        while pieces:
            size = next((k for k in range(longest, 1, -1) if self.matches(",".join(pieces[:k]))), 1)
            name, pieces = ",".join(pieces[:size]), pieces[size:]
            if ".." in name and not self.matches(name):
                order = list(self.columns)
                ends = [order.index(self.find(end, parameter)) for end in name.split("..", 1)]
                found += order[min(ends) : max(ends) + 1]
            elif name.strip():
                found.append(self.find(name, parameter))
        if twice := _repeated(found):
            raise TableError(f"{parameter} names {listing(twice)} more than once.")
        return found


def _repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _read_text(path: Path, encoding: str) -> str:
    try:
        # As Python strings, cells take up to about 24 times their size on disk.
        require_memory(3 * path.stat().st_size, "reading it", "save fewer rows", host=True)
        return path.read_text(encoding=encoding).removeprefix("\N{BOM}")
    except OSError as error:
        raise TableError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    except UnicodeError:
        raise TableError(
            f"{path.name!r} is not {encoding.removesuffix('-sig')} text. Save it as CSV UTF-8, "
            "or set encoding: cp1252 for Excel's plain CSV, utf-16 for its Unicode text."
        ) from None
    except LookupError:
        raise TableError(f"encoding: {encoding!r} is not the name of a text encoding.") from None
    except ValueError as error:
        raise TableError(f"Cannot read {str(path)!r}: {error}.") from None


def _likely_separator(lines: list[str]) -> str:
    """A mark that is on every line, or else the commonest.

    The comma comes last, since it also occurs in names and numbers.
    """
    on_every_line = [mark for mark in "\t;," if all(mark in line for line in lines)]
    return on_every_line[0] if on_every_line else max(",;\t", key="".join(lines).count)


def _read_cells(path: Path, separator: str, skip_rows: int, encoding: str) -> pd.DataFrame:
    """Every cell as text, or missing where a row ends early, indexed by the row's number."""
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(separator, separator)
    if len(separator) > 1:
        raise TableError(f"separator must be one character, 'tab' or 'space'; got {separator!r}.")
    lines = _read_text(path, encoding).split("\n")
    top = next((k for k, line in enumerate(lines) if k >= skip_rows and line.strip()), None)
    if top is None:
        raise TableError(f"{path.name!r} is empty, with skip_rows={skip_rows}.")
    try:
        cells = pd.read_csv(
            io.StringIO("\n" * top + "\n".join(lines[top:])),  # keeps pandas' line numbers true
            sep=separator or _likely_separator([s for s in lines[top : top + 20] if s.strip()]),
            skiprows=top,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            engine="python",  # the other engine pads a short row with empty cells
        )
    except (ValueError, csv.Error) as error:
        cause = str(error).rstrip(".\n")
        raise TableError(f"{path.name!r} is not one table: {cause}. {_WAYS_OUT}") from None
    return cells.set_axis(cells.index + top + 1)


def read_sheet(
    path: Path, *, separator: str = "", skip_rows: int = 0, encoding: str = "utf-8-sig"
) -> Sheet:
    """Read a file with one header row. An empty ``separator`` is told from the first lines."""
    frame = _read_cells(path, separator, skip_rows, encoding)
    raw, present = frame.to_numpy(), frame.notna().to_numpy()
    cells = np.vectorize(tidy, otypes=[object])(np.where(present, raw, ""))
    kept = np.flatnonzero((cells != "").any(axis=1))
    if len(kept) < 2:
        raise TableError(f"{path.name!r} has no rows below a header, with skip_rows={skip_rows}.")
    cells, present, rows = cells[kept], present[kept], frame.index.to_numpy()[kept]
    filled = (cells != "").any(axis=0)
    cells, present, positions = cells[:, filled], present[:, filled], np.flatnonzero(filled) + 1
    header = f"row {rows[0]}, taken as the header,"

    if not present.all():  # a lost cell shifts its neighbours, so this is not a missing value
        short = np.argmin(present.all(axis=1))
        raise TableError(
            f"Row {rows[short]} has {present[short].sum()} of the {present.shape[1]} cells that "
            f"{header} has. Complete or delete it. {_WAYS_OUT}"
        )
    has_row_labels = bool(cells[0, 0] == "")  # as pandas and R write them
    if has_row_labels:
        cells, positions = cells[:, 1:], positions[1:]
    names = cells[0].tolist()
    if "" in names:
        raise TableError(
            f"Column {positions[names.index('')]} has no name in {header} so give it one. "
            f"{_WAYS_OUT}"
        )
    if len(names) < 2:
        raise TableError(f"A target and an input are needed, but {header} names one. {_WAYS_OUT}")
    columns = list(zip(names, cells[1:].T, strict=True))
    if all(re.fullmatch(r"[-+\d.,eE]*\d|NA", name) or name in below for name, below in columns):
        raise TableError(
            f"The cells of {header} look like data, or come again below: {listing(names, 6)}. "
            "The table needs one row of column names, at the top."
        )
    if twice := _repeated(names):
        raise TableError(f"More than one column is named {listing(twice)}; rename them.")
    return Sheet(dict(columns), rows[1:], has_row_labels)
