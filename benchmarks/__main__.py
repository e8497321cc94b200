"""Measure one table of the manual. Needs Linux."""

import argparse
import os
from importlib import import_module

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("table", choices=["peers", "lanes", "scale", "bands", "gpu"])
table = parser.parse_args().table

if table != "gpu":  # before any library counts the cores
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"

with import_module("reprolib").use_backend("numpy"):
    import_module(f"benchmarks.{table}").main()
