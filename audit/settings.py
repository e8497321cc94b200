"""Other settings: draw all of each notebook's model parameters at random, and count verdicts.

Usage: python -m audit.settings [--seed N] [--draws N] [CLAIM_OR_NOTEBOOK ...]

The runs are kept under _build/audit. Naming notebooks runs only those again, as after mending a
check, and pools them with the stored runs of the others. The exit status is 1 if a claim failed
or a notebook raised, or if too few verdicts were decided.
"""

import argparse
import json
import math
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from audit import script
from audit.common import DECIDED, deciding_notebooks, publish
from reprolib.checks import Choice, Count, Flag, Real
from reprolib.checks.display import markdown_table
from reprolib.checks.parameters import COMMON, Parameter
from reprolib.checks.replication import stream
from reprolib.files import write_atomically
from reprolib.suite.catalogue import Notebook

SEED = 5001  # of the run that the book reports
DRAWS = 5
SHARE_DECIDED = 0.85
KEPT = Path("_build/audit/settings")
Trial = dict[str, Any]


def chapters(wanted: Sequence[str] = ()) -> list[Notebook]:
    """The notebooks to audit. The explorers take text, and have ``audit.models``."""
    return [nb for nb in deciding_notebooks(wanted) if not nb.name.startswith("explore/")]


def draw(kind: Parameter, rng: np.random.Generator) -> Any:
    """An accepted value. A coin decides whether it is uniform on a linear or a log scale."""
    if isinstance(kind, Choice | Flag):
        return rng.choice(kind.words if isinstance(kind, Choice) else [False, True]).item()
    if not isinstance(kind, Count | Real):
        raise TypeError(f"a {type(kind).__name__} parameter has no range to draw from")
    low, high = kind.low, kind.high + isinstance(kind, Count)
    if low > 0 and rng.random() < 0.5:
        value = math.exp(rng.uniform(math.log(low), math.log(high)))
    else:
        value = rng.uniform(low, high)
    value = int(value) if isinstance(kind, Count) else float(f"{value:.3g}")
    return min(max(value, kind.low), kind.high)


def setting(notebook: Notebook, seed: int, index: int) -> dict[str, Any]:
    """Every parameter of the model, and a seed. The number of replicates is not of the model."""
    rng = stream(seed, notebook.name, index)
    names = [name for name in notebook.parameters if name not in (*COMMON, "replicates")]
    model = {name: draw(notebook.parameters[name], rng) for name in names}
    return model | {"seed": int(rng.integers(10**6))}


def trial(name: str, parameters: dict[str, Any], root: Path = script.ROOT) -> Trial:
    run = script.execute(name, parameters | {"backend": "numpy"}, root=root)
    found = {"notebook": name, "parameters": parameters, "error": run.error, "decided": run.decided}
    seconds = max((record["seconds"] for record in run.records), default=0)
    print(f"{command(found)}  # {seconds:.0f} s", *undecided(found), sep="\n  ", file=sys.stderr)
    return found


def command(trial: Trial) -> str:
    options = " ".join(f"-p {name} {value}" for name, value in trial["parameters"].items())
    return f"reprolib run {trial['notebook']} {options}"


def undecided(trial: Trial) -> list[str]:
    """A line for each verdict that is not decided, and for an exception."""
    lines = [f"raised `{line}`" for line in trial["error"].splitlines()[-1:]]
    for entry in (entry for entry in trial["decided"] if entry["verdict"] not in DECIDED):
        failures = [c["name"] for c in entry["checks"] if not (c["passed"] or c["control"])]
        why = entry.get("reason") or "; ".join(failures)
        lines.append(f"`{entry['id']}` is `{entry['verdict']}`: {why}")
    return lines


def summary(trials: Sequence[Trial]) -> tuple[str, bool]:
    """The report, and whether the audit is passed."""
    counts = Counter(entry["verdict"] for trial in trials for entry in trial["decided"])
    raised = sum(bool(trial["error"]) for trial in trials)
    share = sum(counts[verdict] for verdict in DECIDED) / max(counts.total(), 1)
    seeds = sorted({trial["audit_seed"] for trial in trials})
    headline = (
        f"At {len(trials)} random settings, from seed{'s' * (len(seeds) > 1)} "
        f"{' and '.join(map(str, seeds))}, **{counts['failed']} of {counts.total()} verdicts were "
        f"`failed`, {raised} runs raised, and {share:.1%} of verdicts were decided**."
    )
    table = markdown_table(["Verdict", "Count"], [[f"`{v}`", n] for v, n in counts.most_common()])
    cases = "\n".join(
        f"- `{command(trial)}`" + "".join(f"\n  - {line}" for line in lines)
        for trial in trials
        if (lines := undecided(trial))
    )
    listing = [f"```{{dropdown}} Every undecided verdict\n{cases}\n```"] * bool(cases)
    passed = not (counts["failed"] or raised) and share >= SHARE_DECIDED
    return "\n\n".join([headline, table, *listing]), passed


def main(seed: int, draws: int, wanted: Sequence[str]) -> bool:
    chosen = chapters(wanted)
    with script.copy_of() as root:
        runs = joblib.Parallel(-1, prefer="threads", batch_size=1, return_as="generator")(
            joblib.delayed(trial)(notebook.name, setting(notebook, seed, index), root)
            for notebook in chosen
            for index in range(draws)
        )
        for notebook in chosen:
            own = [next(runs) | {"audit_seed": seed} for _ in range(draws)]
            write_atomically(KEPT / f"{notebook.name}.json", json.dumps(own))
    files = [KEPT / f"{notebook.name}.json" for notebook in chapters()]
    stored = [json.loads(file.read_text(encoding="utf-8")) for file in files if file.exists()]
    report, passed = summary([trial for own in stored for trial in own])
    whole = len(stored) == len(files) and min(map(len, stored)) >= DRAWS
    publish("settings", report, whole=whole)
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("wanted", nargs="*")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--draws", type=int, default=DRAWS)
    call = parser.parse_args()
    sys.exit(not main(call.seed, call.draws, call.wanted))
