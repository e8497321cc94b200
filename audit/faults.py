"""Power: plant one fault at a time in a copy of the library, and see whether a claim notices.

Usage: python -m audit.faults [WORD ...]
       python -m audit.faults --blind [--seed N] [--count N] [CLAIM_OR_NOTEBOOK ...]

The first form plants the faults in faults.json. With words, only those whose name or file holds
one are planted again, and the others' outcomes are those kept under _build/audit. The second
form draws its faults at random, from the lines that the notebooks execute.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import TypedDict

import joblib

from audit import blind, script
from audit.common import deciding_notebooks, is_bad, planted_copy, publish
from reprolib._core import paths
from reprolib._core.files import write_atomically
from reprolib.checks.display import markdown_table

FAULTS = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
KEPT = Path("_build/audit/faults.json")


class Fault(TypedDict):
    """In ``file``, ``old`` becomes ``new``. The notebooks of ``claims`` should notice."""

    name: str
    file: str
    old: str
    new: str
    claims: list[str]


def planted(fault: Fault) -> str:
    """The source of the fault's file, with the fault in it."""
    source = (paths.SOURCES / fault["file"]).read_text(encoding="utf-8")
    if source.count(fault["old"]) != 1:
        raise ValueError(f"{fault['name']}: its code must occur once in {fault['file']}")
    return source.replace(fault["old"], fault["new"])


def caught_by(fault: Fault) -> str:
    """What noticed the fault first: a bad verdict, an exception, or nothing."""
    catch = ""
    with planted_copy(paths.SOURCES, fault["file"], planted(fault)) as copy:
        for notebook in deciding_notebooks(fault["claims"]):
            run = script.execute(notebook.name, {}, "--no-figures", root=copy, stop=is_bad)
            if run.error or is_bad(run.records[-1]):
                catch = "an exception" if run.error else f"`{run.records[-1]['id']}`"
                break
    print(f"{fault['name']}: {catch or 'SURVIVED'}", file=sys.stderr)
    return catch


def main(words: list[str]) -> None:
    chosen = [f for f in FAULTS if not words or any(w in f["name"] + f["file"] for w in words)]
    found = joblib.Parallel(-1, prefer="threads")(map(joblib.delayed(caught_by), chosen))
    catches = json.loads(KEPT.read_text(encoding="utf-8")) if KEPT.exists() else {}
    catches |= {fault["name"]: catch for fault, catch in zip(chosen, found, strict=True)}
    write_atomically(KEPT, json.dumps(catches))
    if all(fault["name"] in catches for fault in FAULTS):
        rows = [[fault["name"], catches[fault["name"]] or "**survived**"] for fault in FAULTS]
        caught = sum(bool(catches[fault["name"]]) for fault in FAULTS)
        summary = f"The verdicts caught **{caught} of {len(FAULTS)}** planted faults."
        table = markdown_table(["Fault", "Caught by"], rows)
        publish("faults", f"{summary}\n\n```{{dropdown}} Every fault\n{table}\n```")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--blind", action="store_true")
    parser.add_argument("--seed", type=int, default=blind.SEED)
    parser.add_argument("--count", type=int, default=100)
    call = parser.parse_args()
    if call.blind:
        blind.main(call.seed, call.count, call.words)
    else:
        main(call.words)
