"""Boosting with its loops in vector registers, beside their twins in ordinary numba."""

import multiprocessing
import os
import sys
import tempfile

from benchmarks import workloads
from benchmarks.common import describe_machine, publish, timed

CASES = {
    "Fit with band, n = 5,000, time given": {"n_trees": 2000, "time": 60.0},
    "Fit with band, n = 5,000, defaults": {},
}


def seconds(lanes: bool) -> list[float]:
    """Needs a fresh process and an empty cache, since compiled callers hold their callees."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        if not lanes:
            sys.modules["reprolib.boosting.lanes"] = None
        workloads.banded("InfinitesimalBoostingRegressor", 100)()
        return [
            timed(workloads.banded("InfinitesimalBoostingRegressor", 5000, **settings))[0]
            for settings in CASES.values()
        ]


def main() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        vector, ordinary = (fresh.apply(seconds, (lanes,)) for lanes in (True, False))
    rows = [[w, a, b, f"**{b / a:.1f}×**"] for w, a, b in zip(CASES, vector, ordinary, strict=True)]
    header = ["Work", "Vector loops, s", "Ordinary twins, s", "Speed-up"]
    publish("lanes", header, rows, f"one core of an {describe_machine('numba')}")
