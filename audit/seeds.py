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
from scipy.stats import norm

from reprolib import paths
from reprolib.checks.display import markdown_table
from reprolib.suite import catalogue, results, runner
from reprolib.suite.store import Store

TABLE = paths.SOURCES / "book/measured/seeds.md"


def margin(check: dict[str, Any]) -> float:
    """The error in tolerances: a check passes up to 1, and a control is rejected beyond it."""
    gap = check["measured"] - check["expected"]
    excess = {"both": abs(gap), "at_most": gap, "at_least": -gap}[check["side"]]
    return excess / check["tolerance"]


def p_value(check: dict[str, Any]) -> float:
    """The chance of a worst error this large among as many independent ones, with no bias."""
    return 1 - (1 - 2 * norm.sf(abs(check["z"]))) ** check["comparisons"]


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
    # A one-sided check of a loose bound has no null law to follow.
    two_sided = {name: found for name, found in checks.items() if found[0]["side"] == "both"}
    p = {name: np.array([p_value(check) for check in found]) for name, found in two_sided.items()}
    # Fisher's rule: the mean of −log p is 1, with a standard error of 1 / √seeds.
    surprise = {name: -np.log(values.clip(1e-300)).mean() for name, values in p.items()}
    biased = [name for name in p if surprise[name] > 1 + 5 / np.sqrt(len(runs))]
    pooled = np.concatenate(list(p.values()))
    single = np.array([c["z"] for f in two_sided.values() for c in f if c["comparisons"] == 1])
    rows = [
        [f"standard deviation of {len(single):,} single errors", f"{single.std():.2f}", "1"],
        *(
            [f"share of {len(pooled):,} p-values below {x}", f"{np.mean(pooled < x):.4f}", f"{x}"]
            for x in (0.5, 0.05, 0.01, 0.001)
        ),
    ]
    widest = max(margin(check) for found in checks.values() for check in found)
    return "\n\n".join(
        [
            f"On the {len(runs)} seeds from {min(runs)} to {max(runs)}, "
            f"**{len(changed)} of {len(verdicts)} verdicts changed**"
            + (f" ({', '.join(changed)})" if changed else "")
            + f". The worst stochastic check used {widest:.2f} of its tolerance, and the weakest "
            f"stochastic control was rejected at {min(map(margin, controls)):.2f} tolerances.",
            markdown_table(["Two-sided checks, pooled", "Measured", "Null law"], rows),
            f"Checks whose errors, over all seeds, are larger than sampling explains: {len(biased)}"
            f" of {len(p)}.",
            "\n".join(f"- {name}" for name in biased),
        ]
    )


def decided(seed: int, wanted: tuple[str, ...]) -> list[dict[str, Any]]:
    """Every claim and finding on this seed."""
    out = Path(f"_build/audit/{seed}")
    deciding = [nb for nb in catalogue.notebooks() if nb.claims or nb.findings]
    runner.run(wanted or [nb.name for nb in deciding], {"seed": seed}, out=out)
    entries, store = [], Store(out)
    for notebook in deciding:
        executed = store.load(notebook.name)
        found = results.outcomes(notebook, executed, executed.metadata.reprolib["error"])
        entries += found["claims"] + found["findings"]
    return entries


def main(first: str, last: str, *wanted: str) -> None:
    runs = {seed: decided(seed, wanted) for seed in range(int(first), int(last) + 1)}
    TABLE.write_text(summary(runs).strip() + "\n", encoding="utf-8")
    print(TABLE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main(*sys.argv[1:])
