"""False alarms: run notebooks on fresh seeds, and pool the standardised errors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import chi2, norm

from reprolib.checks.display import markdown_table
from reprolib.checks.records import BAD_VERDICTS, margin
from reprolib.suite import runner
from reprolib.suite.notebook import Notebook

FEWEST_SEEDS = 3  # for the errors' spread and bias to mean anything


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
    others = np.concatenate([p[name] for name in p if name not in biased] or [every])
    shares = [
        [f"p-values below {x}", f"{np.mean(every < x):.4f}", f"{np.mean(others < x):.4f}", f"{x}"]
        for x in (0.5, 0.05, 0.01, 0.001)
    ]
    used = [[name, f"{max(map(margin, checks[name])):.2f}"] for name in biased]
    return [
        f"Of all {len(p)} two-sided checks, {len(biased)} show a bias when the seeds are pooled. "
        "That is harmless where an allowance covers it.",
        markdown_table(["Share of", "All checks", "Without those", "Null law"], shares),
        *[markdown_table(["Check with a bias", "Most of its tolerance used"], used)] * bool(used),
    ]


def spread(scores: Sequence[Sequence[float]]) -> str:
    """Over seeds, Σ (z − z̄)² is χ² if the standard error is right, whatever the bias."""
    sums, dof = np.array([[len(z) * np.var(z), len(z) - 1] for z in scores]).T
    ratios, tails = np.sqrt(sums / dof), np.minimum(chi2.cdf(sums, dof), chi2.sf(sums, dof))
    return (
        f"In the {len(scores)} two-sided checks of one quantity, the errors vary between seeds by "
        f"**{np.sqrt(sums.sum() / dof.sum()):.2f} standard errors**, where 1 is right. The checks "
        f"range from {ratios.min():.2f} to {ratios.max():.2f}, and {(tails < 0.0005).sum()} lie "
        "outside the 99.9% limits of chance."
    )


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
    bad = [e["verdict"] in BAD_VERDICTS for entries in runs.values() for e in entries]
    headline = (
        f"On the {len(runs)} seeds from {min(runs)} to {max(runs)}, "
        f"**{len(changed)} of {len(verdicts)} verdicts changed**"
        + (f" ({', '.join(changed)})" if changed else "")
        + f", and {sum(bad)} of all {len(bad)} were `failed` or `inconclusive`."
    )
    if checks:
        widest = max(margin(check) for found in checks.values() for check in found)
        headline += f" The worst stochastic check used {widest:.2f} of its tolerance."
    if controls:
        weakest = min(map(margin, controls))
        headline += f" The weakest stochastic control was off by {weakest:.2f} tolerances."
    # A one-sided check of a loose bound has no null law to follow.
    two_sided = {name: found for name, found in checks.items() if found[0]["side"] == "both"}
    if len(runs) < FEWEST_SEEDS:
        return headline
    single = [found for found in two_sided.values() if found[0]["comparisons"] == 1]
    scores = [[check["z"] for check in found] for found in single if len(found) > 1]
    parts = [headline, *([spread(scores)] if scores else [])]
    return "\n\n".join(parts + (calibration(two_sided) if two_sided else []))


def audit(
    chosen: Sequence[Notebook],
    seeds: Sequence[int],
    given: Mapping[str, Any],
    out: Path,
    **how: Any,
) -> tuple[str, bool]:
    """The report, and whether no alarm was raised. Each seed's run is kept under ``out``."""
    files, runs = [str(notebook.path) for notebook in chosen], {}
    for seed in seeds:
        found = runner.run(files, {**given, "seed": seed}, out=out / str(seed), **how)
        runs[seed] = found["claims"] + found["findings"]
    return summary(runs), not any(
        e["verdict"] in BAD_VERDICTS for run in runs.values() for e in run
    )
