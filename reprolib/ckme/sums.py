"""What a stream holds under the automatic rule: a sample of its rows, and sums at each query.

Whenever n has grown fourfold, the sample tunes a new rule, which takes over the sums. Reading the
estimates does the same on a copy, so they never rest on a stale rule.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reprolib._core.stored import record
from reprolib._core.validation import location_and_scale
from reprolib.ckme.adaptive import AdaptiveRule, narrowing, topped_up
from reprolib.ckme.reservoir import PILOT, milestone, refilled
from reprolib.ckme.schedules import evaluate
from reprolib.ckme.tuning import Options, tune
from reprolib.ckme.update import Rule

_AHEAD = 2  # the rows up to n take the bandwidth for 2n, which offsets the earlier terms' bias


@record
@dataclass(frozen=True, eq=False)
class Reservoir:
    """A uniform sample of the first n rows. It tunes its rule only if that is asked for."""

    options: Options
    n: int
    X: np.ndarray
    values: np.ndarray

    def after(self, X: np.ndarray, values: np.ndarray) -> Self:
        X, values, count = *refilled((self.X, self.values), (X, values), self.n), len(X)
        return type(self)(self.options, self.n + count, X, values)

    @cached_property
    def rule(self) -> AdaptiveRule:
        return tune(self.options, self.X, self.values, stream=True)


@record
@dataclass(frozen=True, eq=False)
class Sums:
    queries: np.ndarray
    sample: Reservoir
    pilot: Reservoir  # the sample as it was at the last milestone
    rule: Rule
    since: int  # the n at which the rule took over
    widths: np.ndarray  # (q,): the rule's h² for a sample
    sums: np.ndarray  # (k + 1, q): for k columns of values, and last the denominators
    far: np.ndarray  # whether no later row has come near each query

    @classmethod
    def of(cls, queries: np.ndarray, sample: Reservoir, pilot: Reservoir) -> Self:
        """Over the sample alone. Later rows may fill a gap in it, so no window stays that wide."""
        widths, sums = pilot.rule.base(queries, sample.X, sample.values)
        widths, far = np.minimum(widths, pilot.rule.widest), np.ones(len(queries), bool)
        return cls(queries, sample, pilot, pilot.rule, sample.n, widths, sums, far)

    def after(self, X: np.ndarray, values: np.ndarray) -> Self:
        """Take in more rows. They are cut where a rule ends, and at their last milestone."""
        while len(X):
            n = self.sample.n
            end = PILOT * 4 ** max(0, n.bit_length() // 2 - 5)  # 2,048, 8,192, 32,768, …
            stop = min(n + len(X), end)
            count = milestone(stop) - n if milestone(stop) > n else stop - n
            rows, X, values = (X[:count], values[:count]), X[count:], values[count:]
            h2 = self.widths * narrowing(self.rule.schedule, _AHEAD * end)
            added, sample = self.rule.sums(self.queries, *rows, h2), self.sample.after(*rows)
            pilot = sample if sample.n == milestone(sample.n) else self.pilot
            far = self.far.copy()
            far[far] = self.rule.unreached(self.queries[far], rows[0])
            self = replace(self, sample=sample, pilot=pilot, sums=self.sums + added, far=far)
            self = self.retuned if sample.n == end else self
        return self

    @cached_property
    def retuned(self) -> Self:
        new = self.of(self.queries, self.sample, self.pilot)
        kept = self.sums * self._trust(self.pilot.rule, new.sums)
        return replace(new, sums=topped_up(kept, new.sums), far=self.far)

    def _trust(self, rule: AdaptiveRule, new: np.ndarray) -> np.ndarray:
        """The share of its sums that each query keeps, from both windows' sums over the sample.

        Terms are weighted by 1 / r, as in (57), where r is the share of the rows that their window
        covers. They count for less if the old window's mean misses the new one's by more than
        noise would, since that shows a bias.
        """
        n, X, values = self.sample.n, self.sample.X, self.sample.values
        old = self.rule.sums(self.queries, X, values, self.widths) + 1e-9 * new
        gaps = (old[:-1] / old[-1] - new[:-1] / new[-1]).T / location_and_scale(values)[1]
        variance = rule.noise * rule.smoother(np.zeros(1)) * (1 / old[-1] + 1 / new[-1])
        r = evaluate(rule.schedule, np.array([n / 4, n]))[1]
        covered = r[1] / r[0] * np.minimum(new[-1] / old[-1], 1)
        return covered * np.exp(-0.5 * (gaps**2).mean(axis=1) / variance)

    def read(self) -> tuple[Rule, np.ndarray, np.ndarray]:
        """The rule, the estimates (k, q), and whether no row has come near each query."""
        now, far = self if self.since == self.sample.n else self.retuned, self.far.copy()
        far[far] = now.rule.unreached(self.queries[far], self.sample.X)
        return now.rule, now.sums[:-1] / now.sums[-1], far
