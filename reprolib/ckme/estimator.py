"""The recursive conditional mean embedding as a scikit-learn estimator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from reprolib._core import validation
from reprolib._core.backend import Array, active_backend, chunks, like, namespace, to_device
from reprolib._core.inputs import InputMap
from reprolib._core.memory import require_memory
from reprolib._core.mixins import HostScoreMixin
from reprolib._core.sample import Sample
from reprolib._core.stored import Stored
from reprolib._core.validation import check_flag, finite_array, is_auto, make_rng, only_numbers
from reprolib.ckme.batches import Layout, column_names, in_turn
from reprolib.ckme.metrics import MetricLike, make_metric
from reprolib.ckme.reservoir import milestone, pilot_size, with_rare_rows
from reprolib.ckme.schedules import ScheduleLike
from reprolib.ckme.smoothers import SmootherLike
from reprolib.ckme.tuning import Options, fix_rule, tune
from reprolib.ckme.update import Rule
from reprolib.kernels import Gaussian, Kernel

MAX_DISTANCE_ROWS = 200_000
_FEWER = "pass fewer rows at once"


@dataclass(eq=False, repr=False)
class RecursiveEmbedding(Stored, HostScoreMixin, MultiOutputMixin, RegressorMixin, BaseEstimator):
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
        gives each query its own bandwidth and step size, and each Euclidean column its own scale.
    output_kernel : "auto" or callable
        ℓ, used by :meth:`embed` and :meth:`embedding_distance`. ``"auto"`` is Gaussian, scaled by
        the outputs' standard deviations.
    standardize : bool
        Remove the data's units. Euclidean inputs become z-scores, other distances are divided by
        their typical size, and ℓ sees z-scores.
    shuffle : bool
        Whether :meth:`fit` takes the rows in random order, which a schedule of yours assumes.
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

    metric: MetricLike = "euclidean"
    smoother: SmootherLike = "auto"
    schedule: ScheduleLike = "auto"
    output_kernel: Callable[[Array, Array], Array] | Literal["auto"] = "auto"
    standardize: bool = True
    shuffle: bool = True
    random_state: int | np.random.Generator | None = 0
    check_conditions: bool = True

    @in_turn
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start afresh from inputs (n, p) and outputs (n,) or (n, k)."""
        return self._start(X, y, check_flag("shuffle", self.shuffle))

    def _start(self, X: ArrayLike, y: ArrayLike, shuffle: bool) -> Self:
        sample = Sample.read(self, X, y)
        if not (is_auto(self.output_kernel) or callable(self.output_kernel)):
            raise TypeError(f"output_kernel must be 'auto' or a kernel; got {self.output_kernel!r}")
        order = np.arange(len(sample.X))
        self.order_ = make_rng(self.random_state).permutation(order) if shuffle else order
        self.X_fit_, self.y_fit_ = sample.X[self.order_], sample.y[self.order_]
        self._layout = Layout(sample.y.shape[1:], column_names(y))
        return self._review(before=0)

    @in_turn
    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Add observations, in the order given. How they are cut into batches has no effect."""
        if not hasattr(self, "rule_"):
            return self._start(X, y, shuffle=False)
        sample, before = Sample.read(self, X, y, reset=False), len(self.order_)
        self.rule_.metric.check(sample.X, "X")
        self._layout, outputs = self._layout.match("y", sample.y, column_names(y))
        self.X_fit_ = np.concatenate([self.X_fit_, sample.X])
        self.y_fit_ = np.concatenate([self.y_fit_, outputs.reshape(-1, *self._layout.shape)])
        self.order_ = np.r_[self.order_, before : len(self.X_fit_)]
        return self._review(before)

    def _review(self, before: int) -> Self:
        """Choose the rule again if it is due, now that more rows follow the first ``before``."""
        X, n = self.X_fit_, len(self.X_fit_)
        if (milestone if is_auto(self.schedule) else pilot_size)(n) <= before:
            return self
        choices = self.smoother, self.schedule, self.standardize, self.check_conditions
        options = Options.of(make_metric(self.metric, X[0]), *choices)
        options.metric.check(X, "X")
        if options.schedule is None:
            rows = with_rare_rows(X[: milestone(n)])
            self.rule_: Rule = tune(options, X[rows], _table(self.y_fit_[rows]), stream=False)
        else:
            self.rule_ = fix_rule(options, options.schedule, X)
        self.smoother_, self.schedule_ = options.smoother, self.rule_.schedule
        return self

    def _asked(self, X: ArrayLike, name: str = "X") -> tuple[Self, np.ndarray]:
        """The model as it is now, out of reach of another thread's update, and valid queries."""
        model = object.__new__(type(self))
        model.__dict__ = self.__dict__  # an update swaps in a new one, and leaves this alone
        queries = validation.query_data(model, X)
        model.rule_.metric.check(queries, name)
        model.rule_.warn(queries, model.rule_.unreached(queries, model.X_fit_))
        return model, queries

    def _average(self, queries: np.ndarray, values: np.ndarray) -> np.ndarray:
        require_memory(3 * len(queries) * values[0].size, "the result", _FEWER, host=True)
        means = self.rule_.means(queries, self.X_fit_, _table(values))
        return np.ascontiguousarray(means.T).reshape(len(queries), *values.shape[1:])

    def predict(self, X: ArrayLike) -> Array:
        """Conditional means, of shape (q,) or (q, k) as the outputs were."""
        model, queries = self._asked(X)
        return like(model._average(queries, model.y_fit_), X)

    def expect(self, g: Callable[[np.ndarray], ArrayLike], X: ArrayLike) -> Array:
        """E[g(Y) | x]. ``g`` maps all n outputs at once to (n, ...); the result is (q, ...)."""
        model, queries = self._asked(X)
        if not callable(g):
            raise TypeError(f"g must be a function of the outputs; got {type(g).__name__}")
        values, n = np.asarray(only_numbers("g(Y)", g(model.y_fit_.copy()))), len(model.y_fit_)
        if values.shape[:1] != (n,):
            raise ValueError(f"g must return one row for each of {n} outputs; got {values.shape}")
        values = finite_array("g(Y)", values, ensure_2d=False, allow_nd=True)
        return like(model._average(queries, values), X)

    def weights(self, X: ArrayLike) -> Array:
        """The weights W, of shape (q, n), with columns in the order the data were given."""
        model, queries = self._asked(X)
        q, n = len(queries), len(model.X_fit_)
        advice = "use predict, expect or predict_quantiles, or pass fewer rows at once"
        require_memory(q * n, "the weight matrix", advice, host=namespace(X) is np)
        result, blocks = namespace(X).empty((q, n)), chunks(q, n)
        as_given = to_device(np.argsort(model.order_), dtype=np.intp)
        for rows, W in zip(blocks, model.rule_.weights(queries, model.X_fit_, blocks), strict=True):
            result[rows] = like(W[:, as_given], X)
        return result

    def predict_quantiles(self, X: ArrayLike, quantiles: ArrayLike) -> Array:
        """For each level, the least output at which the weighted distribution function reaches it.

        The shape is (q, levels), or (q, levels, k) with each output taken on its own.
        """
        model, queries = self._asked(X)
        asked = only_numbers("quantiles", quantiles)
        levels = finite_array("quantiles", np.atleast_1d(asked), ensure_2d=False)
        if levels.ndim != 1 or levels.min() < 0 or levels.max() > 1:
            raise ValueError(f"quantiles must be a list of levels from 0 to 1; got {quantiles!r}")
        xp, outputs = namespace(), to_device(_table(model.y_fit_).T)
        require_memory(2 * len(queries) * len(levels) * len(outputs), "the result", _FEWER)
        ranks, blocks = xp.argsort(outputs, axis=1), chunks(len(queries), len(model.X_fit_))
        result = xp.empty((len(queries), len(levels), len(outputs)))
        # Rounding must not carry a level past an output at which it is met exactly.
        targets = np.maximum(levels * (1 - 1e-12), 1e-300).tolist()
        for rows, W in zip(blocks, model.rule_.weights(queries, model.X_fit_, blocks), strict=True):
            for column, rank in enumerate(ranks):
                cdf, ordered = xp.cumsum(W[:, rank], axis=1), outputs[column][rank]
                for i, target in enumerate(targets):
                    result[rows, i, column] = ordered[(cdf >= target * cdf[:, -1:]).argmax(axis=1)]
        return like(result.reshape(len(queries), *np.shape(asked), *model._layout.shape), X)

    def embed(self, X: ArrayLike, outputs: ArrayLike) -> Array:
        """The function μₙ(x) at each of m ``outputs``, of shape (q, m)."""
        model, queries = self._asked(X)
        outputs = finite_array("outputs", outputs, ensure_2d=False)
        if outputs[0].size != model.y_fit_[0].size:
            raise ValueError(f"outputs must have {model.y_fit_[0].size} columns, as y had")
        require_memory(2 * len(queries) * len(outputs), "the result", _FEWER)
        parts = map(model._times_gram(outputs), model._tall_weights(queries))
        return like(namespace().concatenate(list(parts)), X)

    def embedding_distance(self, X: ArrayLike, Z: ArrayLike) -> Array:
        """‖μₙ(x) − μₙ(z)‖ in the RKHS, the maximum mean discrepancy, of shape (q,).

        Rows of X and Z are paired in order. A single row is paired with every row of the other.
        """
        finite_array("Z", Z)
        model, first = self._asked(X)
        second, n = model._asked(Z, "Z")[1], len(model.X_fit_)
        if len(first) != len(second) and min(len(first), len(second)) > 1:
            raise ValueError(f"X has {len(first)} rows and Z has {len(second)}; they must pair up")
        if n > MAX_DISTANCE_ROWS:
            raise ValueError(
                f"embedding_distance sums over all pairs of at most {MAX_DISTANCE_ROWS:,} "
                f"observations, and there are {n:,}; compare the results of embed instead"
            )
        xp, times_gram = namespace(), model._times_gram(model.y_fit_)
        sides = map(model._tall_weights, np.broadcast_arrays(first, second))
        squares = xp.concatenate([(times_gram(D) * D).sum(1) for D in map(xp.subtract, *sides)])
        return like(xp.sqrt(xp.maximum(squares, 0.0)), X)

    def _tall_weights(self, queries: np.ndarray) -> Iterator[Array]:
        """Each block of weights evaluates ℓ anew, so on the CPU these take 32 MB and not 2."""
        row_size = len(self.X_fit_) // (16 if active_backend() == "numpy" else 1)
        return self.rule_.weights(queries, self.X_fit_, chunks(len(queries), row_size))

    def _times_gram(self, outputs: np.ndarray) -> Callable[[Array], Array]:
        """The function W ↦ W ℓ(Y, outputs), which takes a few columns at a time."""
        kernel = self.output_kernel if callable(self.output_kernel) else Gaussian()
        Y, Z = _table(self.y_fit_), _table(outputs)
        if self.standardize or is_auto(self.output_kernel):
            z_scores = replace(InputMap.standardising(Y), holds=False, farthest=np.inf)
            Y, Z = z_scores(Y), z_scores(Z)
        if isinstance(kernel, Kernel):  # a user's function stays on the host
            Y, Z = to_device(Y), to_device(Z)
        xp, blocks = namespace(), chunks(len(Z), len(Y))
        return lambda W: xp.concatenate([W @ to_device(kernel(Y, Z[j])) for j in blocks], axis=1)


def _table(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1)
