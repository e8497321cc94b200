"""The evidence for a claim: checks, controls and premises."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

KINDS = ("identity", "bound", "rate", "distribution", "coverage")
MIME_TYPE = "application/vnd.reprolib+json"  # carries records inside an executed notebook
BAD_VERDICTS = ("failed", "inconclusive")
DECIDED = ("confirmed", "corrected", "not-reproduced")
EXACT = "exact; 1 is true"  # the note of a statement that has no numbers to compare
HALF_JUDGED = "too few replicates to judge both sides, so draw more"

PRECISION = 0.05
# The terms that a resolution can be in, and the share of the precision that each must reach.
TERMS = dict(relative=1, spread=1, correlation=1, absolute=1, exponent=0.5, probability=0.2)

Record = Mapping[str, Any]  # a check or a claim, as results.json stores it


@dataclass(frozen=True)
class Check:
    """One comparison of a measurement with its oracle.

    It passes when ``measured`` is within ``tolerance`` of ``expected``, on both sides or on the
    one that ``side`` names. Where many quantities were compared at once, the record holds the
    one nearest to failing. ``z`` is its standardised error, before any allowance for bias.
    ``slack`` is the factor that a bound has to spare. Where ``unsuited`` says why the samples do
    not suit the test, the check neither passes nor fails.

    Two tables are not stored. ``compared`` has a row (measured, expected, tolerance) for each
    quantity. ``widths`` has each tolerance in the reader's terms, as a row (sampling error,
    allowance) under the name of those terms.
    """

    name: str
    kind: str
    measured: float
    expected: float
    tolerance: float
    passed: bool
    side: str = "both"
    comparisons: int = 1
    z: float | None = None
    note: str = ""
    control: bool = False
    printed: bool = False
    experiment: bool = False
    remedy: str = ""
    compared: np.ndarray | None = field(default=None, repr=False, compare=False)
    supporting: bool = False
    unsuited: str = ""
    slack: float | None = None
    replicates: int | None = None
    widths: dict[str, np.ndarray] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}; got {self.kind!r}")
        if not self.widths:  # built by hand, and no finer than the gap that it let pass
            gap = abs(self.measured - self.expected) * (bool(self.passed) and self.side == "both")
            width = np.array([[0, max(self.tolerance, gap) / (abs(self.expected) or 1)]])
            self.widths["relative" if self.expected else "absolute"] = width

    def __bool__(self) -> bool:
        return self.passed

    @property
    def terms(self) -> str:
        """What ``resolution`` is in: relative, spread, correlation, exponent, and so on."""
        found = resolutions([self])
        return max(found, key=lambda terms: found[terms] / TERMS[terms])

    @property
    def resolution(self) -> float:
        """The coarsest tolerance among the comparisons, allowance included, in ``terms``."""
        return resolutions([self])[self.terms]

    def to_json(self) -> dict[str, object]:
        """The record as strict JSON, where a number that is not finite is null."""
        always = ("name", "measured", "expected", "tolerance", "passed", "z", "control")
        stored = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        kept = {key: value for key, value in stored.items() if value or key in always}
        return strict(kept | {"resolution": self.resolution, "terms": self.terms})


def strict(values: Mapping[str, object]) -> dict[str, object]:
    """The same, with None for each number that is not finite."""
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in values.items()
    }


def resolutions(checks: Iterable[Check]) -> dict[str, float]:
    """The coarsest resolution among these checks, in each of the terms that they use."""
    found: dict[str, float] = {}
    for check in checks:
        for terms, widths in check.widths.items():
            found[terms] = max(found.get(terms, 0.0), float(widths.sum(axis=1).max()))
    return {terms: found[terms] for terms in TERMS if terms in found}


def margin(record: Record) -> float:
    """A stored check's error in tolerances: it passes up to 1. NaN if there is no such ratio."""
    if None in (record["measured"], record["expected"]) or not record["tolerance"]:
        return math.nan
    gap = record["measured"] - record["expected"]
    excess = {"both": abs(gap), "at_most": gap, "at_least": -gap}[record["side"]]
    return excess / record["tolerance"]


def rejected(check: Check) -> bool:
    """NaN fails every test, so a control that computed NaN shows nothing of the test's power."""
    gap = check.measured - check.expected
    is_number = math.isinf(gap) or not math.isnan(gap + check.tolerance)
    return is_number and not (check.passed or check.unsuited)


def _marked(check: Check, **marks: Any) -> Check:
    if not isinstance(check, Check):
        raise TypeError(f"control(...) and supporting(...) take one check; got {check!r}")
    return replace(check, **marks)


def control(
    check: Check, *, printed: bool = False, experiment: bool = False, remedy: str = ""
) -> Check:
    """Mark a check as a wrong variant, which the test must reject.

    ``printed`` marks a statement as it was published, and ``experiment`` the reported outcome
    of a published experiment. ``remedy`` tells a reader what to change if it is not rejected.
    """
    check = _marked(check, control=True, printed=printed, experiment=experiment)
    return replace(check, remedy="" if rejected(check) else remedy)


def supporting(check: Check) -> Check:
    """Mark a check that can fail its claim, but is left out of the claim's resolution.

    If its samples suit only one side of the test, it is judged on that side alone.
    """
    check = _marked(check, supporting=True)
    if check.unsuited == HALF_JUDGED:
        return replace(check, passed=True, unsuited="", note="judged on one side only")
    return check


@dataclass(frozen=True)
class Premise:
    """What some checks take for granted. It is computed from the settings, never from a sample."""

    holds: bool
    verdict: str
    reason: str

    def __bool__(self) -> bool:
        return self.holds

    def guard(self, *evidence: "Evidence") -> tuple["Evidence", ...]:
        """The evidence that rests on this premise or, if it does not hold, the premise itself."""
        return evidence if self.holds else (self,)


Evidence = Check | Premise | Iterable["Evidence"]


def _all(holds: ArrayLike) -> bool:
    return all(map(_all, holds)) if isinstance(holds, Iterator) else bool(np.all(holds))


def hypothesis(holds: ArrayLike, reason: str) -> Premise:
    """A theorem's hypothesis. A model that breaks it gets ``not-applicable``, for this reason."""
    return Premise(_all(holds), "not-applicable", reason)


def within_reach(holds: ArrayLike, reason: str) -> Premise:
    """The oracle's word that the run is large enough to tell. If not, it is ``inconclusive``."""
    return Premise(_all(holds), "inconclusive", reason)
