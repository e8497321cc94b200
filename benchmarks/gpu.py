"""The same calls on CuPy and on all of the same machine's cores, copies to and from included."""

from collections.abc import Iterator
from typing import Any

import joblib
import numpy as np

from benchmarks import workloads
from benchmarks.common import describe_machine, friedman, publish, timed
from reprolib import use_backend
from reprolib._core.backend import namespace, to_device, to_host
from reprolib.boosting.theory import Bank, Measure, Trees, flow
from reprolib.kernels import Matern


def gram(n: int) -> workloads.Work:
    X = friedman(n)[0]
    return lambda: to_host(Matern()(to_device(X)).sum(axis=1))


def boosting_operator(replicates: int) -> workloads.Work:
    rng, centres = np.random.default_rng(0), (np.arange(16) + 0.5) / 16
    bins = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
    trees = Trees(depth=2, n_candidates=3, beta=30, alpha=2)
    proposals = trees.propose(rng, 32, 2)
    samples = Measure.sample(np.sin(6 * bins[:, 0]) + rng.normal(size=(replicates, len(bins))))
    return lambda: to_host(flow(Bank(trees, proposals, bins), samples, [2.0]))


def cases() -> Iterator[tuple[str, workloads.Work]]:
    given = {"kernel": Matern(2.5, 6.0)}
    yield "Matérn Gram matrix, 15,000 points in 10 dimensions", gram(15_000)
    yield "PIKS, exact, 24,000 unknowns", workloads.piks_exact(24_000)
    yield "PIKS, Nyström, 10⁶ gradients, 400 centres", workloads.piks_nystrom(10**6, 400)
    for estimator in ("KernelFlowRegressor", "KernelFlowClassifier"):
        yield f"`{estimator}` with band, 50,000 rows", workloads.banded(estimator, 50_000, **given)
    yield "Boosting operator's flow, 1,000 replicates", boosting_operator(1000)
    yield "Embedding, 200,000 rows and 20,000 queries", workloads.embedding(200_000, 20_000)
    yield "Stream, 10⁶ points, Gaussian smoother", workloads.stream(10**6, smoother="gaussian")
    yield "Stream, 10⁶ points, default smoother", workloads.stream(10**6)


def rows() -> Iterator[list[Any]]:
    for name, work in cases():
        with use_backend("cupy"):
            gpu, on_gpu = timed(work)
            namespace().get_default_memory_pool().free_all_blocks()
        with use_backend("numpy"):
            cpu, on_cpu = timed(work, 1)
            cpu = min(cpu, timed(work, 1)[0]) if cpu < 10 else cpu  # the first may have compiled
        difference = np.abs(on_gpu - on_cpu).max() / np.abs(on_cpu).max()
        yield [name, cpu, gpu, f"**{cpu / gpu:.1f}×**", f"{difference:.0e}"]


def main() -> None:
    with use_backend("cupy"):
        cupy = namespace()
    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    host = f"{joblib.cpu_count()} cores of an {describe_machine('numba')}"
    header = ["Work", "CPU, s", "GPU, s", "Speed-up", "Relative difference"]
    publish("gpu", header, rows(), f"an {card} with CuPy {cupy.__version__}, beside {host}")
