"""Which columns are the target, the inputs and the derivatives."""

import numpy as np

from reprolib.reports.columns import Column
from reprolib.reports.sheet import Sheet, TableError, listing

FEWEST_IN_A_CLASS = 5


def choose(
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


def as_target(column: Column, task: str, rows: np.ndarray) -> Column:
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
