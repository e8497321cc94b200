"""What a stream holds under the automatic schedule: two sums at each query, and a sample.

    m(x) = Σ kᵢ(x) g(Yᵢ) / Σ kᵢ(x),    kᵢ(x) = K(d(x, Xᵢ) / hᵢ) / rᵢ

This is recursion (44) with the step aₙ = 1 / Σ kᵢ(x), which each query counts for itself. A step
that is fixed in advance suits only rows in random order. The sums suit any order, and the rule
may change between their terms.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias, cast

import numpy as np

from reprolib._core.backend import chunks
from reprolib.ckme.drift import (
    PILOT,
    Reservoir,
    milestone,
    next_milestone,
    outgrown,
    table,
    unlike,
)
from reprolib.ckme.schedules import TunedSchedule
from reprolib.ckme.tuning import pilot_size, pilot_weights
from reprolib.ckme.update import Rule

RuleFrom: TypeAlias = Callable[[np.ndarray, np.ndarray], Rule]  # from inputs and values
_NEIGHBOURS = 16  # of a query, on which two rules' windows are compared
_TOLERATED = 1.5  # times the present window's width, up to which old terms keep their weight


def _schedule(rule: Rule) -> TunedSchedule:
    return cast(TunedSchedule, rule.schedule)


@dataclass(frozen=True, eq=False)
class Sums:
    """Each array is (k + 1, q): the sums for k columns of values, and last the denominators."""

    queries: np.ndarray
    n: int
    sample: Reservoir
    pilot: np.ndarray  # the sample as it was when it fixed the rule, as a sorted table
    rule: Rule
    base: np.ndarray  # over the pilot, whose first windows are wide enough for any query
    later: np.ndarray  # over all the rows after the first pilot
    widths: np.ndarray  # (q,): their denominators, each term times its window's relative width²

    @classmethod
    def of(cls, queries: np.ndarray, sample: Reservoir, n: int, fix_rule: RuleFrom) -> Self:
        """Start from a sample alone."""
        _, X, values = sample
        rule = fix_rule(X, values)
        _, r, h = rule.schedule(np.arange(1.0, len(X) + 1))
        base = rule.sums(queries, X, values, pilot_weights(r), h)
        if rule.warp is not None:  # just past the pilot's edge, the edge beats those wide windows
            edge = queries.clip(X.min(axis=0), X.max(axis=0))
            past = np.delete(edge != queries, rule.constant, axis=1).any(axis=1)
            if past.any():
                base[:, past] += 0.05 * rule.sums(edge[past], X, values, pilot_weights(r), h)
        base += 1e-12 * np.r_[values.mean(axis=0), 1][:, None]  # for a query that no row reaches
        later, widths = np.zeros_like(base), np.zeros(len(queries))
        return cls(queries, n, sample, table(X, values), rule, base, later, widths)

    def after(self, X: np.ndarray, values: np.ndarray, fix_rule: RuleFrom) -> Self:
        """Take in more rows. At each milestone, see whether the rule still suits the sample."""
        first, total = self.n, self.n + len(X)
        while self.n < total:
            growing = self.n < pilot_size(total)
            stop = pilot_size(total) if growing else min(total, next_milestone(self.n))
            rows = slice(self.n - first, stop - first)
            sample = self.sample.after(X[rows], values[rows], self.n)
            if growing:
                self = self.of(self.queries, sample, stop, fix_rule)
                continue
            _, r, h = _schedule(self.rule)(milestone(self.n))
            added = self.rule.sums(self.queries, X[rows], values[rows], 1 / r, h)
            later, widths = self.later + added, self.widths + added[-1]
            self = replace(self, n=stop, sample=sample, later=later, widths=widths)
            if stop == milestone(stop):
                self = self.reviewed(fix_rule)
        return self

    def reviewed(self, fix_rule: RuleFrom, margin: float = 3.0) -> Self:
        """With a new rule, if the sample has moved away from the pilot."""
        now = table(self.sample.X, self.sample.values)
        if not (unlike(self.pilot, now, margin) or outgrown(self.pilot, now)):
            return self
        fresh = self.of(self.queries, self.sample, self.n, fix_rule)
        if self.n <= PILOT:  # the sample is the whole stream
            return fresh
        # Terms from a window s times too wide have s⁴ times the squared bias, and are s^p times
        # as many. Only the excess is charged, so that a later rule does not charge it again.
        widths = self.widths * self._stretches(fresh.rule)
        excess = np.maximum(1, widths / (_TOLERATED**2 * self.later[-1] + 1e-300))
        old, new = (_schedule(rule)(self.n)[1] for rule in (self.rule, fresh.rule))
        kept = old / new * excess ** (-2 - min(_schedule(fresh.rule).dim, 4) / 2)
        return replace(fresh, later=kept * self.later, widths=kept * widths / excess)

    def _stretches(self, rule: Rule) -> np.ndarray:
        """s² for each query: how much wider its window is than under a new rule.

        It is measured on the rows of the sample that the old rule takes to be nearest.
        """

        def squared(rule: Rule, queries: np.ndarray) -> np.ndarray:
            d2 = rule.metric.squared(rule.coordinates(queries), rule.coordinates(self.sample.X))
            return d2 / _schedule(rule)(self.n)[2] ** 2

        parts = []
        for rows in chunks(len(self.queries), PILOT):
            old, new = (squared(each, self.queries[rows]) for each in (self.rule, rule))
            near = old <= np.partition(old, _NEIGHBOURS, axis=1)[:, _NEIGHBOURS, None]
            before, after = (1e-6 + np.mean(d2, axis=1, where=near) for d2 in (old, new))
            parts.append(np.minimum(after / before, 1e12))
        return np.concatenate(parts)

    def estimates(self) -> np.ndarray:
        total = self.base + self.later
        return total[:-1] / total[-1]

    def far(self) -> np.ndarray:
        """Whether each query is far from the sample, and was in no later row's window."""
        far = self.later[-1] == 0
        far[far] = self.rule.unreached(self.queries[far], self.sample.X)
        return far
