"""Every GPU test, workload and notebook, on CuPy and on all of the same machine's cores.

It needs no Jupyter. Each call goes on where the last one stopped, and writes the table so far.
"""

import argparse
import json
import re
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from audit import script
from benchmarks import workloads
from benchmarks.batching import HEADLINES
from benchmarks.common import describe_machine, friedman, publish, timed
from reprolib import use_backend
from reprolib._core.backend import gpu_problem, namespace, to_device, to_host
from reprolib._core.files import write_atomically
from reprolib.boosting.theory import Bank, Measure, Trees, flow
from reprolib.checks.display import literal
from reprolib.kernels import Matern

ON_A_DEVICE = re.compile(r"cupy|each_backend|mark\.gpu")  # in a file of tests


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


def speed_up(cpu: float, gpu: float) -> list[Any]:
    return [cpu, gpu, f"**{cpu / gpu:.1f}×**"]


def compare_work(name: str) -> list[Any]:
    work = next(work for each, work in cases() if each == name)
    with use_backend("cupy"):
        gpu, on_gpu = timed(work)
        namespace().get_default_memory_pool().free_all_blocks()
    with use_backend("numpy"):
        cpu, on_cpu = timed(work, 1)
        cpu = min(cpu, timed(work, 1)[0]) if cpu < 10 else cpu  # the first may have compiled
    difference = np.abs(on_gpu - on_cpu).max() / np.abs(on_cpu).max()
    outcome = "agrees" if difference < 1e-6 else "FAILS: differs"
    return [name, *speed_up(cpu, gpu), f"{outcome}, to {difference:.0e}"]


def compare_notebook(name: str, profile: str) -> list[Any]:
    seconds, verdicts, label = [], [], f"`{name}`, {profile} profile"
    for backend in ("numpy", "auto" if profile == "full" else "cupy"):
        given, cores = {"backend": backend, "profile": profile}, joblib.cpu_count()
        took, run = timed(partial(script.execute, name, given, "--no-figures", jobs=cores), 1)
        if run.error:
            return [label, "", "", "", f"FAILS: {literal(run.error.splitlines()[-1])}"]
        seconds.append(took)
        verdicts.append({each["id"]: each["verdict"] for each in run.decided})
    outcome = "the same verdicts" if verdicts[0] == verdicts[1] else "FAILS: other verdicts"
    return [label, *speed_up(*seconds), outcome]


def run_tests() -> list[Any]:
    files = [str(file) for file in Path("tests").rglob("test_*.py") if "book" not in file.parts]
    files = [file for file in files if ON_A_DEVICE.search(Path(file).read_text("utf-8"))]
    command = [sys.executable, "-m", "pytest", "-q", "-m", "gpu", "--continue-on-collection-errors"]
    done = subprocess.run([*command, *files], capture_output=True, text=True)
    print(done.stdout)
    outcome = "FAILS: " * bool(done.returncode) + (done.stdout or done.stderr).splitlines()[-1]
    return ["`pytest -m gpu`", "", "", "", literal(outcome)]


def parts() -> dict[str, Callable[[], list[Any]]]:
    """The most telling first. The quick runs put every notebook's array code on the device."""
    found = {"tests": run_tests} | {name: partial(compare_work, name) for name, _ in cases()}
    found |= {f"{name} full": partial(compare_notebook, name, "full") for name in HEADLINES}
    names = (file.relative_to("notebooks") for file in sorted(Path("notebooks").glob("*/*.ipynb")))
    names = (name.with_suffix("").as_posix() for name in names)
    return found | {name: partial(compare_notebook, name, "quick") for name in names}


def resume(parts: Mapping[str, Callable[[], list[Any]]], file: Path, minutes: float) -> list[Any]:
    """Do the parts that ``file`` lacks or that failed, and start none after so many minutes."""
    rows = json.loads(file.read_bytes()) if file.exists() else {}
    deadline = time.monotonic() + 60 * minutes
    for name in sorted(parts, key=rows.__contains__):  # a failure is tried again last
        if (name not in rows or "FAILS" in rows[name][-1]) and time.monotonic() < deadline:
            try:
                rows[name] = parts[name]()
            except Exception as error:
                traceback.print_exc()
                rows[name] = [name, "", "", "", f"FAILS: {literal(repr(error))}"]
            write_atomically(file, json.dumps(rows))
    return [rows[name] for name in parts if name in rows]


def main(*arguments: str) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks gpu", description=__doc__)
    parser.add_argument("--minutes", type=float, default=5, help="start no part after this long")
    parser.add_argument("--kept", type=Path, default=Path("_build/gpu.json"), help="finished parts")
    call = parser.parse_args(arguments)
    if gpu_problem():
        sys.exit(gpu_problem())
    cupy, every = import_module("cupy"), parts()
    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    host = f"{joblib.cpu_count()} cores of an {describe_machine('numba')}"
    rows = resume(every, call.kept, call.minutes)
    header = ["Work", "CPU, s", "GPU, s", "Speed-up", "Outcome"]
    publish("gpu", header, rows, f"an {card} with CuPy {cupy.__version__}, beside {host}")
    if left := len(every) - len(rows):
        print(f"{left} parts are left: run this command again.")
    sys.exit(any("FAILS" in row[-1] for row in rows))
