"""Time and peak memory of each estimator, at its usual size and at ten times that."""

import functools
import multiprocessing
import resource
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks import workloads
from benchmarks.common import describe_machine, publish, timed
from reprolib import use_backend

BANDED = {
    "KernelFlowRegressor": 2000,
    "KernelFlowClassifier": 2000,
    "InfinitesimalBoostingRegressor": 5000,
    "InfinitesimalBoostingClassifier": 5000,
}
CASES: list[tuple[str, Callable[[int], workloads.Work], int]] = [
    *(
        (f"`{name}`, rows", functools.partial(workloads.banded, name), n)
        for name, n in BANDED.items()
    ),
    (
        "`InfinitesimalBoostingRegressor`, 2,000 trees to time 160, rows",
        functools.partial(
            workloads.banded, "InfinitesimalBoostingRegressor", time=160.0, n_trees=2000
        ),
        5000,
    ),
    ("`PIKSRegressor`, exact, unknowns", workloads.piks_exact, 1500),
    ("`PIKSRegressor`, Nyström, gradients", workloads.piks_nystrom, 100_000),
    ("`RecursiveEmbedding`, rows", workloads.embedding, 10_000),
    ("`EmbeddingStream`, points", workloads.stream, 10**6),
]


def measure(workload: Callable[[int], workloads.Work], size: int) -> tuple[float, int]:
    """Seconds and peak megabytes, in a process that has done nothing else but compile."""
    with use_backend("numpy"):
        workload(300)()
        seconds = timed(workload(size), 1)[0]
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def rows() -> Iterator[list[Any]]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for name, workload, size in CASES:
            usual, large = (fresh.apply(measure, (workload, n)) for n in (size, 10 * size))
            yield [name, size, *usual, *large]


def main() -> None:
    header = ["Estimator, and what is counted", "Size", "s", "MB", "s at 10×", "MB at 10×"]
    publish("scale", header, rows(), f"one core of an {describe_machine('scipy', 'numba')}")
