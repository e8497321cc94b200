"""Decide a claim numerically: checks against an oracle, controls, and a computed verdict.

Nothing here knows about any one paper.
"""

from reprolib.checks.counts import bound, coverage, frequencies
from reprolib.checks.display import literal, say, table
from reprolib.checks.exact import at_most, exactly, identity
from reprolib.checks.laws import distribution, quantile, two_sample
from reprolib.checks.means import estimate, mean, paired, rate
from reprolib.checks.moments import covariance, normality, variance
from reprolib.checks.parameters import (
    Choice,
    Count,
    Flag,
    ListOf,
    ParameterError,
    Parsed,
    Real,
    Text,
    require,
)
from reprolib.checks.records import Check, Premise, control, hypothesis, supporting, within_reach
from reprolib.checks.replication import replicate
from reprolib.checks.run import Run, start
from reprolib.checks.sampling import LEVEL
from reprolib.checks.trends import exponent, fit_slope, limit, slope
from reprolib.checks.verdicts import verdict

__all__ = [
    "LEVEL", "Check", "Choice", "Count", "Flag", "ListOf", "ParameterError", "Parsed", "Premise",
    "Real", "Run", "Text", "at_most", "bound", "control", "covariance", "coverage", "distribution",
    "estimate", "exactly", "exponent", "fit_slope", "frequencies", "hypothesis", "identity",
    "limit", "literal", "mean", "normality", "paired", "quantile", "rate", "replicate", "require",
    "say", "slope", "start", "supporting", "table", "two_sample", "variance", "verdict",
    "within_reach",
]  # fmt: skip
