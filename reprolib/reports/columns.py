"""A column of cells as numbers, dates or categories. Anything in between is refused."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np

from reprolib.checks.display import literal
from reprolib.reports.sheet import MISSING, TableError, listing, loose, tidy

MOST_CATEGORIES = 20
LARGEST = 1e100  # squared errors, and their squares, stay finite
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_NUMBER = {
    mark: re.compile(rf"[-+−]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+−]?\d+)?") for mark in ".,"
}
_DIGITS_AND_MARKS = re.compile(r"[-+−]?[\d.,' ]*\d([eE][-+−]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_BELOW_A_THOUSAND = re.compile(r"[-+−]?\d{1,3}")
_CODE = re.compile("(?!YES|TRUE|FALSE)[A-Z]{2,5}")  # such as EU or APAC
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d([T ]\d\d:.*)?")


def as_number(cell: str, decimal: str) -> float | None:
    """The number that a cell spells with this decimal mark, if any."""
    if _NUMBER[decimal or "."].fullmatch(cell):
        return float(cell.replace("−", "-").replace(",", "."))
    return None


def _as_days(cell: str) -> float | None:
    """Days since 1970, for a date with the year first. A time without a zone is taken as UTC."""
    with suppress(ValueError):
        if _DATE.fullmatch(cell):
            moment = datetime.fromisoformat(cell.replace("/", "-"))
            return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) / timedelta(days=1)
    return None


def _category_key(cell: str) -> str:
    return loose(cell).rstrip(".")


@dataclass(frozen=True, eq=False)
class Column:
    """``values`` are numbers, or positions in ``categories`` if there are any. NaN is missing."""

    name: str
    values: np.ndarray
    categories: tuple[str, ...] = ()
    dates: bool = False  #: whether the numbers are days since 1970
    decimal: str = ""
    missing: tuple[str, ...] = MISSING
    largest: float = LARGEST
    assumed: tuple[str, ...] = ()  #: Markdown for each guess about its cells

    def take(self, rows: np.ndarray) -> "Column":
        """These rows, with only the categories that occur in them."""
        if not self.categories:
            return replace(self, values=self.values[rows])
        used, codes = np.unique(self.values[rows], return_inverse=True)
        categories = tuple(self.categories[int(k)] for k in used)
        return replace(self, values=codes.astype(float), categories=categories)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """One column for numbers or two categories, and otherwise one indicator for each."""
        if len(self.categories) <= 2:
            return values[:, None]
        return np.eye(len(self.categories))[values.astype(int)]

    def cells(self) -> list[str | float]:
        """The numbers, the dates, or the names of the categories."""
        if self.categories:
            return [self.categories[int(code)] for code in self.values]
        if self.dates:
            moments = (EPOCH + timedelta(milliseconds=round(x * 86_400_000)) for x in self.values)
            return [moment.isoformat().removesuffix("T00:00:00+00:00") for moment in moments]
        return self.values.tolist()

    @cached_property
    def _missing_numbers(self) -> set[float | None]:
        return {as_number(mark, ".") for mark in self.missing} - {None}

    def value(self, cell: str) -> float:
        """What one more cell means in this column. Raises ``ValueError`` if it means nothing."""
        number = as_number(cell, self.decimal)
        if cell in self.missing or number in self._missing_numbers:
            return np.nan
        if cell in self.categories:
            return float(self.categories.index(cell))
        if self.categories:
            keys = [_category_key(name) for name in self.categories]
            if _category_key(cell) not in keys:
                raise ValueError("is not a category of the table")
            return float(keys.index(_category_key(cell)))
        if self.dates:
            if (days := _as_days(cell)) is None:
                raise ValueError("is not a date like 2024-01-31")
            return days
        if number is None:
            raise ValueError("is not a number")
        if abs(number) > self.largest:
            raise ValueError(f"is beyond ±{self.largest:g}")
        return number

    def read(self, cells: np.ndarray) -> tuple[np.ndarray, dict[str, str]]:
        """The value of each cell, and what is wrong with those that mean nothing and so are NaN."""
        meaning, problems = {}, {}
        for cell in dict.fromkeys(cells):
            try:
                meaning[cell] = self.value(cell)
            except ValueError as problem:
                problems[cell] = str(problem)
        return np.array([meaning.get(cell, np.nan) for cell in cells], dtype=float), problems


def decimal_mark(columns: Iterable[np.ndarray], separator: str) -> str:
    """The decimal mark that most cells show, or "" if none settles it.

    ``1,234`` could be a whole number. It counts only in a file with semicolons and no points,
    and in a column that has no whole numbers such as ``980``.
    """
    votes, in_doubt = Counter[str](), False
    for cells in map(set, columns):
        for mark in ".,":
            marked = [cell for cell in cells if mark in cell and _NUMBER[mark].fullmatch(cell)]
            clear = sum(not _THOUSANDS.fullmatch(cell) for cell in marked)
            votes[mark] += clear
            if mark == "," and marked and not any(map(_BELOW_A_THOUSAND.fullmatch, cells)):
                in_doubt = True
    if votes.total():
        return votes.most_common(1)[0][0]
    return "," if in_doubt and separator == ";" else ""


def read_column(
    name: str, cells: np.ndarray, rows: np.ndarray, decimal: str, missing: str = "auto"
) -> Column:
    """Read cells with this ``decimal`` mark; an empty one is a point wherever that is safe."""

    def refuse(cell: str, problem: str) -> TableError:
        row = rows[np.argmax(cells == cell)]
        return TableError(f"Column {name!r}, row {row}: {cell!r} {problem}")

    counts = Counter(cells)
    marks, guesses = _missing_marks(counts, missing)
    distinct = [cell for cell in counts if cell not in marks]
    words = [cell for cell in distinct if as_number(cell, decimal) is None]
    for cell in filter(_DIGITS_AND_MARKS.fullmatch, words):
        mark, other = (",", "point") if decimal == "," else (".", "comma")
        raise refuse(
            cell,
            f"is not a number with the decimal mark {mark!r}. For a decimal {other}, set "
            f"decimal to {'.' if mark == ',' else ','!r}. Numbers must be saved without "
            "thousands separators, and dates like 2024-01-31.",
        )
    if not decimal:  # 980 beside 1.234, and nothing like 1.25 to settle it
        pointed = [cell for cell in distinct if not _BELOW_A_THOUSAND.fullmatch(cell)]
        if 0 < len(pointed) < len(distinct) and all(map(_THOUSANDS.fullmatch, pointed)):
            raise refuse(
                pointed[0],
                "may hold a decimal point or a thousands separator. Set decimal to '.', or save "
                "the numbers without thousands separators.",
            )

    column = Column(name, np.empty(0), decimal=decimal, missing=marks)
    if 2 * sum(_as_days(cell) is not None for cell in words) > len(distinct):
        column = replace(column, dates=True)
        guesses.append("the dates count as days since 1970")
    elif words and len(words) == len(distinct):
        words.sort(key=lambda word: (-counts[word], word))
        categories, merged = _categories(name, words, len(cells))
        column, guesses = replace(column, categories=categories), guesses + merged
    values, problems = column.read(cells)
    for cell, problem in problems.items():
        raise refuse(
            cell,
            f"{problem}, unlike other cells of the column. Correct it, or empty it to mark it as "
            "missing. Delete a row that holds units, totals or a second header, and set skip_rows "
            "if this row is the header.",
        )
    assumed = tuple(f"in {literal(name)}, {guess}" for guess in guesses)
    return replace(column, values=values, assumed=assumed)


def _missing_marks(cells: Counter[str], missing: str) -> tuple[tuple[str, ...], list[str]]:
    """The cells that mean a missing value, and what that assumes of a column of text."""
    if missing != "auto":
        return ("", *map(tidy, missing.split(","))), []
    others = [cell for cell in cells if cell not in MISSING]
    if any(_DIGITS_AND_MARKS.fullmatch(cell) or _DATE.fullmatch(cell) for cell in others):
        return MISSING, []
    codes = {loose(cell) for cell in others if _CODE.fullmatch(cell)}
    if "NA" in cells and 2 * len(codes) > len({*map(loose, others)}):
        guess = "`NA` is a code like the others (to drop its rows, set `missing` to `NA`)"
        return tuple(mark for mark in MISSING if mark != "NA"), [guess]
    hint = "is a missing value (to keep it as a category, set `missing` to empty text)"
    return MISSING, [f"`{mark}` {hint}" for mark in MISSING[1:] if mark in cells]


def _categories(name: str, words: list[str], n_rows: int) -> tuple[tuple[str, ...], list[str]]:
    """The categories, each as it is first spelt in ``words``, and the spellings merged."""
    spelling: dict[str, str] = {}
    merged = [
        f"{literal(word)} is {literal(first)}"
        for word in words
        if (first := spelling.setdefault(_category_key(word), word)) != word
    ]
    if len(spelling) == 1:  # as in the genotypes AA, Aa and aa, where case is all there is
        spelling, merged = {word: word for word in words}, []
    if len(spelling) > min(MOST_CATEGORIES, max(2, n_rows / 2)):
        raise TableError(
            f"Column {name!r} is text with {len(spelling):,} different values in {n_rows:,} "
            f"rows ({listing(words, 4)}), too many for categories. Save it as plain numbers or as "
            "dates like 2024-01-31, or leave it out by naming the other inputs in features."
        )
    return tuple(sorted(spelling.values(), key=str.casefold)), merged
