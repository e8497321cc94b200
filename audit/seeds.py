"""False alarms: run the quick suite on fresh seeds, and pool the standardised errors.

Usage: python -m audit.seeds FIRST LAST [CLAIM_OR_NOTEBOOK ...]

Each seed is kept under _build/audit. Naming notebooks runs only those again, as after mending a
check, and pools them with the stored runs of the others.
"""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import chi2, norm

from audit.common import deciding_notebooks, publish
from reprolib.checks.display import markdown_table
from reprolib.suite import results, runner
from reprolib.suite.store import Store


def margin(check: dict[str, Any]) -> float:
    """The error in tolerances: a check passes up to 1, and a control is rejected beyond it."""
    gap = check["measured"] - check["expected"]
    excess = {"both": abs(gap), "at_most": gap, "at_least": -gap}[check["side"]]
    return excess / check["tolerance"]


def p_value(check: dict[str, Any]) -> float:
    """The chance of a worst error this large among as many independent ones, with no bias."""
    return 1 - (1 - 2 * norm.sf(abs(check["z"]))) ** check["comparisons"]


def calibration(checks: dict[str, list[dict[str, Any]]]) -> list[str]:
    """Compare the errors of two-sided checks with their null law."""
    p = {name: np.array([p_value(check) for check in found]) for name, found in checks.items()}
    seeds = max(map(len, p.values()))
    # Fisher's rule: the mean of −log p is 1, with a standard error of 1 / √seeds.
    biased = [name for name in p if -np.log(p[name].clip(1e-300)).mean() > 1 + 5 / np.sqrt(seeds)]
    every = np.concatenate(list(p.values()))
    others = np.concatenate([p[name] for name in p if name not in biased])
    shares = [
        [f"p-values below {x}", f"{np.mean(every < x):.4f}", f"{np.mean(others < x):.4f}", f"{x}"]
        for x in (0.5, 0.05, 0.01, 0.001)
    ]
    single = [[c["z"] for c in found] for found in checks.values() if found[0]["comparisons"] == 1]
    # Over seeds, Σ (z − z̄)² is χ² if the standard error is right, whatever the bias.
    sums, dof = np.array([[len(z) * np.var(z), len(z) - 1] for z in single]).T
    ratios, tails = np.sqrt(sums / dof), np.minimum(chi2.cdf(sums, dof), chi2.sf(sums, dof))
    used = [[name, f"{max(map(margin, checks[name])):.2f}"] for name in biased]
    return [
        f"In the {len(single)} two-sided checks of one quantity, the errors vary between seeds by "
        f"**{np.sqrt(sums.sum() / dof.sum()):.2f} standard errors**, where 1 is right. The checks "
        f"range from {ratios.min():.2f} to {ratios.max():.2f}, and {(tails < 0.0005).sum()} lie "
        "outside the 99.9% limits of chance.",
        f"Of all {len(p)} two-sided checks, {len(biased)} show a bias when the seeds are pooled.",
        markdown_table(["Share of", "All checks", "Without those", "Null law"], shares),
        markdown_table(["Check with a bias", "Most of its tolerance used"], used),
    ]


def summary(runs: dict[int, list[dict[str, Any]]]) -> str:
    verdicts, records = defaultdict(set), defaultdict(list)
    for entries in runs.values():
        for entry in entries:
            verdicts[entry["id"]].add(entry["verdict"])
            for check in entry["checks"]:
                if check["z"] is not None and check["tolerance"]:
                    records[f"`{entry['id']}`: {check['name']}"].append(check)
    changed = [f"`{id}`" for id, seen in verdicts.items() if len(seen) > 1]
    checks = {name: found for name, found in records.items() if not found[0]["control"]}
    controls = [check for found in records.values() for check in found if check["control"]]
    widest = max(margin(check) for found in checks.values() for check in found)
    headline = (
        f"On the {len(runs)} seeds from {min(runs)} to {max(runs)}, "
        f"**{len(changed)} of {len(verdicts)} verdicts changed**"
        + (f" ({', '.join(changed)})" if changed else "")
        + f". The worst stochastic check used {widest:.2f} of its tolerance, and the weakest "
        f"stochastic control was rejected at {min(map(margin, controls)):.2f} tolerances."
    )
    # A one-sided check of a loose bound has no null law to follow.
    two_sided = {name: found for name, found in checks.items() if found[0]["side"] == "both"}
    return "\n\n".join([headline, *calibration(two_sided)])


def decided(seed: int, wanted: tuple[str, ...]) -> list[dict[str, Any]]:
    """Every claim and finding on this seed."""
    out = Path(f"_build/audit/{seed}")
    deciding = deciding_notebooks()
    runner.run(wanted or [nb.name for nb in deciding], {"seed": seed}, out=out)
    entries, store = [], Store(out)
    for notebook in deciding:
        executed = store.load(notebook.name)
        found = results.outcomes(notebook, executed, executed.metadata.reprolib["error"])
        entries += found["claims"] + found["findings"]
    return entries


def main(first: str, last: str, *wanted: str) -> None:
    runs = {seed: decided(seed, wanted) for seed in range(int(first), int(last) + 1)}
    publish("seeds", summary(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
