"""Run a notebook's code cells on one core, without Jupyter, and read its records as they come.

Usage: python -m audit.script NOTEBOOK PARAMETERS_AS_JSON [--no-figures] [--trace] [--seconds N]
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from audit.tracing import executed_lines

ROOT = Path(__file__).resolve().parents[1]
ONE_CORE = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "REPROLIB_JOBS")
JUPYTER = ("IPython", "ipykernel", "jupyter_client", "nbclient", "nbformat", "papermill")
Record = dict[str, Any]  # JSON, as a notebook shows it: a verdict, measurements, or the end


@dataclass
class Outcome:
    """What a notebook recorded, each with the processor ``seconds`` used by then."""

    records: list[Record] = field(default_factory=list)
    error: str = ""

    @property
    def decided(self) -> list[Record]:
        return [record for record in self.records if "verdict" in record]


@contextmanager
def copy_of(root: Path = ROOT) -> Iterator[Path]:
    """A scratch copy of what notebooks need. It keeps file dates, and so numba's caches."""
    with tempfile.TemporaryDirectory() as scratch:
        for folder in ("audit", "data", "notebooks", "reprolib"):
            shutil.copytree(root / folder, Path(scratch, folder))
        yield Path(scratch).resolve()


def execute(
    notebook: str,
    parameters: Mapping[str, object],
    *options: str,
    root: Path = ROOT,
    search_path: Sequence[Path] = (),
    stop: Callable[[Record], bool] = lambda record: False,
    jobs: int = 1,
) -> Outcome:
    """Run a notebook in a process of its own, until a record meets ``stop``."""
    command = [sys.executable, "-m", "audit.script", f"notebooks/{notebook}.ipynb"]
    command += [json.dumps(parameters), *options]
    environment = os.environ | dict.fromkeys(ONE_CORE, "1") | {"REPROLIB_PROGRESS": "0"}
    environment["REPROLIB_JOBS"] = str(jobs)
    environment["PYTHONPATH"] = os.pathsep.join(map(str, [*search_path, root]))
    outcome = Outcome()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
        ) as child,
    ):
        for line in child.stdout or ():
            outcome.records.append(json.loads(line))
            if stop(outcome.records[-1]):
                child.kill()
                return outcome
        if child.wait():
            log.seek(0)
            outcome.error = log.read() if child.returncode > 0 else "killed"
    return outcome


def main(path: Path, parameters: str, no_figures: bool, trace: bool, seconds: int | None) -> None:
    if seconds is not None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    records, sys.stdout = sys.stdout, sys.stderr

    def emit(record: Record) -> None:
        print(json.dumps(record | {"seconds": time.process_time()}), file=records, flush=True)

    def display(bundle: Record, **_: object) -> None:
        for record in (value for kind, value in bundle.items() if kind.endswith("+json")):
            emit(record)

    sys.modules |= dict.fromkeys(JUPYTER)  # type: ignore  # importing one is then an error
    sys.modules["IPython.display"] = types.SimpleNamespace(display=display)  # type: ignore
    if no_figures:
        from reprolib.checks import plots

        plots.show = lambda *_, **__: None
    namespace = {"__name__": "__main__"}
    with executed_lines(ROOT) if trace else nullcontext({}) as lines:
        for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
            if cell["cell_type"] == "code":
                exec("".join(cell["source"]), namespace)
                if "parameters" in cell["metadata"].get("tags", []):
                    namespace.update(json.loads(parameters))
    cupy = sys.modules.get("cupy")  # the stand-in counts what it does
    device = {**getattr(cupy, "work", {}), **getattr(cupy, "transfers", {})}
    emit({"type": "end", "lines": lines, "device": device})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("parameters")
    parser.add_argument("--no-figures", action="store_true")
    parser.add_argument("--trace", action="store_true")
    parser.add_argument("--seconds", type=int)
    main(**vars(parser.parse_args()))
