"""Predictions for rows that a fit has not seen, and a fair comparison of their errors."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from scipy import special, stats
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from reprolib.checks.display import literal, markdown_table, say
from reprolib.checks.run import Run
from reprolib.reports.dependence import codes
from reprolib.reports.output import amount
from reprolib.reports.reading import require
from reprolib.reports.table import Table


def split(table: Table, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, and a sentence on how they were made. The start of a series is fold −1."""
    (group, time), units, fold = table.dependence, table.units, np.empty(len(table.y), int)
    if time:
        later = 1.5 * (stats.rankdata(time.values, "min") - 1) / len(fold) - 0.5
        fold = np.where(later < 0, -1, later * folds).astype(int)
        text = f"The rows are **a series, along {literal(time.name)}**. After its first third, "
        text += "each stretch is predicted from earlier rows only."
    else:
        kind = StratifiedGroupKFold if table.target.categories else GroupKFold
        splitter = kind(min(folds, units.max() + 1), shuffle=True, random_state=rng.integers(2**31))
        with warnings.catch_warnings(action="ignore"):  # of a class with fewer rows than folds
            for k, (_, test) in enumerate(splitter.split(units, table.y, units)):
                fold[test] = k
        alike = f"**the same {literal(group.name)}**" if group else "equal inputs"
        text = f"The {len(fold):,} rows are dealt at random into {fold.max() + 1} folds."
        text += f" Rows with {alike} share a fold." * int(units.max() + 1 < len(fold))
    if (group or time) and not table.options[role := "time" if time else "group"]:
        text += f" That is because their errors are alike; `--{role} none` turns it off."
    spread = lambda X, y, queries: np.full(len(queries), np.ptp(X) * np.ptp(y))  # noqa: E731
    varied = fold.max() >= 0 and 0 not in out_of_fold(spread, units, table.y, fold)
    require(varied, "A fold leaves only one group, time or class to fit to. Add rows or inputs.")
    say(f"{text} All tuning is done inside each fit.")
    return fold


@contextmanager
def cautions() -> Iterator[None]:
    """Show the warnings of the fits inside as part of the report, each kind once."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    kinds = {re.sub(r"[\d.,]+", "", str(w.message)): w.message for w in caught}
    for message in kinds.values():
        say(f"**A fit warned:** {literal(message)}")


def out_of_fold(
    predict: Callable, X: np.ndarray, y: np.ndarray, fold: np.ndarray, **by_row: np.ndarray | None
) -> np.ndarray:
    """Call ``predict(X_train, y_train, X_test)`` for each fold, and gather it in row order.

    Other arrays, such as ``groups=``, are passed on for the training rows. The rows are on the last
    axis of what ``predict`` returns, and of the result, which is NaN for the start of a series.
    """
    parts = []
    with cautions():
        for k in np.unique(fold[fold >= 0]):
            train = fold < k if fold.min() < 0 else fold != k
            more = {name: None if a is None else a[train] for name, a in by_row.items()}
            parts.append(np.asarray(predict(X[train], y[train], X[fold == k], **more), float))
    start = np.full((*parts[0].shape[:-1], int(np.sum(fold < 0))), np.nan)
    return np.concatenate([start, *parts], axis=-1)[..., fold.argsort(kind="stable").argsort()]


def log_loss(y: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Minus the logarithm of the probability given to each row's class, 0 or 1."""
    return -special.log_expit((2 * y - 1) * log_odds)


def compare(
    run: Run, measure: str, losses: Mapping[str, np.ndarray], X: np.ndarray, *, root: bool = False
) -> None:
    """Record each method's mean loss over held-out rows, and say how each compares with the first.

    ``root`` takes square roots, for squared errors. A difference counts beyond two standard errors
    of the paired losses, in which rows with equal ``X``, such as ``table.units``, count as one.
    """
    every = np.array(list(losses.values()), float)
    tested, rows = ~np.isnan(every[0]), list[list[str]]()
    units, scores = codes(X[tested]), every[:, tested].mean(axis=1) ** (1 - root / 2)
    for name, score, gap in zip(losses, scores, (every - every[0])[:, tested], strict=True):
        totals = np.bincount(units, gap - gap.mean())
        std_error = np.hypot.reduce(totals) * (1 + 1 / max(1, units.max())) ** 0.5 / len(gap)
        outcome = "worse" if gap.mean() > 0 else "**better**"
        outcome = outcome if abs(gap.mean()) > 2 * std_error else "no clear difference"
        outcome += f" ({amount(score / scores[0], 3)} times the error)" if scores[0] else ""
        rows.append([name, amount(score), outcome] if rows else [f"**{name}**", amount(score), ""])
    keys = [re.sub(r"\W+", "_", f"{measure} {name}".lower()) for name in losses]
    header = ["Method", f"Held-out {measure}", "Compared with the first row"]
    run.record(markdown_table(header, rows), **dict(zip(keys, scores, strict=True)))
