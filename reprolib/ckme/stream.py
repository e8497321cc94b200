"""Recursion (44): conditional means at fixed queries, in constant memory."""

import math
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from reprolib._core.backend import Array, on_gpu
from reprolib._core.memory import require_memory
from reprolib._core.validation import (
    all_or_nothing,
    finite_array,
    input_columns,
    is_auto,
    only_numbers,
    unmasked,
)
from reprolib.ckme.batches import aligned, column_names, from_one_state, in_turn
from reprolib.ckme.drift import PILOT, Reservoir
from reprolib.ckme.sums import Sums
from reprolib.ckme.tuning import check_options, fix_rule, pilot_size
from reprolib.ckme.update import Rule, warn_if_far


class EmbeddingStream:
    """Running estimates of E[values | x] at queries that are known in advance.

    With the automatic schedule the rows may come in any order: each query counts its own steps,
    and the scaling and the bandwidth are tuned again when the stream drifts. With any other, the
    result is that of :class:`RecursiveEmbedding` with ``shuffle=False``, which assumes random
    order. Neither depends on how the stream is cut into batches. Threads may share a stream.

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
    For any number of observations, the stream holds the queries and a few arrays of q × k numbers.
    With the automatic schedule it also holds two samples of 2,048 rows. With any other it holds
    rows only until the first 2,048 have fixed the scaling.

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

    _adapts = False  # these two are also what a stored stream without them means
    _value_names: Sequence[Any] = ()

    def __init__(
        self,
        queries: Any,
        metric: Any = "euclidean",
        smoother: Any = "auto",
        schedule: Any = "auto",
        standardize: bool = True,
        check_conditions: bool = True,
    ) -> None:
        self.queries = self._rows("queries", queries, copy=True)
        self.metric = metric
        self.smoother = smoother
        self.schedule = schedule
        self.standardize = standardize
        self.check_conditions = check_conditions
        self.n_seen = 0
        self.rule: Rule | None = None

        self._metric, self._smoother = check_options(self, self.queries[0])
        self._metric.check(self.queries, "queries")
        self._columns, self._on_gpu = column_names(queries), on_gpu(queries)
        self._adapts = is_auto(schedule)
        self._sums: Sums | None = None  # if it adapts; else the next three hold the recursion
        self._held: tuple[np.ndarray, np.ndarray] | None = None  # until the pilot is complete
        self._state: np.ndarray | None = None
        self._far = np.ones(len(self.queries), dtype=bool)
        self._value_shape: tuple[int, ...] = ()

    @in_turn
    @all_or_nothing
    def update(self, X: Any, values: Any) -> Self:
        """Take in inputs (n, p) and values (n,) or (n, k). A refused batch changes nothing."""
        columns, names = column_names(X), column_names(values)
        X, values = self._checked(X, values, columns)
        if len(X) == 0:
            return self
        values = aligned("values", values, names, self._value_names)
        self._columns, self._value_names = self._columns or columns, self._value_names or names
        self._value_shape = self._value_shape if self.n_seen else values.shape[1:]
        (self._add if self._adapts else self._recur)(X, values.reshape(len(X), -1))
        self.n_seen += len(X)
        return self

    def _fix_rule(self, X: np.ndarray, values: np.ndarray) -> Rule:
        return fix_rule(self, self._metric, self._smoother, X, values, summed=self._adapts)

    def _add(self, X: np.ndarray, values: np.ndarray) -> None:
        if self._sums is None:
            m = pilot_size(len(X))
            sample = Reservoir(np.empty(0), X[:0], values[:0]).after(X[:m], values[:m], 0)
            self._sums = Sums.of(self.queries, sample, m, self._fix_rule)
            X, values = X[m:], values[m:]
        self._sums = self._sums.after(X, values, self._fix_rule)
        self.rule = self._sums.rule

    def _recur(self, X: np.ndarray, values: np.ndarray) -> None:
        total, start, held = self.n_seen + len(X), self.n_seen, None
        state, far = self._state, self._far.copy()
        if start < PILOT:
            held = X, values
            if self._held is not None:
                held = np.concatenate([self._held[0], X]), np.concatenate([self._held[1], values])
        if self.rule is None or pilot_size(total) > self.rule.pilot:  # a new rule starts afresh
            assert held is not None
            (X, values), start, state, far[:] = held, 0, None, True
            self.rule = self._fix_rule(X, values)
        self._state = self.rule.advance(state, self.queries, X, values, start)
        far[far] = self.rule.unreached(self.queries[far], X)
        self._far = far
        self._held = (held[0].copy(), held[1].copy()) if held and total < PILOT else None

    def _rows(self, name: str, X: Any, **options: Any) -> np.ndarray:
        """A finite matrix. A flat array is one column."""
        if np.ndim(X := unmasked(name, X)) == 0:
            raise ValueError(f"{name} must be an array with one row for each point; got {X!r}")
        if np.ndim(X) == 1:
            X = X.to_frame() if hasattr(X, "to_frame") else np.asarray(X)[:, None]
        return finite_array(name, input_columns(self, X, reset=name == "queries"), **options)

    def _checked(self, X: Any, values: Any, columns: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        if columns and self._columns and columns != self._columns:
            raise ValueError(
                f"X has the columns {columns}; expected {self._columns}, in that order"
            )
        X = self._rows("X", X, ensure_min_samples=0)
        values = np.atleast_1d(only_numbers("values", values))
        values = finite_array("values", values, ensure_2d=False, ensure_min_samples=0)
        if X.shape[1] != self.queries.shape[1]:
            raise ValueError(f"X has {X.shape[1]} columns; queries has {self.queries.shape[1]}")
        if len(values) != len(X):
            raise ValueError(f"values has {len(values)} rows; X has {len(X)}")
        k, before = math.prod(values.shape[1:]), math.prod(self._value_shape)
        if self.n_seen and len(X) and k != before:
            raise ValueError(f"values has {k} columns, but had {before} before")
        require_memory(5 * len(self.queries) * k, "the stream", "split the queries between streams")
        self._metric.check(X, "X")
        return X, values

    @property
    @from_one_state
    def estimate(self) -> Array:
        """The current estimates, (q,) or (q, k). They are on the GPU if the queries were."""
        rule, state, far = self.rule, self._state, self._far
        if self._adapts and self._sums is not None:
            # A gross change cannot wait for the next milestone. Reading leaves no trace of this.
            sums = self._sums.reviewed(self._fix_rule, margin=6)
            rule, state, far = sums.rule, sums.estimates(), sums.far()
        if rule is None or state is None:
            raise NotFittedError("the stream has no estimate until update has been given data")
        rule.warn_if_moved(self.queries)
        warn_if_far(far)
        estimate = state.T.reshape(len(self.queries), *self._value_shape).copy()
        return import_module("cupy").asarray(estimate) if self._on_gpu else estimate
