"""Decide a claim numerically: checks against an oracle, controls, and a computed verdict.

Nothing here knows about any one paper.
"""

from reprolib.checks.comparison import LEVEL
from reprolib.checks.counts import bound, coverage, frequencies
from reprolib.checks.display import literal, say, table
from reprolib.checks.exact import at_most, exactly, exponent, identity
from reprolib.checks.laws import covariance, distribution, normality, variance
from reprolib.checks.means import estimate, fit_slope, mean, rate, slope
from reprolib.checks.parameters import (
    Choice,
    Count,
    Flag,
    ParameterError,
    Parsed,
    Real,
    Text,
    require,
)
from reprolib.checks.records import Check, Premise, control, hypothesis, verdict, within_reach
from reprolib.checks.replication import replicate
from reprolib.checks.run import Run, start

__all__ = [
    "LEVEL", "Check", "Choice", "Count", "Flag", "ParameterError", "Parsed", "Premise", "Real",
    "Run", "Text", "at_most", "bound", "control", "covariance", "coverage", "distribution",
    "estimate", "exactly", "exponent", "fit_slope", "frequencies", "hypothesis", "identity",
    "literal", "mean", "normality", "rate", "replicate", "require", "say", "slope", "start",
    "table", "variance", "verdict", "within_reach",
]  # fmt: skip
