"""`reprolib audit seeds` on this book, with the report put in its pages.

Usage: python -m audit.seeds FIRST LAST [CLAIM_OR_NOTEBOOK ...]

Each seed's run is kept under _build/audit. Naming notebooks runs only those, and publishes nothing.
"""

import sys
from pathlib import Path

from audit.common import deciding_notebooks, publish
from reprolib.suite import audits, runner


def main(first: str, last: str, *wanted: str) -> None:
    names = [notebook.name for notebook in deciding_notebooks(wanted)]
    runs = {
        seed: runner.run(names, {"seed": seed}, out=Path(f"_build/audit/{seed}"))
        for seed in range(int(first), int(last) + 1)
    }
    report, _ = audits.seeds_summary(runs)
    publish("seeds", report, whole=not wanted)


if __name__ == "__main__":
    main(*sys.argv[1:])
