"""Count false alarms: run notebooks on fresh seeds, or at random settings of their models."""

import math
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np
from nbformat import NotebookNode
from scipy.stats import chi2, norm
from tqdm import tqdm

from reprolib.checks import Choice, Count, Flag, Real
from reprolib.checks.parameters import COMMON
from reprolib.checks.records import BAD_VERDICTS, DECIDED, margin
from reprolib.checks.replication import stream
from reprolib.suite import results, runner
from reprolib.suite.execution import error_text, execute
from reprolib.suite.notebook import Notebook
from reprolib.suite.templates import render

FEWEST_SEEDS = 3  # for the errors' spread and bias to mean anything
SHARE_DECIDED = 0.85  # the least that passes an audit of settings
SHARE_AT_ENDS = 0.4  # of a parameter's draws; a threshold that suits the default fails there
Ranged = Choice | Count | Flag | Real


def _spread(scores: Sequence[Sequence[float]]) -> dict[str, object]:
    """Over seeds, Σ (z − z̄)² is χ² if the standard error is right, whatever the bias."""
    sums, dof = np.array([[len(z) * np.var(z), len(z) - 1] for z in scores]).T
    outside = np.minimum(chi2.cdf(sums, dof), chi2.sf(sums, dof)) < 0.0005
    pooled = np.sqrt(sums.sum() / dof.sum())
    return {"pooled": pooled, "ratios": np.sqrt(sums / dof), "outside": outside.sum()}


def _calibration(p: Mapping[str, np.ndarray]) -> dict[str, object]:
    """Fisher's rule: with no bias, the mean of −log p is 1, with a standard error of 1 / √seeds."""
    seeds = max(map(len, p.values()))
    biased = [name for name in p if -np.log(p[name].clip(1e-300)).mean() > 1 + 5 / np.sqrt(seeds)]
    every = np.concatenate(list(p.values()))
    others = np.concatenate([p[name] for name in p if name not in biased] or [every])
    return {"checks": len(p), "biased": biased, "every": every, "others": others}


def seeds_summary(runs: Mapping[int, results.Results]) -> tuple[str, bool]:
    """The report on each seed's verdicts, and whether no alarm was raised."""
    verdicts, sampled = defaultdict(list), defaultdict(list)
    for entry in (entry for run in runs.values() for entry in results.entries(run)):
        verdicts[entry["id"]].append(entry["verdict"])
        for check in (c for c in entry["checks"] if c["z"] is not None and c["tolerance"]):
            sampled[f"`{entry['id']}`: {check['name']}"].append(check)
    used = {name: max(map(margin, cs)) for name, cs in sampled.items() if not cs[0]["control"]}
    # A one-sided check of a loose bound has no null law to follow.
    two_sided = [name for name in used if sampled[name][0]["side"] == "both"]
    p, scores = {}, []
    for name in two_sided if len(runs) >= FEWEST_SEEDS else ():
        z, comparisons = np.array([[c["z"], c["comparisons"]] for c in sampled[name]]).T
        p[name] = 1 - (1 - 2 * norm.sf(abs(z))) ** comparisons  # of the worst of that many errors
        if comparisons[0] == 1 and len(z) > 1:
            scores.append(z)
    alarms = [verdict in BAD_VERDICTS for seen in verdicts.values() for verdict in seen]
    return render(
        "seeds.md",
        seeds=list(runs),
        verdicts=verdicts,
        changed=[id for id, seen in verdicts.items() if len(set(seen)) > 1],
        alarms=alarms,
        used=used,
        controls=[margin(c) for checks in sampled.values() for c in checks if c["control"]],
        spread=scores and _spread(scores),
        calibration=p and _calibration(p),
    ).strip(), not any(alarms)


class Trial(TypedDict):
    """One run of a notebook at a random setting, with the command that repeats it."""

    command: str
    error: str
    decided: list[results.Entry]


def _draw(kind: Ranged, rng: np.random.Generator) -> object:
    """An accepted value: often an end of the range, and else uniform on a linear or a log scale."""
    if isinstance(kind, Choice | Flag):
        return rng.choice(kind.words if isinstance(kind, Choice) else [False, True]).item()
    if rng.random() < SHARE_AT_ENDS:
        return (kind.low, kind.high)[rng.integers(2)]
    low, high = kind.low, kind.high + isinstance(kind, Count)
    if low > 0 and rng.random() < 0.5:
        value = math.exp(rng.uniform(math.log(low), math.log(high)))
    else:
        value = rng.uniform(low, high)
    value = int(value) if isinstance(kind, Count) else float(f"{value:.3g}")
    return min(max(value, kind.low), kind.high)


def setting(notebook: Notebook, seed: int, index: int) -> dict[str, object]:
    """A seed, and every parameter that has a range, except the number of replicates."""
    rng = stream(seed, notebook.name, index)
    model = {
        name: _draw(kind, rng)
        for name, kind in notebook.parameters.items()
        if isinstance(kind, Ranged) and name not in (*COMMON, "replicates")
    }
    return model | {"seed": int(rng.integers(10**6))}


def command(notebook: str, parameters: Mapping[str, object], project: Path | None = None) -> str:
    options = ["--project", str(project)] if project else []
    options += [word for name, value in parameters.items() for word in ("-p", name, str(value))]
    return shlex.join(["reprolib", "run", notebook, *options])


def trials(
    cases: Sequence[tuple[Notebook, dict[str, object]]],
    given: Mapping[str, object],
    jobs: int | None = None,
    scheduler: str | None = None,
    project: Path | None = None,
    timeout: float | None = None,
) -> list[Trial]:
    """Run each notebook at its setting. One that ``checks.require`` refuses is left out."""
    tasks = [runner.prepare([notebook], {**given, **drawn})[0] for notebook, drawn in cases]
    found = {}

    def note(index: int, executed: NotebookNode) -> None:
        (notebook, drawn), error = cases[index], executed.metadata.reprolib.error
        decided = [] if error else results.entries(results.outcomes(notebook, executed, None))
        line = command(notebook.name, drawn, project)
        trial = Trial(command=line, error=error_text(executed) or "", decided=decided)
        tqdm.write("\n  ".join([line, *undecided(trial)]), file=sys.stderr)
        if not error or error.ename != "ParameterError":
            found[index] = trial

    execute([task._replace(timeout=timeout) for task in tasks], jobs, scheduler, note)
    return [found[index] for index in sorted(found)]


def undecided(trial: Trial) -> list[str]:
    """A line for each verdict that is not decided, and for an exception."""
    lines = [f"raised `{line}`" for line in trial["error"].splitlines()[-1:]]
    for entry in (entry for entry in trial["decided"] if entry["verdict"] not in DECIDED):
        failures = [c["name"] for c in entry["checks"] if not (c["passed"] or c["control"])]
        why = entry.get("reason") or "; ".join(failures)
        lines.append(f"`{entry['id']}` is `{entry['verdict']}`: {why}")
    return lines


def settings_summary(trials: Sequence[Trial], seeds: Sequence[int]) -> tuple[str, bool]:
    """The report on trials whose settings were drawn from these seeds, and whether they pass."""
    counts = Counter(entry["verdict"] for trial in trials for entry in trial["decided"])
    raised = sum(bool(trial["error"]) for trial in trials)
    share = sum(counts[verdict] for verdict in DECIDED) / max(counts.total(), 1)
    cases = [(trial["command"], undecided(trial)) for trial in trials]
    text = render(
        "settings.md", cases=cases, seeds=seeds, counts=counts, raised=raised, share=share
    )
    return text.strip(), not (counts["failed"] or raised) and share >= SHARE_DECIDED
