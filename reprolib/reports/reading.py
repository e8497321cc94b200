"""A file or a data frame as columns of numbers, dates or categories."""

import csv
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format
from python_calamine import CalamineError

from reprolib._core.memory import require_memory
from reprolib.checks.display import literal
from reprolib.reports.seasons import waves

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
SEPARATORS = "\t;,|"  # a tie goes to the first, since commas also occur in names and numbers
# Thousands are set off by a space, an apostrophe or whichever is not the decimal mark.
_DIGITS = r"[-+]?(([1-9]\d?\d?([{1} '’]\d\d\d)+|\d+)([{0}]\d*)?|[{0}]\d+)([eE][-+]?\d+)?"
_NUMBER = {marks[0]: re.compile(_DIGITS.format(*marks)) for marks in (".,", ",.")}
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ]|$)|\d{4}-\d\d$|\d\d/\d{4}$|.*[A-Za-z]{3}.*\d\d"
_CURRENCIES = "$€£¥₹"
_LAYOUT = "Set skip_rows to pass lines above the header, or separator if cells are split wrongly."


class TableError(ValueError):
    """A table cannot be used as it is. The message gives the cause and the fix."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise TableError(message)


def shortened(items: Sequence[str], joint: str = "; ") -> str:
    """A list, with only its ends if it is long."""
    ends = [*items[:5], f"{len(items) - 10:,} more", *items[-5:]]
    return joint.join(ends if len(items) > 30 else items)


def tidy(text: object) -> str:
    """Text with composed accents, and single spaces for white space and control characters."""
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", unicodedata.normalize("NFC", str(text))).strip()


def loose(text: str) -> str:
    """What is left of a name without letter case, letter width, spaces and a final "." or ".0"."""
    return re.sub(r"\s|\.0*$", "", unicodedata.normalize("NFKC", text).casefold())


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Cells as text. The stored number 1.125 becomes 1.1250, which cannot be read as 1,125."""
    text = frame.astype(str).where(frame.notna(), "").map(tidy).astype(object)
    return text.where(frame.map(type).eq(str), text.replace(r"(?<=\d\.\d{3})$", "0", regex=True))


def _grid(path: Path, names: list[str], marks: str, encoding: str) -> tuple[pd.DataFrame, str]:
    """Every cell of a file, and its separator if it is text. Only a short row holds None."""
    require_memory(3 * path.stat().st_size, "reading it", "save fewer rows", host=True)
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return as_text(pd.read_excel(path, header=None, engine="calamine", na_filter=False)), ""
    if path.suffix.lower() in (".parquet", ".pq"):
        frame = pd.read_parquet(path)
        frame = as_text(frame.reset_index(drop=not any(frame.index.names)))
        return pd.DataFrame([list(frame), *frame.to_numpy()]), ""
    marked = {b"\xef\xbb": "utf-8", b"\xff\xfe": "utf-16"}.get(path.read_bytes()[:2])  # by a BOM
    text = path.read_text(marked or encoding).removeprefix("\N{BOM}")
    # The separator is in the header, and on most lines equally often.
    lines = [re.sub('"[^"]*"', "", line) for line in text.split("\n", 100)[:100]]
    header = "".join([line for line in lines if any(n in loose(line) for n in names)] or lines)
    counts = {m: Counter(x.count(m) for x in lines if m in x) for m in marks if m in header}
    mark = max(counts, key=lambda m: max(counts[m].values()), default=marks[0])
    rows = list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True))
    for number, row in enumerate(rows, 1):
        if any("\n" in cell and cell.count(mark) >= max(1, len(row) - 1) for cell in row):
            raise ValueError(f"a quote in row {number} runs on into the next rows. Remove it")
    return pd.DataFrame(zip_longest(*rows), dtype=object).T, mark


def read_cells(
    path: Path, names: list[str], separators: str, skip_rows: int, encoding: str
) -> tuple[pd.DataFrame, str, list[str]]:
    """Named columns of text by row number, the separator, and what was assumed.

    The header is the first row with most of these ``names``, or else the first full row.
    """
    names, failure = [loose(name) for name in names if name], f"Cannot read {str(path)!r}"
    try:
        grid, separator = _grid(path, names, separators, encoding)
    except UnicodeError:
        advice = "Save it as CSV UTF-8, or set encoding: cp1252 for Excel's plain CSV."
        raise TableError(f"{failure} as {encoding}. {advice}") from None
    except (OSError, LookupError, ValueError, csv.Error, CalamineError) as error:
        raise TableError(f"{failure}: {getattr(error, 'strerror', None) or error}") from None
    grid.index += 1
    text = as_text(grid[skip_rows:])
    text = text.loc[(text != "").any(axis=1), (text != "").any()]
    require(len(text) > 1, f"{path.name!r} has no rows below a header, with skip_rows={skip_rows}.")
    head = text[:-1][:100].map(loose)
    filled, named = head != "", head.apply(lambda row: len({*row} & {*names}), axis=1)
    top = (2 * named + filled.loc[:, filled.mean() > 0.5].iloc[:, 1:].all(axis=1)).idxmax()
    header, body = text.loc[top].copy(), text.loc[top + 1 :]
    header.iloc[0] = header.iloc[0] or "unnamed id"  # row labels, as pandas and R write them
    like_data = body.eq(header).any() | header.str.fullmatch(r"[-+]?\d[-\d.,:/eE ]*")
    where = f"row {top}, taken as the header"
    if not named.any() and like_data.iloc[-1] and like_data.mean() > 0.5:
        raise TableError(f"The cells of {where}, look like data or come again. {_LAYOUT}")
    for row in body.index[grid.loc[body.index, header.index[header != ""]].isna().any(axis=1)]:
        raise TableError(f"Row {row} has fewer cells than {where}. Correct it. {_LAYOUT}")
    for row in body.index[(body.loc[:, header == ""] != "").any(axis=1)]:
        raise TableError(f"Row {row} has a cell that has no name in {where}. {_LAYOUT}")
    body = body.set_axis(list(header), axis=1).loc[:, list(header != "")]
    for name in body.columns[body.columns.duplicated()]:
        raise TableError(f"More than one column is named {name!r}; rename them.")
    return body, separator, [f"the header is row {top}, below a title"] * int(top > text.index[0])


def _bare(cell: str, currency: str = "") -> str:
    cell = re.sub(f"[{currency or _CURRENCIES}]", "", cell).replace("−", "-").rstrip("%+").strip()
    return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell


def as_number(cell: str, decimal: str, currency: str = "") -> float:
    """The number that a cell spells with this decimal mark, or NaN. ``5%`` is 0.05."""
    if not _NUMBER[decimal].fullmatch(bare := _bare(cell, currency)):
        return np.nan
    number = float(re.sub(rf"[^-\deE{decimal}]", "", bare).replace(",", "."))
    return number / (100 if cell.endswith("%") else 1) if abs(number) < 1e100 else np.nan


def decimal_mark(cells: pd.DataFrame, separator: str, usual: str = "") -> str:
    """The mark that most cells show. If none does, the ``usual`` one or that of the separator."""
    votes, doubts, custom = Counter[str](), [], "," if separator == ";" else "."
    for name, column in cells.items():
        bare = {_bare(cell) for cell in column.unique()}
        point, comma = (set(filter(_NUMBER[mark].fullmatch, bare)) for mark in ".,")
        votes.update({".": len(point - comma), ",": len(comma - point)})
        # 1.234 is in doubt beside 980, and so is a mark that does not go with the separator.
        hundreds = any(re.fullmatch(r"-?\d{3}", cell) for cell in bare)
        marks = {".", ","} - {separator, "" if hundreds else custom}
        doubts += [f"Column {name!r}: {c!r}" for c in sorted(point & comma) if marks & {*c}]
    if separator and doubts and not (votes.total() or usual):
        advice = "Set decimal to '.' or ',', whichever is the decimal mark."
        raise TableError(f"{doubts[0]} may hold a decimal mark or a thousands separator. {advice}")
    return votes.most_common(1)[0][0] if votes.total() else usual or custom


def totals(cells: pd.DataFrame, decimal: str) -> pd.Series:
    """Which rows are named totals that stand out, or start or follow a foot of sums or means."""
    numbers = cells.map(lambda cell: as_number(cell, decimal)).fillna(0).to_numpy(float)
    words = cells.map(lambda cell: loose(cell).rstrip(":"))
    named = words.map(lambda word: word.endswith(("total", "totals"))).any(axis=1)
    named &= (abs(numbers) > 1.5 * abs(numbers[~named]).max(axis=0, initial=0)).any(axis=1)
    foot = words.isin(["total", "totals", "grandtotal", "sum", "mean", "average"])
    end = len(cells) - (foot & (foot.cumsum() == 1))[20:][-3:].any(axis=1).cummax().sum()
    for size in range(end - 1, max(end - 9, 9), -1):  # it sums one column, or higher up two
        above, below = numbers[:size], numbers[size]
        steps, total = np.diff(np.sort(above, axis=0), axis=0), above.sum(axis=0)
        rounding = size**0.5 * np.where(steps > 0, steps, np.inf).min(axis=0)
        close = abs(below - total) <= np.clip(rounding, 1e-4 * abs(total), 0.05 * abs(total))
        end = size if sum(close & (abs(below) > 3 * abs(above).max(0))) > (size < end - 3) else end
    return named | (np.arange(len(cells)) >= end)


def _days(cells: pd.Series, form: str) -> pd.Series:
    """Days since 1970. A time without a zone is taken as UTC."""
    moments = pd.to_datetime(cells.where(cells.str.match(_DATE)), "coerce", utc=True, format=form)
    return (moments - pd.Timestamp("1970", tz="UTC")).dt.total_seconds() / 86400


@dataclass(frozen=True, eq=False)
class Column:
    """``values`` are numbers, or positions in ``categories`` if there are any. NaN is missing."""

    name: str
    values: np.ndarray
    categories: tuple[str, ...] = ()
    dates: str = ""  #: the cells' format, if the numbers are days since 1970
    missing: tuple[str, ...] = MISSING
    currency: str = ""  #: the sign that the cells bear, if any
    periods: tuple[float, ...] = ()  #: of the target's seasons along it

    def take(self, rows: np.ndarray) -> "Column":
        """These rows, with only the categories that occur in them. Gaps become −1."""
        if not self.categories:
            return replace(self, values=np.nan_to_num(self.values[rows], nan=-1))
        codes, used = pd.factorize(self.values[rows], sort=True)
        categories = tuple(self.categories[int(k)] for k in used)
        return replace(self, values=codes.astype(float), categories=categories)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The numbers with their seasons, or an indicator for each of over two categories."""
        if len(self.categories) > 2:
            return 1.0 * (values[:, None] == np.arange(len(self.categories)))
        return np.c_[values, waves(values, self.periods)]

    def read(self, cells: pd.Series, decimal: str) -> tuple[np.ndarray, dict[int, str]]:
        """The value of each cell, and what is wrong with those that mean nothing, by row."""
        missing = cells.isin(self.missing)
        if self.categories:
            codes = {key(c): k for key in (loose, str) for k, c in enumerate(self.categories)}
            values, kind = cells.map(codes).fillna(cells.map(loose).map(codes)), "a known category"
        elif self.dates:
            values, kind = _days(cells, self.dates).fillna(_days(cells, "ISO8601")), "a date"
        else:
            values = cells.map(lambda cell: as_number(cell, decimal, self.currency))
            kind = "a number" + f" in {self.currency}" * bool(self.currency)
            missing |= values.isin([as_number(mark, ".") for mark in self.missing]) & values.notna()
        problems = cells[values.isna() & ~missing].map(lambda cell: f"{cell!r} is not {kind}")
        return values.mask(missing).to_numpy(float), problems.to_dict()

    def written(self, cells: pd.Series) -> pd.Series:
        """Its cells for a CSV file: numbers where they were read as such, but 007 as it is."""
        as_read = np.isnan(self.values) | cells.str.fullmatch(r"-?\d+")
        return cells if self.categories or self.dates else cells.where(as_read, self.values)

    def described(self) -> str:
        parts = [f"{literal(c)} ({sum(self.values == k):,})" for k, c in enumerate(self.categories)]
        text = literal(self.name) + f", with categories {shortened(parts, ', ')}" * bool(parts)
        periods = " and ".join(f"{each:.4g}" for each in self.periods) + " days" * bool(self.dates)
        return text + f", along which the target repeats every {periods}" * bool(self.periods)


def _date_format(cells: pd.Series, order: str) -> str:
    """The format that reads most of these distinct cells as dates, or "" if none reads half."""
    forms = {"ISO8601", "%b-%y", "%b %Y", "%B %Y", "%m/%Y"}
    for cell in cells[:: len(cells) // 16 + 1].replace(r"\d+(:.*)[AP]M$", r"9\1AM", regex=True):
        full = re.sub(r"^(\d\d?[-/. ](?:\d\d?|[A-Za-z]{3})[-/. ])(\d\d)\b", r"\g<1>20\2", cell)
        day_first = {"day": [True], "month": [False]}.get(order, [True, "." in cell[:3]])
        with warnings.catch_warnings(action="ignore"):
            guesses = {guess_datetime_format(full, d and not cell[:4].isdigit()) for d in day_first}
        forms |= {f if full == cell else f.replace("%Y", "%y") for f in guesses if "%Y" in str(f)}
    read = pd.DataFrame({form: _days(cells, form) for form in sorted(forms, reverse=True)})
    best = read.loc[:, read.count() >= max(*read.count(), len(cells) // 2 + 1)].T.drop_duplicates()
    doubt = f"Column {cells.name!r}: {cells[0]!r} could start with the day or the month."
    require(len(best) < 2, f"{doubt} Set dates to day or month.")
    return "".join(best.index)


def read_column(cells: pd.Series, decimal: str, missing: str, dates: str, text: bool) -> tuple:
    """A column of ``text``, or of the kind of most of its distinct cells; and what that assumed."""
    name, marks = cells.name, MISSING if missing == "auto" else ("", *map(tidy, missing.split(",")))
    words = [word for word, _ in Counter(sorted(cells)).most_common() if word not in marks]
    numbers = [word for word in words if any(_NUMBER[m].fullmatch(_bare(word)) for m in ".,")]
    column, guesses = Column(name, np.empty(0), missing=marks), []
    if not words or (2 * len(numbers) > len(words) and not text):
        column = replace(column, currency=next((c for c in "".join(words) if c in _CURRENCIES), ""))
        marked = {re.sub(rf"[-+−]?[\d{decimal}eE]+", "", word): word for word in numbers}
        guesses = [f"{word} is {as_number(word, decimal):.12g}" for k, word in marked.items() if k]
    elif not text and (form := _date_format(pd.Series(words, name=name, dtype=object), dates)):
        column, guesses = replace(column, dates=form), ["the dates count as days since 1970"]
    else:
        is_code = [bool(re.fullmatch("(?!YES|TRUE|FALSE)[A-Z]{2,5}", word)) for word in words]
        if missing == "auto" and np.mean(is_code) > 0.5 and (cells == "NA").any():
            column, words = replace(column, missing=("", *marks[2:])), [*words, "NA"]
            guesses.append("NA is a code like the others (to drop its rows, set missing to NA)")
        spelling = {loose(word): word for word in words[::-1]}
        kept = set(spelling.values() if len(spelling) > 1 else words)  # as in AA, Aa and aa
        guesses += [f"{word} is {spelling[loose(word)]}" for word in words if word not in kept]
        column = replace(column, categories=tuple(sorted(sorted(kept), key=str.casefold)))
    values, problems = column.read(cells, decimal)
    for row, problem in problems.items():
        advice = "Correct it, or set decimal, missing or features. Delete any row of units."
        raise TableError(f"Column {name!r}, row {row}: {problem}, unlike other cells. {advice}")
    if "%y" in column.dates and np.nanmax(values) - np.nanmin(values) > 80 * 365:
        raise TableError(f"Column {name!r}: the century is in doubt. Write years with four digits.")
    return replace(column, values=values), [literal(f"in {name}, {guess}") for guess in guesses]
