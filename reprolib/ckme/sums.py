"""What a stream holds under the automatic rule: a sample of its rows, and sums at each query.

Whenever n has doubled, the sample tunes a new rule, which takes over the sums. Reading the
estimates does the same on a copy, so they never rest on a stale rule. A sample that is like the
last one would mostly tune the same rule again, so then that work is done ever more rarely.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reprolib._core.stored import record
from reprolib.ckme.adaptive import AdaptiveRule, narrowing, topped_up
from reprolib.ckme.reservoir import PILOT, alike, refilled
from reprolib.ckme.tuning import Options, tune

_AHEAD = 1.5  # the rows up to n take the bandwidth for 1.5 n, which offsets the earlier terms' bias
_POINT = 0.05  # of h²; a window with a smaller mean square radius is as good as a point


@record
@dataclass(frozen=True, eq=False)
class Sums:
    """As in (57), a term is divided by the share r of the rows that its window covers."""

    options: Options
    queries: np.ndarray
    n: int
    sample: np.ndarray  # uniform among the n rows: inputs beside values
    pilot: np.ndarray  # the sample as it was when it tuned the rule
    rule: AdaptiveRule
    since: int  # the n at which it did
    widths: np.ndarray  # (q,): the rule's h² for a sample
    sums: np.ndarray  # (k + 1, q): for k columns of values, and last the denominators
    far: np.ndarray  # whether no later row has come near each query

    @classmethod
    def of(cls, options: Options, queries: np.ndarray, n: int, sample: np.ndarray) -> Self:
        """Over the sample alone. Later rows may fill a gap in it, so no window stays that wide."""
        X, values = np.hsplit(sample, [queries.shape[1]])
        rule, far = tune(options, X, values, stream=True), np.ones(len(queries), bool)
        widths, sums = rule.base(queries, X, values)
        widths = np.minimum(widths, rule.widest)
        return cls(options, queries, n, sample, sample, rule, n, widths, sums, far)

    def after(self, X: np.ndarray, values: np.ndarray) -> Self:
        """Take in more rows. They are cut where n doubles."""
        while len(X):
            end, far = max(PILOT, 2 ** self.n.bit_length()), self.far.copy()
            (rows, X), (targets, values) = (np.split(A, [end - self.n]) for A in (X, values))
            share, narrow = narrowing(self.rule.schedule, _AHEAD * end)
            added = self.rule.sums(self.queries, rows, targets, self.widths * narrow) / share
            far[far] = self.rule.unreached(self.queries[far], rows)
            n, sample = self.n + len(rows), refilled(self.sample, np.c_[rows, targets], self.n)
            self = replace(self, n=n, sample=sample, sums=self.sums + added, far=far)
            self = self.retuned if n == end else self
        return self

    @cached_property
    def retuned(self) -> Self:
        is_due = self.n * PILOT >= 4 * max(self.since, PILOT) ** 2  # at 8,192, at 131,072, …
        if self.n == self.since or not is_due and alike(self.pilot, self.sample):
            return self
        new = self.of(self.options, self.queries, self.n, self.sample)
        return replace(new, sums=new.sums + self.sums * self._trust(new), far=self.far)

    def _trust(self, new: Self) -> np.ndarray:
        """The share of its sums that each query keeps, from both windows on the sample.

        An old window that is s times as wide, by the new rule's distance, has s⁴ times the squared
        bias. Its terms are divided by that, and by how many times more rows it covers.
        """
        X = self.sample[:, : self.queries.shape[1]]
        U, u = new.rule.coordinates(X), new.rule.coordinates(self.queries).T
        terms = np.c_[U, (U * U).sum(axis=1)]
        sums = np.array([s.rule.sums(self.queries, X, terms, s.widths) for s in (self, new)])
        covered, radii = sums[:, -1] + 1e-30, np.array([self.widths, new.widths])
        if new.rule.scales is not None:  # the windows differ in shape, and end with the data
            squares = sums[:, -2] - 2 * (sums[:, :-2] * u).sum(axis=1) + (u * u).sum(0) * covered
            radii = (squares / covered).clip(0) + _POINT * new.widths
        return np.minimum(covered[1] / covered[0], 1) * np.minimum(radii[1] / radii[0], 1) ** 2

    @cached_property
    def reading(self) -> tuple[AdaptiveRule, np.ndarray, np.ndarray]:
        """The rule, the estimates (k, q), and whether no row has come near each query."""
        now, far = self.retuned, self.far.copy()
        (X, values), sums = np.hsplit(self.sample, [self.queries.shape[1]]), now.sums
        far[far] = now.rule.unreached(self.queries[far], X)
        if now.n > now.since:
            share, _ = narrowing(now.rule.schedule, now.n)
            sums = topped_up(sums * share, now.rule.base(self.queries, X, values)[1])
        return now.rule, sums[:-1] / sums[-1], far
