"""Measure one table of the manual. Needs Linux."""

import argparse
import os
from importlib import import_module

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument(
    "table", choices=["peers", "scale", "bands", "reports", "truth", "equations", "batching", "gpu"]
)
parser.add_argument("options", nargs=argparse.REMAINDER, help="those of the table, if it has any")
call = parser.parse_args()

if call.table in ("peers", "scale"):  # timed on one core, before a library counts them
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"

with import_module("reprolib").use_backend("numpy"):
    import_module(f"benchmarks.{call.table}").main(*call.options)
