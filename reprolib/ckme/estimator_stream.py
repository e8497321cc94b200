"""Recursion (44): conditional means at fixed queries, in constant memory."""

from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from reprolib.backend import Array, on_gpu, to_host
from reprolib.ckme.fast.rule import Rule, warn_if_far
from reprolib.ckme.tuning import PILOT, check_options, fix_rule, pilot_size
from reprolib.memory import require_memory
from reprolib.validation import finite_array


class EmbeddingStream:
    """Running estimates of E[values | x] at queries that are known in advance.

    The result is that of :class:`RecursiveEmbedding` with ``shuffle=False``, however the stream
    is cut into batches. Observations should arrive in random order.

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
    rule : Rule or None
        The scaling, smoother and schedule in use.

    Notes
    -----
    The stream holds its first 2,048 observations, since they fix the scaling and the automatic
    schedule. From then on it holds the queries and q × k estimates, for any number of observations.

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

    def __init__(
        self,
        queries: Any,
        metric: Any = "euclidean",
        smoother: Any = "auto",
        schedule: Any = "auto",
        standardize: bool = True,
        check_conditions: bool = True,
    ) -> None:
        self.queries = _rows("queries", queries, copy=True)
        self.metric = metric
        self.smoother = smoother
        self.schedule = schedule
        self.standardize = standardize
        self.check_conditions = check_conditions
        self.n_seen = 0
        self.rule: Rule | None = None

        self._metric, self._smoother = check_options(self, self.queries[0])
        self._metric.check(self.queries, "queries")
        self._columns, self._on_gpu = _column_names(queries), on_gpu(queries)
        self._held: tuple[np.ndarray, np.ndarray] | None = None  # until the pilot is complete
        self._value_shape: tuple[int, ...] = ()
        self._state: np.ndarray | None = None
        self._far = np.ones(len(self.queries), dtype=bool)

    def update(self, X: Any, values: Any) -> Self:
        """Take in inputs (n, p) and values (n,) or (n, k). A refused batch changes nothing."""
        columns = _column_names(X)
        X, values = self._checked(X, values, columns)
        if len(X) == 0:
            return self
        shape, values = values.shape[1:], values.reshape(len(X), -1)
        total, start, held = self.n_seen + len(X), self.n_seen, None
        rule, state, far = self.rule, self._state, self._far.copy()

        if start < PILOT:
            held = X, values
            if self._held is not None:
                held = np.concatenate([self._held[0], X]), np.concatenate([self._held[1], values])
        if rule is None or pilot_size(total) > rule.pilot:  # a new rule starts from the beginning
            assert held is not None
            (X, values), start, state, far[:] = held, 0, None, True
            rule = fix_rule(self, self._metric, self._smoother, X, values)
        state = rule.advance(state, self.queries, X, values, start)
        far[far] = rule.unreached(self.queries[far], X)

        self._held = (held[0].copy(), held[1].copy()) if held and total < PILOT else None
        self._value_shape = self._value_shape if self.n_seen else shape
        self._columns = self._columns or columns
        self.rule, self._state, self._far, self.n_seen = rule, state, far, total
        return self

    def _checked(self, X: Any, values: Any, columns: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        if columns and self._columns and columns != self._columns:
            raise ValueError(
                f"X has the columns {columns}; expected {self._columns}, in that order"
            )
        X = _rows("X", X, ensure_min_samples=0)
        values = finite_array(
            "values", np.atleast_1d(to_host(values)), ensure_2d=False, ensure_min_samples=0
        )
        if X.shape[1] != self.queries.shape[1]:
            raise ValueError(f"X has {X.shape[1]} columns; queries has {self.queries.shape[1]}")
        if len(values) != len(X):
            raise ValueError(f"values has {len(values)} rows; X has {len(X)}")
        k = int(np.prod(values.shape[1:]))
        if self._state is not None and len(X) and k != len(self._state):
            raise ValueError(f"values has {k} columns, but had {len(self._state)} before")
        require_memory(3 * len(self.queries) * k, "the stream", "split the queries between streams")
        self._metric.check(X, "X")
        return X, values

    @property
    def estimate(self) -> Array:
        """The current estimates, (q,) or (q, k). They are on the GPU if the queries were."""
        if self._state is None:
            raise NotFittedError("the stream has no estimate until update has been given data")
        warn_if_far(self._far)
        estimate = self._state.T.reshape(len(self.queries), *self._value_shape).copy()
        return import_module("cupy").asarray(estimate) if self._on_gpu else estimate


def _rows(name: str, X: Any, **options: Any) -> np.ndarray:
    """A finite matrix. A flat array is one column."""
    if np.ndim(X := to_host(X)) == 0:
        raise ValueError(f"{name} must be an array with one row for each point; got {X!r}")
    X = finite_array(name, X, ensure_2d=np.ndim(X) > 1, **options)
    return X[:, None] if X.ndim == 1 else X


def _column_names(X: Any) -> list[Any]:
    return list(getattr(X, "columns", []))
