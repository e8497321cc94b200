"""Rows to predict, coded with the categories and the columns of the table that was fitted."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reprolib.checks.display import literal
from reprolib.reports.columns import Column, decimal_mark
from reprolib.reports.sheet import Sheet, TableError, listing, read_sheet, shortened, tidy


@dataclass(frozen=True, eq=False)
class NewRows:
    """What :meth:`Table.encode` returns. Rows are numbered as in their file, or else from 1."""

    path: Path | None
    rows: np.ndarray  #: the number of every row, with or without a problem
    cells: dict[str, list[str | float]]  #: every column, for all those rows
    problems: dict[int, str]  #: why a row cannot be predicted, by its number
    cautions: dict[int, str]  #: the inputs in which a row lies outside the table's range
    X: np.ndarray  #: the inputs of the rows without a problem
    y: np.ndarray  #: their targets, and NaN where none is given
    summary: str  #: Markdown that says what was read

    @property
    def usable(self) -> np.ndarray:
        """Which of ``rows`` are in ``X``."""
        return ~np.isin(self.rows, list(self.problems))


def _as_sheet(columns: Mapping[str, Iterable[object]]) -> Sheet:
    def text(cell: object) -> str:
        return "" if cell is None or str(cell) in ("nan", "NaT", "<NA>") else tidy(str(cell))

    cells = {tidy(str(name)): np.array([*map(text, columns[name])], object) for name in columns}
    sizes = {len(column) for column in cells.values()}
    if len(sizes) != 1 or sizes == {0}:
        raise TableError("predict: the columns must be equally long, and hold at least one row.")
    return Sheet(cells, np.arange(sizes.pop()) + 1, False)


def read_new_rows(
    data: str | os.PathLike[str] | Mapping[str, Iterable[object]],
    inputs: Sequence[Column],
    target: Column,
    separator: str,
    encoding: str,
) -> NewRows:
    """Read ``data`` as more cells of these columns. The target need not be there."""
    path, wanted = None, [column.name for column in inputs]
    if isinstance(data, str | os.PathLike):
        path = Path(os.path.expanduser(data))
        try:
            sheet = read_sheet(path, separator=separator, encoding=encoding, names=wanted)
        except TableError as error:
            raise TableError(f"predict: {error}") from None
    else:
        sheet = _as_sheet(data)
    names = [sheet.find(name, "predict") for name in wanted]
    if len(set(names)) < len(names):
        raise TableError(f"predict: each of {listing(wanted)} needs a column of that exact name.")
    given = [name for name in sheet.matches(target.name) if name not in names][:1]
    mark = decimal_mark([sheet.columns[n] for n in names + given], sheet.separator) if path else "."

    def read(column: Column, name: str) -> tuple[np.ndarray, dict[str, str]]:
        return replace(column, decimal=mark or column.decimal).read(sheet.columns[name])

    cells = {name: column.tolist() for name, column in sheet.columns.items()}
    rows, values = sheet.rows.tolist(), []
    wrong: dict[int, list[str]] = {}
    outside: dict[int, list[str]] = {}
    for column, name in zip(inputs, names, strict=True):
        x, found = read(column, name)
        values.append(x)
        for k in np.flatnonzero(np.isnan(x)):
            cell = sheet.columns[name][k]
            problem = f": {cell!r} {found[cell]}" if cell in found else " is missing"
            wrong.setdefault(rows[k], []).append(column.name + problem)
        if column.largest != 360:  # longitudes wrap round, and so have no range
            for row in sheet.rows[(x < column.values.min()) | (x > column.values.max())].tolist():
                outside.setdefault(row, []).append(column.name)
        if not (column.categories or column.dates):
            cells[name] = np.where(np.isnan(x), sheet.columns[name], x).tolist()
    problems = {row: shortened(wrong[row]) for row in sorted(wrong)}
    cautions = {
        row: f"outside the table's range in {shortened(outside[row], 10, ', ')}"
        for row in sorted(outside.keys() - wrong.keys())
    }
    if not (usable := ~np.isnan(values).any(axis=0)).any():
        raise TableError(f"predict: no row can be predicted. Row {rows[0]}: {problems[rows[0]]}.")
    X = np.hstack([column.encode(x[usable]) for column, x in zip(inputs, values, strict=True)])
    y = read(target, given[0])[0] if given else np.full(len(rows), np.nan)

    source = f", in {literal(path.name)}" if path else ""
    lines = [f"- **New rows:** {len(rows):,}{source}."]
    if assumed := [*sheet.assumed, *["numbers have a decimal comma"] * (mark == ",")]:
        lines.append(f"- **Assumed of them:** {shortened(assumed)}.")
    for title, remarks in (("Not predicted", problems), ("Predicted less surely", cautions)):
        lines += [f"- **{title}:** {len(remarks):,}."] * bool(remarks)
        lines += [f"  - Row {row}: {literal(remarks[row])}." for row in list(remarks)[:10]]
        lines += ["  - The file of predictions names the others."] * (len(remarks) > 10)
    return NewRows(path, sheet.rows, cells, problems, cautions, X, y[usable], "\n".join(lines))
