"""Telling copied rows from independent observations that happen to be equal.

A row's copy predicts it perfectly, so any tuning that holds rows out, or weighs noise against
signal, takes a table with copies for one without noise.
"""

import numpy as np

FEWEST_LEVELS = 20  # with fewer, new rows too will repeat the old inputs
AGREEMENT = 0.9  # the share of repeated inputs that must keep a single target


def originals(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each row of ``X`` (n, p) and ``y`` (n,) or (n, k), the first row that it copies.

    A row that copies none gets its own index. Equal rows count as copies if some input is
    continuous and repeated inputs hardly ever differ in their targets. Where they often do,
    they are replicates, whose ties are chance and whose differences show the noise.
    """
    own, levels = np.arange(len(X)), []
    for column in X.T:
        levels.append(len(np.unique(column)))
        if levels[-1] == len(X):
            return own
    inputs = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    # A short table is continuous too if many of its columns each tell all its inputs apart.
    distinct = inputs.max() + 1
    if max(*levels, (distinct > 5) * distinct * levels.count(distinct)) < FEWEST_LEVELS:
        return own
    table = np.column_stack([inputs, y])
    _, firsts, rows = np.unique(table, axis=0, return_index=True, return_inverse=True)
    repeated, single_target = np.bincount(inputs) > 1, np.bincount(inputs[firsts]) == 1
    agree = (repeated & single_target).sum() >= AGREEMENT * repeated.sum()
    return firsts[rows.ravel()] if agree else own


def without_copies(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are their own :func:`originals`, in the order given."""
    kept = originals(X, y) == np.arange(len(X))
    return (X, y) if kept.all() else (X[kept], y[kept])
