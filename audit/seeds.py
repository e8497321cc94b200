"""`reprolib audit seeds` on this book, with the report put in its pages.

Usage: python -m audit.seeds FIRST LAST [CLAIM_OR_NOTEBOOK ...]

Each seed's run is kept under _build/audit. Naming notebooks runs only those, and publishes nothing.
"""

import sys
from pathlib import Path

from audit.common import deciding_notebooks, publish
from reprolib.suite import audit_seeds


def main(first: str, last: str, *wanted: str) -> None:
    seeds = range(int(first), int(last) + 1)
    report, _ = audit_seeds.audit(deciding_notebooks(wanted), seeds, {}, Path("_build/audit"))
    publish("seeds", report, whole=not wanted)


if __name__ == "__main__":
    main(*sys.argv[1:])
