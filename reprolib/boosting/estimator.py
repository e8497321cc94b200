"""Infinitesimal gradient boosting as scikit-learn estimators, with bands from one fit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from reprolib._core import validation
from reprolib._core.backend import Array, like, to_host
from reprolib._core.bands import Band, SampleSize, band_quantile, check_request
from reprolib._core.inputs import InputMap, report_far
from reprolib._core.mixins import HostScoreMixin, TwoClassMixin
from reprolib._core.sample import Sample, effective_count
from reprolib._core.stored import Stored
from reprolib._core.validation import check_count, check_number, is_auto
from reprolib.boosting import jackknife, tuning
from reprolib.boosting.ensemble import boost
from reprolib.losses import Logistic, Loss, Squared

_QUERY_BLOCK = 1024  # rows whose effects are held at once
_Number = TypeVar("_Number")


@dataclass(eq=False, repr=False)
class _Boosting(Stored, BaseEstimator):
    _loss: ClassVar[Loss]

    time: float | str = "auto"
    max_depth: int | str = "auto"
    n_candidates: int | str = "auto"
    beta: float | str = "auto"
    alpha: float | str = "auto"
    n_trees: int | str = "auto"
    n_draws: int = 200
    standardize: bool = True
    random_state: validation.Seed = 0
    steps: str = "auto"

    def _read(
        self, name: str, auto: _Number, check: Callable[..., _Number], **limits: float
    ) -> _Number:
        value = getattr(self, name)
        return auto if is_auto(value) else check(name, value, **limits)

    @validation.all_or_nothing
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to inputs ``X`` (n, p) and ``y`` (n,): targets, or labels of two classes.

        ``sample_weight`` (n,) gives the rows' shares in every mean; only its ratios matter. Rows
        with the same label in ``groups`` (n,) are held out together, and count as one in the band.
        """
        sample = Sample.read(self, X, y, sample_weight, groups, merge=is_auto(self.time))
        standardize, loss = validation.check_flag("standardize", self.standardize), self._loss
        self._n_draws = check_count("n_draws", self.n_draws, at_least=0)
        n_groups = count if (count := min(self._n_draws, sample.n_units)) > 1 else 0
        rng = validation.make_rng(self.random_state)
        fold_seed, self._band_seed = map(int, rng.integers(2**63, size=2))

        sample = self._in_own_units(sample)
        chosen = self._tune(sample, n_groups, fold_seed)
        settings = chosen.settings(sample)
        times = tuning.time_grid(self.time_, self.n_trees_, self.steps_)
        tuning.warn_of_long_steps(times * loss.max_curvature, chosen.sharpness if n_groups else 0)
        scaled_beta = standardize or is_auto(self.beta)
        self._forest = boost(sample, settings, times, rng, n_groups, scaled_beta)
        if not np.isfinite(self._forest.trees.mean).all():
            raise ValueError(
                f"the chain diverged: n_trees={self.n_trees_} is too few for time={self.time_:g}"
            )
        if n_groups and not is_auto(self.beta):
            residuals = loss.gradient(self._forest(sample.X), sample.y)
            tuning.warn_of_sharp_softmax(settings.beta, residuals, sample.mass)
        self._size = SampleSize.of(sample, loss == Logistic())
        return self

    def _in_own_units(self, sample: Sample) -> Sample:
        """Fix the units, and put the sample in them. Results are location + scale · F."""
        X, location, scale = sample.X, 0.0, 1.0
        if self._loss == Squared():
            location, scale = map(float, validation.location_and_scale(sample.y, sample.mass))
        if not self.standardize and not 0 <= X.min() <= X.max() <= 1:
            raise ValueError(
                f"with standardize=False, X must lie in [0, 1]; it runs from {X.min():g} to "
                f"{X.max():g}. Rescale it, or use standardize=True"
            )
        self._inputs = InputMap.ranking(X, sample.mass) if self.standardize else InputMap()
        low, high = self._inputs.z_scores(np.stack([X.min(axis=0), X.max(axis=0)]))
        margin = (high - low) / 2 + 1e-6
        self._near, self._location, self._scale = (low - margin, high + margin), location, scale
        return replace(sample, X=self._in_cube(X), y=sample.y / scale - location / scale)

    def _tune(self, sample: Sample, n_groups: int, seed: int) -> tuning.Choices:
        """Set the fitted settings, each as given or as chosen."""
        (n, p), read = sample.X.shape, self._read
        variance = (sample.variance or 1.0) * self._scale * self._scale
        beta_unit = 1.0 if self.standardize else min(max(variance, 1e-300), 1e300)  # to β Var(y)
        beta = read("beta", None, check_number, at_least=0)
        time = read("time", None, check_number, at_least=0, at_most=1e9)
        n_trees = read("n_trees", None, check_count)
        steps = validation.check_choice("steps", self.steps, ("auto", "growing", "equal"))
        if is_auto(steps):
            steps = "growing" if self.standardize or n_trees is None else "equal"
        gentle = tuning.gentle_beta(sample.effective_units)
        depth = tuning.auto_depth(effective_count(sample.mass))
        chosen = tuning.Choices(
            self._loss,
            depth=read("max_depth", depth, check_count, at_most=16),
            n_candidates=read("n_candidates", tuning.auto_candidates(p), check_count, at_most=1e6),
            alpha=read("alpha", 2.0, check_number, above=0),
            sharpness=gentle if beta is None else min(beta * beta_unit, 1e30),
        )
        trees_for = partial(tuning.auto_trees, n, sharpness=chosen.sharpness, steps=steps)
        # What cannot fit is refused before the search, and again after it.
        tuning.require_room(sample, chosen.depth, n_trees or trees_for(1), n_groups)
        if time is None and beta is None:
            time, chosen = tuning.choose_time_and_sharpness(sample, chosen, seed)
        elif time is None:
            time, _ = tuning.choose_time(sample, chosen.settings(sample), seed)
        n_trees = n_trees or trees_for(time * self._loss.max_curvature, sharpness=chosen.sharpness)
        tuning.require_room(sample, chosen.depth, n_trees, n_groups)

        self.time_, self.n_trees_, self.steps_, self.alpha_ = time, n_trees, steps, chosen.alpha
        self.max_depth_, self.n_candidates_ = chosen.depth, chosen.n_candidates
        self.beta_ = chosen.sharpness / beta_unit if beta is None else beta
        return chosen

    def _in_cube(self, X: np.ndarray) -> np.ndarray:
        return self._inputs(X).clip(0, 1).astype(np.float32, order="C")

    def _rows(self, X: ArrayLike) -> np.ndarray:
        """Valid queries in the unit cube. Beyond the data, a tree is constant."""
        queries = validation.query_data(self, X)
        z, (low, high) = self._inputs.z_scores(queries), self._near
        report_far(
            ((z < low) | (z > high)).any(axis=1),
            "rows of X lie far outside the range of the training data; they get the value and the "
            "band of the data's edge",
        )
        return self._in_cube(queries)

    def _flow(self, rows: np.ndarray) -> np.ndarray:
        return self._location + self._scale * self._forest(rows)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        return self._flow(self._rows(X))

    def _staged(self, X: ArrayLike, times: ArrayLike | None) -> Iterator[np.ndarray]:
        rows = self._rows(X)
        if times is None:
            times = self._forest.times[1:]
        times = validation.finite_array("times", np.atleast_1d(to_host(times)), ensure_2d=False)
        if times.ndim > 1 or (np.diff(times, prepend=0, append=self.time_ * (1 + 1e-12)) < 0).any():
            raise ValueError(f"times must be a list that rises from 0 to time_ = {self.time_:g}")
        return (self._location + self._scale * F for F in self._forest.stages(rows, times))

    def _distance_from_truth(self, rows: np.ndarray) -> np.ndarray:
        """How far the limit may lie from the true function, beyond what the jackknife sees."""
        return np.zeros(len(rows))

    def confidence_band(
        self, X: ArrayLike, level: float = 0.95, simultaneous: bool = False, target: str = "truth"
    ) -> Band:
        """A band for the flow at ``time_`` on unlimited data; for a classifier, in log-odds.

        It covers each row of ``X`` (q, p) with probability ``level`` or, if ``simultaneous``, all
        at once. It is not a band for the true function, nor for new observations. The standard
        error is a root mean square: it includes the jackknife's estimate of the bias that a finite
        sample gives the flow, and the noise of the random trees, which more trees reduce.

        The rows, or the ``groups`` given to ``fit``, must be independent. With few of them, a
        simultaneous band that reaches the boundary can cover too seldom. With very few, it warns.
        """
        rows, forest = self._rows(X), self._forest
        check_request(level, simultaneous, target, self._n_draws)
        groups = len(forest.start_effects)
        dof = self._size.degrees_of_freedom(simultaneous, groups)
        counts = None
        if simultaneous:
            rng = np.random.default_rng(self._band_seed)
            counts = jackknife.resampling_counts(groups, level, rng)
        blocks = np.array_split(rows, math.ceil(len(rows) / _QUERY_BLOCK))
        effects = map(forest.effects, blocks)
        std_error, bias, largest = jackknife.errors_and_quantile(effects, level, counts)
        quantile = band_quantile(level, dof, largest)
        if target == "truth":
            bias = np.hypot(bias, self._distance_from_truth(rows))
        error = self._scale * np.hypot(std_error, bias)
        return Band.around(self._flow(rows), error, quantile, level, simultaneous, target, X)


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

    def predict(self, X: ArrayLike) -> Array:
        """The flow at ``time_``, of shape (q,)."""
        return like(self._scores(X), X)

    def staged_predict(self, X: ArrayLike, times: ArrayLike | None = None) -> Iterator[Array]:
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

    def staged_decision_function(
        self, X: ArrayLike, times: ArrayLike | None = None
    ) -> Iterator[Array]:
        """Yield the log-odds at each of the rising ``times``; by default, after each tree."""
        return (like(F, X) for F in self._staged(X, times))

    def staged_predict_proba(self, X: ArrayLike, times: ArrayLike | None = None) -> Iterator[Array]:
        """Yield the probabilities at each of the rising ``times``; by default, after each tree."""
        return (self._probabilities(F, X) for F in self._staged(X, times))

    def staged_predict(self, X: ArrayLike, times: ArrayLike | None = None) -> Iterator[Array]:
        """Yield the classes at each of the rising ``times``; by default, after each tree."""
        return (self._labels(F, X) for F in self._staged(X, times))
