"""Start kernels as forks of one process, which imports the large libraries once for them all.

Run as a script, with modules to import, this file is that process. It reads a kernel's command
and environment from each line of its input, and answers with the kernel's process number.
"""

import gc
import json
import os
import runpy
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import psutil
from jupyter_client.provisioning import LocalProvisioner

SHARED = "ipykernel.kernelapp", "matplotlib.backends.backend_pdf", "numba", "sklearn.base", "sympy"


class _Fork(psutil.Process):
    """As much of ``Popen`` as Jupyter uses."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            return 0 if self.status() == psutil.STATUS_ZOMBIE else None
        return 0

    wait = poll


@contextmanager
def forked_kernels(environment: Mapping[str, str]) -> Iterator[type[LocalProvisioner]]:
    """A provisioner for kernels in the current folder. They end with the block, if not before."""
    environment = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", **environment}
    command, turn = [sys.executable, "-P", __file__, *SHARED], threading.Lock()
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)

    class Provisioner(LocalProvisioner):
        async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
            with turn:
                print(json.dumps([cmd, options["env"]]), file=parent.stdin, flush=True)
                self.pid = self.pgid = int(parent.stdout.readline())  # type: ignore[union-attr]
            self.process = _Fork(self.pid)
            return self.connection_info

    with subprocess.Popen(command, env=environment, text=True, process_group=0, **pipes) as parent:
        yield Provisioner


def _serve() -> None:
    """Return in each fork, with its arguments in place. The parent exits when its input ends."""
    for module in sys.argv[1:]:
        import_module(module)
    gc.freeze()
    for command, environment in map(json.loads, sys.stdin):
        if not (pid := os.fork()):
            os.setsid()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(2, 1)
            os.environ.update(environment)
            sys.argv[1:] = command[command.index("ipykernel") + 1 :]
            return sys.argv.append(f"--IPKernelApp.parent_handle={os.getppid()}")
        print(pid, flush=True)
        _reap()
    _reap()
    sys.exit()


def _reap() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


if __name__ == "__main__":
    _serve()
    runpy.run_module("ipykernel", run_name="__main__")
