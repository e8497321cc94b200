"""Predictions for rows that a fit has not seen, and a fair comparison of their errors."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from reprolib.checks.display import literal, markdown_table, say
from reprolib.checks.run import Run
from reprolib.reports.sheet import TableError
from reprolib.reports.table import Table
from reprolib.reports.writing import amount

FEWEST_GROUPS = 20


def input_groups(X: np.ndarray) -> np.ndarray:
    """One label for each distinct input; or for each row, if too few inputs differ to split."""
    groups = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    return groups if groups.max() + 1 >= FEWEST_GROUPS else np.arange(len(X))


def deal(
    X: np.ndarray, folds: int, rng: np.random.Generator, classes: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold. Equal inputs share one, and two ``classes`` are spread evenly."""
    groups = input_groups(X)
    order = rng.permutation(groups.max() + 1)
    if classes is not None:
        share = np.bincount(groups, classes) / np.bincount(groups)
        order = order[np.argsort(share[order], kind="stable")]
    return (np.argsort(order) % folds)[groups]


def split(table: Table, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Deal a table's rows into folds, say how, and return each row's fold."""
    classes = table.target.categories
    fold = deal(table.X, folds, rng, table.y if classes else None)
    for code, name in enumerate(classes):
        if np.ptp(fold[table.y == code]) == 0:
            raise TableError(
                f"The rows of class {name!r} share too few different inputs to hold some out. "
                "Add rows or inputs."
            )
    n, distinct = len(fold), len(np.unique(table.X, axis=0))
    text = (
        f"The {n:,} rows are dealt at random into {folds} folds. Each fold is predicted by fits "
        "to the others, with all tuning done inside those fits."
    )
    if distinct < FEWEST_GROUPS:
        text += (
            f" The inputs take only {distinct} different values, so the error is for new rows "
            "at those same values."
        )
    elif distinct < n:
        text += (
            f" Rows that repeat an earlier row's inputs ({n - distinct:,} here) go into the same "
            "fold as that row, so no method gains by remembering them."
        )
    say(text)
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
    predict: Callable[[np.ndarray, np.ndarray, np.ndarray], ArrayLike],
    X: np.ndarray,
    y: np.ndarray,
    fold: np.ndarray,
) -> np.ndarray:
    """Call ``predict(X_train, y_train, X_test)`` for each fold, and gather it in row order.

    ``predict`` returns an array with one entry for each test row, or a sequence of such arrays.
    The result has that shape, with all the rows on its last axis.
    """
    with cautions():
        parts = [predict(X[fold != k], y[fold != k], X[fold == k]) for k in np.unique(fold)]
    return np.concatenate(parts, axis=-1)[..., np.argsort(np.argsort(fold, kind="stable"))]


def log_loss(y: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Minus the logarithm of the probability given to each row's class, 0 or 1."""
    return np.logaddexp(0, (1 - 2 * y) * log_odds)


def pinball_loss(y: np.ndarray, quantiles: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Each row's mean of (τ − 1{y < q})(y − q) over quantiles (levels, rows) at levels τ."""
    excess = y - quantiles
    return ((np.asarray(levels)[:, None] - (excess < 0)) * excess).mean(axis=0)


def _conformal(sizes: np.ndarray, level: float) -> float:
    return np.append(np.sort(sizes), np.inf)[int(np.ceil(level * (len(sizes) + 1) - 1e-9)) - 1]


def conformal_half_widths(errors: np.ndarray, fold: np.ndarray, level: float) -> np.ndarray:
    """Half-widths of prediction intervals, each fold's from the other folds' held-out errors.

    The ⌈level (m + 1)⌉-th smallest of m absolute errors is exceeded by one more exchangeable
    error with probability at most 1 − level. Too few errors give infinity.
    """
    widths = np.empty(len(errors))
    for k in np.unique(fold):
        widths[fold == k] = _conformal(np.abs(errors[fold != k]), level)
    return widths


def observation_margin(run: Run, errors: np.ndarray, fold: np.ndarray, level: float) -> float:
    """The margin that holds a new observation with probability ``level``, from held-out errors.

    It also records how often each fold's errors stay within the margin that the other folds give.
    """
    margin = _conformal(np.abs(errors), level)
    others = conformal_half_widths(errors, fold, level)
    coverage = np.mean(np.abs(errors) <= others) if np.isfinite(others).all() else np.nan
    text = f"For {100 * level:g}% of new observations, the margin is **±{amount(margin)}**. "
    if np.isinf(margin):
        text = (
            f"{len(errors)} rows are too few for {100 * level:g}% of new observations, so the "
            "margin is infinite. Lower `level`, or add rows."
        )
    elif np.isnan(coverage):
        text += "There are too few rows to test it."
    else:
        text += f"Set from the other folds alone, it holds {coverage:.1%} of the held-out rows."
    run.record(text, observation_margin=margin, observation_coverage=coverage)
    return margin


def compare(
    run: Run, measure: str, losses: Mapping[str, np.ndarray], X: np.ndarray, *, root: bool = False
) -> None:
    """Record each method's mean loss over held-out rows, and say how each compares with the first.

    ``root`` takes square roots, for squared errors. A difference counts beyond two standard
    errors of the paired losses, in which rows with equal inputs ``X`` are one observation.
    """
    groups = input_groups(X)
    means = {name: float(np.mean(loss)) for name, loss in losses.items()}
    scores = {name: mean**0.5 if root else mean for name, mean in means.items()}
    ours, *others = losses
    rows = [[f"**{ours}**", amount(scores[ours]), ""]]
    for name in others:
        gap = np.asarray(losses[name], dtype=float) - losses[ours]
        totals = np.bincount(groups, gap - gap.mean())
        std_error = np.hypot.reduce(totals) * (len(totals) / (len(totals) - 1)) ** 0.5 / len(gap)
        outcome = "no clear difference"
        if abs(gap.mean()) > 2 * std_error:
            outcome = "worse" if gap.mean() > 0 else "**better**"
        if scores[ours] > 0:
            outcome += f" ({amount(scores[name] / scores[ours], 3)} times the error)"
        rows.append([name, amount(scores[name]), outcome])
    run.record(
        markdown_table(["Method", f"Held-out {measure}", "Compared with the first row"], rows),
        **{_slug(f"{measure} {name}"): score for name, score in scores.items()},
    )


def compare_quantiles(
    run: Run, table: Table, forecasts: Mapping[str, np.ndarray], levels: Sequence[float]
) -> None:
    """:func:`compare` means and quantiles, and record how often the outer quantiles cover.

    A forecast has one column for each row: its mean, then its quantile at each level.
    """
    y = table.y
    squares = {name: (y - forecast[0]) ** 2 for name, forecast in forecasts.items()}
    compare(run, "RMSE", squares, table.X, root=True)
    pinball = {name: pinball_loss(y, f[1:], levels) for name, f in forecasts.items()}
    compare(run, "pinball loss", pinball, table.X)
    hits = {name: np.mean((f[1] <= y) & (y <= f[-1])) for name, f in forecasts.items()}
    inside = f"Rows between the outer quantiles (aim: {levels[-1] - levels[0]:.0%})"
    widths = {name: amount(np.mean(f[-1] - f[1])) for name, f in forecasts.items()}
    rows = [[name, f"{hits[name]:.1%}", widths[name]] for name in forecasts]
    run.record(
        markdown_table(["Method", inside, "Mean width"], rows),
        **{_slug(f"coverage {name}"): share for name, share in hits.items()},
    )


def _slug(text: str) -> str:
    return re.sub(r"\W+", "_", text.lower()).strip("_")
