"""``reprolib sweep``: one notebook over a grid of settings, as a table and a page of plots."""

import base64
import io
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd
from nbformat import NotebookNode

from reprolib._core.files import inert, write_atomically
from reprolib.checks import plots
from reprolib.checks.records import BAD_VERDICTS
from reprolib.suite import inputs, results, runner
from reprolib.suite.execution import Task, error_text
from reprolib.suite.notebook import Notebook, UsageError
from reprolib.suite.templates import render

TABLE, PAGE = FILES = ("sweep.csv", "sweep.html")
MOST_RUNS, MOST_PLOTS = 1000, 30


def tasks(
    notebook: Notebook, grid: Mapping[str, Sequence[str]], scheduler: str | None
) -> list[Task]:
    """A task for each distinct setting. It is named after that, so a wider grid reuses it."""
    if (count := math.prod(map(len, grid.values()))) > MOST_RUNS:
        raise UsageError(f"the grid has {count:,} settings, and a sweep takes {MOST_RUNS:,}")
    found = {}
    for values in product(*grid.values()):
        (task,) = runner.prepare([notebook], dict(zip(grid, values, strict=True)), scheduler)
        name = f"{notebook.name}-{inputs.digest(task.parameters)[:16]}"
        found[name] = task._replace(notebook=replace(notebook, name=name))
    return list(found.values())


def _row(task: Task, grid: Mapping[str, str], executed: NotebookNode) -> dict[str, object]:
    """A run's setting, its verdicts and its numbers. A list takes a column for each item."""
    row = {"problem": ""} | {column: task.parameters[name] for column, name in grid.items()}
    row = {name: json.dumps(x) if isinstance(x, list) else x for name, x in row.items()}
    if error := error_text(executed):
        return row | {"problem": error}
    found = results.outcomes(task.notebook, executed, None)
    problems = []
    for entry in results.entries(found):
        id, resolutions = entry["id"], entry.get("resolutions", {})
        row[id] = entry["verdict"]
        row |= {f"{id} resolution ({terms})": x for terms, x in resolutions.items()}
        problems += [f"{id}: {why}" for why in (entry.get("reason"), entry.get("error")) if why]
    numbers = results.numbers(found["measurements"])
    row |= {f"{name} (recorded)" if name in row else name: x for name, x in numbers.items()}
    return row | {"problem": "; ".join(problems)}


def _plot(table: pd.DataFrame, x: str, y: str, others: list[str]) -> str:
    """``y`` against ``x`` as a PNG in base 64, with a line for each value of the ``others``."""
    fig, ax = plots.figure()
    is_number = table[x].dtype.kind in "if"
    for key, part in table.groupby(others, sort=False) if others else [((), table)]:
        label = ", ".join(f"{name} = {value}" for name, value in zip(others, key, strict=True))
        part = part.sort_values(x) if is_number else part.astype({x: str})
        ax.plot(part[x], part[y], "o-" if is_number else "o", label=label)
    for name, scale in ((x, ax.set_xscale), (y, ax.set_yscale)):
        if table[name].dtype.kind in "if" and 0 < 30 * table[name].min() <= table[name].max():
            scale("log")
    ax.set(xlabel=x, ylabel=y)
    legend = fig.legend(loc="outside right upper").texts if others else []
    for text in [ax.yaxis.label, *legend, *([] if is_number else ax.get_xticklabels())]:
        text.set_parse_math(False)
    fig.savefig(png := io.BytesIO(), format="png", dpi=150, facecolor="white")
    return base64.b64encode(png.getvalue()).decode()


def write(
    name: str, given: list[str], chosen: Sequence[Task], done: Mapping[str, NotebookNode], out: Path
) -> bool:
    """Write the table and the page. All is well if no verdict is bad, and no run broke down."""
    errors = [error.ename for nb in done.values() if (error := nb.metadata.reprolib.error)]
    columns = {"problem (setting)" if key == "problem" else key: key for key in given}
    table = pd.DataFrame([_row(task, columns, done[task.notebook.name]) for task in chosen])
    grid = list(columns)
    table["problem"] = table.pop("problem")
    if errors.count("ParameterError") == len(chosen):
        raise UsageError(f"{name} refuses every setting: {table.problem[0]}")
    write_atomically(out / TABLE, table.map(inert).rename(columns=inert).to_csv(index=False))
    # Across goes the parameter with the most values, and a number sooner than a word.
    varied = [name for name in grid if table[name].nunique() > 1]
    varied.sort(key=lambda name: (table[name].dtype.kind not in "if", -table[name].nunique()))
    numbers = table.drop(columns=grid).select_dtypes("number").dropna(axis=1, how="all")
    plotted = sorted(numbers, key=lambda y: (" resolution (" in y, "[" in y))[:MOST_PLOTS]
    figures = {y: _plot(table, varied[0], y, varied[1:]) for y in plotted if varied}
    rows = table.astype(object).where(table.notna(), "").to_dict("records")
    page = render("sweep.html", notebook=name, rows=rows, figures=figures, varied=varied)
    write_atomically(out / PAGE, page)
    verdicts = table.drop(columns=grid)
    return not (verdicts.isin(BAD_VERDICTS).any(axis=None) or {*errors} - {"ParameterError"})
