"""Whether a table's rows are independent, or come in groups or as a series."""

import re

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from reprolib.reports.reading import Column, require

ALIKE, CHANCE = 0.1, 1e-3  # the correlation of errors that matters, and the risk of a false alarm
_TIME = re.compile(r"(?i)t|.*[ _]date|(time(stamp)?|date|day|week|month|year|period)(_..?| ?\(.*)?")
_ROLES = "index|row|subject|patient|participant"
ID = re.compile(rf"(?i:(.*[\W_])?(id|nr|no\.)|(id|unnamed)[\W_].*|{_ROLES})|.*[a-z]I[Dd]")


def codes(values: np.ndarray) -> np.ndarray:
    """A number from 0 up for each distinct value or row, in their order."""
    return np.unique(values, axis=0, return_inverse=True)[1].ravel()


def input_groups(X: np.ndarray) -> np.ndarray:
    """One label for each distinct input; or for each row, if fewer than 20 inputs differ."""
    return groups if (groups := codes(X)).max() >= 19 else np.arange(len(X))


def is_identifier(column: Column) -> bool:
    """Whether it only names rows or subjects: as text of many values, by name, or by counting."""
    distinct = len(np.unique(x := column.values[~np.isnan(column.values)]))
    if column.categories or column.dates or distinct < 3 or (x % 1).any():
        return len(column.categories) > (2 if ID.fullmatch(column.name) else min(20, len(x) / 2))
    counts_groups = distinct >= 20 and x[0] % 100 <= 1 and {*np.diff(x)} == {0, 1}
    return bool(distinct == len(x) > np.ptp(x) / 2 or counts_groups or ID.fullmatch(column.name))


def is_time(column: Column) -> bool:
    """Whether it holds dates, or numbers under a name such as ``week``."""
    return bool(column.dates or (_TIME.fullmatch(column.name) and not column.categories))


def _likeness(errors: np.ndarray, labels: np.ndarray, smooth: bool = False) -> float:
    """The correlation of errors within a label, by analysis of variance; 0 if it may be chance.

    With ``smooth``, only jumps between neighbouring labels count, and so a misfit curve does not.
    """
    z, sizes = stats.norm.ppf(stats.rankdata(errors) / (len(errors) + 1)), np.bincount(labels)
    n, k, means = len(z), len(sizes), np.bincount(labels, z) / sizes
    jumps = np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
    between = jumps.mean() if smooth else sizes @ (means - z.mean()) ** 2 / (k - 1)
    F = between / (np.sum((z - means[labels]) ** 2) / (n - k) + 1e-12)
    chance = stats.f.sf(F, (k - 1) / (1.5 if smooth else 1), n - k)  # jumps overlap
    return r if (r := (F - 1) / (F - 1 + n / k)) > ALIKE and chance < CHANCE else 0.0


def _pilot_errors(X: np.ndarray, y: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The errors of a linear model and a small forest, on labels that they have not seen."""
    X, errors = StandardScaler().fit_transform(X), np.empty(len(y))
    for train, test in GroupKFold(4, shuffle=True, random_state=0).split(X, y, labels):
        train = train[:: len(train) // 3000 + 1]
        rest = y - RidgeCV(np.logspace(-2, 3, 6)).fit(X[train], y[train]).predict(X)
        trees = ExtraTreesRegressor(12, min_samples_leaf=3, random_state=0)
        errors[test] = rest[test] - trees.fit(X[train], rest[train]).predict(X[test])
    return errors


def _is_sorted(values: np.ndarray, but_for: float) -> bool:
    return bool(min(np.mean(np.diff(values) > 0), np.mean(np.diff(values) < 0)) <= but_for)


def find_dependence(
    inputs: list[Column], others: list[Column], y: np.ndarray, groups: bool, times: bool
) -> tuple[Column | None, Column | None]:
    """What makes held-out errors alike: a date or label, else repeated numbers, else an order."""
    n, columns = len(y), [c for c in others + inputs if np.ptp(c.values)]
    numbers = [c for c in columns if not (c.categories or c.dates or is_identifier(c))]
    labels = {c: codes(c.values) for c in columns}
    clocks = [c for c in numbers if is_time(c) and _is_sorted(c.values, 0)]
    clocks += [c for c in columns if c.dates or (c not in numbers and labels[c].max() == n - 1)]
    clocks.append(Column("the order of rows", np.arange(n)))
    parts = (c.encode(c.values)[:, int(c in clocks) :] for c in inputs)  # a clock's seasons stay
    X = np.hstack([np.zeros((n, 1)), *parts])
    # An input with few values may take them all again, unless another input goes with it.
    patterns = [pd.factorize(c.values)[0].tobytes() for c in numbers]
    twins = [c for c, key in zip(numbers, patterns, strict=True) if patterns.count(key) > 1]
    fewest = {c: 21 for c in inputs} | dict.fromkeys(twins, 8)
    fewest |= {c: 8 for c in others if not (c.values % 1).any()}
    candidates = [c for c in columns if fewest.get(c, n) <= labels[c].max() + 1 <= 0.75 * n]
    candidates, units = [c for c in candidates if groups and c not in clocks], input_groups(X)
    keys = {c: 0.02 * (labels[c].max() > 1) for c in numbers if c not in clocks}  # 0 for a flag
    for c in clocks if times else []:  # runs of five rows are labels, unless sorting made the order
        order = np.lexsort((np.random.default_rng(0).random(n), c.values))
        keyed = any(_is_sorted(o.values[order], but_for) for o, but_for in keys.items())
        if not c.categories and (is_time(c) or not (keyed or _is_sorted(y[order], 0.1))):
            runs = np.cumsum(np.diff(units[order], prepend=-1) != 0) - 1
            labels[c], candidates = (runs // 5)[order.argsort()], [*candidates, c]
    named = [c for c in candidates if c.dates or c not in numbers + clocks]
    repeating = [c for c in candidates if c not in named + clocks]
    repeating = sorted(repeating, key=lambda c: -_likeness(y, labels[c]))[:3]
    for stage in (named, repeating, [c for c in candidates if c in clocks and not c.dates]):
        errors = {c: _pilot_errors(X, y, labels[c]) for c in stage}
        found = [c for c in stage if _likeness(errors[c], labels[c], smooth=c in repeating)]
        for c in sorted(found, key=lambda c: labels[c].max()):  # the coarsest that explains all
            rest = errors[c] - pd.Series(errors[c]).groupby(labels[c]).transform("mean")
            crossed = [labels[o] for o in found]  # those that do not lie within c
            crossed = [o for o in crossed if codes(np.c_[o, labels[c]]).max() > o.max()]
            if stage is not named or not any(_likeness(rest, other) for other in crossed):
                return (None, c) if c in clocks else (c, None)
        advice = "Set --group COLUMN to predict new subjects, or --time COLUMN for later dates."
        require(not found, f"Errors are alike by each of {[c.name for c in found]}. {advice}")
    return None, None
