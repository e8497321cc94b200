"""Power: plant one fault at a time in a copy of the library, and see whether a claim notices.

Usage: python -m audit.faults [WORD ...]

With words, only the faults whose name or file holds one are planted again, and the others'
outcomes are those kept under _build/audit.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import joblib

from reprolib import paths
from reprolib.checks.display import markdown_table
from reprolib.checks.records import BAD_VERDICTS
from reprolib.files import write_atomically
from reprolib.suite import results

FAULTS = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
KEPT = Path("_build/audit/faults.json")
TABLE = paths.SOURCES / "book/measured/faults.md"


def planted(fault: dict[str, Any]) -> str:
    """The source of the fault's file, with the fault in it."""
    source = (paths.SOURCES / fault["file"]).read_text(encoding="utf-8")
    if source.count(fault["old"]) != 1:
        raise ValueError(f"{fault['name']}: its code must occur once in {fault['file']}")
    return source.replace(fault["old"], fault["new"])


def caught_by(fault: dict[str, Any]) -> str:
    """What noticed the fault: the ids of bad verdicts, an exception, or nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        for folder in ("reprolib", "notebooks", "data"):
            shutil.copytree(paths.SOURCES / folder, copy / folder)
        shutil.copy(paths.SOURCES / "_toc.yml", copy)
        (copy / fault["file"]).write_text(planted(fault), encoding="utf-8")
        command = [sys.executable, "-m", "reprolib", "run", "--jobs", "1", *fault["claims"]]
        environment = os.environ | {"PYTHONPATH": scratch}
        finished = subprocess.run(command, cwd=copy, env=environment, capture_output=True)
        if finished.returncode not in (0, 1):
            raise RuntimeError(finished.stderr.decode())
        outcome = results.read(copy / "_build/results.json")
    entries = outcome["claims"] + outcome["findings"]
    noticed = [e["id"] for e in entries if e["verdict"] in BAD_VERDICTS and "error" not in e]
    verdict = "an exception" if results.errors(outcome) else ""
    verdict = ", ".join(f"`{id}`" for id in noticed) or verdict
    print(f"{fault['name']}: {verdict or 'SURVIVED'}", file=sys.stderr)
    return verdict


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
        write_atomically(TABLE, f"{summary}\n\n```{{dropdown}} Every fault\n{table}\n```\n")
        print(summary)


if __name__ == "__main__":
    main(sys.argv[1:])
