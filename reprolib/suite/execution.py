"""Execute notebooks side by side, each in a kernel of this environment."""

import ast
import asyncio
import contextlib
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from pathlib import Path
from typing import NamedTuple

import joblib
import psutil
from ipykernel.kernelspec import get_kernel_dict
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook
from tqdm import tqdm

from reprolib._core import paths
from reprolib.suite import inputs
from reprolib.suite.forking import forked_kernels
from reprolib.suite.notebook import Notebook, load, syntax
from reprolib.suite.watch import sitecustomize

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# glibc then reuses a freed array's pages, which the system would otherwise clear again.
_KEEP_PAGES = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
Provisioner = type[LocalProvisioner] | None


class Task(NamedTuple):
    notebook: Notebook
    parameters: dict[str, object]
    precision: float | None = None  # in place of each claim's own
    repeats: float = 1.0  # a factor on the replicates
    timeout: float | None = None  # in seconds

    @property
    def home(self) -> Path | None:
        """Where it runs. The package's notebooks take users' files, and so run where users are."""
        path = self.notebook.path
        return None if path.is_relative_to(paths.NOTEBOOKS.resolve()) else path.parent


def share_cores(jobs: int | None, notebooks: int) -> tuple[int, int]:
    """How many notebooks run at once, and how many workers each has, within the cores there are."""
    cores = min(jobs or joblib.cpu_count(), joblib.cpu_count())
    at_once = max(1, min(cores, notebooks))
    return at_once, cores // at_once


def environment(jobs: int) -> dict[str, str]:
    """What a kernel with this many workers must have before it imports anything."""
    search = [os.path.dirname(sitecustomize.__file__), os.environ.get("PYTHONPATH")]
    own = {"NUMBA_NUM_THREADS": str(jobs), "PYTHONPATH": os.pathsep.join(filter(None, search))}
    return os.environ | dict.fromkeys(THREAD_VARIABLES, "1") | _KEEP_PAGES | own


def kernel_manager(
    jobs: int,
    scheduler: str | None = None,
    home: Path | None = None,
    precision: float | None = None,
    repeats: float = 1.0,
    log: Path | None = None,
    forks: Provisioner = None,
) -> type[AsyncKernelManager]:
    """A manager for kernels that run this Python, whichever kernels Jupyter has installed.

    Given a ``home``, they work in that folder and import from it, as they would under Jupyter.
    Given a ``log``, they note there what they read, and keep their figures as PDFs too.
    Kernels without a home may be ``forks``. An author's own modules could not shadow theirs.
    """
    # -P and ignore_cwd keep a script in the user's folder from standing in for a module.
    # ipykernel_launcher would also drop that folder from PYTHONPATH, and so change the library.
    apart = ["-P", "-m", "ipykernel", "--InteractiveShellApp.ignore_cwd=True"]
    launch = ["-m", "ipykernel_launcher"] if home else apart
    if log:
        launch += ["--InlineBackend.figure_formats=png", "--InlineBackend.figure_formats=pdf"]
        launch += ["--InlineBackend.rc={'pdf.fonttype': 42}"]
        launch += [f"--IPKernelApp.code_to_run=__import__('sitecustomize').watch({str(log)!r})"]
    spec = get_kernel_dict() | {"argv": [sys.executable, *launch, "-f", "{connection_file}"]}
    variables = environment(jobs) | {
        "REPROLIB_JOBS": str(jobs),
        "REPROLIB_SCHEDULER": scheduler or "",
        "REPROLIB_PRECISION": str(precision or ""),
        "REPROLIB_REPEATS": str(repeats),
        "REPROLIB_PROGRESS": "0",
        "REPROLIB_VECTOR_FIGURES": "1" if log else "",
        "PYTHONSTARTUP": "",
    }

    class OwnKernelManager(AsyncKernelManager):
        kernel_spec = property(lambda self: KernelSpec(**spec))

        async def start_kernel(self, **options: object) -> None:  # type: ignore[override]
            self.transport_encryption = "auto"
            if forks and not home:
                self.provisioner = forks(kernel_spec=self.kernel_spec, parent=self)
            await super().start_kernel(**options | {"env": variables, "cwd": home})

        async def shutdown_kernel(self, *_: object, **__: object) -> None:  # type: ignore[override]
            # The default interrupts first, which a kernel leaving its last cell logs as an error.
            await self.request_shutdown()
            await self.finish_shutdown()

    return OwnKernelManager


def error_text(executed: NotebookNode) -> str | None:
    """What an executed notebook raised, as the last line of a traceback puts it."""
    error = executed.metadata.reprolib.error
    return error and f"{error.ename}: {error.evalue}"


def _parameterised(task: Task) -> NotebookNode:
    node = load(task.notebook.path)
    node.metadata.papermill = {}
    return parameterize_notebook(node, task.parameters, kernel_name="python3", language="python")


def _named_files(node: NotebookNode, folder: Path) -> list[str]:
    """The files whose names stand in a notebook's code or its parameters."""
    words = {n.value for n in syntax(node.cells) if isinstance(n, ast.Constant)}
    named = (os.path.join(folder, word) for word in words if isinstance(word, str))
    return [sitecustomize.absolute(path) for path in named if os.path.isfile(path)]


def _execute(
    task: Task, node: NotebookNode, jobs: int, scheduler: str | None, bar: tqdm, forks: Provisioner
) -> list[str]:
    """Fill in the notebook's outputs, and return the log of what its kernel read."""
    began, error, lines = time.perf_counter(), None, list[str]()
    with tempfile.TemporaryDirectory() as folder:
        (log := Path(folder, "reads")).touch()

        def seconds_left(_: object = None) -> float | None:
            return task.timeout and max(began + task.timeout - time.perf_counter(), 1e-3)

        def keep_log(**_: object) -> None:  # before the kernel shuts down, and adds to it
            lines[:] = log.read_text().split("\n")[:-1] if log.exists() else []

        try:
            client = NotebookClient(
                node,
                kernel_name="python3",
                kernel_manager_class=kernel_manager(
                    jobs, scheduler, task.home, task.precision, task.repeats, log, forks
                ),
                startup_timeout=300,
                timeout_func=seconds_left,
                iopub_timeout=300,  # how long a finished cell's outputs may take to arrive
                raise_on_iopub_timeout=True,
                force_raise_errors=True,
                on_cell_start=lambda **_: bar.update(),
                on_cell_executed=keep_log,
            )
            asyncio.run(client.async_execute())  # execute() would leave its event loop open
        except CellExecutionError as raised:
            error = {"ename": raised.ename, "evalue": raised.evalue}
        except Exception as died:  # killed or silent, most often for want of memory
            error = {"ename": type(died).__name__, "evalue": str(died)}
            if task.timeout and isinstance(died, TimeoutError) and seconds_left() == 1e-3:
                error["evalue"] = f"it was stopped at the --timeout of {task.timeout:g} s"
    node.metadata.reprolib = {"seconds": time.perf_counter() - began, "error": error}
    return lines


def _note_inputs(task: Task, node: NotebookNode, lines: list[str]) -> None:
    """Call this from one thread only: Python 3.11 can crash when two parse code at once."""
    if not lines and any(syntax(node.cells)):
        lines = ['["unseen", "could not be watched", null]']
    node.metadata.reprolib.inputs = inputs.collect(lines, _named_files(node, task.home or Path()))


def _kill_kernels() -> None:
    """Kill the kernels that this process started, and their workers."""
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if any(word.startswith("ipykernel") for word in child.cmdline()):
                for process in [child, *child.children(recursive=True)]:
                    process.kill()


def execute(
    tasks: Sequence[Task],
    jobs: int | None = None,
    scheduler: str | None = None,
    on_finished: Callable[[int, NotebookNode], None] = lambda index, executed: None,
) -> list[NotebookNode]:
    """The executed notebooks. An interruption kills the kernels that are still running.

    Each one's ``metadata.reprolib`` has its ``seconds``, its ``inputs`` and its ``error``: None, or
    the exception's class and message as ``ename`` and ``evalue``.
    """
    at_once, workers = share_cores(jobs, len(tasks))
    nodes, running = list(map(_parameterised, tasks)), {}
    bar = tqdm(total=sum(len(node.cells) for node in nodes), unit="cell", leave=False, disable=None)
    is_worth_forking = sys.platform == "linux" and sum(not t.home for t in tasks) > at_once
    forking = forked_kernels(environment(workers)) if is_worth_forking else contextlib.nullcontext()
    with bar, forking as forks, ThreadPoolExecutor(at_once) as pool:
        try:
            for index, task in enumerate(tasks):
                running[
                    pool.submit(_execute, task, nodes[index], workers, scheduler, bar, forks)
                ] = index
            for future in as_completed(running):
                index = running[future]
                _note_inputs(tasks[index], nodes[index], future.result())
                on_finished(index, nodes[index])
        except BaseException:
            logging.disable(logging.ERROR)  # nbclient would report each kernel killed here
            pool.shutdown(wait=False, cancel_futures=True)
            while wait([future for future in running if future.running()], timeout=0.1).not_done:
                _kill_kernels()
            logging.disable(logging.NOTSET)
            raise
    return nodes
