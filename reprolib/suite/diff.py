"""``reprolib diff``: the verdicts and the numbers that moved between two runs."""

import math
from collections import Counter
from collections.abc import Mapping

from reprolib.checks.records import Record
from reprolib.suite import results
from reprolib.suite.templates import render


def _checks(run: results.Results) -> dict[str, Record]:
    found, seen = dict[str, Record](), Counter[str]()
    for entry in results.entries(run):
        for check in entry["checks"]:
            name = f"{entry['id']}: {'control: ' * check['control']}{check['name']}"
            seen[name] += 1
            found[name + f" ({seen[name]})" * (seen[name] > 1)] = check
    return found


def _recorded(run: results.Results) -> dict[str, float | None]:
    each = ((nb["name"], results.numbers(nb["measurements"])) for nb in run.get("notebooks", []))
    return {f"{notebook}: {name}": x for notebook, numbers in each for name, x in numbers.items()}


def _differ(a: object, b: object) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return not math.isclose(a, b, rel_tol=1e-9)  # beyond rounding
    return a != b


def _moved(old: Mapping[str, object], new: Mapping[str, object]) -> dict[str, tuple]:
    pairs = {key: (old.get(key, "absent"), new.get(key, "absent")) for key in {**old, **new}}
    return {key: pair for key, pair in pairs.items() if _differ(*pair)}


def _error(check: Record) -> float:
    measured, expected, z = (check[key] or 0 for key in ("measured", "expected", "z"))
    return z and abs((measured - expected) / z)


def standard_errors(old: Record, new: Record) -> float | None:
    """How far a check's gap to its oracle moved, in standard errors for two independent runs.

    With R replicates, a gap of z standard errors is z σ / √R. So the move is

        (z₂ / √R₂ − z₁ / √R₁) / √(1 / R₁ + 1 / R₂).

    Where R is not recorded, a standard error is the gap over z.
    """
    if old.get("z") is None or new.get("z") is None:
        return None
    if old.get("replicates") and new.get("replicates"):
        a, b = old["replicates"] ** -0.5, new["replicates"] ** -0.5
    else:
        a, b = _error(old) or _error(new) or 1, _error(new) or _error(old) or 1
    return (new["z"] * b - old["z"] * a) / math.hypot(a, b)


def compare(old: results.Results, new: results.Results) -> tuple[str, bool]:
    """The report, and whether every verdict has stayed."""
    verdicts = _moved(*({e["id"]: e["verdict"] for e in results.entries(r)} for r in (old, new)))
    before, after = _checks(old), _checks(new)
    pairs = ((name, before[name], after[name]) for name in before if name in after)
    checks = [
        (name, a, b, standard_errors(a, b))
        for name, a, b in pairs
        if any(_differ(a[key], b[key]) for key in ("measured", "expected"))
    ]
    checks.sort(key=lambda check: -abs(check[3] or 0))
    unmatched = _moved(dict.fromkeys(before, "present"), dict.fromkeys(after, "present"))
    recorded = _moved(_recorded(old), _recorded(new))
    text = render("diff.txt", verdicts=verdicts, checks=checks, others=unmatched | recorded)
    return text.strip(), not verdicts
