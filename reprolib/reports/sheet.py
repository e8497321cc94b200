"""A delimited text file as named columns of text cells, or a message that says what is wrong."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reprolib._core.memory import require_memory
from reprolib.checks.display import literal
from reprolib.checks.parameters import TextFromNumber

NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,eE:TZ/ ]*")  # a number or a date, in any usual form
SEPARATORS = "\t;,"  # the comma comes last, since it also occurs in names and numbers
TOP = 100  # lines in which to look for the separator and the header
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


def shortened(items: Sequence[str], most: int = 30, joint: str = "; ") -> str:
    """A list in Markdown, with only its ends if it is long."""
    if len(items) > most:
        items = [*items[:5], f"{len(items) - 10:,} more", *items[-5:]]
    return joint.join(items)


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
    separator: str = ","
    assumed: tuple[str, ...] = ()  #: Markdown for each guess about the layout

    def matches(self, name: str) -> list[str]:
        """The column of this name, or else those that differ from it only in case and spaces."""
        if isinstance(name, TextFromNumber):
            return [column for column in self.columns if name.could_be(column)]
        if tidy(name) in self.columns:
            return [tidy(name)]
        return [column for column in self.columns if loose(column) == loose(name)]

    def find(self, name: str, parameter: str) -> str:
        """The one column that ``name`` means."""
        matches = self.matches(name)
        if len(matches) > 1:
            how = ", after papermill's -r in place of -p" * isinstance(name, TextFromNumber)
            raise TableError(
                f"{parameter}: {name!r} could be {listing(matches)}; type it exactly{how}."
            )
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
        if isinstance(names, TextFromNumber):
            return [self.find(names, parameter)]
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


class Row(NamedTuple):
    number: int
    cells: list[str]
    remark: str = ""  #: what is unusual about its quotes


def _likely_separator(lines: Sequence[str]) -> str:
    """The mark that occurs equally often, outside quotes, on the most lines."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines[:TOP]]

    def agreement(mark: str) -> int:
        return max(Counter(line.count(mark) for line in bare if mark in line).values(), default=0)

    return max(SEPARATORS, key=agreement)


def _split_alone(line: str, separator: str) -> list[str]:
    """The cells of one line, in which a quote that does not enclose a whole cell is text."""
    mark = re.escape(separator)
    cell = rf'(?:^|{mark}) *(?:"((?:[^"]|"")*)" *(?={mark}|$)|([^{mark}]*))'
    return [quoted.replace('""', '"') or bare for quoted, bare in re.findall(cell, " " + line)]


def _alike(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two lines have as many cells, and a number in the same place."""
    return len(first) == len(second) and any(
        NUMERIC.fullmatch(a) and NUMERIC.fullmatch(b) for a, b in zip(first, second, strict=True)
    )


def _split_rows(lines: Sequence[str], separator: str, start: int) -> Iterator[Row]:
    """The rows from line ``start`` on, numbered as in a spreadsheet.

    A quoted cell may run over several lines, unless those look like rows themselves. Then its
    quote is a stray one, such as a ditto mark.
    """
    at, number, width = start, start, 0
    while at < len(lines):
        rest = (lines[k] + "\n" for k in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        span, remark = reader.line_num, ""
        if cells is None or span > 1:
            alone, *inside = (_split_alone(line, separator) for line in lines[at : at + span])
            whole = len(alone) == width or len(alone) >= len(cells or ())
            if cells is None or (whole and any(_alike(alone, other) for other in inside)):
                cells, span = alone, 1
                remark = "a stray quote is part of the text" * any('"' in cell for cell in cells)
            else:
                remark = "a quoted cell runs over several lines"
        at, number, width = at + span, number + 1, len(cells) or width
        yield Row(number, cells, remark)


def _find_header(rows: Sequence[Row]) -> int:
    """The position of the header below any titles, among rows that are not empty.

    It is the first row to name every column but the first, which may hold row labels. If that
    row reads as data, or there is none, no title is assumed.
    """
    top = rows[:TOP]
    sample = top[-max(1, len(top) // 3) :]
    used = sorted({k for row in sample for k, cell in enumerate(row.cells) if cell})
    numeric = {k for row in sample for k, cell in enumerate(row.cells) if NUMERIC.fullmatch(cell)}

    def is_full(cells: list[str]) -> bool:
        return all(k < len(cells) and (cells[k] or k == 0) for k in used)

    def words_over_numbers(cells: list[str]) -> list[bool]:
        return [bool(cells[k]) and not NUMERIC.fullmatch(cells[k]) for k in numeric]

    full = [k for k, row in enumerate(top) if is_full(row.cells)]
    if not full:
        return 0
    first = full[0]
    for k in full[1:]:  # a title can be as wide as a narrow table, but then a gap follows it
        if not (numeric and all(words_over_numbers(top[k].cells))):
            break
        if top[k].number > top[k - 1].number + 1:
            first = k
    cells = top[first].cells
    if numeric:  # some names may be numbers, unless a row above could be a header with a gap
        narrow = all(2 * sum(map(bool, row.cells)) <= len(used) for row in top[:first])
        return first if (any if narrow else all)(words_over_numbers(cells)) else 0
    recurs = any(a == b for row in sample for a, b in zip(cells, row.cells, strict=False))
    return 0 if recurs else first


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


def _read_rows(
    path: Path, separator: str, skip_rows: int, encoding: str, names: Sequence[str]
) -> tuple[list[Row], str, list[str]]:
    """The header and the rows below it that are not empty, the separator, and what was assumed."""
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(separator, separator)
    if len(separator) > 1 or separator in ('"', "\n", "\r"):
        raise TableError(f"separator must be one character, 'tab' or 'space'; got {separator!r}.")
    lines, assumed = _read_text(path, encoding).split("\n"), []
    if declared := re.fullmatch(r'"?sep=([^"])"?[,;\t ]*', lines[0], re.IGNORECASE):
        separator, skip_rows = separator or declared[1], max(skip_rows, 1)
        assumed.append(f"the first line, {literal(lines[0])}, only names the separator")

    def read(lines: list[str], mark: str) -> list[Row]:
        rows = _split_rows(lines, mark, skip_rows)
        tidied = (Row(number, [*map(tidy, cells)], remark) for number, cells, remark in rows)
        return [row for row in tidied if any(row.cells)]

    def named(row: Row) -> int:
        return len({*map(loose, names)} & {*map(loose, row.cells)})

    if names:  # the header is the row with the most of them, however that has to be split
        marks = [*separator, _likely_separator(lines), *SEPARATORS]
        separator = max(marks, key=lambda mark: max([0, *map(named, read(lines[:TOP], mark))]))
    separator = separator or _likely_separator(lines[skip_rows:])
    if not (rows := read(lines, separator)):
        raise TableError(f"{path.name!r} is empty, with skip_rows={skip_rows}.")
    top = int(np.argmax([*map(named, rows[:TOP])])) if names else _find_header(rows)
    if top:
        title = literal(" ".join(rows[0].cells)[:60])
        assumed.append(f"the header is row {rows[top].number}, below a title ({title})")
    rows = rows[top:]
    for remark in sorted({row.remark for row in rows} - {""}):
        numbers = [str(row.number) for row in rows if row.remark == remark]
        assumed.append(f"in row{'s' * (len(numbers) > 1)} {shortened(numbers, 12, ', ')}, {remark}")
    if len(rows) < 2:
        raise TableError(f"{path.name!r} has no rows below a header, with skip_rows={skip_rows}.")
    return rows, separator, assumed


def _as_grid(rows: list[Row]) -> tuple[np.ndarray, bool]:
    """The cells under the header, and whether a spare separator ends the other rows."""
    header, *body = rows
    width = len(header.cells)
    needed = max(k + 1 for k, name in enumerate(header.cells) if name)
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    for number, cells, _ in body:  # a lost or extra cell shifts its neighbours, so it is no gap
        size = len(cells)
        if usual > width and not cells[-1]:
            size += width - usual
        if not needed <= size <= width or any(cells[width:]):
            raise TableError(
                f"Row {number} has {len(cells) if any(cells[width:]) else size} cells, and row "
                f"{header.number}, taken as the header, has {needed}. Correct or delete it. "
                f"{_WAYS_OUT}"
            )
    grid = [(row.cells + [""] * width)[:width] for row in rows]
    return np.array(grid, dtype=object), usual > width


def read_sheet(
    path: Path,
    *,
    separator: str = "",
    skip_rows: int = 0,
    encoding: str = "utf-8-sig",
    names: Sequence[str] = (),
) -> Sheet:
    """Read a file with one header row. An empty ``separator`` is told from the first lines.

    If some of the columns' ``names`` are known, they settle the header and the separator.
    """
    rows, separator, assumed = _read_rows(path, separator, skip_rows, encoding, names)
    cells, trailing = _as_grid(rows)
    assumed += ["the separator that ends each row adds no column"] * trailing
    filled = (cells != "").any(axis=0)
    cells, positions = cells[:, filled], np.flatnonzero(filled) + 1
    header = f"row {rows[0].number}, taken as the header,"

    has_row_labels = bool(cells[0, 0] == "")  # as pandas and R write them
    if has_row_labels:
        cells, positions = cells[:, 1:], positions[1:]
    found = cells[0].tolist()
    if "" in found:
        raise TableError(
            f"Column {positions[found.index('')]} has no name in {header} so give it one. "
            f"{_WAYS_OUT}"
        )
    if len(found) < 2 and not names:
        raise TableError(f"A target and an input are needed, but {header} names one. {_WAYS_OUT}")
    columns = list(zip(found, cells[1:].T, strict=True))
    if not names and all(NUMERIC.fullmatch(n) or n == "NA" or n in below for n, below in columns):
        raise TableError(
            f"The cells of {header} look like data, or come again below: {listing(found, 6)}. "
            "The table needs one row of column names, at the top."
        )
    if twice := _repeated(found):
        raise TableError(f"More than one column is named {listing(twice)}; rename them.")
    numbers = np.array([row.number for row in rows[1:]])
    return Sheet(dict(columns), numbers, has_row_labels, separator, tuple(assumed))
