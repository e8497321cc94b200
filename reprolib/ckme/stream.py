"""Recursion (44): conditional means at fixed queries, in constant memory."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from reprolib._core.backend import Array, on_gpu
from reprolib._core.memory import require_memory
from reprolib._core.stored import Stored, record
from reprolib._core.validation import finite_array, input_columns, only_numbers, unmasked
from reprolib.ckme.batches import Layout, column_names, in_turn
from reprolib.ckme.metrics import MetricLike, make_metric
from reprolib.ckme.reservoir import PILOT, pilot_size
from reprolib.ckme.schedules import ScheduleLike
from reprolib.ckme.smoothers import SmootherLike
from reprolib.ckme.sums import Sums
from reprolib.ckme.tuning import Options, fix_rule
from reprolib.ckme.update import Rule


@record
@dataclass(frozen=True, eq=False)
class Steps:
    """What a stream holds under a schedule of the user's. It is used as :class:`Sums` is."""

    queries: np.ndarray
    n: int
    rule: Rule
    means: np.ndarray  # (k, q)
    far: np.ndarray  # whether no row has come near each query

    def after(self, X: np.ndarray, values: np.ndarray) -> Self:
        means, far = self.rule.advance(self.means, self.queries, X, values, self.n), self.far.copy()
        far[far] = self.rule.unreached(self.queries[far], X)
        return replace(self, n=self.n + len(X), means=means, far=far)

    @property
    def reading(self) -> tuple[Rule, np.ndarray, np.ndarray]:
        return self.rule, self.means, self.far


@dataclass(eq=False, repr=False)
class EmbeddingStream(Stored):
    """Running estimates of E[values | x] at queries that are known in advance.

    With the automatic schedule the rows may come in any order: each query counts its own steps,
    and the rule is tuned again if they drift. With any other, the result is that of
    :class:`RecursiveEmbedding` with ``shuffle=False``, which assumes random order.
    Neither depends on how the stream is cut into batches. Threads may share a stream.

    Parameters
    ----------
    queries : array of shape (q, p)
        Where to estimate.
    metric, smoother, schedule, standardize, check_conditions
        As for :class:`RecursiveEmbedding`.

    Attributes
    ----------
    n_seen : int
        The number of observations so far.

    Notes
    -----
    For any number of observations, the stream holds the queries and a few arrays of q × k numbers.
    It holds its first 2,048 rows until they have fixed the scaling. With the automatic schedule it
    also holds two samples of that size.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> stream = EmbeddingStream([[2.0], [7.0]])
    >>> for _ in range(10):
    ...     X = rng.uniform(0, 10, (1000, 1))
    ...     stream = stream.update(X, X[:, 0] + rng.normal(size=1000))
    >>> stream.estimate.round().tolist()
    [2.0, 7.0]
    """

    queries: Array
    metric: MetricLike = "euclidean"
    smoother: SmootherLike = "auto"
    schedule: ScheduleLike = "auto"
    standardize: bool = True
    check_conditions: bool = True

    def __post_init__(self) -> None:
        self._columns, self._on_gpu = column_names(self.queries), on_gpu(self.queries)
        self.queries = self._rows("queries", self.queries, fewest=1).copy()
        choices = self.smoother, self.schedule, self.standardize, self.check_conditions
        self._options = Options.of(make_metric(self.metric, self.queries[0]), *choices)
        self._options.metric.check(self.queries, "queries")
        self.n_seen = 0
        self._state: Sums | Steps | None = None
        self._layout: Layout | None = None  # of the values
        self._held: np.ndarray | None = None  # inputs beside values, until the pilot is complete

    @in_turn
    def update(self, X: ArrayLike, values: ArrayLike) -> Self:
        """Take in inputs (n, p) and values (n,) or (n, k). A refused batch changes nothing."""
        columns, names = column_names(X), column_names(values)
        X, values = self._checked(X, values, columns)
        if len(X) == 0:
            return self
        layout = self._layout or Layout(values.shape[1:], names)
        self._layout, values = layout.match("values", values, names)
        size = 5 * len(self.queries) * values.shape[1]
        require_memory(size, "the stream", "split the queries between streams")
        state, before, self.n_seen = self._state, self.n_seen, self.n_seen + len(X)
        if before < PILOT:
            held = np.hstack([X, values])
            held = held if self._held is None else np.vstack([self._held, held])
            self._held = held if self.n_seen < PILOT else None
        if state is None or pilot_size(self.n_seen) > before:  # a larger pilot starts afresh
            (X, values), m = np.hsplit(held, [X.shape[1]]), pilot_size(self.n_seen)
            state, X, values = self._started(X[:m], values[:m]), X[m:], values[m:]
        self._state, self._columns = state.after(X, values), self._columns or columns
        return self

    def _started(self, X: np.ndarray, values: np.ndarray) -> Sums | Steps:
        """The state after a pilot."""
        queries, options, n = self.queries, self._options, len(X)
        if options.schedule is None:
            return Sums.of(options, queries, n, np.hstack([X, values]))
        rule = fix_rule(options, options.schedule, X)
        return Steps(queries, n, rule, rule.means(queries, X, values), rule.unreached(queries, X))

    def _rows(self, name: str, X: ArrayLike, fewest: int) -> np.ndarray:
        """A finite matrix. A flat array is one column."""
        if np.ndim(X := unmasked(name, X)) == 0:
            raise ValueError(f"{name} must be an array with one row for each point; got {X!r}")
        if np.ndim(X) == 1:
            X = X.to_frame() if hasattr(X, "to_frame") else np.asarray(X)[:, None]
        X = input_columns(self, X, reset=name == "queries")
        return finite_array(name, X, ensure_min_samples=fewest)

    def _checked(
        self, X: ArrayLike, values: ArrayLike, columns: list[object]
    ) -> tuple[np.ndarray, ...]:
        if columns and (first := self._columns) and columns != first:
            raise ValueError(f"X has the columns {columns}; expected {first}, in that order")
        X, values = self._rows("X", X, fewest=0), np.atleast_1d(only_numbers("values", values))
        values = finite_array("values", values, ensure_2d=False, ensure_min_samples=0)
        if X.shape[1] != self.queries.shape[1]:
            raise ValueError(f"X has {X.shape[1]} columns; queries has {self.queries.shape[1]}")
        if len(values) != len(X):
            raise ValueError(f"values has {len(values)} rows; X has {len(X)}")
        self._options.metric.check(X, "X")
        return X, values

    @property
    def rule(self) -> Rule | None:
        """The scaling, smoother and schedule in use."""
        return self._state.reading[0] if self._state else None

    @property
    def estimate(self) -> Array:
        """The current estimates, (q,) or (q, k). They are on the GPU if the queries were."""
        if self._state is None or self._layout is None:
            raise NotFittedError("the stream has no estimate until update has been given data")
        rule, means, far = self._state.reading
        rule.warn(self.queries, far)
        estimate = means.T.reshape(len(self.queries), *self._layout.shape).copy()
        return import_module("cupy").asarray(estimate) if self._on_gpu else estimate
