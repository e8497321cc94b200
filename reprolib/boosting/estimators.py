"""Infinitesimal gradient boosting as scikit-learn estimators, with bands from one fit."""

import inspect
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, stdtrit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from reprolib import validation
from reprolib.backend import Array, like, to_host
from reprolib.bands import Band, check_request
from reprolib.boosting import jackknife, tuning
from reprolib.boosting.chain import Settings, boost, numbers_needed
from reprolib.boosting.cube import CubeMap
from reprolib.callers import HostScoreMixin
from reprolib.copies import without_copies
from reprolib.losses import Logistic, Loss, Squared
from reprolib.memory import require_memory
from reprolib.validation import check_count, check_number, is_auto

_QUERY_BLOCK = 1024  # rows whose effects are held at once

_SHARED_DOC = """Parameters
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
    **The band is for the flow at** ``time_`` **on unlimited data.** It is not a band for the true
    function, and not for new observations: see :meth:`confidence_band`.

    A fit runs on one CPU core, and its time and memory are linear in the rows. It needs about
    4 ``n_draws`` + 50 p + 1,000 bytes a row, and keeps 4 ``n_draws`` bytes for each leaf of each
    tree. Work that would not fit in memory is refused. Settings that make the tangents
    unreliable give an ``UnstableTangentsWarning``."""


class _Boosting(BaseEstimator):
    _loss: ClassVar[Loss]

    def __init__(
        self,
        time: float | str = "auto",
        max_depth: int | str = "auto",
        n_candidates: int | str = "auto",
        beta: float | str = "auto",
        alpha: float | str = "auto",
        n_trees: int | str = "auto",
        n_draws: int = 200,
        standardize: bool = True,
        random_state: Any = None,
        steps: str = "auto",
    ) -> None:
        self.time = time
        self.max_depth = max_depth
        self.n_candidates = n_candidates
        self.beta = beta
        self.alpha = alpha
        self.n_trees = n_trees
        self.n_draws = n_draws
        self.standardize = standardize
        self.random_state = random_state
        self.steps = steps

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__ and "{shared}" in cls.__doc__:
            summary, rest = inspect.cleandoc(cls.__doc__).split("{shared}")
            cls.__doc__ = summary + inspect.cleandoc(_SHARED_DOC) + rest

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_forest")

    def _read(self, name: str, auto: Any, check: Any, **limits: float) -> Any:
        value = getattr(self, name)
        return auto if is_auto(value) else check(name, value, **limits)

    def _fit(self, X: np.ndarray, y: np.ndarray, location: float, scale: float) -> Self:
        """Fit to y, which is the target less ``location``, over ``scale``."""
        self.__dict__.pop("_forest", None)  # a refused fit must not leave the last one's trees
        (n, p), curvature = X.shape, self._loss.max_curvature
        standardize = validation.check_flag("standardize", self.standardize)
        steps = validation.check_choice("steps", self.steps, ("auto", "growing", "equal"))
        if is_auto(steps):
            steps = "growing" if standardize or is_auto(self.n_trees) else "equal"
        time = self._read("time", None, check_number, at_least=0, at_most=1e9)
        n_trees = self._read("n_trees", None, check_count)
        depth = self._read("max_depth", tuning.auto_depth(n), check_count, at_most=16)
        candidates = self._read("n_candidates", tuning.auto_candidates(p), check_count, at_most=1e6)
        alpha = self._read("alpha", 2.0, check_number, above=0)
        beta = self._read("beta", None, check_number, at_least=0)
        n_draws = check_count("n_draws", self.n_draws, at_least=0)
        rng = validation.make_rng(self.random_state)
        fold_seed, band_seed = map(int, rng.integers(2**63, size=2))

        variance = float(y.var()) or 1.0
        beta_unit = 1.0 if standardize else min(max(variance * scale * scale, 1e-300), 1e300)
        sharpness = (
            tuning.gentle_beta(n) if beta is None else min(beta * beta_unit, 1e30)
        )  # β Var(y)
        settings = Settings(self._loss, depth, candidates, alpha, sharpness / variance)
        groups = min(n_draws, n) if min(n_draws, n) > 1 else 0

        def reserve(count: int) -> None:
            what = f"boosting {count:,} trees of depth {depth} on {n:,} rows with {groups:,} draws"
            advice = "lower n_draws (0 fits without a band), n_trees, time or max_depth"
            require_memory(numbers_needed(n, p, depth, count, groups), what, advice, host=True)

        reserve(n_trees or tuning.auto_trees(n, 1, sharpness, steps))
        cube = CubeMap(X, ranks=standardize)
        X = cube(X)
        if time is None and n == 1:
            time = 0.0
        elif time is None and beta is None:
            distinct = without_copies(X, y)
            time, factor = tuning.choose_time_and_sharpening(*distinct, settings, fold_seed)
            sharpness, settings = factor * sharpness, replace(settings, beta=factor * settings.beta)
        elif time is None:
            time, _ = tuning.choose_time(*without_copies(X, y), settings, fold_seed)
        n_trees = n_trees or tuning.auto_trees(n, time * curvature, sharpness, steps)
        reserve(n_trees)
        times = tuning.time_grid(time, n_trees, steps)
        tuning.warn_of_long_steps(times * curvature, sharpness if groups else 0)
        estimated = standardize or beta is None
        forest = boost(X, y, settings, times, rng, n_groups=groups, scaled_beta=estimated)
        if not np.isfinite(forest.trees.mean).all():
            raise ValueError(f"the chain diverged: n_trees={n_trees} is too few for time={time:g}")
        if groups and beta is not None:
            tuning.warn_of_sharp_softmax(settings.beta, self._loss.gradient(forest(X), y))

        self.time_, self.n_trees_, self.alpha_ = time, n_trees, alpha
        self.max_depth_, self.n_candidates_, self.steps_ = depth, candidates, steps
        self.beta_ = sharpness / beta_unit if beta is None else beta
        self._forest, self._cube, self._location, self._scale = forest, cube, location, scale
        self._n_draws, self._band_seed = n_draws, band_seed
        return self

    def _rows(self, X: Any) -> np.ndarray:
        X = validation.query_data(self, X)
        return self._cube(X)

    def _flow(self, rows: np.ndarray) -> np.ndarray:
        return self._location + self._scale * self._forest(rows)

    def _staged(self, rows: np.ndarray, times: Any) -> Iterator[np.ndarray]:
        if times is None:
            times = self._forest.times[1:]
        times = validation.finite_array("times", np.atleast_1d(to_host(times)), ensure_2d=False)
        if times.ndim > 1 or (np.diff(times, prepend=0, append=self.time_ * (1 + 1e-12)) < 0).any():
            raise ValueError(f"times must be a list that rises from 0 to time_ = {self.time_:g}")
        return (self._location + self._scale * F for F in self._forest.stages(rows, times))

    def confidence_band(self, X: Any, level: float = 0.95, simultaneous: bool = False) -> Band:
        """A band for the flow at ``time_`` on unlimited data; for a classifier, in log-odds.

        That flow differs from the true function by a bias, which the band leaves out. Nor is it
        a band for new observations.

        The rows must be independent. In a corner where the sample has no rows, no fit can see its
        bias. So with few rows, a simultaneous band that reaches the boundary can cover too
        seldom: about 93% for 95%, with 500 rows in five dimensions. The band includes the noise
        of the random trees, so raising ``n_trees`` narrows it, most away from the data.

        Parameters
        ----------
        X : array-like of shape (q, p)
            Any rows.
        level : float
            The probability of covering the flow.
        simultaneous : bool
            Cover the flow at all the rows at once, instead of at each one.

        Returns
        -------
        Band
            ``estimate``, ``std_error``, ``lower`` and ``upper``, each of shape (q,). The standard
            error is a root mean square: it includes the jackknife's estimate of the bias that a
            finite sample gives the flow.
        """
        rows, forest = self._rows(X), self._forest
        check_request(level, simultaneous, self._n_draws)
        if (groups := len(forest.start_effects)) < 2:
            raise ValueError("a band needs at least two training rows; the model was fitted on one")
        counts = None
        if simultaneous:
            rng = np.random.default_rng(self._band_seed)
            counts = jackknife.resampling_counts(groups, level, rng)
        blocks = np.array_split(rows, math.ceil(len(rows) / _QUERY_BLOCK))
        effects = map(forest.effects, blocks)
        std_error, bias, quantile = jackknife.errors_and_quantile(effects, level, counts)
        quantile = max(quantile, float(stdtrit(groups - 1, (1 + level) / 2)))
        error = self._scale * np.hypot(std_error, bias)
        return Band.around(self._flow(rows), error, quantile, level, simultaneous, X)


class InfinitesimalBoostingRegressor(HostScoreMixin, RegressorMixin, _Boosting):
    """Infinitesimal gradient boosting for the squared loss, with confidence bands from one fit.

    It follows the flow dF/dt = 𝒯ₙ(F) of Dombry and Duchamps by small steps along softmax
    gradient trees, from the mean of y.

    {shared}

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

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to inputs X of shape (n, p) and a target y of shape (n,)."""
        X, y = validation.regression_data(self, X, y)
        location, scale = map(float, validation.location_and_scale(y))
        return self._fit(X, y / scale - location / scale, location, scale)

    def predict(self, X: Any) -> Array:
        """The flow at ``time_``, of shape (q,)."""
        return like(self._flow(self._rows(X)), X)

    def staged_predict(self, X: Any, times: Any = None) -> Iterator[Array]:
        """Yield the flow at each of the rising ``times``; by default, after each tree."""
        return (like(F, X) for F in self._staged(self._rows(X), times))


class InfinitesimalBoostingClassifier(HostScoreMixin, ClassifierMixin, _Boosting):
    """Infinitesimal gradient boosting for two classes, with confidence bands from one fit.

    The flow is the log-odds of ``classes_[1]``, under the logistic loss. Var(y) below is that of
    the class coded as 0 or 1. For more classes, use ``sklearn.multiclass.OneVsRestClassifier``.

    {shared}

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to inputs X of shape (n, p) and labels y of shape (n,), of two classes."""
        X, y, self.classes_ = validation.binary_data(self, X, y)
        return self._fit(X, y, 0.0, 1.0)

    def _labels(self, F: np.ndarray, X: Any) -> Array:
        labels = self.classes_[(F > 0).astype(int)]
        return like(labels, X) if labels.dtype.kind in "biuf" else labels  # a GPU holds no text

    def decision_function(self, X: Any) -> Array:
        """The log-odds of ``classes_[1]`` at ``time_``, of shape (q,)."""
        return like(self._flow(self._rows(X)), X)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, of shape (q, 2)."""
        return like(expit(np.outer(self._flow(self._rows(X)), [-1, 1])), X)

    def predict(self, X: Any) -> Array:
        """The likelier class, of shape (q,)."""
        return self._labels(self._flow(self._rows(X)), X)

    def staged_decision_function(self, X: Any, times: Any = None) -> Iterator[Array]:
        """Yield the log-odds at each of the rising ``times``; by default, after each tree."""
        return (like(F, X) for F in self._staged(self._rows(X), times))

    def staged_predict_proba(self, X: Any, times: Any = None) -> Iterator[Array]:
        """Yield the probabilities at each of the rising ``times``; by default, after each tree."""
        return (like(expit(np.outer(F, [-1, 1])), X) for F in self._staged(self._rows(X), times))

    def staged_predict(self, X: Any, times: Any = None) -> Iterator[Array]:
        """Yield the classes at each of the rising ``times``; by default, after each tree."""
        return (self._labels(F, X) for F in self._staged(self._rows(X), times))
