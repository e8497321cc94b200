"""The inputs and the target of a report, with an account of how they were read."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from reprolib._core.paths import DATA
from reprolib._core.validation import check_choice
from reprolib.checks.display import literal
from reprolib.reports.columns import Column, decimal_mark, read_column
from reprolib.reports.new_rows import NewRows, read_new_rows
from reprolib.reports.sheet import MISSING, Sheet, TableError, listing, read_sheet, shortened

FEWEST_ROWS, FEWEST_IN_A_CLASS = 20, 5
_SHIPPED = {  # the default target and inputs
    "concrete": ("compressive_strength", ""),
    "penguins": ("sex", ""),
    "engine": ("thrust", ""),
    "precipitation": ("precipitation", ""),
    "tecator": ("fat", "x_001..x_100"),
}


@dataclass(frozen=True, eq=False)
class Table:
    """The complete rows of a file, in the columns that a report uses."""

    path: Path
    rows: np.ndarray  #: each row's number in the file, as a spreadsheet shows it
    inputs: list[Column]
    target: Column  #: its ``categories`` are the two classes, or empty for a numeric target
    gradients: np.ndarray | None  #: (n, p)
    summary: str  #: Markdown that says what was read, encoded and dropped
    separator: str = ","
    encoding: str = "utf-8-sig"

    @cached_property
    def X(self) -> np.ndarray:
        """The inputs as numbers, with categories as indicators."""
        return np.hstack([column.encode(column.values) for column in self.inputs])

    @property
    def y(self) -> np.ndarray:
        """The target, with two classes as 0 and 1."""
        return self.target.values

    def encode(self, data: str | os.PathLike[str] | Mapping[str, Iterable[object]]) -> NewRows:
        """New rows, from a file, a data frame or a dictionary of columns, coded as ``X`` is.

        Columns match by name, in any order. A row with a gap, an unseen category or a cell that
        cannot be read is left out of the result's ``X``, and named in its ``problems``.

        Examples
        --------
        >>> table = load_table("", "body_mass_g", "species,year", shipped="penguins")
        >>> new = table.encode({"year": [2008, 2009], "species": ["Emperor", "gentoo"]})
        >>> new.X.tolist(), new.problems
        ([[0.0, 0.0, 1.0, 2009.0]], {1: "species: 'Emperor' is not a category of the table"})
        """
        return read_new_rows(data, self.inputs, self.target, self.separator, self.encoding)

    def coordinates(self) -> tuple[Column, Column]:
        """The two inputs as latitude and longitude: in that order, unless their names differ."""
        names = [column.name for column in self.inputs]
        if len(names) != 2:
            raise TableError(
                "This report needs two inputs, latitude and longitude in degrees, and the table "
                f"gives {listing(names, 10)}. Name the two in features."
            )
        first, second = self.inputs
        if re.search("lon|lng|^x$", names[0].lower()) and re.search("lat|^y$", names[1].lower()):
            first, second = second, first
        for column, role, limit in ((first, "latitude", 90), (second, "longitude", 360)):
            if abs(column.values[worst := np.abs(column.values).argmax()]) > limit:
                raise TableError(
                    f"Column {column.name!r}, row {self.rows[worst]}: {column.values[worst]:g} is "
                    f"not a {role} in degrees. Name latitude and then longitude in features."
                )
        return replace(first, largest=90), replace(second, largest=360)

    def sweep(self, column: Column, points: int = 25) -> tuple[np.ndarray, np.ndarray]:
        """Values of one input, and rows like ``X`` in which only that input varies.

        It runs over its categories, or from its 2nd to its 98th percentile. Each other input
        stays at its median or its commonest category.
        """
        grid = np.unique(column.values)
        if len(grid) > points:
            low, high = np.quantile(column.values, [0.02, 0.98])
            grid = np.linspace(low, high, points)

        def values(other: Column) -> np.ndarray:
            if other is column:
                return grid
            if other.categories:
                return np.full(len(grid), float(np.bincount(other.values.astype(int)).argmax()))
            return np.full(len(grid), np.median(other.values))

        return grid, np.hstack([other.encode(values(other)) for other in self.inputs])


def load_table(
    data: str | os.PathLike[str],
    target: str = "",
    features: str = "",
    *,
    shipped: str = "",
    task: str = "regression",
    encode_text: bool = True,
    gradients: str | None = None,
    separator: str = "",
    decimal: str = "",
    skip_rows: int = 0,
    encoding: str = "utf-8-sig",
    missing: str = "auto",
) -> Table:
    """Read a delimited text file, or raise :class:`TableError` with the cause and the fix.

    Parameters
    ----------
    data : path
        Empty for the data set named by ``shipped``.
    target : str
        A column's name. Empty for the last column.
    features : str
        Comma-separated names, or a range ``first..last``. Empty for all the other columns.
    task : {"regression", "classification", "either"}
        With "either", a target with two values is taken as two classes.
    encode_text : bool
        Whether text inputs become indicators or are refused.
    gradients : str or None
        The columns of the target's partial derivatives, in the order of the inputs. Empty for
        ``d_`` followed by each input's name, and None for no derivatives.
    separator, decimal, skip_rows, encoding
        How the file was saved. An empty separator or decimal mark is told from the file, and
        so is a title above the header.
    missing : str
        What marks a missing value besides an empty cell, separated by commas. "auto" stands for
        the usual spellings, but keeps ``NA`` among two-letter codes such as ``EU``.

    Examples
    --------
    >>> table = load_table("", shipped="penguins", task="classification")
    >>> table.X.shape, table.target.categories
    ((333, 11), ('female', 'male'))
    """
    check_choice("task", task, ("regression", "classification", "either"))
    if decimal not in ("", ".", ","):
        raise TableError(f"decimal must be '.' or ','; got {decimal!r}.")
    path = Path(os.path.expanduser(data))
    if not data:
        path = DATA / f"{check_choice('shipped', shipped, _SHIPPED)}.csv"
        target, features = target or _SHIPPED[shipped][0], features or _SHIPPED[shipped][1]
    sheet = read_sheet(path, separator=separator, skip_rows=skip_rows, encoding=encoding)
    empty = [name for name, cells in sheet.columns.items() if set(cells) <= set(MISSING)]
    names, slopes = _choose(sheet, target, features, gradients, empty)

    mark = decimal or decimal_mark([sheet.columns[n] for n in names + slopes], sheet.separator)
    columns, derivatives = (
        [read_column(name, sheet.columns[name], sheet.rows, mark, missing) for name in group]
        for group in (names, slopes)
    )
    for column in derivatives + ([] if encode_text else columns[1:]):
        if column.categories or column.dates:
            held = "holds dates" if column.dates else f"is text ({listing(column.categories, 4)})"
            raise TableError(
                f"Column {column.name!r} {held}, and this report needs numbers. Leave it out by "
                "naming the other inputs in features."
            )
    gaps = {column.name: np.isnan(column.values) for column in columns + derivatives}
    complete = ~np.any(list(gaps.values()), axis=0)
    counts = {name: int(gap.sum()) for name, gap in gaps.items() if gap.any()}
    if complete.sum() < FEWEST_ROWS:
        worst = sorted(counts, key=counts.__getitem__, reverse=True)[:5]
        raise TableError(
            f"A report needs {FEWEST_ROWS} complete rows, and {path.name!r} has {complete.sum()} "
            f"among its {len(complete):,}."
            + "".join(f" Column {name!r} lacks {counts[name]:,}." for name in worst)
        )
    outcome, *inputs = (column.take(complete) for column in columns)
    outcome = _as_target(outcome, task, sheet.rows[complete])
    if all(np.ptp(column.values) == 0 for column in inputs):
        raise TableError(f"No input varies: {listing(names[1:])}. Name others in features.")

    lines = [
        f"**File:** {literal(path.name)}, with {len(complete):,} rows.",
        f"**Target:** {_described(outcome)}{'' if target else ', the last column'}.",
        f"**Inputs:** {shortened([_described(column) for column in inputs])}.",
    ]
    if slopes:
        lines.append(f"**Derivatives:** {shortened([literal(name) for name in slopes])}.")
    unused = [name for name in sheet.columns if name not in names + slopes]
    unused = [literal(name) + " (empty)" * (name in empty) for name in unused]
    if unused := ["the unnamed first column"] * sheet.has_row_labels + unused:
        lines.append(f"**Not used:** {shortened(unused)}.")
    where = shortened([f"{count:,} in {literal(name)}" for name, count in counts.items()])
    lines.append(
        f"**Rows dropped for missing values:** {(~complete).sum():,}"
        + (f", which leaves {complete.sum():,}. Missing cells: {where}." if counts else ".")
    )
    assumed = [*sheet.assumed, *["numbers have a decimal comma"] * (mark == "," and not decimal)]
    assumed += [guess for column in columns + derivatives for guess in column.assumed]
    if assumed:
        lines.append(f"**Assumed:** {shortened(assumed)}.")
    return Table(
        path,
        sheet.rows[complete],
        inputs,
        outcome,
        np.column_stack([column.values[complete] for column in derivatives]) if slopes else None,
        "\n".join(f"- {line}" for line in lines),
        sheet.separator,
        encoding,
    )


def _choose(
    sheet: Sheet, target: str, features: str, gradients: str | None, empty: list[str]
) -> tuple[list[str], list[str]]:
    """The target followed by the inputs, and the columns of derivatives."""
    slopes = sheet.find_all(gradients, "gradients") if gradients else []
    taken = slopes
    if gradients == "":
        taken = [match for name in sheet.columns for match in sheet.matches(f"d_{name}")]
    free = [name for name in sheet.columns if name not in taken]
    if not (target or free):
        raise TableError("gradients names every column, which leaves no target.")
    target = sheet.find(target, "target") if target else free[-1]
    inputs = [name for name in free if name not in (target, *empty)]
    if features.strip():
        inputs = sheet.find_all(features, "features")
    if not inputs:
        raise TableError(f"No column is left as an input beside the target, {target!r}.")
    if gradients == "":
        for name in inputs:
            if not sheet.matches(f"d_{name}"):
                raise TableError(
                    f"The input {name!r} has no column of derivatives, {'d_' + name!r}. Name the "
                    "inputs in features, and their derivatives in gradients, in the same order. "
                    f"The columns are {listing(list(sheet.columns))}."
                )
            slopes.append(sheet.find(f"d_{name}", "gradients"))
    if gradients is not None and len(slopes) != len(inputs):
        raise TableError(
            f"gradients must name one column for each input, in the order {listing(inputs)}; "
            f"it names {len(slopes)}."
        )
    used = [target, *inputs, *slopes]
    for name in used:
        if name in empty:
            raise TableError(f"Column {name!r} has no values. Choose another.")
        if used.count(name) > 1:
            raise TableError(
                f"Column {name!r} can be only one of the target, an input and a derivative. "
                f"The target is {target!r}."
            )
    return [target, *inputs], slopes


def _as_target(column: Column, task: str, rows: np.ndarray) -> Column:
    """The column as numbers or as two classes, whichever the task needs."""
    name, y = column.name, column.values
    if column.dates:
        raise TableError(f"The target {name!r} holds dates. Set target to another column.")
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    shown = column.categories or tuple(f"{value:.12g}" for value in values)
    if len(values) == 1:
        raise TableError(f"The target {name!r} is {shown[0]!r} in every row. Choose another.")
    if task != "regression" and len(values) == 2:
        if counts.min() < FEWEST_IN_A_CLASS:
            raise TableError(
                f"Each class of the target {name!r} needs {FEWEST_IN_A_CLASS} complete rows, and "
                f"{shown[counts.argmin()]!r} has {counts.min()}."
            )
        return Column(name, codes.astype(float), shown)
    if task == "classification" or column.categories:
        wanted = {"regression": "numbers", "classification": "two classes"}
        raise TableError(
            f"The target {name!r} has {len(values):,} different values ({listing(shown, 6)}), and "
            f"this report needs {wanted.get(task, 'numbers or two classes')}. Set target to "
            "another column, or use flow_regression for numbers or flow_classification for two "
            "classes."
        )
    if abs(y[-1]) > 2 * np.abs(y[:-1]).max() and np.isclose(y[-1], y[:-1].sum(), 1e-4, 0):
        raise TableError(f"Row {rows[-1]} holds the total of column {name!r}. Delete that row.")
    return column


def _described(column: Column) -> str:
    if not column.categories:
        return literal(column.name)
    counts = np.bincount(column.values.astype(int))
    form = "{} ({:,})" if re.search(r"\d", "".join(column.categories)) else "{} {:,}"
    parts = (form.format(literal(c), n) for c, n in zip(column.categories, counts, strict=True))
    return f"{literal(column.name)} (categories: {', '.join(parts)})"
