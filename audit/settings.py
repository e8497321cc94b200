"""`reprolib audit settings` on this book's chapters, with the report put in its pages.

Usage: python -m audit.settings [--seed N] [--draws N] [CLAIM_OR_NOTEBOOK ...]

The runs are kept under _build/audit. Naming notebooks runs only those again, as after mending a
check, and pools them with the stored runs of the others. The exit status is 1 if a claim failed
or a notebook raised, or if too few verdicts were decided.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from audit.common import deciding_notebooks, publish
from reprolib._core.files import write_atomically
from reprolib.suite import audits
from reprolib.suite.notebook import Notebook

SEED = 5301  # of the run that the book reports
DRAWS = 2  # at least
KEPT = Path("_build/audit/settings")


def chapters(wanted: Sequence[str] = ()) -> list[Notebook]:
    """The notebooks to audit. The explorers take text, and have ``audit.models``."""
    return [nb for nb in deciding_notebooks(wanted) if not nb.name.startswith("explore/")]


def main(seed: int, draws: int, wanted: Sequence[str]) -> bool:
    for notebook in chapters(wanted):
        cases = [(notebook, audits.setting(notebook, seed, index)) for index in range(draws)]
        own = {"seed": seed, "trials": audits.trials(cases, {"backend": "numpy"})}
        write_atomically(KEPT / f"{notebook.name}.json", json.dumps(own))
    files = [KEPT / f"{notebook.name}.json" for notebook in chapters()]
    stored = [json.loads(file.read_text(encoding="utf-8")) for file in files if file.exists()]
    trials = [trial for own in stored for trial in own["trials"]]
    report, passed = audits.settings_summary(trials, sorted({own["seed"] for own in stored}))
    whole = len(stored) == len(files) and all(len(own["trials"]) >= DRAWS for own in stored)
    publish("settings", report, whole=whole)
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("wanted", nargs="*")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--draws", type=int, default=DRAWS)
    call = parser.parse_args()
    sys.exit(not main(call.seed, call.draws, call.wanted))
