"""The roles of a table's columns, an account of how they were read, and rows to predict."""

import csv
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from reprolib._core.paths import DATA
from reprolib._core.validation import check_choice
from reprolib.checks.display import literal
from reprolib.checks.parameters import TextFromNumber
from reprolib.reports import dependence, reading
from reprolib.reports.dependence import ID, codes, find_dependence, input_groups, is_identifier
from reprolib.reports.reading import Column, TableError, loose, require, shortened, tidy
from reprolib.reports.seasons import find_periods

_SHIPPED = {"penguins": ("sex", ""), "tecator": ("fat", "x_001..x_100")}  # target and inputs


def _matches(columns: Sequence[str], name: str) -> list[str]:
    """The column of this name, or else those that differ from it only in case and spaces."""
    if isinstance(name, TextFromNumber):
        return [column for column in columns if name.could_be(column)]
    return [*{tidy(name)} & {*columns}] or [c for c in columns if loose(c) == loose(name)]


def _find(columns: Sequence[str], name: str, parameter: str) -> str:
    matches, listed = _matches(columns, name), shortened([*map(repr, columns)], ", ")
    require(matches, f"{parameter}: there is no column {tidy(name)!r}. The columns are {listed}.")
    require(len(matches) == 1, f"{parameter}: {name!r} could be any of {matches}; type it exactly.")
    return matches[0]


def _find_all(columns: list[str], names: str, parameter: str) -> list[str]:
    """The columns in a list with commas, which a name may hold too; ``a..b`` is a range."""
    pieces = [names] if _matches(columns, names) else next(csv.reader([tidy(names)]), [])
    found: list[str] = []
    while pieces:
        sizes = range(0 if names.startswith('"') else len(pieces), 1, -1)
        size = next((k for k in sizes if _matches(columns, ",".join(pieces[:k]))), 1)
        name, pieces = ",".join(pieces[:size]) if size > 1 else pieces[0], pieces[size:]
        ends = [name] if _matches(columns, name) else filter(str.strip, name.split("..", 1))
        if at := [columns.index(_find(columns, end, parameter)) for end in ends]:
            found += columns[min(at) : max(at) + 1]
    return found


def _account(lines: Mapping[str, Sequence[str]]) -> str:
    return "\n".join(f"- **{key}:** {shortened(items)}." for key, items in lines.items() if items)


@dataclass(frozen=True, eq=False)
class NewRows:
    """What :meth:`Table.encode` returns. Rows are numbered as in their file, or else from 1."""

    path: Path | None
    rows: np.ndarray  #: the number of every row, with or without a problem
    usable: np.ndarray  #: which of them are in ``X``
    cells: pd.DataFrame  #: every column, for all the rows
    problems: dict[int, str]  #: why a row cannot be predicted, by its number
    cautions: dict[int, str]  #: the inputs in which a row lies outside the table's range
    X: np.ndarray  #: the inputs of the rows without a problem
    y: np.ndarray  #: their targets, and NaN where none is given
    summary: str  #: Markdown that says what was read


@dataclass(frozen=True, eq=False)
class Table:
    """The complete rows of a file."""

    path: Path
    rows: np.ndarray  #: each row's number in the file, as a spreadsheet shows it
    inputs: list[Column]
    target: Column  #: its ``categories`` are the two classes, or empty for a numeric target
    gradients: np.ndarray | None  #: (n, p)
    summary: str  #: Markdown that says what was read, encoded and dropped
    cells: pd.DataFrame  #: every column, as it is written out
    others: list[Column]  #: the columns that are not used
    options: dict[str, str]  #: ``group`` and ``time``, and the file's conventions

    @cached_property
    def X(self) -> np.ndarray:
        """The inputs as numbers, with categories as indicators."""
        return np.hstack([column.encode(column.values) for column in self.inputs])

    @property
    def y(self) -> np.ndarray:
        """The target, with two classes as 0 and 1."""
        return self.target.values

    @property
    def floor(self) -> float:
        """0 for a numeric target that is never negative, and otherwise −∞."""
        return 0.0 if self.y.min() >= 0 and not self.target.categories else -np.inf

    @cached_property
    def dependence(self) -> tuple[Column | None, Column | None]:
        """The column of groups and that of times, if any: as named, or else as the errors show."""
        columns = {column.name: column for column in self.inputs + self.others}
        group, time = self.options["group"], self.options["time"]
        if group in columns or time in columns:
            return columns.get(group), columns.get(time)
        return find_dependence(self.inputs, self.others, self.y, not group, not time)

    @cached_property
    def units(self) -> np.ndarray:
        """A label for rows that count as one: a group, a 40th of a series, or equal inputs."""
        group, time = self.dependence
        if time and not group:
            return codes(40 * (rankdata(time.values, "min") - 1) // len(self.y))
        return codes(group.values) if group else input_groups(self.X)

    @property
    def groups(self) -> np.ndarray | None:
        """What to give an estimator's ``fit``: the ``units``, or None for independent rows."""
        return self.units if any(self.dependence) else None

    def encode(self, data: str | os.PathLike[str] | Mapping[str, object]) -> NewRows:
        """New rows, from a file, a data frame or a dictionary of columns, coded as ``X`` is."""
        path, names, own = None, [column.name for column in self.inputs], self.options
        if isinstance(data, str | os.PathLike):
            path, marks = Path(data).expanduser(), own["separator"] + reading.SEPARATORS
            cells, separator, assumed = reading.read_cells(path, names, marks, 0, own["encoding"])
        else:
            cells, separator, assumed = reading.as_text(pd.DataFrame(data)), "", []
            cells = cells.rename(columns=tidy).set_axis(range(1, len(cells) + 1))
        found = [_find(list(cells), name, "predict") for name in names]
        require(len({*found}) == len(found), f"predict: each of {names} needs its own column.")
        given = [name for name in _matches(list(cells), self.target.name) if name not in found][:1]
        usual = own["shown"] * (separator == own["separator"]) or own["decimal"] * bool(separator)
        mark = reading.decimal_mark(cells[found + given], separator, usual)
        y = self.target.read(cells[given[0]], mark)[0] if given else np.full(len(cells), np.nan)
        problems = dict.fromkeys(cells.index[reading.totals(cells, mark)], "the row holds totals")
        values, outside = [], dict[int, list[str]]()
        for column, name in zip(self.inputs, found, strict=True):
            x, flaws = column.read(cells[name], mark)
            for row in cells.index[np.isnan(x)]:
                problems.setdefault(row, f"{column.name}: {flaws.get(row, 'the cell is missing')}")
            for row in cells.index[(x < column.values.min()) | (x > column.values.max())]:
                outside.setdefault(row, []).append(column.name)
            values.append(column.encode(x))
            cells[name] = replace(column, values=x).written(cells[name])
        why = [f"row {row}, {problems[row]}" for row in sorted(problems)]
        usable, rows = ~cells.index.isin(list(problems)), cells.index.to_numpy()
        require(usable.any(), f"predict: no row can be predicted: {shortened(why)}.")
        cautions = {k: f"outside the table's range in {shortened(outside[k])}" for k in outside}
        lines = {
            "New rows": [f"{len(rows):,}" + (f", in {literal(path.name)}" if path else "")],
            "Assumed of them": assumed + ["numbers have a decimal comma"] * (mark == ","),
            "Not predicted": [*map(literal, why)],
            "Outside the table's range": [f"row {row}" for row in sorted(cautions)],
        }
        X, summary = np.hstack(values)[usable], _account(lines)
        return NewRows(path, rows, usable, cells, problems, cautions, X, y[usable], summary)


def load_table(
    data: str | os.PathLike[str],
    target: str = "",
    features: str = "",
    *,
    shipped: str = "",
    task: str = "regression",
    encode_text: bool = True,
    gradients: str | None = None,
    group: str = "",
    time: str = "",
    separator: str = "",
    decimal: str = "",
    dates: str = "",
    skip_rows: int = 0,
    encoding: str = "utf-8-sig",
    missing: str = "auto",
) -> Table:
    """Read a table, or raise :class:`TableError` with the cause and the fix.

    An empty ``data`` stands for the data set named by ``shipped``. ``task`` is "regression",
    "classification" or "either". Without ``encode_text``, inputs must be numbers. ``gradients`` is
    None if there are no derivatives. :doc:`own-data` describes the other arguments.
    """
    check_choice("task", task, ("regression", "classification", "either"))
    check_choice("decimal", decimal, ("", ".", ","))
    check_choice("dates", dates, ("", "day", "month"))
    marks = {"tab": "\t", r"\t": "\t", "space": " "}.get(separator, separator) or reading.SEPARATORS
    require(len(marks) == 1 or not separator, "separator must be one character, tab or space.")
    path = Path(data).expanduser() if data else DATA / f"{shipped}.csv"
    if not data and shipped in _SHIPPED:
        target, features = target or _SHIPPED[shipped][0], features or _SHIPPED[shipped][1]
    sheet, separator, assumed = reading.read_cells(path, [target], marks, skip_rows, encoding)

    names, options = list(sheet), {"group": group, "time": time}
    keys = {k: _find(names, name, k) for k, name in options.items() if name not in ("", "none")}
    empty = [name for name in names if sheet[name].isin(reading.MISSING).all()]
    slopes = _find_all(names, gradients or "", "gradients")
    slopes += [m for name in names if gradients == "" for m in _matches(names, f"d_{name}")]
    free = [name for name in names if name not in [*slopes, *empty, *keys.values()]]
    outcome = _find(names, target or "".join(free[-1:]), "target")
    chosen = _find_all(names, features, "features") or [name for name in free if name != outcome]
    chosen += [keys["time"]] if "time" in keys and encode_text and not features else []
    asked = [*dict.fromkeys([outcome, *chosen, *slopes, *keys.values()])]
    mark = decimal or reading.decimal_mark(sheet[asked], separator)
    cells, columns, guesses = sheet[~reading.totals(sheet, mark)].copy(), {}, {}
    for name, texts in cells.items():  # 12b is a label beside 12, and as a group 1.10 is not 1.1
        label = name == keys.get("group") and name not in [*chosen, keys.get("time")]
        label |= bool(ID.fullmatch(name) and texts.str.contains(r"\d[A-Za-z]$|^[A-Za-z].*\d").any())
        try:
            columns[name], guesses[name] = reading.read_column(texts, mark, missing, dates, label)
        except TableError:  # a column that nobody asked for may hold anything
            if name in asked:
                raise
    clocks = [name for name, c in columns.items() if dependence.is_time(c)] + [keys.get("time")]
    clocks = clocks if encode_text else []
    labels = {k: " (an identifier)" for k in columns.keys() - clocks if is_identifier(columns[k])}
    chosen = [name for name in chosen if features or name not in labels]
    if gradients == "":
        slopes = [_find(names, f"d_{name}", "gradients") for name in chosen]
    used = [outcome, *chosen, *slopes]
    require(chosen, "No column is left as an input. Name one in features, or set separator.")
    require(len({*used}) == len(used) and outcome not in keys.values(), "A column is named twice.")
    require(gradients is None or len(slopes) == len(chosen), f"gradients must match {chosen}.")
    for name in used[1:]:
        text, allowed = columns[name].categories, encode_text and name in chosen
        require(allowed or not (text or columns[name].dates), f"Column {name!r} must be numbers.")
        require(len(text) <= 500, f"Column {name!r} has over 500 categories. Leave it out.")
    require("time" not in keys or not columns[keys["time"]].categories, "time must not be text.")

    cells[used] = pd.concat([columns[name].written(cells[name]) for name in used], axis=1)
    gaps = pd.DataFrame({name: np.isnan(columns[name].values) for name in [*used, *keys.values()]})
    complete = ~gaps.any(axis=1).to_numpy()
    lacking = shortened([f"{k:,} in {name!r}" for name, k in gaps.sum().items() if k]) or "none"
    left = f"{complete.sum():,} complete rows. Missing cells: {lacking}"
    require(complete.sum() >= 20, f"A report needs 20 rows, and {path.name!r} has {left}.")
    kept = {name: column.take(complete) for name, column in columns.items()}
    inputs, response = [kept[name] for name in chosen], _as_target(kept[outcome], task)
    for j, column in enumerate(inputs):
        if column.name in clocks:
            X = [c.encode(c.values) for c in inputs if c.name not in clocks]
            given = column.values, response.values, np.column_stack([column.values * 0, *X])
            inputs[j] = replace(column, periods=find_periods(*given, bool(column.dates)))
    require(any(np.ptp(c.values) for c in inputs), "No input varies. Name others in features.")
    assumed += ["numbers have a decimal comma"] * (mark == "," and not decimal)
    assumed += [f"row {row} holds totals, and is left out" for row in sheet.index.drop(cells.index)]
    # The slope of an input's ranks on the target's is 1 for a copy, or if it parts two classes.
    y, ranks = rankdata(response.values), {c: rankdata(c.encode(c.values), axis=0) for c in inputs}
    copies = [literal(c.name) for c in inputs if abs(np.polyfit(y, ranks[c], 1)[0]).max() > 0.99]
    lines = {
        "All but equal to the target, so the errors may be too good to be true": copies,
        "File": [f"{literal(path.name)}, with {len(cells):,} rows"],
        "Target": [response.described() + ("" if target else ", the last column")],
        "Inputs": [column.described() for column in inputs],
        "Derivatives": [literal(name) for name in slopes],
        "Not used": [literal(name) + labels.get(name, "") for name in names if name not in used],
        "Rows dropped": [f"{sum(~complete):,}, which leaves {literal(left)}"] * (not all(complete)),
        "Assumed": assumed + [guess for name in used for guess in guesses[name]],
    }
    shown = mark * any((kept[name].values % 1).any() for name in used)  # by some fraction
    options |= keys | dict(separator=separator, decimal=decimal, shown=shown, encoding=encoding)
    others, cells = [kept[name] for name in kept if name not in used], cells[complete]
    derivatives = np.column_stack([kept[name].values for name in slopes]) if slopes else None
    rows, summary = cells.index.to_numpy(), _account(lines)
    return Table(path, rows, inputs, response, derivatives, summary, cells, others, options)


def _as_target(column: Column, task: str) -> Column:
    """The column as numbers or as two classes, whichever the task needs."""
    values, counts = np.unique(column.values, return_counts=True)
    shown = column.categories or tuple(f"{value:.12g}" for value in values)
    found = f"The target {column.name!r} has the values {shortened(shown, ', ')}"
    require(not column.dates, f"The target {column.name!r} holds dates. Set another target.")
    require(len(values) > 1, f"{found} in every row. Set another target.")
    if task != "regression" and len(values) == 2:
        require(counts.min() >= 5, f"{found}. Each needs 5 complete rows; one has {counts.min()}.")
        return Column(column.name, 1.0 * codes(column.values), shown, missing=column.missing)
    suits = task != "classification" and not column.categories
    require(suits, f"{found}. A regression needs numbers, and a classification two classes.")
    return column
