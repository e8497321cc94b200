"""The training rows of any method: validated, with their weights, their groups and their copies.

A row's mass is its share of the empirical measure Pₙ, times n. A unit is a set of rows that is
independent of the others, so tuning holds out whole units and a band sums over them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from reprolib._core.backend import chunks
from reprolib._core.copies import originals
from reprolib._core.validation import finite_array, input_columns, only_numbers, unmasked

NEGLIGIBLE = 1e-6  # of the mean weight; a row this light would still decide a leaf of its own


@dataclass(frozen=True)
class Sample:
    """Inputs (n, p), targets (n,) or (n, k), masses (n,) of mean 1, and units (n,) from 0 up."""

    X: np.ndarray
    y: np.ndarray
    mass: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None = None,
        labels: np.ndarray | None = None,
    ) -> Self:
        """Valid rows of any positive ``weights``, with a unit for each label, or for each row."""
        mass = np.ones(len(y)) if weights is None else weights / weights.max()
        unit = np.arange(len(y))
        if labels is not None:  # in order of appearance, so that the labels' names do not matter
            _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
            unit = firsts.argsort().argsort()[codes]
        return cls(X, y, mass / mass.mean(), unit)

    @classmethod
    def read(
        cls,
        estimator: BaseEstimator,
        X: object,
        y: object,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        merge: bool = False,
        reset: bool = True,
    ) -> Self:
        """Validate the arguments of ``fit``, and copy the rows that weigh anything to the host.

        With ``reset``, the columns and a classifier's classes are noted on the estimator. Classes
        become 0 and 1. With ``merge``, near copies within a group become one heavier row.
        """
        X, y = _inputs_and_targets(estimator, X, y, reset)
        weights, labels = _weights(sample_weight, len(y)), _labels(groups, len(y))
        kept = np.flatnonzero(weights > NEGLIGIBLE * (weights / len(y)).sum())
        if merge:
            keys = originals(X[kept], y[kept]) + (0 if labels is None else len(y) * labels[kept])
            _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
            weights = np.bincount(kept[firsts][places], weights[kept], len(y))
            kept = np.flatnonzero(weights)
        if np.ptp(weights[kept]) > 0:  # one order, whether the weights came as numbers or as copies
            kept = kept[np.lexsort((y[kept], *X[kept].T))]
        sample = cls.of(X[kept], y[kept], weights[kept], None if labels is None else labels[kept])
        if labels is not None and sample.n_units < 2:
            raise ValueError("groups must name at least two groups with some weight; it names one")
        if is_classifier(estimator) and not (0 < sample.mean < 1 and np.ptp(sample.y) > 0):
            raise ValueError("sample_weight leaves only one class; two are needed")
        return sample

    def __getitem__(self, index: np.ndarray | slice) -> Self:
        return self.of(self.X[index], self.y[index], self.mass[index], self.unit[index])

    def batches(self, row_size: int) -> Iterator[np.ndarray]:
        """Every unit's rows, in blocks (units, rows) of units of one size, of bounded memory."""
        order, sizes = self.unit.argsort(kind="stable"), np.bincount(self.unit)
        starts = sizes.cumsum() - sizes
        for size in np.unique(sizes).tolist():
            members = order[starts[sizes == size, None] + np.arange(size)]
            yield from (members[block] for block in chunks(len(members), size * row_size))

    def shared_by_neighbours(self, residuals: np.ndarray) -> float:
        """The covariance of residuals that are next to each other along an input, beyond chance.

        It is signal that a fit has missed. The inputs' parts add up, to at most the whole variance.
        """
        mixed = np.random.default_rng(0).permutation(len(residuals))  # the rows' order may follow y
        order = mixed[self.X[mixed].argsort(axis=0, kind="stable")]
        products = residuals[order[1:]] * residuals[order[:-1]]
        products *= self.unit[order[1:]] != self.unit[order[:-1]]
        sums, chance = products.sum(axis=0), 3 * np.linalg.norm(products, axis=0)
        return min(sums[sums > chance].sum(), residuals @ residuals) / len(residuals)

    @property
    def originals(self) -> np.ndarray:
        """For each row, the first of the rows that it nearly copies, or its own index.

        A copy predicts its original perfectly, so tuning would take the table for one without
        noise. Rows with one original must be held out together, or merged.
        """
        return originals(self.X, self.y)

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
    def mean(self) -> float:
        """Pₙ[y]."""
        return float((self.mass * self.y).mean())

    @property
    def variance(self) -> float:
        return float((self.mass * (self.y - self.mean) ** 2).mean())


def effective_count(masses: np.ndarray) -> float:
    """Kish's (Σ m)² / Σ m²: as many equal masses would give a mean of the same variance."""
    return float(masses.sum() ** 2 / (masses**2).sum())


def _inputs_and_targets(
    estimator: BaseEstimator, X: object, y: object, reset: bool
) -> tuple[np.ndarray, np.ndarray]:
    X, options = input_columns(estimator, X, reset=reset), {"dtype": np.float64, "reset": reset}
    if not is_classifier(estimator):
        options["multi_output"] = estimator.__sklearn_tags__().target_tags.multi_output
        inputs, y = validate_data(estimator, X, only_numbers("y", y), y_numeric=True, **options)
        return inputs, finite_array("y", y, ensure_2d=False)
    inputs, labels = validate_data(estimator, X, unmasked("y", y), **options)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) == 1:
        raise ValueError(f"y holds only one class, {classes.tolist()[0]!r}; two are needed")
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y holds {len(classes)} classes: "
            "wrap the estimator in sklearn.multiclass.OneVsRestClassifier"
        )
    estimator.classes_ = classes
    return inputs, codes.astype(np.float64)


def _weights(sample_weight: ArrayLike | None, n: int) -> np.ndarray:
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


def _labels(groups: ArrayLike | None, n: int) -> np.ndarray | None:
    """A number for each row's label, which may be of any kind that can be compared for equality."""
    if groups is None:
        return None
    labels = np.asarray(unmasked("groups", groups), dtype=object)
    if labels.shape != (n,):
        raise ValueError(f"groups must have shape ({n},), like y; got {labels.shape}")
    codes: dict[object, int] = {}
    numbers = np.array([codes.setdefault(label, len(codes)) for label in labels])
    # NaN, NaT and pandas' NA do not equal themselves.
    if any(label is None or str(label == label) != "True" for label in codes):
        raise ValueError("groups has missing labels; give each such row a label of its own")
    return numbers
