"""Seeded replication over local processes or a Dask cluster.

A replicate's random stream derives from (seed, experiment, replicate index) alone, and every
task runs on one BLAS thread. So the numbers do not depend on who computes them.
"""

import functools
import hashlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from inspect import ismodule
from typing import TYPE_CHECKING, Any

import cloudpickle
import joblib
import numpy as np
from tqdm import tqdm

from reprolib._core import paths
from reprolib._core.backend import active_backend, namespace, requested_backend, use_backend
from reprolib._core.linalg import one_thread
from reprolib.checks.comparison import on_host

if TYPE_CHECKING:
    from distributed import Client

# An array, or a tuple or a dictionary of arrays: whichever the author's function returns.
Results = Any
Simulation = Callable[..., Results]

CONNECT_SECONDS = 5
RESTART_SECONDS = 60
DEVICE_BYTES, MOST_JOINED = 2**28, 128  # the largest array, and the most blocks, of a GPU's batch


def stream(seed: int, experiment: str, index: int = 0) -> np.random.Generator:
    """The random stream of one replicate."""
    name = int.from_bytes(hashlib.sha256(experiment.encode()).digest()[:16], "little")
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(name, index)))


def connect(scheduler: str) -> "Client":
    """A Dask client with at least one worker, or a ``ValueError`` that says what is missing."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install reprolib's dask extra") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {scheduler!r}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise ValueError(f"the Dask scheduler at {scheduler!r} has no workers") from None
    return client


def _exit_with(parent: int) -> None:
    """Make this worker end when its parent does, even if the parent is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _locally(task: Simulation, blocks: list[range], jobs: int) -> Iterator[Results]:
    """Work that allocates on a GPU stays in this process, in fewer and larger blocks.

    Any other is shared among ``jobs``.
    """
    backend, sizes = requested_backend(), []
    if active_backend() == "cupy":
        cuda = namespace().cuda
        allocate = cuda.get_allocator()

        def counted(size: int) -> object:
            sizes.append(size)
            return allocate(size)

        with cuda.using_allocator(counted):
            first, blocks = task(backend, blocks[0]), blocks[1:]
        yield first
    if sizes:
        step, jobs = int(np.clip(DEVICE_BYTES // (max(sizes) + 1), 1, MOST_JOINED)), 1
        joined = (blocks[i : i + step] for i in range(0, len(blocks), step))
        blocks = [range(each[0].start, each[-1].stop) for each in joined]
    task, jobs = functools.partial(task, backend if sizes else "numpy"), min(jobs, len(blocks) or 1)
    watchful = {"initializer": _exit_with, "initargs": (os.getpid(),)}
    parallel = joblib.Parallel(jobs, backend="loky", return_as="generator", **watchful)
    yield from parallel(joblib.delayed(task)(block) for block in blocks)


def _with_own_modules(task: Simulation) -> bytes:
    """A pickle that holds what it uses of the user's modules, since a cluster lacks those."""
    modules = {m for m in [*sys.modules.values()] if ismodule(m) and m.__name__ in sys.modules}
    with ExitStack() as stack:
        for module in (m for m in modules if not re.match(r"reprolib\b|__", m.__name__)):
            file = vars(module).get("__file__") or ""
            if file.endswith(".py") and not paths.is_installed(file):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(task)


def _call_pickled(task: bytes, block: range) -> Results:
    return cloudpickle.loads(task)(block)


def _on_cluster(task: Simulation, blocks: list[range], scheduler: str) -> Iterator[Results]:
    """Dask runs a lost task again, and raises ``KilledWorker`` if that keeps killing workers."""
    with connect(scheduler) as client:
        from distributed import wait

        pickled = _with_own_modules(functools.partial(task, requested_backend()))
        for future in client.map(functools.partial(_call_pickled, pickled), blocks, pure=False):
            while not future.done():
                try:
                    wait(future, timeout=1)
                except TimeoutError:
                    _await_worker(client, scheduler)
            yield future.result()


def _await_worker(client: "Client", scheduler: str) -> None:
    """With no worker left, and nothing to restart one, Dask would wait for ever."""
    try:
        client.wait_for_workers(1, timeout=RESTART_SECONDS)
    except TimeoutError:
        raise RuntimeError(f"the Dask scheduler at {scheduler!r} lost all its workers") from None


def _merge(results: list[Results], join: Callable[[list[np.ndarray]], np.ndarray]) -> Results:
    """Join arrays on the host, or join tuples or dictionaries of arrays entry by entry."""
    first = results[0]
    if isinstance(first, dict):
        return {key: _merge([result[key] for result in results], join) for key in first}
    if isinstance(first, tuple):
        return tuple(_merge(list(column), join) for column in zip(*results, strict=True))
    return join([on_host(result) for result in results])


def _task(
    simulate: Simulation,
    seed: int,
    experiment: str,
    batched: bool,
    backend: str,
    indices: range,
) -> tuple[int, Results]:
    streams = [stream(seed, experiment, index) for index in indices]

    def one_row_each(results: list[np.ndarray]) -> np.ndarray:
        if (shape := results[0].shape)[:1] != (len(streams),):
            raise ValueError(f"simulate must return {len(streams)} rows; got shape {shape}")
        return results[0]

    with use_backend(backend), one_thread():
        if batched:
            return len(streams), _merge([simulate(streams)], one_row_each)
        return len(streams), _merge([simulate(rng) for rng in streams], np.stack)


def replicate(
    simulate: Simulation,
    repeats: int,
    *,
    seed: int,
    experiment: str,
    batch: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = True,
) -> Results:
    """Run ``simulate(rng)`` for each replicate, and stack the results as host arrays.

    ``simulate`` returns an array, or a tuple or dictionary of arrays. With ``batch``, it is
    given a list of up to that many generators, and returns one row for each. A GPU joins such
    batches. ``jobs`` local processes share the work, or the Dask cluster at ``scheduler``.
    """
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1; got {repeats!r}")
    step = batch or -(-repeats // 32)
    blocks = [range(start, min(start + step, repeats)) for start in range(0, repeats, step)]
    task = functools.partial(_task, simulate, seed, experiment, batch is not None)
    results = []
    bar = tqdm(total=repeats, desc=experiment, disable=not progress, leave=False, file=sys.stderr)
    finished = _on_cluster(task, blocks, scheduler) if scheduler else _locally(task, blocks, jobs)
    with bar:
        for count, result in finished:
            results.append(result)
            bar.update(count)
    return _merge(results, np.concatenate)
