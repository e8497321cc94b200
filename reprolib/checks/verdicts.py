"""How a claim's verdict and resolution follow from its evidence."""

import math
from collections.abc import Iterable

import numpy as np

from reprolib.checks import records
from reprolib.checks.display import plus_minus, rounded
from reprolib.checks.records import PRECISION, TERMS, Check, Evidence, Premise, Record, rejected

HEADROOM = 1.2  # on the replicates that would do, since a run only estimates its own spread


class ClaimError(ValueError):
    """A claim is written so that it cannot be judged."""


def flatten(evidence: Evidence) -> list[Check | Premise]:
    """The checks and premises in lists of any depth. Anything else is refused."""
    if isinstance(evidence, Check | Premise):
        return [evidence]
    if isinstance(evidence, str | np.ndarray) or not isinstance(evidence, Iterable):
        raise ClaimError(f"evidence must be checks and premises; got {evidence!r}")
    return [item for part in evidence for item in flatten(part)]


def _repeats_factor(check: Check, precision: float) -> float:
    """The factor f on the replicates at which sampling error / √f + allowance is as asked."""
    factor = 0.0
    for terms, widths in check.widths.items():
        sampling, allowance = widths.clip(0).T
        room = precision * TERMS[terms] * (1 + 1e-9) - allowance
        factor = max(factor, ((sampling / room) ** 2).max() if (room > 0).all() else math.inf)
    return float(factor)


def _why_coarse(check: Check, precision: float) -> str:
    factor = HEADROOM * _repeats_factor(check, precision)
    if math.isinf(check.resolution):
        return f"“{check.name}” has no finite resolution: raise the replicates, or give it a unit"
    if math.isinf(factor):
        remedy = "its allowance alone is too large, so raise n or refine the oracle"
    elif check.replicates:
        needed = rounded(factor * check.replicates)
        remedy = f"about {needed} replicates would do, in place of {check.replicates:,}"
    else:
        remedy = f"about {rounded(factor)} times the replicates would do"
    found = plus_minus(check.resolution, check.terms)
    asked = plus_minus(precision * TERMS[check.terms], check.terms)
    return f"“{check.name}” resolves {found}, where {asked} is asked: {remedy}"


def _why_accepted(check: Check) -> str:
    if not check.passed:
        return f"the control “{check.name}” is not a number"
    exact = "these settings make it too like the right variant"
    remedy = check.remedy or (exact if check.z is None else "raise the number of replicates")
    return f"the control “{check.name}” was not rejected: {remedy}"


def _outcome(checks: list[Check], broken: list[Premise], coarse: list[str]) -> tuple[str, str]:
    """A failed check outranks every premise and every doubt, so that none can hide it."""
    controls = [check for check in checks if check.control]
    if not all(check.passed or check.unsuited for check in checks if not check.control):
        return "failed", ""
    if unmet := [premise.reason for premise in broken if premise.verdict == "not-applicable"]:
        return "not-applicable", "; ".join(dict.fromkeys(unmet))
    doubts = [premise.reason for premise in broken]
    doubts += [f"the samples do not suit “{c.name}”: {c.unsuited}" for c in checks if c.unsuited]
    doubts += [_why_accepted(c) for c in controls if not (rejected(c) or c.unsuited)]
    if doubts + coarse:
        return "inconclusive", "; ".join(dict.fromkeys(doubts + coarse))
    if any(check.experiment for check in controls):
        return "not-reproduced", ""
    return "corrected" if any(check.printed for check in controls) else "confirmed", ""


def judge(evidence: Evidence, precision: float = PRECISION) -> Record:
    """A claim's record: its verdict, its resolution and, if it is undecided, the reason."""
    if not 0 < precision < math.inf:
        raise ClaimError(f"precision must be a positive fraction, such as 0.05; got {precision!r}")
    items = flatten(evidence)
    broken = [item for item in items if isinstance(item, Premise) and not item.holds]
    checks = [item for item in items if isinstance(item, Check)]
    counted = [check for check in checks if not (check.control or check.supporting)]
    if not broken and not (counted and any(check.control for check in checks)):
        raise ClaimError(
            "a claim needs at least one check and at least one control: test the statement, "
            "outside supporting(...), and put a wrong variant through the same test, inside "
            "control(...)"
        )
    factor = max((_repeats_factor(check, precision) for check in counted), default=0.0)
    coarse = [c for c in counted if _repeats_factor(c, precision) > 1 and not c.unsuited]
    outcome, reason = _outcome(checks, broken, [_why_coarse(c, precision) for c in coarse])
    found = records.resolutions(counted)
    record = {
        "verdict": outcome,
        "checks": [check.to_json() for check in checks],
        "resolution": found.get("relative"),
        "resolutions": records.strict(found),
        "precision": float(precision),
        "slack": max((check.slack for check in counted if check.slack), default=None),
        "repeats_factor": HEADROOM * factor,
    }
    return records.strict(record | ({"reason": reason} if reason else {}))


def verdict(checks: Evidence, precision: float = PRECISION) -> str:
    """Compute a claim's verdict from its checks, its controls and their premises.

    A claim whose resolution is coarser than ``precision`` is ``inconclusive``. That asks for
    half as much in an exponent, and a fifth as much in a probability.
    """
    return judge(checks, precision)["verdict"]
