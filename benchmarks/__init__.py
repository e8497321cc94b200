"""Timings, run on request: see ``book/benchmarks.md``."""
