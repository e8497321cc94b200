"""A column of cells as numbers or as categories. Anything in between is refused."""

import re
from dataclasses import dataclass

import numpy as np

from reprolib.reports.sheet import MISSING, TableError, listing, loose

MOST_CATEGORIES = 20
LARGEST = 1e100  # squared errors, and their squares, stay finite

_NUMBER = r"[+-]?(\d+{0}?\d*|{0}\d+)([eE][+-]?\d+)?"
_DIGITS_AND_MARKS = re.compile(r"[+-]?[\d.,' ]*\d([eE][+-]?\d+)?")
_THOUSANDS_POINT = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_BELOW_A_THOUSAND = re.compile(r"[+-]?\d{1,3}")


@dataclass(frozen=True, eq=False)
class Column:
    """``values`` are numbers, or positions in ``categories`` if there are any. NaN is missing."""

    name: str
    values: np.ndarray
    categories: tuple[str, ...] = ()

    def take(self, rows: np.ndarray) -> "Column":
        """These rows, with only the categories that occur in them."""
        if not self.categories:
            return Column(self.name, self.values[rows])
        used, codes = np.unique(self.values[rows], return_inverse=True)
        return Column(self.name, codes.astype(float), tuple(self.categories[int(k)] for k in used))

    def encode(self, values: np.ndarray) -> np.ndarray:
        """One column for numbers or two categories, and otherwise one indicator for each."""
        if len(self.categories) <= 2:
            return values[:, None]
        return np.eye(len(self.categories))[values.astype(int)]

    def cells(self) -> list[float] | list[str]:
        """The numbers, or the names of the categories."""
        if self.categories:
            return [self.categories[int(code)] for code in self.values]
        return self.values.tolist()


def read_column(name: str, cells: np.ndarray, rows: np.ndarray, decimal: str) -> Column:
    """Read cells with this ``decimal`` mark; an empty one is a point wherever that is safe."""

    def refuse(cell: str, problem: str) -> TableError:
        row = rows[np.argmax(cells == cell)]
        return TableError(f"Column {name!r}, row {row}: {cell!r} {problem}")

    distinct = [cell for cell in dict.fromkeys(cells) if cell not in MISSING]
    pattern = re.compile(_NUMBER.format(re.escape(decimal or ".")))
    signed = {cell: cell.replace("−", "-") for cell in distinct}
    meaning = {
        cell: float(text.replace(",", "."))
        for cell, text in signed.items()
        if pattern.fullmatch(text)
    }
    words = [cell for cell in distinct if cell not in meaning]
    for cell in words:
        if _DIGITS_AND_MARKS.fullmatch(signed[cell]):
            mark, other = (",", "point") if decimal == "," else (".", "comma")
            raise refuse(
                cell,
                f"is not a number with the decimal mark {mark!r}. For a decimal {other}, set "
                f"decimal to {'.' if mark == ',' else ','!r}. Numbers must be saved without "
                "thousands separators, and dates as numbers.",
            )
    if words and meaning:
        raise refuse(
            words[0],
            "is not a number, but other cells of the column are. Correct it, empty it to mark it "
            "as missing, or delete the row if it holds units, totals or a second header.",
        )
    if words:
        meaning = _codes(name, words, len(cells))
    for cell, number in meaning.items():
        if abs(number) > LARGEST:
            raise refuse(cell, f"is beyond ±{LARGEST:g}. Empty it, or use larger units.")
    if not decimal:  # 980 beside 1.234, and nothing like 1.25 to settle it
        pointed = [cell for cell in distinct if not _BELOW_A_THOUSAND.fullmatch(cell)]
        if 0 < len(pointed) < len(distinct) and all(map(_THOUSANDS_POINT.fullmatch, pointed)):
            raise refuse(
                pointed[0],
                "may hold a decimal point or a thousands separator. Set decimal to '.', or save "
                "the numbers without thousands separators.",
            )
    values = np.array([meaning.get(cell, np.nan) for cell in cells], dtype=float)
    return Column(name, values, tuple(sorted(words)))


def _codes(name: str, words: list[str], n_rows: int) -> dict[str, float]:
    if len(words) > min(MOST_CATEGORIES, max(2, n_rows / 2)):
        raise TableError(
            f"Column {name!r} is text with {len(words):,} different values in {n_rows:,} rows "
            f"({listing(words, 4)}), too many for categories. Save it as plain numbers, or "
            "leave it out by naming the other inputs in features."
        )
    spelling: dict[str, str] = {}
    for word in words:
        if (first := spelling.setdefault(loose(word).rstrip("."), word)) != word:
            raise TableError(
                f"Column {name!r} holds both {first!r} and {word!r}. Spell them alike if they "
                "are one category, and less alike if they are two."
            )
    return {word: float(code) for code, word in enumerate(sorted(words))}
