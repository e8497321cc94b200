"""The atlas: put random models to the four explorers, and count their verdicts.

Usage: python -m audit.models [--seed N] [--count N] [--resume] [EXPLORER ...]

Each run is kept under _build/audit, and --resume goes on from those. The exit status is 1 if a
verdict failed, a notebook raised, or a measurement is not that of its reference.
"""

import argparse
import json
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import joblib
import numpy as np

from audit import script
from audit.common import publish
from audit.random_models import Drawn, accepted_families, draw_models
from reprolib._core.files import write_atomically
from reprolib.checks import plots
from reprolib.checks.display import markdown_table
from reprolib.suite import audits
from reprolib.suite.audits import undecided

SEED, COUNT = 9001, 152  # of the run that the book reports
VERDICTS = ("confirmed", "not-applicable", "inconclusive", "failed")


class Explorer:
    """An explorer's notebook, run in this process on one core, without figures."""

    def __init__(self, name: str, parameters: Mapping[str, object]) -> None:
        text = (script.ROOT / f"notebooks/explore/{name}.ipynb").read_text(encoding="utf-8")
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        self.cells = [("".join(c["source"]), c["metadata"].get("tags", [])) for c in cells]
        self.variables: dict[str, Any] = {"__name__": "__main__"}
        self.parameters = {**parameters, "backend": "numpy"}
        self.execute(self.cells)

    def execute(self, cells: Sequence[tuple[str, list[str]]]) -> None:
        """Run these cells, and keep the ``finding`` and the ``values`` that they record."""
        records = []

        def display(bundle: script.Record, **_: object) -> None:
            records.extend(value for kind, value in bundle.items() if kind.endswith("+json"))

        with (
            mock.patch("IPython.display.display", display),
            mock.patch.object(plots, "show"),
            mock.patch.dict("os.environ", REPROLIB_JOBS="1", REPROLIB_PROGRESS="0"),
        ):
            for source, tags in cells:
                exec(source, self.variables)
                if "parameters" in tags:
                    self.variables.update(self.parameters)
        self.finding = next(record for record in records if "verdict" in record)
        self.values = {k: x for record in records for k, x in record.get("values", {}).items()}


class Trial(audits.Trial):
    explorer: str
    parameters: dict[str, object]
    values: dict[str, float | None]
    gaps: dict[str, float]  # between each measurement and its reference, in tolerances
    seconds: float


def trial(model: Drawn) -> Trial:
    found = Trial(
        command=audits.command(f"explore/{model.explorer}", model.parameters),
        error="",
        decided=[],
        explorer=model.explorer,
        parameters=model.parameters,
        values={},
        gaps={},
        seconds=-time.process_time(),
    )
    try:
        run = Explorer(model.explorer, model.parameters)
    except Exception:
        found["error"] = traceback.format_exc()
    else:
        found["decided"], found["values"] = [run.finding], run.values
    found["seconds"] += time.process_time()
    if model.reference and verdict(found) in ("confirmed", "not-applicable"):
        found["gaps"] = model.reference(run.values, run.finding)
    return found


def verdict(trial: Trial) -> str:
    return "failed" if trial["error"] else trial["decided"][0]["verdict"]


def theorem(trial: Trial) -> str:
    given = trial["parameters"]
    if trial["explorer"] != "fluctuations":
        names = {"gamma_max": "γ_max", "saturation": "Saturation", "consistency": "Theorem 11"}
        return names[trial["explorer"]]
    flow = "Theorem 3.2" if given.get("loss") == "logistic" else "Theorem 3.3"
    return "Theorem 4.8" if given.get("method") == "boosting" else flow


def disagreements(trials: Sequence[Trial]) -> list[str]:
    return [
        f"- `{t['command']}`: `{name}` is {gap:.1f} tolerances from its reference"
        for t in trials
        for name, gap in t["gaps"].items()
        if not gap <= 1
    ]


def _reported(trials: Sequence[Trial]) -> Iterator[list[Any]]:
    """For each measurement: how often it is reported, and how far it is from its references."""
    for explorer in sorted({t["explorer"] for t in trials}):
        own = [t for t in trials if t["explorer"] == explorer]
        confirmed = [t for t in own if verdict(t) == "confirmed"]
        for name in confirmed[0]["values"] if confirmed else ():
            count = sum(t["values"][name] is not None for t in confirmed)
            gaps = [t["gaps"][name] for t in own if name in t["gaps"]]
            worst = f"{max(gaps):.2f}" if gaps else ""
            yield [f"`{explorer}`", f"`{name}`", f"{count} of {len(confirmed)}", len(gaps), worst]


def summary(trials: Sequence[Trial], seed: int) -> str:
    counts = Counter((theorem(trial), verdict(trial)) for trial in trials)
    rows = [[name, *(counts[name, v] for v in VERDICTS)] for name in sorted({t for t, _ in counts})]
    total, commands = Counter(map(verdict, trials)), " ".join(t["command"] for t in trials)
    words = set(commands.replace("'", " ").replace("(", " ").split())
    families = accepted_families()
    checked = [
        t
        for t in trials
        if t["gaps"] and all(x is None or name in t["gaps"] for name, x in t["values"].items())
    ]
    cases = "\n".join(
        f"- `{trial['command']}`" + "".join(f"\n  - {line}" for line in undecided(trial))
        for trial in trials
        if undecided(trial)
    )
    header = ["Explorer", "Measurement", "Reported", "References", "Largest gap, in tolerances"]
    parts = [
        f"Seed {seed} drew {len(trials)} models, with {len(words & {*families})} of the "
        f"{len(families)} `scipy.stats` families that are accepted. **{total['confirmed']} are "
        f"`confirmed`, {total['inconclusive']} `inconclusive` and {total['failed']} `failed`.** "
        f"The median run took {np.median([t['seconds'] for t in trials]):.1f} s on one core.",
        markdown_table(["Result", *(f"`{v}`" for v in VERDICTS)], rows),
        f"For {len(checked)} models, every reported number has a reference. Of all the numbers "
        f"with a reference, {len(disagreements(trials))} are outside their tolerance.",
        markdown_table(header, _reported(trials)),
        "\n".join(disagreements(trials)),
        f"```{{dropdown}} Every other verdict, with its reason\n{cases}\n```",
    ]
    return "\n\n".join(filter(None, parts))


def _kept(model: Drawn, file: Path, resume: bool) -> Trial:
    if resume and file.exists():
        kept = json.loads(file.read_text(encoding="utf-8"))
        if kept["parameters"] == model.parameters:
            return kept
    found = trial(model)
    write_atomically(file, json.dumps(found))
    lines = *undecided(found), *disagreements([found])
    print(f"{found['command']}  # {found['seconds']:.1f} s", *lines, sep="\n  ", file=sys.stderr)
    return found


def main(seed: int, count: int, wanted: Sequence[str], resume: bool) -> bool:
    folder = Path(f"_build/audit/models-{seed}")
    trials = joblib.Parallel(-1, batch_size=1)(
        joblib.delayed(_kept)(model, folder / f"{index}.json", resume)
        for index, model in enumerate(draw_models(seed, count, folder))
        if model.explorer in (wanted or [model.explorer])
    )
    publish("models", summary(trials, seed), whole=not wanted and count >= COUNT)
    return "failed" not in map(verdict, trials) and not disagreements(trials)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("wanted", nargs="*")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--count", type=int, default=COUNT)
    parser.add_argument("--resume", action="store_true")
    sys.exit(not main(**vars(parser.parse_args())))
