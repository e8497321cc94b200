"""What a stream holds under the automatic schedule: two sums at each query, and a sample.

    m(x) = Σ kᵢ(x) g(Yᵢ) / Σ kᵢ(x),    kᵢ(x) = K(d(x, Xᵢ) / hᵢ) / rᵢ

This is recursion (44) with the step aₙ = 1 / Σ kᵢ(x), which each query counts for itself. A step
that is fixed in advance suits only rows in random order. The sums suit any order, and the rule
may change between their terms.
"""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from reprolib._core.backend import chunks
from reprolib._core.stored import record
from reprolib.ckme.drift import PILOT, Reservoir, milestone, next_milestone, outgrown, table, unlike
from reprolib.ckme.schedules import TunedSchedule, evaluate
from reprolib.ckme.tuning import Options, fix_rule, pilot_weights
from reprolib.ckme.update import Rule

_NEIGHBOURS = 16  # of a query, on which two rules' windows are compared
_TOLERATED = 1.5  # times the present window's width, up to which old terms keep their weight


@record
@dataclass(frozen=True, eq=False)
class Sums:
    """Each array is (k + 1, q): the sums for k columns of values, and last the denominators."""

    options: Options
    queries: np.ndarray
    n: int
    sample: Reservoir
    pilot: np.ndarray  # the sample as it was when it fixed the rule, as a sorted table
    rule: Rule
    base: np.ndarray  # over the pilot, whose first windows are wide enough for any query
    later: np.ndarray  # over all the rows after the first pilot
    widths: np.ndarray  # (q,): their denominators, each term times its window's relative width²

    @classmethod
    def of(cls, options: Options, queries: np.ndarray, sample: Reservoir, n: int) -> Self:
        """Start from a sample of the first n rows."""
        _, X, values = sample
        rule = fix_rule(options, X, values)
        _, r, h = evaluate(rule.schedule, np.arange(1.0, len(X) + 1))
        base = rule.sums(queries, X, values, pilot_weights(r), h)
        if rule.inputs.bends:  # just past the pilot's edge, the edge beats those wide windows
            edge = queries.clip(X.min(axis=0), X.max(axis=0))
            if (past := ((edge != queries) & rule.inputs.varies).any(axis=1)).any():
                base[:, past] += 0.05 * rule.sums(edge[past], X, values, pilot_weights(r), h)
        base += 1e-12 * np.r_[values.mean(axis=0), 1][:, None]  # for a query that no row reaches
        later, widths = np.zeros_like(base), np.zeros(len(queries))
        return cls(options, queries, n, sample, table(X, values), rule, base, later, widths)

    @property
    def schedule(self) -> TunedSchedule:
        return cast(TunedSchedule, self.rule.schedule)

    def after(self, X: np.ndarray, values: np.ndarray) -> Self:
        """Take in more rows. The bandwidth moves, and the rule is reviewed, at each milestone."""
        while len(X):
            count = min(len(X), next_milestone(self.n) - self.n)
            rows, X, values = (X[:count], values[:count]), X[count:], values[count:]
            _, r, h = self.schedule(milestone(self.n))
            added = self.rule.sums(self.queries, *rows, 1 / r, h)
            sample = self.sample.after(*rows, self.n)
            later, widths = self.later + added, self.widths + added[-1]
            self = replace(self, n=self.n + count, sample=sample, later=later, widths=widths)
            if self.n == milestone(self.n):
                self = self.reviewed(margin=3)
        return self

    def reviewed(self, margin: float) -> Self:
        """These sums or, if the sample has moved away from the pilot, those of a new rule."""
        now = table(self.sample.X, self.sample.values)
        if not (unlike(self.pilot, now, margin) or outgrown(self.pilot, now)):
            return self
        fresh = self.of(self.options, self.queries, self.sample, self.n)
        return fresh._inheriting(self) if self.n > PILOT else fresh  # else the sample is every row

    def _inheriting(self, old: "Sums") -> Self:
        """With the later terms of an old rule, discounted where its window was too wide.

        Terms from a window s times too wide have s⁴ times the squared bias, and are s^p times as
        many, so they keep the share s^−(4 + p). A later rule does not charge the same excess again.
        """
        blocks = chunks(len(self.queries), PILOT)
        widths = old.widths * np.concatenate([self._stretch(old, rows) for rows in blocks])
        excess = np.maximum(1, widths / (_TOLERATED**2 * old.later[-1] + 1e-300))  # s²
        gain = old.schedule(self.n)[1] / self.schedule(self.n)[1]  # from the old 1 / r to the new
        kept = gain * excess ** (-2 - min(self.schedule.dim, 4) / 2)
        return replace(self, later=kept * old.later, widths=kept * widths / excess)

    def _stretch(self, old: "Sums", rows: slice) -> np.ndarray:
        """(old window / new window)² for some queries, measured on their old nearest neighbours."""
        then, now = old._squared_distances(rows), self._squared_distances(rows)
        near = then <= np.partition(then, _NEIGHBOURS, axis=1)[:, _NEIGHBOURS, None]
        before, after = (1e-6 + np.mean(d2, axis=1, where=near) for d2 in (then, now))
        return np.minimum(after / before, 1e12)

    def _squared_distances(self, rows: slice) -> np.ndarray:
        """From some queries to the sample, in units of the present bandwidth."""
        points = map(self.rule.coordinates, (self.queries[rows], self.sample.X))
        return self.rule.metric.squared(*points) / self.schedule(self.n)[2] ** 2

    def read(self) -> tuple[Rule, np.ndarray, np.ndarray]:
        """The rule, the estimates (k, q), and whether no row has come near each query."""
        sums = self.reviewed(margin=6)  # a gross change cannot wait for the next milestone
        total, far = sums.base + sums.later, sums.later[-1] == 0
        far[far] = sums.rule.unreached(self.queries[far], self.sample.X)
        return sums.rule, total[:-1] / total[-1], far
