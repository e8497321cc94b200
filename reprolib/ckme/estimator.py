"""The recursive conditional mean embedding as a scikit-learn estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from reprolib._core.backend import (
    Array,
    active_backend,
    chunks,
    like,
    namespace,
    to_device,
    to_host,
)
from reprolib._core.callers import HostScoreMixin
from reprolib._core.extrapolation import report_far
from reprolib._core.memory import require_memory
from reprolib._core.scales import ColumnScales
from reprolib._core.validation import (
    all_or_nothing,
    check_flag,
    finite_array,
    is_auto,
    make_rng,
    only_numbers,
    query_data,
    regression_data,
)
from reprolib.ckme.batches import aligned, column_names, from_one_state, in_turn
from reprolib.ckme.drift import PILOT, milestone, out_of_order
from reprolib.ckme.tuning import check_options, fix_rule, pilot_size
from reprolib.ckme.update import warn_if_far
from reprolib.kernels import Gaussian, Kernel

MAX_DISTANCE_ROWS = 200_000
_FEWER = "pass fewer rows at once"


@dataclass(eq=False, repr=False)
class RecursiveEmbedding(HostScoreMixin, MultiOutputMixin, RegressorMixin, BaseEstimator):
    """The conditional law of Y given x, as the embedding μₙ(x) = Σ Wᵢ(x) ℓ(·, Yᵢ).

    Observation n moves the estimate towards its own feature, by recursion (43)::

        μₙ(x) = (1 − w) μₙ₋₁(x) + w ℓ(·, Yₙ),    w = (aₙ / rₙ) K(d(x, Xₙ) / hₙ)

    Parameters
    ----------
    metric : str, Metric or callable
        ``"euclidean"``, ``"great_circle"`` (latitude and longitude in degrees), ``"hyperbolic"``
        (upper half-plane), ``"poincare"`` (unit disc), ``"spd"`` (flattened matrices) or ``"l2"``
        (sampled curves). A function takes two rows or, far faster, two arrays of rows.
    smoother : str or callable
        K: ``"gaussian"``, ``"laplace"``, ``"box"``, ``"epanechnikov"``, or a function of an array.
        ``"auto"`` is Epanechnikov with the automatic schedule and Gaussian with any other.
    schedule : "auto" or callable
        A function from an array of n to (aₙ, rₙ, hₙ), such as :class:`PaperSchedule`. ``"auto"``
        fits a :class:`TunedSchedule` to 2,048 observations: the first, if the order is random.
    output_kernel : "auto" or callable
        ℓ, used by :meth:`embed` and :meth:`embedding_distance`. ``"auto"`` is Gaussian, scaled by
        the outputs' standard deviations.
    standardize : bool
        Remove the data's units. Euclidean inputs become z-scores, whose density the automatic
        schedule also evens out. Other distances are divided by their typical size, and ℓ sees
        z-scores.
    shuffle : bool
        Whether :meth:`fit` takes the rows in random order, which the recursion assumes, and
        whether :meth:`partial_fit` may do so when they drift.
    random_state : int, Generator or None
        The seed of the shuffle.
    check_conditions : bool
        Refuse a smoother and schedule that break Theorem 11; see :func:`broken_conditions`.

    Attributes
    ----------
    X_fit_, y_fit_ : arrays
        The observations, in the order in which the recursion takes them.
    order_ : array of shape (n,)
        The position of each of those in the data as given.
    smoother_, schedule_ : callables
        Those in use.

    Notes
    -----
    The model stores the data and nothing larger. Each query takes time proportional to n, and
    queries are taken in blocks. :meth:`weights` alone holds all q × n numbers, and is refused if
    they do not fit in memory. :meth:`embedding_distance` takes n² for each pair of queries, and
    is refused above 200,000 observations. :class:`EmbeddingStream` has no limit on n.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 100, (5000, 1))
    >>> model = RecursiveEmbedding().fit(X, X[:, 0] / 10 + rng.normal(size=5000))
    >>> model.predict([[20], [70]]).round().tolist()
    [2.0, 7.0]
    >>> model.predict_quantiles([[50]], [0.16, 0.84]).round().tolist()
    [[4.0, 6.0]]
    """

    metric: Any = "euclidean"
    smoother: Any = "auto"
    schedule: Any = "auto"
    output_kernel: Any = "auto"
    standardize: bool = True
    shuffle: bool = True
    random_state: Any = 0
    check_conditions: bool = True

    _output_names = cast(Sequence[Any], ())  # with no annotation, which would make it an argument
    _drifted = False  # whether the rule comes from a sample of all the rows, and not the first

    @in_turn
    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Start afresh from inputs (n, p) and outputs (n,) or (n, k)."""
        return self._start(X, y, check_flag("shuffle", self.shuffle))

    def _start(self, X: Any, y: Any, shuffle: bool) -> Self:
        self._output_names, self._drifted = column_names(y), False
        X, y = regression_data(self, X, y, multi_output=True)
        if not (is_auto(self.output_kernel) or callable(self.output_kernel)):
            raise TypeError(f"output_kernel must be 'auto' or a kernel; got {self.output_kernel!r}")
        order = make_rng(self.random_state).permutation(len(X)) if shuffle else np.arange(len(X))
        self.X_fit_, self.y_fit_, self.order_ = X[order], y[order], order
        if shuffle or not self._follow_drift():
            self._fix_rule()
        return self

    @in_turn
    @all_or_nothing
    def partial_fit(self, X: Any, y: Any) -> Self:
        """Add observations. How they are cut into batches has no effect.

        They are taken in the order given, unless the schedule is automatic and that order is
        plainly not random. Then the model starts again from all its rows, as :meth:`fit` would.
        """
        if not hasattr(self, "rule_"):
            return self._start(X, y, shuffle=False)
        names, before = column_names(y), len(self.order_)
        X, y = regression_data(self, X, y, multi_output=True, reset=False)
        self.rule_.metric.check(X, "X")
        if y[0].size != self.y_fit_[0].size:
            raise ValueError(f"y has {y[0].size} columns, but had {self.y_fit_[0].size} before")
        y = aligned("y", y, names, self._output_names).reshape(-1, *self.y_fit_.shape[1:])
        n, self._output_names = before + len(X), self._output_names or names
        self.X_fit_, self.y_fit_ = (
            np.concatenate([self.X_fit_, X]),
            np.concatenate([self.y_fit_, y]),
        )
        self.order_ = np.r_[self.order_, before:n]
        refixed = _reviewed_rows(n) > before and self._follow_drift()
        if not refixed and pilot_size(n) > self.rule_.pilot:
            self._fix_rule()
        return self

    def _follow_drift(self) -> bool:
        """Fix the rule anew if the rows are out of random order, or were. Say if it did."""
        if not is_auto(self.schedule):
            return False
        n, m, was_drifted = len(self.order_), _reviewed_rows(len(self.order_)), self._drifted
        if was_drifted:
            self._reorder(np.argsort(self.order_))
        self._drifted = out_of_order(self.X_fit_[:m], self.y_fit_[:m])
        if not self._drifted:
            if was_drifted:
                self._fix_rule()
            return was_drifted
        mixed = np.r_[make_rng(self.random_state).permutation(m), m:n]
        self._fix_rule(mixed[:m])
        if check_flag("shuffle", self.shuffle):
            self._reorder(mixed)
        return True

    def _reorder(self, rows: np.ndarray) -> None:
        self.X_fit_, self.y_fit_ = self.X_fit_[rows], self.y_fit_[rows]
        self.order_ = self.order_[rows]

    def _fix_rule(self, rows: np.ndarray | slice = slice(None)) -> None:
        """From the first of these rows."""
        metric, smoother = check_options(self, self.X_fit_[0])
        metric.check(self.X_fit_, "X")
        X, y = self.X_fit_[rows], self.y_fit_[rows]
        self.rule_ = fix_rule(self, metric, smoother, X, y.reshape(len(y), -1))
        self.smoother_, self.schedule_ = smoother, self.rule_.schedule

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_")

    def _queries(self, X: Any, name: str = "X") -> np.ndarray:
        queries = query_data(self, X)
        self.rule_.metric.check(queries, name)
        self.rule_.warn_if_moved(queries)
        far = self.rule_.unreached(queries, self.X_fit_)
        warn_if_far(far)
        if is_auto(self.schedule):
            report_far(
                self.rule_.stalled(queries, self.X_fit_) & ~far,
                "queries have a rare value in some column, and too few rows share it for the "
                "recursion to leave its earliest observations; use EmbeddingStream for them",
            )
        return queries

    def _average(self, queries: np.ndarray, values: np.ndarray) -> np.ndarray:
        require_memory(3 * len(queries) * values[0].size, "the result", _FEWER, host=True)
        state = self.rule_.advance(None, queries, self.X_fit_, values.reshape(len(values), -1))
        return np.ascontiguousarray(state.T).reshape(len(queries), *values.shape[1:])

    @from_one_state
    def predict(self, X: Any) -> Array:
        """Conditional means, of shape (q,) or (q, k) as the outputs were."""
        return like(self._average(self._queries(X), self.y_fit_), X)

    @from_one_state
    def expect(self, g: Callable[[np.ndarray], Any], X: Any) -> Array:
        """E[g(Y) | x]. ``g`` maps all n outputs at once to (n, ...); the result is (q, ...)."""
        queries, points = self._queries(X), self.X_fit_
        if not callable(g):
            raise TypeError(f"g must be a function of the outputs; got {type(g).__name__}")
        values = np.asarray(only_numbers("g(Y)", g(self.y_fit_.copy())))
        if values.shape[:1] != (len(points),):
            raise ValueError(
                f"g must return one row for each of the {len(points)} outputs it is given; "
                f"got shape {values.shape}"
            )
        values = finite_array("g(Y)", values, ensure_2d=False, allow_nd=True)
        return like(self._average(queries, values), X)

    @from_one_state
    def weights(self, X: Any) -> Array:
        """The weights W, of shape (q, n), with columns in the order the data were given."""
        queries, points = self._queries(X), self.X_fit_
        shape = len(queries), len(points)
        advice = "use predict, expect or predict_quantiles, or pass fewer rows at once"
        require_memory(shape[0] * shape[1], "the weight matrix", advice, host=namespace(X) is np)
        result, blocks = namespace(X).empty(shape), chunks(*shape)
        as_given = to_device(np.argsort(self.order_), dtype=np.intp)
        for rows, W in zip(blocks, self.rule_.weights(queries, points, blocks), strict=True):
            result[rows] = like(W[:, as_given], X)
        return result

    @from_one_state
    def predict_quantiles(self, X: Any, quantiles: Any) -> Array:
        """For each level, the least output at which the weighted distribution function reaches it.

        The shape is (q, levels), or (q, levels, k) with each output taken on its own.
        """
        queries, points = self._queries(X), self.X_fit_
        levels = np.atleast_1d(only_numbers("quantiles", quantiles))
        levels = finite_array("quantiles", levels, ensure_2d=False)
        if levels.ndim != 1 or levels.min() < 0 or levels.max() > 1:
            raise ValueError(f"quantiles must be a list of levels from 0 to 1; got {quantiles!r}")
        size = len(queries) * len(levels) * self.y_fit_[0].size
        require_memory(2 * size, "the result", _FEWER)
        xp, outputs = namespace(), to_device(self.y_fit_.reshape(len(points), -1).T)
        ranks, blocks = xp.argsort(outputs, axis=1), chunks(len(queries), len(points))
        result = xp.empty((len(queries), len(levels), len(outputs)))
        # Rounding must not carry a level past an output at which it is met exactly.
        targets = np.maximum(levels * (1 - 1e-12), 1e-300).tolist()
        for rows, W in zip(blocks, self.rule_.weights(queries, points, blocks), strict=True):
            for column, rank in enumerate(ranks):
                cdf, ordered = xp.cumsum(W[:, rank], axis=1), outputs[column][rank]
                for i, target in enumerate(targets):
                    result[rows, i, column] = ordered[(cdf >= target * cdf[:, -1:]).argmax(axis=1)]
        shape = len(queries), *np.shape(to_host(quantiles)), *self.y_fit_.shape[1:]
        return like(result.reshape(shape), X)

    def _output_space(self, *outputs: np.ndarray) -> tuple[Any, ...]:
        """The kernel ℓ on device arrays, and each array of outputs as it sees them."""
        centre, scale, _ = ColumnScales.of(self.y_fit_.reshape(len(self.y_fit_), -1))
        kernel = Gaussian() if is_auto(self.output_kernel) else self.output_kernel
        if not (self.standardize or is_auto(self.output_kernel)):
            centre, scale = np.zeros_like(centre), np.ones_like(scale)

        def on_host(A: Array, B: Array) -> Array:
            return to_device(kernel(to_host(A), to_host(B)))

        scaled = (to_device((y.reshape(len(y), -1) - centre) / scale) for y in outputs)
        return kernel if isinstance(kernel, Kernel) else on_host, *scaled

    @from_one_state
    def embed(self, X: Any, outputs: Any) -> Array:
        """The function μₙ(x) at each of m ``outputs``, of shape (q, m)."""
        queries, points = self._queries(X), self.X_fit_
        outputs = finite_array("outputs", outputs, ensure_2d=False)
        if outputs[0].size != self.y_fit_[0].size:
            raise ValueError(f"outputs must have {self.y_fit_[0].size} columns, as y had")
        require_memory(2 * len(queries) * len(outputs), "the result", _FEWER)
        kernel, Y, outputs = self._output_space(self.y_fit_, outputs)
        blocks = _tall_blocks(len(queries), len(points))
        parts = [
            _times_gram(W, kernel, Y, outputs) for W in self.rule_.weights(queries, points, blocks)
        ]
        return like(namespace().concatenate(parts), X)

    @from_one_state
    def embedding_distance(self, X: Any, Z: Any) -> Array:
        """‖μₙ(x) − μₙ(z)‖ in the RKHS, the maximum mean discrepancy, of shape (q,).

        Rows of X and Z are paired in order. A single row is paired with every row of the other.
        """
        finite_array("Z", Z)
        first, second, points = self._queries(X), self._queries(Z, "Z"), self.X_fit_
        if len(first) != len(second) and min(len(first), len(second)) > 1:
            raise ValueError(f"X has {len(first)} rows and Z has {len(second)}; they must pair up")
        if len(points) > MAX_DISTANCE_ROWS:
            raise ValueError(
                f"embedding_distance sums over all pairs of at most {MAX_DISTANCE_ROWS:,} "
                f"observations, and there are {len(points):,}; compare the results of embed instead"
            )
        xp, sides = namespace(), np.broadcast_arrays(first, second)
        kernel, Y = self._output_space(self.y_fit_)
        blocks = _tall_blocks(len(sides[0]), len(points))
        squares = []
        for U, V in zip(*(self.rule_.weights(x, points, blocks) for x in sides), strict=True):
            U -= V
            squares.append((_times_gram(U, kernel, Y, Y) * U).sum(axis=1))
        return like(xp.sqrt(xp.maximum(xp.concatenate(squares), 0.0)), X)


def _reviewed_rows(n: int) -> int:
    """How many of n rows have had their order examined: past the pilot, all but 2% at most."""
    return pilot_size(n) if n < PILOT else milestone(n, digits=7)


def _tall_blocks(queries: int, n: int) -> list[slice]:
    """Each block of queries evaluates ℓ anew, so on the CPU they take 32 MB and not 2."""
    return chunks(queries, n // 16 if active_backend() == "numpy" else n)


def _times_gram(W: Array, kernel: Callable[..., Array], Y: Array, outputs: Array) -> Array:
    """W ℓ(Y, outputs), a few columns at a time."""
    parts = [W @ kernel(Y, outputs[some]) for some in chunks(len(outputs), len(Y))]
    return namespace(W).concatenate(parts, axis=1)
