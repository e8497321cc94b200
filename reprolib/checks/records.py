"""What a check records, and how a claim's verdict follows from its records."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

KINDS = ("identity", "bound", "rate", "distribution", "coverage")
MIME_TYPE = "application/vnd.reprolib+json"  # carries records inside an executed notebook
BAD_VERDICTS = ("failed", "inconclusive")
DECIDED = ("confirmed", "corrected", "not-reproduced")
EXACT = "exact; 1 is true"  # the note of a statement that has no numbers to compare


class ClaimError(ValueError):
    """A claim is written so that it cannot be judged."""


@dataclass(frozen=True)
class Check:
    """One comparison of a measurement with its oracle.

    It passes when ``measured`` is within ``tolerance`` of ``expected``, on both sides or on the
    one that ``side`` names. Where many quantities were compared at once, the record holds the
    one nearest to failing. ``z`` is its standardised error, before any allowance for bias.
    ``compared`` holds them all, as rows of (measured, expected, tolerance), and is not stored.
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
    compared: Any = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}; got {self.kind!r}")

    def __bool__(self) -> bool:
        return self.passed

    def to_json(self) -> dict[str, Any]:
        """The record as strict JSON, where a number that is not finite is null."""
        return {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in vars(self).items()
            if key != "compared"
            and (value or key not in ("printed", "experiment", "note", "remedy"))
        }


def margin(record: Mapping[str, Any]) -> float:
    """A stored check's error in tolerances: it passes up to 1. NaN if there is no such ratio."""
    if None in (record["measured"], record["expected"]) or not record["tolerance"]:
        return math.nan
    gap = record["measured"] - record["expected"]
    return {"both": abs(gap), "at_most": gap, "at_least": -gap}[record["side"]] / record[
        "tolerance"
    ]


def control(
    check: Check, *, printed: bool = False, experiment: bool = False, remedy: str = ""
) -> Check:
    """Mark a check as a wrong variant, which the test must reject.

    ``printed`` marks a statement as it was published, and ``experiment`` the reported outcome
    of a published experiment. ``remedy`` tells a reader what to change if it is not rejected.
    """
    remedy = "" if _rejected(check) else remedy
    return replace(check, control=True, printed=printed, experiment=experiment, remedy=remedy)


@dataclass(frozen=True)
class Premise:
    """What some checks take for granted. It is computed from the settings, never from a sample."""

    holds: bool
    verdict: str
    reason: str

    def __bool__(self) -> bool:
        return self.holds

    def guard(self, *evidence: "Check | Premise") -> tuple["Check | Premise", ...]:
        """The evidence that rests on this premise or, if it does not hold, the premise itself."""
        return evidence if self.holds else (self,)


def hypothesis(holds: Any, reason: str) -> Premise:
    """A theorem's hypothesis. A model that breaks it gets ``not-applicable``, for this reason."""
    return Premise(bool(holds), "not-applicable", reason)


def within_reach(holds: Any, reason: str) -> Premise:
    """The oracle's word that the run is large enough to tell. If not, it is ``inconclusive``."""
    return Premise(bool(holds), "inconclusive", reason)


def _rejected(check: Check) -> bool:
    # NaN fails every test, so a control that computed NaN shows nothing about the test's power.
    return not check.passed and not math.isnan(check.measured - check.expected)


def _why_accepted(check: Check) -> str:
    if not check.passed:
        return f"the control “{check.name}” is not a number"
    exact = "these settings make it too like the right variant"
    remedy = check.remedy or (exact if check.z is None else "raise the number of replicates")
    return f"the control “{check.name}” was not rejected: {remedy}"


def judge(evidence: Sequence[Check | Premise]) -> tuple[str, str]:
    """A claim's verdict and, where the run leaves the claim undecided, the reason.

    A failed check outranks every premise, so no premise can hide one.
    """
    broken = [item for item in evidence if isinstance(item, Premise) and not item.holds]
    checks = [item for item in evidence if isinstance(item, Check)]
    controls = [check for check in checks if check.control]
    if not broken and (not controls or len(controls) == len(checks)):
        raise ClaimError(
            "a claim needs at least one check and at least one control: test the statement, and "
            "put a wrong variant through the same test, inside control(...)"
        )
    if not all(check.passed for check in checks if not check.control):
        return "failed", ""
    weak = [within_reach(False, _why_accepted(c)) for c in controls if not _rejected(c)]
    for outcome in ("not-applicable", "inconclusive"):
        if reasons := [premise.reason for premise in broken + weak if premise.verdict == outcome]:
            return outcome, "; ".join(dict.fromkeys(reasons))
    if any(check.experiment for check in controls):
        return "not-reproduced", ""
    return "corrected" if any(check.printed for check in controls) else "confirmed", ""


def verdict(checks: Sequence[Check | Premise]) -> str:
    """Compute a claim's verdict from its checks, its controls and their premises."""
    return judge(checks)[0]
