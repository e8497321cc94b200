"""Infinitesimal gradient boosting as scikit-learn estimators, with bands from one fit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from reprolib._core import validation
from reprolib._core.backend import Array, like, to_host
from reprolib._core.bands import Band, SampleSize, band_quantile, check_request, target_given
from reprolib._core.inputs import InputMap, report_far
from reprolib._core.mixins import HostScoreMixin, TwoClassMixin
from reprolib._core.sample import Sample, effective_count
from reprolib._core.stored import Stored
from reprolib._core.validation import check_count, check_number, is_auto, warn_at_caller
from reprolib.boosting import truth, tuning
from reprolib.boosting.ensemble import Settings, boost, require_room
from reprolib.boosting.jackknife import largest_ratio, root_mean_square
from reprolib.losses import Logistic, Loss, Squared

_QUERY_BLOCK = 1024  # rows whose effects are held at once
_Number = TypeVar("_Number")


@dataclass(eq=False, repr=False)
class _Boosting(Stored, BaseEstimator):
    _loss: ClassVar[Loss]
    __metadata_request__fit: ClassVar = {"groups": True}  # so that a search passes them on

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

        raw, sample = sample.X, self._in_own_units(sample)
        settings, times = self._tune(sample, n_groups, fold_seed)
        scaled_beta = standardize or is_auto(self.beta)
        self._forest = forest = boost(sample, settings, times, rng, n_groups, scaled_beta)
        if not np.isfinite(forest.trees.mean).all():
            raise ValueError(
                f"the chain diverged: n_trees={self.n_trees_} is too few for time={self.time_:g}"
            )
        if (longest := np.diff(times).max() * loss.max_curvature) > 1 + 1e-9:
            needed = math.ceil(longest * len(times))
            message = f"the trees overshoot: lower time, or raise n_trees to at least {needed:,}"
            warn_at_caller(message, tuning.UnstableTangentsWarning)
        self._doubt = truth.doubt(raw, sample, settings, forest, fold_seed) if n_groups else None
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

    def _given(self, name: str, check: Callable[..., _Number], **limits: float) -> _Number | None:
        return None if is_auto(value := getattr(self, name)) else check(name, value, **limits)

    def _tune(self, sample: Sample, n_groups: int, seed: int) -> tuple[Settings, np.ndarray]:
        """Set the fitted settings, each as given or as chosen. Return them and the times."""
        (n, p), given, variance = sample.X.shape, self._given, sample.variance or 1.0
        beta_unit = min(max(variance * self._scale * self._scale, 1e-300), 1e300)  # to β Var(y)
        beta_unit = 1.0 if self.standardize else beta_unit
        beta, n_trees = given("beta", check_number, at_least=0), given("n_trees", check_count)
        time = given("time", check_number, at_least=0, at_most=1e9)
        depth = given("max_depth", check_count, at_most=16)
        K = given("n_candidates", check_count, at_most=1e6)
        alpha = given("alpha", check_number, above=0) or 2.0
        steps = validation.check_choice("steps", self.steps, ("auto", "growing", "equal"))
        if is_auto(steps):
            steps = "growing" if self.standardize or n_trees is None else "equal"

        # Noise of variance σ² gives a split a score near σ² / n, which then cannot sway βΔ.
        gentle = min(max(sample.effective_units / 16, 10), 500)
        first_beta = (gentle if beta is None else min(beta * beta_unit, 1e30)) / variance
        depths = [depth] if depth else tuning.auto_depths(effective_count(sample.mass))
        shapes = [
            Settings(self._loss, d, K or tuning.auto_candidates(p, d), alpha, first_beta)
            for d in (depths if time is None else depths[:1])
        ]
        if self.standardize and not K and shapes[-1].depth <= tuning.SHALLOW:
            chances = tuning.auto_chances(sample, seed)
            shapes = [
                s if s.depth > tuning.SHALLOW else replace(s, chances=chances) for s in shapes
            ]
        settings = shapes[0]
        require_room(sample, settings.depth, n_trees or 1, n_groups)  # and again after the search
        if time is None:
            found = [tuning.search(sample, shape, beta is None, seed) for shape in shapes]
            _, time, settings = min(found, key=lambda each: each[0])
        n_trees = n_trees or tuning.auto_trees(n, time * self._loss.max_curvature, steps)

        self.time_, self.n_trees_, self.steps_, self.alpha_ = time, n_trees, steps, alpha
        self.max_depth_, self.n_candidates_ = settings.depth, settings.n_candidates
        self.chances_ = np.resize(settings.chances, p)
        self.beta_ = settings.beta * variance / beta_unit if beta is None else beta
        require_room(sample, settings.depth, n_trees, n_groups)
        # Growing steps are short while the residuals are large: tₖ = t (k / N)².
        return settings, time * np.linspace(0, 1, n_trees + 1) ** (2 if steps == "growing" else 1)

    def _in_cube(self, X: np.ndarray) -> np.ndarray:
        return self._inputs(X).clip(0, 1).astype(np.float32, order="C")

    def _queries(self, X: ArrayLike) -> np.ndarray:
        queries = validation.query_data(self, X)
        z, (low, high) = self._inputs.z_scores(queries), self._near
        sentence = "rows of X lie far outside the training data; they get the value at its edge"
        report_far(((z < low) | (z > high)).any(axis=1), sentence)
        return queries

    def _scores(self, X: ArrayLike) -> np.ndarray:
        queries = self._queries(X)
        return self._location + self._scale * self._forest(self._in_cube(queries))

    def _staged(self, X: ArrayLike, times: ArrayLike | None) -> Iterator[np.ndarray]:
        rows = self._in_cube(self._queries(X))
        times = self._forest.times[1:] if times is None else np.atleast_1d(to_host(times))
        times = validation.finite_array("times", times, ensure_2d=False)
        if times.ndim > 1 or (np.diff(times, prepend=0, append=self.time_ * (1 + 1e-12)) < 0).any():
            raise ValueError(f"times must be a list that rises from 0 to time_ = {self.time_:g}")
        return (self._location + self._scale * F for F in self._forest.stages(rows, times))

    def confidence_band(
        self, X: ArrayLike, level: float = 0.95, simultaneous: bool = False, target: str = "truth"
    ) -> Band:
        """A band for the true function; for a classifier, in log-odds.

        It covers each row of ``X`` (q, p) with probability ``level`` or, if ``simultaneous``, all
        at once. It allows for the fit's bias, and widens with the distance from the data. With
        ``target="limit"`` it is the paper's band, for the flow at ``time_`` on unlimited data.
        Neither is for new observations. The rows, or their ``groups``, must be independent.
        """
        queries, forest = self._queries(X), self._forest
        check_request(level, simultaneous, target, self._n_draws)
        rows, groups = self._in_cube(queries), len(forest.start_effects)
        dof = self._size.degrees_of_freedom(simultaneous, groups)
        blocks = np.array_split(rows, math.ceil(len(rows) / _QUERY_BLOCK))
        error = np.concatenate([root_mean_square(forest.effects(block)) for block in blocks])
        effects = map(forest.effects, blocks)
        largest = largest_ratio(effects, groups, level, self._band_seed) if simultaneous else 0.0
        quantile = band_quantile(level, dof, largest)
        target = target_given(target, bool(self._doubt))
        if target == "truth" and self._doubt:
            error = np.hypot(error, self._doubt(queries, rows))
        estimate = self._location + self._scale * forest(rows)
        return Band.around(estimate, self._scale * error, quantile, level, simultaneous, target, X)


class InfinitesimalBoostingRegressor(HostScoreMixin, RegressorMixin, _Boosting):
    """Infinitesimal gradient boosting for the squared loss, with confidence bands from one fit.

    It follows the flow dF/dt = 𝒯ₙ(F) of Dombry and Duchamps by small steps along softmax
    gradient trees, from the mean of y.

    Parameters
    ----------
    time : float or "auto"
        How long the flow runs: the sum of the learning rates. "auto" is cross-validated, and then
        ``max_depth`` and ``beta`` are chosen with it, unless they are given.
    max_depth : int or "auto"
        The depth d of every tree, at most 16. "auto" is 1, 2 or 4 (less below 64 rows).
    n_candidates : int or "auto"
        The number K of random splits proposed at a node. "auto" grows with the inputs and, with
        ``standardize``, shallow trees propose most of them in the inputs that show an effect.
    beta : float or "auto"
        The softmax's sharpness; 0 gives totally random trees. With ``standardize`` it is in units
        of 1 / Var(y). "auto" grows with the rows, and with the share of y that the fit explains.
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
    chances_ : array of shape (p,)
        Each input's relative chance of being proposed for a split.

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
