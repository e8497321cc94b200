"""Other settings: draw all of each notebook's model parameters at random, and count verdicts."""

import math
import shlex
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reprolib.checks import Choice, Count, Flag, Real
from reprolib.checks.display import markdown_table
from reprolib.checks.parameters import COMMON
from reprolib.checks.records import DECIDED
from reprolib.checks.replication import stream
from reprolib.suite import results, runner
from reprolib.suite.execution import execute, kernel_manager, kernel_pool
from reprolib.suite.notebook import Notebook

SHARE_DECIDED = 0.85
Ranged = Choice | Count | Flag | Real
Trial = dict[str, Any]


def draw(kind: Ranged, rng: np.random.Generator) -> Any:
    """An accepted value. A coin decides whether it is uniform on a linear or a log scale."""
    if isinstance(kind, Choice | Flag):
        return rng.choice(kind.words if isinstance(kind, Choice) else [False, True]).item()
    low, high = kind.low, kind.high + isinstance(kind, Count)
    if low > 0 and rng.random() < 0.5:
        value = math.exp(rng.uniform(math.log(low), math.log(high)))
    else:
        value = rng.uniform(low, high)
    value = int(value) if isinstance(kind, Count) else float(f"{value:.3g}")
    return min(max(value, kind.low), kind.high)


def setting(notebook: Notebook, seed: int, index: int) -> dict[str, Any]:
    """A seed, and every parameter that has a range, except the number of replicates."""
    rng = stream(seed, notebook.name, index)
    model = {
        name: draw(kind, rng)
        for name, kind in notebook.parameters.items()
        if isinstance(kind, Ranged) and name not in (*COMMON, "replicates")
    }
    return model | {"seed": int(rng.integers(10**6))}


def trials(
    cases: Sequence[tuple[Notebook, dict[str, Any]]],
    given: Mapping[str, Any],
    jobs: int | None = None,
    scheduler: str | None = None,
    project: Path | None = None,
) -> list[Trial]:
    """Run each notebook at its setting. One that ``checks.require`` refuses is left out."""
    at_once, workers = runner.share_cores(jobs, len(cases))
    found = []
    with kernel_pool(at_once) as submit:
        running = []
        for notebook, drawn in cases:
            parameters = runner.prepare([notebook], {**given, **drawn}, None)[notebook.name]
            manager = kernel_manager(workers, scheduler, runner.home(notebook))
            running.append(submit(execute, notebook.path, parameters, manager))
        for (notebook, drawn), future in zip(cases, running, strict=True):
            error = future.result().metadata.reprolib["error"] or ""
            outcome = results.outcomes(notebook, future.result(), None)
            decided = [e for e in outcome["claims"] + outcome["findings"] if not error]
            trial: Trial = dict(
                notebook=notebook.name, parameters=drawn, error=error, decided=decided
            )
            trial |= {"project": str(project)} if project else {}
            print(command(trial), *undecided(trial), sep="\n  ", file=sys.stderr)
            found += [trial] * (not error.startswith("ParameterError"))
    return found


def command(trial: Trial) -> str:
    words = ["--project", trial["project"]] if "project" in trial else []
    for name, value in trial["parameters"].items():
        words += ["-p", name, str(value)]
    return shlex.join(["reprolib", "run", trial["notebook"], *words])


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


def audit(
    chosen: Sequence[Notebook], seed: int, draws: int, given: Mapping[str, Any], **how: Any
) -> list[Trial]:
    """Run each notebook at ``draws`` random settings."""
    cases = [(nb, setting(nb, seed, index)) for nb in chosen for index in range(draws)]
    return [trial | {"audit_seed": seed} for trial in trials(cases, given, **how)]
