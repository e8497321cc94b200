"""Infinitesimal gradient boosting as scikit-learn estimators, with bands from one fit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from reprolib._core import validation
from reprolib._core.backend import Array, like, to_host
from reprolib._core.bands import (
    Band,
    band_quantile,
    check_request,
    degrees_of_freedom,
    warn_of_small_sample,
)
from reprolib._core.callers import HostScoreMixin, TwoClassMixin
from reprolib._core.rows import Rows, effective_count, training_rows
from reprolib._core.validation import check_count, check_number, is_auto
from reprolib.boosting import jackknife, tuning
from reprolib.boosting.cube_map import CubeMap
from reprolib.boosting.ensemble import boost
from reprolib.losses import Logistic, Loss, Squared

_QUERY_BLOCK = 1024  # rows whose effects are held at once


@dataclass(eq=False, repr=False)
class _Boosting(BaseEstimator):
    _loss: ClassVar[Loss]
    _units = _rarer = math.inf  # the effective numbers of independent units: all, and in a class

    time: float | str = "auto"
    max_depth: int | str = "auto"
    n_candidates: int | str = "auto"
    beta: float | str = "auto"
    alpha: float | str = "auto"
    n_trees: int | str = "auto"
    n_draws: int = 200
    standardize: bool = True
    random_state: Any = None
    steps: str = "auto"

    def _given(self, n: float, p: int, standardize: bool, beta_unit: float) -> tuning.Choices:
        """The tuning arguments, checked. ``beta_unit`` turns ``beta`` into β Var(y)."""

        def read(name: str, auto: Any, check: Any, **limits: float) -> Any:
            value = getattr(self, name)
            return auto if is_auto(value) else check(name, value, **limits)

        steps = validation.check_choice("steps", self.steps, ("auto", "growing", "equal"))
        if is_auto(steps):
            steps = "growing" if standardize or is_auto(self.n_trees) else "equal"
        beta = read("beta", None, check_number, at_least=0)
        return tuning.Choices(
            time=read("time", None, check_number, at_least=0, at_most=1e9),
            n_trees=read("n_trees", None, check_count),
            sharpness=None if beta is None else min(beta * beta_unit, 1e30),
            depth=read("max_depth", tuning.auto_depth(n), check_count, at_most=16),
            n_candidates=read("n_candidates", tuning.auto_candidates(p), check_count, at_most=1e6),
            alpha=read("alpha", 2.0, check_number, above=0),
            steps=steps,
        )

    def _fit(self, rows: Rows, location: float, scale: float) -> Self:
        """Fit to rows whose y is the target less ``location``, over ``scale``."""
        standardize, loss = validation.check_flag("standardize", self.standardize), self._loss
        variance = (rows.variance or 1.0) * scale * scale
        beta_unit = 1.0 if standardize else min(max(variance, 1e-300), 1e300)
        given = self._given(effective_count(rows.mass), rows.X.shape[1], standardize, beta_unit)
        n_draws = check_count("n_draws", self.n_draws, at_least=0)
        groups = min(n_draws, rows.n_units) if min(n_draws, rows.n_units) > 1 else 0
        rng = validation.make_rng(self.random_state)
        fold_seed, band_seed = map(int, rng.integers(2**63, size=2))

        cube = CubeMap(rows.X, ranks=standardize, mass=rows.mass)
        X, y = cube(rows.X), rows.y
        chosen = tuning.choose(given, replace(rows, X=X), loss, groups, fold_seed)
        time, n_trees, settings = chosen.time, chosen.n_trees, chosen.settings(loss, rows)
        times = tuning.time_grid(time, n_trees, chosen.steps)
        tuning.warn_of_long_steps(times * loss.max_curvature, chosen.sharpness if groups else 0)
        forest = boost(
            X, y, settings, times, rng, n_groups=groups,
            scaled_beta=standardize or is_auto(self.beta), mass=rows.mass, unit=rows.unit,
        )  # fmt: skip
        if not np.isfinite(forest.trees.mean).all():
            raise ValueError(f"the chain diverged: n_trees={n_trees} is too few for time={time:g}")
        if groups and not is_auto(self.beta):
            tuning.warn_of_sharp_softmax(settings.beta, loss.gradient(forest(X), y), rows.mass)

        self.time_, self.n_trees_, self.steps_ = time, n_trees, chosen.steps
        self.max_depth_, self.n_candidates_ = chosen.depth, chosen.n_candidates
        self.beta_ = chosen.sharpness / beta_unit if is_auto(self.beta) else float(self.beta)
        self.alpha_, self._n_draws, self._band_seed = chosen.alpha, n_draws, band_seed
        self._forest, self._cube, self._location, self._scale = forest, cube, location, scale
        self._units = rows.effective_units
        return self

    def _rows(self, X: Any) -> np.ndarray:
        X = validation.query_data(self, X)
        return self._cube(X)

    def _flow(self, rows: np.ndarray) -> np.ndarray:
        return self._location + self._scale * self._forest(rows)

    def _scores(self, X: Any) -> np.ndarray:
        return self._flow(self._rows(X))

    def _staged(self, X: Any, times: Any) -> Iterator[np.ndarray]:
        rows = self._rows(X)
        if times is None:
            times = self._forest.times[1:]
        times = validation.finite_array("times", np.atleast_1d(to_host(times)), ensure_2d=False)
        if times.ndim > 1 or (np.diff(times, prepend=0, append=self.time_ * (1 + 1e-12)) < 0).any():
            raise ValueError(f"times must be a list that rises from 0 to time_ = {self.time_:g}")
        return (self._location + self._scale * F for F in self._forest.stages(rows, times))

    def confidence_band(self, X: Any, level: float = 0.95, simultaneous: bool = False) -> Band:
        """A band for the flow at ``time_`` on unlimited data; for a classifier, in log-odds.

        It covers each row of ``X`` (q, p) with probability ``level`` or, if ``simultaneous``, all
        at once. It is not a band for the true function, nor for new observations. The standard
        error is a root mean square: it includes the jackknife's estimate of the bias that a finite
        sample gives the flow, and the noise of the random trees, which more trees reduce.

        The rows, or the ``groups`` given to ``fit``, must be independent. With few of them, a
        simultaneous band that reaches the boundary can cover too seldom. With very few, it warns.
        """
        rows, forest = self._rows(X), self._forest
        check_request(level, simultaneous, self._n_draws)
        groups = len(forest.start_effects)
        dof = degrees_of_freedom(min(groups, self._units))
        counts = None
        if simultaneous:
            warn_of_small_sample(self._units, self._rarer)
            rng = np.random.default_rng(self._band_seed)
            counts = jackknife.resampling_counts(groups, level, rng)
        blocks = np.array_split(rows, math.ceil(len(rows) / _QUERY_BLOCK))
        effects = map(forest.effects, blocks)
        std_error, bias, largest = jackknife.errors_and_quantile(effects, level, counts)
        quantile = band_quantile(level, dof, largest)
        error = self._scale * np.hypot(std_error, bias)
        return Band.around(self._flow(rows), error, quantile, level, simultaneous, X)


class InfinitesimalBoostingRegressor(HostScoreMixin, RegressorMixin, _Boosting):
    """Infinitesimal gradient boosting for the squared loss, with confidence bands from one fit.

    It follows the flow dF/dt = 𝒯ₙ(F) of Dombry and Duchamps by small steps along softmax
    gradient trees, from the mean of y.

    Parameters
    ----------
    time : float or "auto"
        How long the flow runs: the sum of the learning rates. "auto" takes the earliest time
        whose cross-validated loss is within 0.5% of the best.
    max_depth : int or "auto"
        The depth d of every tree, at most 16. "auto" is 4, or less below 64 rows.
    n_candidates : int or "auto"
        The number K of random splits proposed at a node. "auto" is 2p, from 20 to 100.
    beta : float or "auto"
        The softmax's sharpness; 0 gives totally random trees. With ``standardize`` it is in units
        of 1 / Var(y). "auto" is n / 16 in those units, from 10 to 500. If ``time`` is "auto" too,
        it is raised eightfold for as long as that cuts the cross-validated loss by a tenth.
    alpha : float or "auto"
        Splits are proposed at a Beta(alpha, alpha) position in their cell. "auto" is 2. The
        central limit theorem behind the band needs more than 1.
    n_trees : int or "auto"
        The number of steps that approximate the flow. "auto" grows with the root of ``time``.
    n_draws : int
        The number of tangents behind the band, one for each random group of rows. 0 fits
        without bands, and gives the same predictions.
    standardize : bool
        Map each input to its ranks, and measure ``beta`` against the variance of y. If False,
        X must lie in the unit cube, and the trees are exactly the paper's.
    random_state : None, int, Generator or RandomState
        Seeds the trees, the folds and the groups.
    steps : {"auto", "growing", "equal"}
        Equal steps are the paper's chain, with learning rate ``time / n_trees``. Growing steps
        reach the same flow with less noise. "auto" takes equal steps only when ``standardize`` is
        False and ``n_trees`` is given.

    Attributes
    ----------
    time_, max_depth_, n_candidates_, beta_, alpha_, n_trees_, steps_
        The values used, in the units of the arguments.

    Notes
    -----
    A fit runs on one CPU core, and its time and memory are linear in the rows. It needs about
    4 ``n_draws`` + 50 p + 1,000 bytes a row, and keeps 4 ``n_draws`` bytes for each leaf of each
    tree. Work that would not fit in memory is refused. Settings that make the tangents
    unreliable give an ``UnstableTangentsWarning``.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.random((300, 2))
    >>> y = np.sin(6 * X[:, 0]) + 0.3 * rng.normal(size=300)
    >>> model = InfinitesimalBoostingRegressor(random_state=0).fit(X, y)
    >>> band = model.confidence_band([[0.25, 0.5], [0.75, 0.5]])
    >>> bool(band.lower[0] > 0 > band.upper[1])
    True
    """

    _loss = Squared()

    @validation.all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to inputs X of shape (n, p) and a target y of shape (n,).

        ``sample_weight`` (n,) gives the rows' shares in every mean; only its ratios matter. Rows
        with the same label in ``groups`` (n,) are held out together, and count as one in the band.
        """
        X, y = validation.regression_data(self, X, y)
        rows = training_rows(X, y, sample_weight, groups, merge=is_auto(self.time))
        location, scale = map(float, validation.location_and_scale(rows.y, rows.mass))
        return self._fit(replace(rows, y=rows.y / scale - location / scale), location, scale)

    def predict(self, X: Any) -> Array:
        """The flow at ``time_``, of shape (q,)."""
        return like(self._scores(X), X)

    def staged_predict(self, X: Any, times: Any = None) -> Iterator[Array]:
        """Yield the flow at each of the rising ``times``; by default, after each tree."""
        return (like(F, X) for F in self._staged(X, times))


class InfinitesimalBoostingClassifier(TwoClassMixin, _Boosting):
    """Infinitesimal gradient boosting for two classes, with confidence bands from one fit.

    The flow is the log-odds of ``classes_[1]``, under the logistic loss. Its arguments and
    attributes are those of :class:`InfinitesimalBoostingRegressor`, with the class coded as 0 or
    1 for y. For more classes, use ``sklearn.multiclass.OneVsRestClassifier``.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.random((300, 2))
    >>> y = np.where(rng.random(300) < X[:, 0], "yes", "no")
    >>> model = InfinitesimalBoostingClassifier(random_state=0).fit(X, y)
    >>> model.predict([[0.1, 0.5], [0.9, 0.5]]).tolist()
    ['no', 'yes']
    """

    _loss = Logistic()

    @validation.all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to inputs X (n, p) and labels y (n,) of two classes, weighted as the regressor is."""
        X, y, self.classes_ = validation.binary_data(self, X, y)
        rows = training_rows(X, y, sample_weight, groups, merge=is_auto(self.time))
        self._rarer = rows.with_both_classes().in_rarer_class
        return self._fit(rows, 0.0, 1.0)

    def staged_decision_function(self, X: Any, times: Any = None) -> Iterator[Array]:
        """Yield the log-odds at each of the rising ``times``; by default, after each tree."""
        return (like(F, X) for F in self._staged(X, times))

    def staged_predict_proba(self, X: Any, times: Any = None) -> Iterator[Array]:
        """Yield the probabilities at each of the rising ``times``; by default, after each tree."""
        return (self._probabilities(F, X) for F in self._staged(X, times))

    def staged_predict(self, X: Any, times: Any = None) -> Iterator[Array]:
        """Yield the classes at each of the rising ``times``; by default, after each tree."""
        return (self._labels(F, X) for F in self._staged(X, times))
