"""Plant arithmetic faults at random in the lines of methods and oracles that notebooks execute."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

import joblib
import numpy as np

from audit import script
from audit.common import NUMBERS, deciding_notebooks, is_bad, planted_copy, publish, slack
from audit.mutations import Mutation, mutations
from audit.script import Outcome, Record
from reprolib._core.files import write_atomically
from reprolib.checks.display import markdown_table

METHODS = ("flow/", "boosting/", "piks/", "ckme/")
SHARED = ("kernels.py", "operators.py", "losses.py", "linalg.py", "integrate.py", "bands.py")
SEED = 7002  # of the run that the book reports
PINNED = {"backend": "numpy"}
CAUGHT, RAISED, SURVIVED, STILL, ENDLESS = OUTCOMES = (
    "a verdict turned to `failed` or `inconclusive`",
    "a notebook raised, which fails its claims",
    "**survived:** a number moved, and no verdict did",
    "no number moved",
    "**not caught:** a notebook ran over ten times as long, and was stopped",
)


class Trial(TypedDict):
    """A planted fault and what came of it. The stored record has the rest of its mutation too."""

    file: str
    old: str
    new: str
    outcome: str
    notebooks: list[str]


def numbers(records: Sequence[Record]) -> Iterator[tuple[float | None, dict[str, float]]]:
    """Each recorded number, and how far the regression tests would let it move."""
    for record in records:
        for check in record.get("checks", ()):
            yield from ((check[name], slack(check)) for name in NUMBERS)
        for value in record.get("values", {}).values():
            yield value, {"atol": 1e-9, "rtol": 1e-3}


def moved(sound: Outcome, faulty: Outcome) -> bool:
    before, after = list(numbers(sound.records)), list(numbers(faulty.records))
    return len(before) != len(after) or not all(
        np.isclose(*np.array([new, old], dtype=float), **allowed, equal_nan=True)
        for (old, allowed), (new, _) in zip(before, after, strict=True)
    )


def sites(root: Path, sound: dict[str, Outcome]) -> list[tuple[str, Mutation, list[str]]]:
    """Every possible fault, with the notebooks that execute its line, the soonest first."""
    reached: dict[str, dict[int, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for notebook, outcome in sound.items():
        for file, lines in outcome.records[-1]["lines"].items():
            for line, seconds in lines.items():
                reached[file][int(line)][notebook] = seconds
    return [
        (file, mutation, sorted(times, key=times.__getitem__))
        for file in sorted(reached)
        if file.removeprefix("reprolib/").startswith(METHODS + SHARED)
        for mutation in mutations((root / file).read_text(encoding="utf-8"))
        if (times := reached[file].get(mutation.line))
    ]


def trial(
    root: Path, sound: dict[str, Outcome], file: str, mutation: Mutation, notebooks: list[str]
) -> Trial:
    """Plant one fault, and run the notebooks that execute it until one notices."""
    outcome, where = STILL, []
    source = mutation.apply((root / file).read_text(encoding="utf-8"))
    with planted_copy(root, file, source) as copy:
        for name in notebooks:
            limit = f"--seconds={60 + 10 * int(sound[name].records[-1]['seconds'])}"
            run = script.execute(name, PINNED, "--no-figures", limit, root=copy, stop=is_bad)
            if run.error or is_bad(run.records[-1]):
                outcome = ENDLESS if run.error == "killed" else RAISED if run.error else CAUGHT
                where = [name]
                break
            if moved(sound[name], run):
                outcome, where = SURVIVED, [*where, name]
    found = {"file": file, **vars(mutation), "outcome": outcome, "notebooks": where}
    print(json.dumps(found), file=sys.stderr)
    return found


def summary(trials: Sequence[Trial], possible: int, seed: int) -> str:
    counts = Counter(trial["outcome"] for trial in trials)
    caught = counts[CAUGHT] + counts[RAISED]
    harmful = len(trials) - counts[STILL]
    files = Counter(trial["file"].split("/")[1] for trial in trials)
    spread = [f"{files[method[:-1]]} in `{method}`" for method in METHODS]
    survivors = [
        [f"`{t['file'].removeprefix('reprolib/')}`", f"`{t['old']}`", f"`{t['new']}`"]
        for t in trials
        if t["outcome"] in (SURVIVED, ENDLESS)
    ]
    return "\n\n".join(
        [
            f"Seed {seed} drew {len(trials)} of {possible:,} possible faults: {', '.join(spread)}, "
            "and the rest in shared parts. Of those that moved a number, the verdicts caught "
            f"**{caught} of {harmful} ({caught / max(harmful, 1):.0%})**.",
            markdown_table(["Outcome", "Faults"], [[o, counts[o]] for o in OUTCOMES if counts[o]]),
            *[markdown_table(["Not caught in", "Right", "Planted"], survivors)] * bool(survivors),
        ]
    )


def main(seed: int, count: int, wanted: Sequence[str]) -> None:
    parallel = joblib.Parallel(-1, prefer="threads", batch_size=1)
    names = [notebook.name for notebook in deciding_notebooks(wanted)]
    with script.copy_of() as root:
        trace = joblib.delayed(script.execute)
        runs = parallel(trace(name, PINNED, "--no-figures", "--trace", root=root) for name in names)
        sound = dict(zip(names, runs, strict=True))
        if unsound := [n for n, run in sound.items() if run.error or any(map(is_bad, run.records))]:
            sys.exit(f"with no fault planted, these already raise or fail: {', '.join(unsound)}")
        possible = sites(root, sound)
        drawn = np.random.default_rng(seed).permutation(len(possible))[:count]
        trials = parallel(joblib.delayed(trial)(root, sound, *possible[index]) for index in drawn)
    write_atomically(Path(f"_build/audit/blind-{seed}.json"), json.dumps(trials, indent=1))
    publish("blind", summary(trials, len(possible), seed), whole=not wanted and count >= 100)
