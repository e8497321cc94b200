"""What a check records, and how a claim's verdict follows from its records."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

KINDS = ("identity", "bound", "rate", "distribution", "coverage")
MIME_TYPE = "application/vnd.reprolib+json"  # carries records inside an executed notebook
BAD_VERDICTS = ("failed", "inconclusive")


@dataclass(frozen=True)
class Check:
    """One comparison of a measurement with its oracle.

    It passes when ``measured`` is within ``tolerance`` of ``expected``, on both sides or on the
    one that ``side`` names. Where many quantities were compared at once, the record holds the
    one nearest to failing. ``z`` is its standardised error, before any allowance for bias.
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

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}; got {self.kind!r}")

    def __bool__(self) -> bool:
        return self.passed

    def to_json(self) -> dict[str, Any]:
        """The record as strict JSON, where a number that is not finite is null."""
        return {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in asdict(self).items()
            if value or key not in ("printed", "experiment", "note")
        }


def control(check: Check, *, printed: bool = False, experiment: bool = False) -> Check:
    """Mark a check as a wrong variant, which the test must reject.

    ``printed`` marks a statement as it was published, and ``experiment`` the reported outcome
    of a published experiment.
    """
    return replace(check, control=True, printed=printed, experiment=experiment)


def verdict(checks: Sequence[Check]) -> str:
    """Compute a claim's verdict from its checks and controls."""
    controls = [check for check in checks if check.control]
    if not controls or len(controls) == len(checks):
        raise ValueError("a claim needs at least one check and at least one control")
    if not all(check.passed for check in checks if not check.control):
        return "failed"
    # NaN fails every test, so a control that computed NaN shows nothing about the test's power.
    if any(c.passed or math.isnan(c.measured - c.expected) for c in controls):
        return "inconclusive"
    if any(check.experiment for check in controls):
        return "not-reproduced"
    return "corrected" if any(check.printed for check in controls) else "confirmed"
