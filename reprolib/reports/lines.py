"""Lines of delimited text as rows of cells, and which of those rows is the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,eE:TZ/ ]*")  # a number or a date, in any usual form
SEPARATORS = "\t;,"  # the comma comes last, since it also occurs in names and numbers
TOP = 100  # lines in which to look for the separator and the header


class Row(NamedTuple):
    number: int
    cells: list[str]
    remark: str = ""  #: what is unusual about its quotes


def likely_separator(lines: Sequence[str]) -> str:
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


def split_rows(lines: Sequence[str], separator: str, start: int) -> Iterator[Row]:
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


def find_header(rows: Sequence[Row]) -> int:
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
