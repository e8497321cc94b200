"""What the regressor and the classifier share: arguments, fitting, prediction and bands."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import stdtrit
from sklearn.base import BaseEstimator, clone

from reprolib.backend import Array, chunks, namespace, to_device, to_host
from reprolib.bands import Band, check_request, simultaneous_quantile, studentised_maxima
from reprolib.callers import warn_of_extrapolation
from reprolib.copies import without_copies
from reprolib.flow.features import FeatureMap, principal_features
from reprolib.flow.kernel_choice import choose_kernel, spread_order
from reprolib.flow.uncertainty import Linearisation, error_law
from reprolib.kernels import Kernel
from reprolib.losses import Loss
from reprolib.memory import require_memory
from reprolib.validation import (
    check_choice,
    check_count,
    check_flag,
    check_number,
    is_auto,
    location_and_scale,
    make_rng,
    query_data,
)

MAX_CENTERS = 20_000
MAX_TIME = 1e15
EXACT_WHEN_EXPLICIT = 2_000  # rows up to which the paper's own settings get the exact solver
UNRELATED = 1e-3  # a query is far if its kernel correlation with every centre is below this
FAR_WIDTHS = 3  # or if it lies this many widths outside an input's range


class Sample(NamedTuple):
    """Rows in their principal features, on the device, and the constant that the flow starts at."""

    features: Array
    spectrum: Array
    y: Array
    offset: float


class KernelFlow(BaseEstimator):
    """The base of both estimators. A subclass names its loss, and solves its flow."""

    _loss: ClassVar[Loss]
    _default_centers: ClassVar[int]
    _scale_spread: ClassVar[float]  # how freely the automatic length scales may differ

    def __init__(
        self,
        kernel: Any = "auto",
        time: Any = "auto",
        standardize: bool = True,
        random_state: Any = None,
        *,
        n_draws: int = 500,
        solver: str = "auto",
        n_centers: Any = "auto",
    ) -> None:
        self.kernel = kernel
        self.time = time
        self.standardize = standardize
        self.random_state = random_state
        self.n_draws = n_draws
        self.solver = solver
        self.n_centers = n_centers

    def _best_time(self, sample: Sample, rate: float) -> float:
        """The automatic time, for a flow whose Hessian has norm at most ``rate``."""
        raise NotImplementedError

    def _solve(
        self, sample: Sample, time: float, rate: float, bands: bool
    ) -> tuple[Array, Linearisation | None]:
        """The weights at ``time`` and, for ``bands``, their linearisation."""
        raise NotImplementedError

    def _count_centers(self, n: int, n_draws: int) -> int:
        """How many rows span the fit: all for the exact solver. Refuses what would not fit."""
        solver = check_choice("solver", self.solver, ("auto", "exact", "nystrom"))
        centers = self._default_centers
        if not is_auto(self.n_centers):
            centers = check_count("n_centers", self.n_centers)
        elif solver == "auto":
            explicit = not (self.standardize or is_auto(self.kernel) or is_auto(self.time))
            centers = n if n <= (EXACT_WHEN_EXPLICIT if explicit else 1.5 * centers) else centers
        centers = n if solver == "exact" else min(centers, n)
        work = f"a fit to {n:,} rows with {centers:,} centres and {n_draws:,} draws"
        advice = "use solver='nystrom' with a smaller n_centers, or lower n_draws"
        require_memory(n * (centers + 300) + centers * (8 * centers + 3 * n_draws), work, advice)
        require_memory(centers * (3 * centers + n_draws), work, advice, host=True)
        if centers > MAX_CENTERS:
            raise ValueError(f"{work} is past the limit of {MAX_CENTERS:,} centres; {advice}")
        return centers

    def _sample(
        self, kernel: Kernel, X: np.ndarray, y: np.ndarray, centers: int
    ) -> tuple[FeatureMap, Sample]:
        feature_map, features, spectrum = principal_features(kernel, X, centers)
        offset = float(self._loss.link(y.mean())) if self.standardize else 0.0
        return feature_map, Sample(features, spectrum, to_device(y), offset)

    def _settings_without_copies(
        self, X: np.ndarray, y: np.ndarray, centers: int
    ) -> tuple[Any, Any]:
        """The kernel and the time as given or, if rows are copied, as the distinct rows choose.

        The flow follows a mean over the rows, so the choice carries over to the whole table.
        """
        kernel, time = clone(self.kernel, safe=False), self.time
        if (is_auto(kernel) or is_auto(time)) and len((kept := without_copies(X, y))[1]) < len(y):
            order = spread_order(*kept)
            X, y = (part[order] for part in kept)
            if is_auto(kernel):
                kernel = choose_kernel(X, y, self._scale_spread)
            if is_auto(time):
                _, sample = self._sample(kernel, X, y, centers)
                time = self._best_time(sample, self._loss.max_curvature * kernel.variance)
        return kernel, time

    def _fit(self, X: np.ndarray, y: np.ndarray, origin: float = 0.0, unit: float = 1.0) -> None:
        """Fit to validated host data. Results are reported as origin + unit · score."""
        standardize = check_flag("standardize", self.standardize)
        n_draws, rng = check_count("n_draws", self.n_draws, at_least=0), make_rng(self.random_state)
        if not is_auto(self.time):
            check_number("time", self.time, above=0, at_most=MAX_TIME)
        if not (is_auto(self.kernel) or isinstance(self.kernel, Kernel)):
            raise TypeError(
                f"kernel must be 'auto', a Gaussian or a Matern kernel; got {self.kernel!r}"
            )
        centers = self._count_centers(len(y), n_draws)

        order = spread_order(X, y)
        location, scale = location_and_scale(X) if standardize else (0.0, 1.0)
        X, y = (X[order] - location) / scale, y[order]
        kernel, time = self._settings_without_copies(X, y, centers)
        if is_auto(kernel):
            kernel = choose_kernel(X, y, self._scale_spread)
        feature_map, sample = self._sample(kernel, X, y, centers)
        offset, rate = sample.offset, self._loss.max_curvature * kernel.variance
        time = self._best_time(sample, rate) if is_auto(time) else float(time)
        weights, linearisation = self._solve(sample, time, rate, n_draws > 0)
        covariance, draws = np.empty((0, 0)), np.empty((0, 0))
        if linearisation is not None:
            on_offset = standardize * (y - y.mean()) / self._loss.curvature(np.array(offset))
            covariance, draws = error_law(linearisation, to_device(on_offset), n_draws, rng)

        self.kernel_, self.time_, self.rank_ = kernel, time, len(weights)
        self.solver_ = "exact" if centers == len(y) else "nystrom"
        self._location, self._scale, self._range = location, scale, (X.min(axis=0), X.max(axis=0))
        self._origin, self._unit, self._n_samples = origin + unit * offset, unit, len(y)
        self._feature_map = feature_map
        self._coefficients = feature_map.projection @ to_host(weights)
        self._covariance, self._draws = to_host(covariance), to_host(draws)

    def _similarities(self, X: np.ndarray, row_size: int = 0) -> Iterator[Array]:
        """Blocks of k(query, centre) on the device, and a warning for far queries."""
        (low, high), reach = self._range, 1e6 * self.kernel_.scales(X.shape[1])
        with np.errstate(over="ignore"):  # the kernel is zero long before the clip
            X = np.clip((X - self._location) / self._scale, low - reach, high + reach)
        outside = np.maximum(low - X, X - high) > FAR_WIDTHS * (high - low)
        queries, centers = to_device(X), to_device(self._feature_map.centers)
        nearest = namespace(queries).empty(len(X))
        for rows in chunks(len(X), max(len(centers), row_size)):
            block = self.kernel_(queries[rows], centers)
            nearest[rows] = block.max(axis=1)
            yield block
        far = to_host(nearest) < UNRELATED * self.kernel_.variance
        far |= outside[:, high > low].any(axis=1)
        if far.any():
            warn_of_extrapolation(
                f"{far.sum():,} of {len(X):,} query rows lie far from the training data, where "
                "the flow falls back to its starting value and a band says nothing of the truth"
            )

    def _scores(self, X: Any) -> Array:
        queries = query_data(self, X)
        coefficients = to_device(self._coefficients)
        blocks = [block @ coefficients for block in self._similarities(queries)]
        return self._origin + self._unit * namespace(coefficients).concatenate(blocks)

    def confidence_band(self, X: Any, level: float = 0.95, simultaneous: bool = False) -> Band:
        """A confidence band for the flow on unlimited data, with the fitted kernel and time.

        It is not a band for the true regression function, from which that flow differs by a
        bias, nor for new observations. A classifier's band is for the log-odds.

        The level is exact only for large samples, with the kernel and the time fixed in advance.
        With a few hundred rows or fewer, or with ``"auto"``, a band covers less often, and a
        simultaneous band most of all.

        Parameters
        ----------
        X : array-like of shape (q, p)
        level : float, default=0.95
        simultaneous : bool, default=False
            Cover all the rows of ``X`` at once, rather than each on its own.

        Returns
        -------
        reprolib.bands.Band
            With ``estimate``, ``std_error``, ``lower`` and ``upper``, each of shape (q,).
        """
        queries, n_draws = query_data(self, X), self._draws.shape[1]
        check_request(level, simultaneous, n_draws)
        fitted = self._coefficients, self._feature_map.projection, self._covariance, self._draws
        coefficients, projection, covariance, draws = map(to_device, fitted)
        xp = namespace(coefficients)
        scores, variances, maxima = [], [], xp.zeros(n_draws)
        for block in self._similarities(queries, n_draws):
            design = xp.concatenate([xp.ones((len(block), 1)), block @ projection], axis=1)
            scores.append(block @ coefficients)
            variances.append(((design @ covariance) * design).sum(axis=1))
            if simultaneous:
                maxima = xp.maximum(maxima, studentised_maxima(design @ draws))
        quantile = float(stdtrit(max(self._n_samples - 1, 1), (1 + level) / 2))
        if simultaneous and len(queries) > 1:
            quantile = max(quantile, simultaneous_quantile(maxima, level))
        estimate = self._origin + self._unit * xp.concatenate(scores)
        std_error = self._unit * xp.sqrt(xp.maximum(xp.concatenate(variances), 0.0))
        return Band.around(estimate, std_error, quantile, level, simultaneous, X)
