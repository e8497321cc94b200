"""Training rows that are not alike: some weigh more, and some belong together.

A row's mass is its share of the empirical measure Pₙ, times n. A unit is a set of rows that is
independent of the others, so tuning holds out whole units and a band sums over them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from reprolib._core.backend import chunks
from reprolib._core.copies import originals
from reprolib._core.validation import finite_array, unmasked

NEGLIGIBLE = 1e-6  # of the mean weight; a row this light would still decide a leaf of its own


@dataclass(frozen=True)
class Rows:
    """Inputs (n, p), targets (n,), masses (n,) of mean 1, and units (n,) numbered from 0."""

    X: np.ndarray
    y: np.ndarray
    mass: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, weights: Any = None, labels: Any = None) -> Self:
        """Rows of any positive ``weights``, with one unit for each label or else for each row."""
        mass = np.ones(len(y)) if weights is None else weights / weights.max()
        unit = np.arange(len(y))
        if labels is not None:  # in order of appearance, so that the labels' names do not matter
            _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
            unit = firsts.argsort().argsort()[codes]
        return cls(X, y, mass / mass.mean(), unit)

    def __getitem__(self, index: Any) -> Self:
        return self.of(self.X[index], self.y[index], self.mass[index], self.unit[index])

    def with_both_classes(self) -> Self:
        """These rows, unless their weights leave one class of labels 0 and 1."""
        if not 0 < self.mean < 1 or np.ptp(self.y) == 0:
            raise ValueError("sample_weight leaves only one class; two are needed")
        return self

    def batches(self, row_size: int) -> Iterator[np.ndarray]:
        """Every unit's rows, in blocks (units, rows) of units of one size, of bounded memory."""
        order, sizes = self.unit.argsort(kind="stable"), np.bincount(self.unit)
        starts = sizes.cumsum() - sizes
        for size in np.unique(sizes).tolist():
            members = order[starts[sizes == size, None] + np.arange(size)]
            yield from (members[block] for block in chunks(len(members), size * row_size))

    @property
    def weighted(self) -> bool:
        return bool(np.ptp(self.mass) > 0)

    @property
    def n_units(self) -> int:
        return int(self.unit.max()) + 1

    @property
    def grouped(self) -> bool:
        return self.n_units < len(self.y)

    @property
    def effective_units(self) -> float:
        return effective_count(np.bincount(self.unit, self.mass))

    @property
    def in_rarer_class(self) -> float:
        return min(self[self.y == label].effective_units for label in (0, 1))

    @property
    def mean(self) -> float:
        """Pₙ[y]."""
        return float((self.mass * self.y).mean())

    @property
    def variance(self) -> float:
        return float((self.mass * (self.y - self.mean) ** 2).mean())


def effective_count(masses: np.ndarray) -> float:
    """Kish's (Σ m)² / Σ m²: as many equal masses would give a mean of the same variance."""
    return float(masses.sum() ** 2 / (masses**2).sum())


def training_rows(
    X: np.ndarray, y: np.ndarray, sample_weight: Any, groups: Any, *, merge: bool
) -> Rows:
    """Check the weights and the groups of validated data, and drop the rows that weigh nothing.

    With ``merge``, a row and its copies in the same group become one row of their total weight.
    """
    weights, labels = _weights(sample_weight, len(y)), _labels(groups, len(y))
    kept = np.flatnonzero(weights > NEGLIGIBLE * (weights / len(y)).sum())
    if merge:
        inputs = X if labels is None else np.column_stack([X, labels])
        weights = np.bincount(kept[originals(inputs[kept], y[kept])], weights[kept], len(y))
        kept = np.flatnonzero(weights)
    if np.ptp(weights[kept]) > 0:  # one order, whether the weights came as numbers or as copies
        kept = kept[np.lexsort((y[kept], *X[kept].T))]
    rows = Rows.of(X[kept], y[kept], weights[kept], None if labels is None else labels[kept])
    if labels is not None and rows.n_units < 2:
        raise ValueError("groups must name at least two groups with some weight; it names one")
    return rows


def _weights(sample_weight: Any, n: int) -> np.ndarray:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n, 1.0 if sample_weight is None else sample_weight)
    weights = finite_array("sample_weight", sample_weight, ensure_2d=False, ensure_min_samples=0)
    if weights.shape != (n,):
        raise ValueError(f"sample_weight must have shape ({n},), like y; got {weights.shape}")
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; it holds {weights.min():g}")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    return weights


def _labels(groups: Any, n: int) -> np.ndarray | None:
    """A number for each row's label, which may be of any kind that can be compared for equality."""
    if groups is None:
        return None
    labels = np.asarray(unmasked("groups", groups), dtype=object)
    if labels.shape != (n,):
        raise ValueError(f"groups must have shape ({n},), like y; got {labels.shape}")
    codes: dict[Any, int] = {}
    numbers = np.array([codes.setdefault(label, len(codes)) for label in labels])
    # NaN, NaT and pandas' NA do not equal themselves.
    if any(label is None or str(label == label) != "True" for label in codes):
        raise ValueError("groups has missing labels; give each such row a label of its own")
    return numbers
