"""Kernel gradient flow as scikit-learn estimators, with bands from one fit."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import BaseEstimator, RegressorMixin, clone

from reprolib._core import bands, validation
from reprolib._core.backend import Array, backend_for, chunks, like, namespace, to_device, to_host
from reprolib._core.bands import Band
from reprolib._core.inputs import InputMap, far_from, report_far
from reprolib._core.memory import require_memory
from reprolib._core.metric import spread_order
from reprolib._core.mixins import HostScoreMixin, TwoClassMixin
from reprolib._core.sample import Sample
from reprolib._core.stored import Stored
from reprolib._core.validation import check_choice, check_count, check_number, is_auto, query_data
from reprolib.flow import tuning, uncertainty
from reprolib.flow.basis import Design
from reprolib.flow.bias import Bias
from reprolib.flow.solvers import solve_logistic, solve_squared
from reprolib.kernels import Kernel
from reprolib.losses import Logistic, Loss, Squared

MAX_CENTERS = 20_000
MAX_TIME = 1e15
EXACT_WHEN_EXPLICIT = 2_000  # rows up to which the paper's own settings get the exact solver
UNRELATED = 1e-3  # a query is far if its kernel correlation with every centre is below this
FAR_WIDTHS = 3  # or if it lies this many widths outside an input's range


@dataclass(eq=False, repr=False)
class KernelFlow(Stored, BaseEstimator):
    """The base of both estimators. A subclass names its loss."""

    _loss: ClassVar[Loss]
    _default_centers: ClassVar[int]
    __metadata_request__fit: ClassVar = {"groups": True}  # so that a search passes them on

    kernel: Kernel | str = "auto"
    time: float | str = "auto"
    standardize: bool = True
    random_state: validation.Seed = 0
    _: KW_ONLY
    n_draws: int = 500
    solver: str = "auto"
    n_centers: int | str = "auto"

    def _count_centers(self, sample: Sample, n_draws: int) -> int:
        """How many rows span the fit: all for the exact solver. Refuses what would not fit."""
        solver = check_choice("solver", self.solver, ("auto", "exact", "nystrom"))
        n, centers = len(sample.y), self._default_centers
        if not is_auto(self.n_centers):
            centers = check_count("n_centers", self.n_centers)
        elif solver == "auto":
            explicit = not (self.standardize or is_auto(self.kernel) or is_auto(self.time))
            centers = n if n <= (EXACT_WHEN_EXPLICIT if explicit else 1.5 * centers) else centers
        centers = n if solver == "exact" else min(centers, n)
        work = f"a fit to {n:,} rows with {centers:,} centres and {n_draws:,} draws"
        advice = "use solver='nystrom' with a smaller n_centers, or lower n_draws"
        # Each row's features are held once, or twice if weighted, and a unit's four times more.
        copies = n * (1 + sample.weighted) + 4 * np.bincount(sample.unit).max()
        require_memory(300 * n + centers * (copies + 8 * centers + 3 * n_draws), work, advice)
        require_memory(centers * (3 * centers + n_draws), work, advice, host=True)
        if centers > MAX_CENTERS:
            raise ValueError(f"{work} is past the limit of {MAX_CENTERS:,} centres; {advice}")
        return centers

    @validation.all_or_nothing
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Run the flow on inputs ``X`` (n, p) and ``y`` (n,): targets, or labels of two classes.

        ``sample_weight`` (n,) gives the rows' shares in every mean; only its ratios matter. Rows
        with the same label in ``groups`` (n,) are held out together, and count as one in the band.
        """
        tuned, logistic = is_auto(self.kernel) or is_auto(self.time), self._loss == Logistic()
        sample = Sample.read(self, X, y, sample_weight, groups, merge=tuned)
        standardize = validation.check_flag("standardize", self.standardize)
        n_draws = check_count("n_draws", self.n_draws, at_least=0)
        rng = validation.make_rng(self.random_state)
        if not is_auto(self.time):
            check_number("time", self.time, above=0, at_most=MAX_TIME)
        if not (is_auto(self.kernel) or isinstance(self.kernel, Kernel)):
            raise TypeError(
                f"kernel must be 'auto', a Gaussian or a Matern kernel; got {self.kernel!r}"
            )
        centers, sample = self._count_centers(sample, n_draws), self._in_own_units(sample)

        self.kernel_, columns = clone(self.kernel, safe=False), InputMap.standardising(sample.X)
        self._inputs = columns if standardize else columns.in_own_units(hold=False)
        self._held = -np.inf, np.inf  # queries are clipped to this box
        if is_auto(self.kernel) and standardize:  # its long scales extrapolate as polynomials do
            low, high = sample.X.min(axis=0), sample.X.max(axis=0)
            with np.errstate(over="ignore"):
                self._held = low - (high - low), high + (high - low)
        if is_auto(self.kernel):
            sparsity = 1 if logistic else 2  # a firmer prior would drown what little labels say
            self.kernel_, self._inputs = tuning.choose_kernel(
                sample, columns, sparsity, standardize
            )
        Z = self._inputs.z_scores(sample.X)
        self._range, sample = (Z.min(0), Z.max(0)), replace(sample, X=self._inputs(sample.X))
        with backend_for(len(sample.y) * centers):
            self._solve(sample, centers, n_draws, rng)
        return self

    def _solve(self, sample: Sample, centers: int, n_draws: int, rng: np.random.Generator) -> None:
        """Choose the time, run the flow, and keep what the bands need."""
        standardize, logistic = bool(self.standardize), self._loss == Logistic()
        offset = float(self._loss.link(np.array(sample.mean))) if standardize else 0.0
        design = Design.of(self.kernel_, sample, centers, offset)
        choose_time = tuning.logistic_time if logistic else tuning.squared_time
        self.time_ = choose_time(design) if is_auto(self.time) else float(self.time)
        solve = solve_logistic if logistic else solve_squared
        weights, linearisation = solve(design, self.time_, bands=n_draws > 0)

        self.rank_, self.solver_ = len(weights), "exact" if centers == len(sample.y) else "nystrom"
        self._feature_map = design.basis
        self._origin += self._unit * offset
        self._coefficients = design.basis.projection @ to_host(weights)
        self._size = bands.SampleSize.of(sample, logistic)
        self._covariance = self._draws = self._pooled = np.empty((0, 0))
        self._bias: Bias | None = None
        if linearisation is not None:
            slopes = standardize * design.mass / float(self._loss.curvature(np.array(offset)))
            on_offset = slopes * (design.y - sample.mean)
            law = uncertainty.error_law(linearisation, on_offset, sample, n_draws, rng)
            curvature = self._loss.curvature(offset + design.features @ weights)
            pooled = uncertainty.pooled_terms(linearisation, slopes, curvature, sample, rng)
            self._covariance, self._draws, self._pooled = map(to_host, (*law, pooled))
            self._bias = Bias.of(linearisation, design, weights, self._loss)

    def _in_own_units(self, sample: Sample) -> Sample:
        """Fix the units, and put the sample in them. Results are origin + unit · score."""
        self._origin: float = 0.0
        self._unit: float = 1.0
        if self._loss == Squared():  # the flow is linear in y
            location, self._unit = map(float, validation.location_and_scale(sample.y, sample.mass))
            self._origin = location if self.standardize else 0.0
        sample = replace(sample, y=(sample.y - self._origin) / self._unit)
        return sample[spread_order(sample)]

    def coordinates(self, X: ArrayLike) -> Array:
        """The points (q, p) at which ``kernel_`` sees the rows of ``X`` (q, p)."""
        return like(self._inputs(query_data(self, X).clip(*self._held)), X)

    def _overshoot(self, X: np.ndarray) -> np.ndarray:
        """How far each query lies outside the range of each input, in widths of that range."""
        (low, high), Z = self._range, self._inputs.z_scores(X).clip(-1e100, 1e100)
        outside = np.maximum(low - Z, Z - high) / np.where(high > low, high - low, np.inf)
        return outside.clip(0, 1e50)

    def _similarities(self, X: np.ndarray, row_size: int = 0) -> Iterator[Array]:
        """Blocks of k(query, centre) on the device, and a warning for far queries."""
        self._inputs.warn_if_moved(X)
        centers, least = self._feature_map.centers, UNRELATED * self.kernel_.variance
        reach = 1e6 * self.kernel_.scales(X.shape[1])  # the kernel is zero long before
        U = self._inputs(X.clip(*self._held))
        U = U.clip(centers.min(axis=0) - reach, centers.max(axis=0) + reach)
        report_far(
            far_from(centers, U, lambda points, queries: self.kernel_(points, queries) >= least)
            | (self._overshoot(X) > FAR_WIDTHS).any(axis=1),
            "query rows lie far from the training data, where the flow says little",
        )
        queries, centers = to_device(U), to_device(centers)
        for rows in chunks(len(X), max(len(centers), row_size)):
            yield self.kernel_(queries[rows], centers)

    def _scores(self, X: ArrayLike) -> Array:
        queries = query_data(self, X)
        with backend_for(len(queries) * len(self._coefficients)):
            coefficients = to_device(self._coefficients)
            blocks = [block @ coefficients for block in self._similarities(queries)]
        return self._origin + self._unit * namespace(coefficients).concatenate(blocks)

    def confidence_band(
        self, X: ArrayLike, level: float = 0.95, simultaneous: bool = False, target: str = "truth"
    ) -> Band:
        """A confidence band for the true function: the mean of y, or a classifier's log-odds.

        It covers each row of ``X`` (q, p) with probability ``level`` or, if ``simultaneous``, all
        at once. It allows for the flow's bias, so it often covers more, and it grows outside the
        data. With ``target="limit"`` it is the paper's narrower band, for the flow on unlimited
        data with the fitted kernel and time. Neither is a band for new observations.

        The rows, or the ``groups`` given to ``fit``, must be independent. A band is widened where
        few of them decide the fit, so its width is not a fixed multiple of ``std_error``. Where
        the sample is too small for a simultaneous band to hold its level, it warns.
        """
        queries = query_data(self, X)
        bands.check_request(level, simultaneous, target, self._draws.shape[1])
        target = bands.target_given(target, self._bias is not None)
        with backend_for(len(queries) * len(self._coefficients)):
            found = self._band(queries, level, simultaneous, target)
        return Band.around(*found, level, simultaneous, target, X)

    def _band(
        self, queries: np.ndarray, level: float, simultaneous: bool, target: str
    ) -> tuple[Array, Array, Array]:
        """The estimates, their errors, and the half-widths as multiples of those."""
        n_draws = self._draws.shape[1]
        fitted = self._coefficients, self._feature_map.projection, self._covariance, self._draws
        coefficients, projection, covariance, draws = map(to_device, fitted)
        xp = namespace(coefficients)
        dof = self._size.degrees_of_freedom(simultaneous)
        several = simultaneous and len(queries) > 1
        widened = self._pooled.size and (several or self._bias is not None)  # not in old models
        terms, bias = to_device(self._pooled), self._bias if target == "truth" else None
        remainder = to_device(bias.remainder if bias else [])
        scores, variances, pooled, unfitted, maxima = [], [], [], [], xp.zeros(n_draws)
        for block in self._similarities(queries, max(n_draws, uncertainty.MOST_TERMS)):
            features = block @ projection
            design = xp.concatenate([xp.ones((len(block), 1)), features], axis=1)
            scores.append(block @ coefficients)
            variances.append(((design @ covariance) * design).sum(axis=1))
            if several:
                maxima = xp.maximum(maxima, bands.studentised_maxima(design @ draws))
            if widened:
                pooled.append(uncertainty.pooled_variance(design @ terms))
            if bias:
                left = features @ remainder if remainder.ndim == 2 else features * remainder
                unfitted.append((left**2 - features**2).sum(axis=1))
        largest = bands.simultaneous_quantile(maxima, level) if several else 0.0
        quantile = bands.band_quantile(level, dof, largest)
        variance = xp.maximum(xp.concatenate(variances), 1e-300)
        width = quantile * xp.sqrt(variance)
        if pooled:
            normal, parts = largest or ndtri((1 + level) / 2), xp.concatenate(pooled, axis=1)
            width = xp.maximum(width, uncertainty.half_width(variance, parts, normal, dof))
        if bias:
            squared_norms = xp.maximum(self.kernel_.variance + xp.concatenate(unfitted), 0)
            square = bias.mean_square(squared_norms, self._overshoot(queries))
            variance, width = variance + square, xp.sqrt(width**2 + quantile**2 * square)
        estimate = self._origin + self._unit * xp.concatenate(scores)
        error, multiple = xp.sqrt(variance) * (variance > 1e-300), width / xp.sqrt(variance)
        return estimate, self._unit * error, multiple


class KernelFlowRegressor(HostScoreMixin, RegressorMixin, KernelFlow):
    """Gradient flow of the squared loss in a kernel's Hilbert space, with confidence bands.

    The fit solves dF/dt = mean of (yᵢ − F(xᵢ)) k(xᵢ, ·) in closed form, and stops at ``time``.
    Stopping early is its only regularisation.

    Parameters
    ----------
    kernel : Kernel or "auto"
        A Gaussian or Matérn kernel. It acts on :meth:`coordinates`. "auto" is Matérn 5/2, with
        one length scale for each input chosen from the data.
    time : float or "auto"
        When to stop. "auto" minimises an approximate leave-one-out error, in which near copies
        of a row count once.
    standardize : bool
        Scale each input by the spread of its ordinary values, and start from the target's mean.
        An "auto" kernel also bends an input that is skewed, or at which the target jumps. If
        False, the flow starts from zero on the raw inputs, as in the paper.
    random_state : int, Generator or None
        Seeds the draws. Predictions do not depend on it.
    n_draws : int
        Draws of the linearised error, for simultaneous bands. 0 fits without any band.
    solver : {"auto", "exact", "nystrom"}
        "nystrom" confines the flow to the span of ``n_centers`` rows. With ``n_centers="auto"``,
        "auto" is exact up to 1,200 rows, or up to 2,000 if the kernel and the time are given
        and ``standardize`` is off.
    n_centers : int or "auto"
        "auto" is 800.

    Attributes
    ----------
    kernel_, time_, solver_
        What was used.
    rank_ : int
        The number of centres left once those that add nothing to the span are dropped.

    Notes
    -----
    With m centres (m = n for the exact solver), a fit takes time of order n m² and about
    8 (n m + 8 m²) bytes. It is refused past 20,000 centres, or past the free memory.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(size=(200, 1))
    >>> y = np.sin(2 * np.pi * X[:, 0]) + 0.1 * rng.normal(size=200)
    >>> model = KernelFlowRegressor().fit(X, y)
    >>> model.predict([[0.25], [0.75]]).round(1).tolist()
    [1.0, -1.0]
    >>> band = model.confidence_band([[0.25]])
    >>> bool(0.8 < band.lower[0] < 1 < band.upper[0] < 1.2)
    True
    """

    _loss = Squared()
    _default_centers = 800

    def predict(self, X: ArrayLike) -> Array:
        """The flow's values (q,) at the rows of ``X`` (q, p)."""
        return like(self._scores(X), X)


class KernelFlowClassifier(TwoClassMixin, KernelFlow):
    """Gradient flow of the logistic loss in a kernel's Hilbert space, with confidence bands.

    The log-odds F solve dF/dt = mean of (yᵢ − sigmoid(F(xᵢ))) k(xᵢ, ·), up to ``time``.

    Its arguments and attributes are those of :class:`KernelFlowRegressor`, with these differences.

    - Scores and bands are the log-odds of ``classes_[1]``, and ``standardize`` starts the flow
      from the classes' overall log-odds.
    - ``solver="auto"`` is exact up to 600 rows, and ``n_centers="auto"`` is 400.
    - With m centres, each of a few dozen steps takes time of order n m², and keeps 8 m² bytes for
      the bands.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 1))
    >>> y = np.where(2 * X[:, 0] + rng.logistic(size=400) > 0, "yes", "no")
    >>> model = KernelFlowClassifier().fit(X, y)
    >>> model.predict([[-1.0], [1.0]]).tolist()
    ['no', 'yes']
    >>> bool(model.confidence_band([[1.0]]).lower[0] > 0)
    True
    """

    _loss = Logistic()
    _default_centers = 400
