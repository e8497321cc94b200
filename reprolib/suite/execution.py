"""Execute one notebook through papermill, in a kernel of this environment."""

import contextlib
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
from ipykernel.kernelspec import get_kernel_dict
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def kernel_manager(
    jobs: int, scheduler: str | None = None, home: Path | None = None
) -> type[AsyncKernelManager]:
    """A manager for kernels that run this Python, whichever kernels Jupyter has installed.

    Given a ``home``, they work in that folder and import from it, as they would under Jupyter.
    """
    # -P and ignore_cwd keep a script in the user's folder from standing in for a module.
    # ipykernel_launcher would also drop that folder from PYTHONPATH, and so change the library.
    apart = ["-P", "-m", "ipykernel", "--InteractiveShellApp.ignore_cwd=True"]
    launch = ["-m", "ipykernel_launcher"] if home else apart
    spec = get_kernel_dict() | {"argv": [sys.executable, *launch, "-f", "{connection_file}"]}
    environment = {
        **dict.fromkeys(THREAD_VARIABLES, "1"),
        "NUMBA_NUM_THREADS": str(jobs),
        "REPROLIB_JOBS": str(jobs),
        "REPROLIB_SCHEDULER": scheduler or "",
        "REPROLIB_PROGRESS": "0",
        "PYTHONSTARTUP": "",
    }

    class OwnKernelManager(AsyncKernelManager):
        kernel_spec = property(lambda self: KernelSpec(**spec))

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            self.transport_encryption = "auto"
            await super().start_kernel(**options | {"env": os.environ | environment, "cwd": home})

        async def shutdown_kernel(self, *_: Any, **__: Any) -> None:  # type: ignore[override]
            # The default interrupts first, which a kernel leaving its last cell logs as an error.
            await self.request_shutdown()
            await self.finish_shutdown()

    return OwnKernelManager


def literal_path(path: Path) -> str:
    """papermill treats a path as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")


def execute(
    source: Path,
    parameters: Mapping[str, Any],
    manager: type[AsyncKernelManager],
    on_cell: Callable[[], object] = lambda: None,
) -> NotebookNode:
    """The executed notebook. Its ``metadata.reprolib`` has the run time, and any error."""
    began, error = time.perf_counter(), None
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "executed.ipynb")
        try:
            papermill.execute_notebook(
                literal_path(source),
                literal_path(output),
                parameters=dict(parameters),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                iopub_timeout=300,  # how long a finished cell's outputs may take to arrive
                kernel_manager_class=manager,
                on_cell_executed=lambda **_: on_cell(),
            )
        except papermill.PapermillExecutionError as raised:
            error = f"{raised.ename}: {raised.evalue}"
        except Exception as died:  # killed or silent, most often for want of memory
            error = f"{type(died).__name__}: {died}"
        notebook = nbformat.read(output if output.exists() else source, as_version=4)
    notebook.metadata.pop("papermill", None)  # holds this machine's paths
    notebook.metadata["reprolib"] = {"seconds": time.perf_counter() - began, "error": error}
    return notebook


def _kill_kernels() -> None:
    """Kill the kernels that this process started, and their workers."""
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if {"ipykernel", "ipykernel_launcher"} & {*child.cmdline()}:
                for process in [child, *child.children(recursive=True)]:
                    process.kill()


@contextlib.contextmanager
def kernel_pool(size: int) -> Iterator[Callable[..., Future[NotebookNode]]]:
    """Give a ``submit`` for threads that each drive a kernel. An exception kills the kernels."""
    futures: list[Future[NotebookNode]] = []
    with ThreadPoolExecutor(size) as pool:

        def submit(*call: Any) -> Future[NotebookNode]:
            futures.append(pool.submit(*call))
            return futures[-1]

        try:
            yield submit
        except BaseException:
            logging.disable(logging.ERROR)  # papermill would report each kernel killed here
            pool.shutdown(wait=False, cancel_futures=True)
            while wait([future for future in futures if future.running()], timeout=0.1).not_done:
                _kill_kernels()
            logging.disable(logging.NOTSET)
            raise
