"""Run notebooks side by side, skipping those whose results still hold."""

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any

import joblib
import nbformat
from nbformat import NotebookNode
from tqdm import tqdm

from reprolib._core import paths
from reprolib._core.backend import resolve
from reprolib.checks.parameters import COMMON
from reprolib.checks.replication import connect
from reprolib.suite import catalogue, results
from reprolib.suite.catalogue import Notebook, UsageError
from reprolib.suite.execution import execute, kernel_manager, kernel_pool
from reprolib.suite.store import Store, executed_name, reserve

DEFAULTS = {"profile": "quick", "seed": 0, "backend": "auto"}


def share_cores(jobs: int | None, notebooks: int) -> tuple[int, int]:
    """How many notebooks run at once, and how many workers each has, within the cores there are."""
    cores = min(jobs or joblib.cpu_count(), joblib.cpu_count())
    at_once = max(1, min(cores, notebooks))
    return at_once, cores // at_once


def prepare(
    chosen: Sequence[Notebook], given: Mapping[str, Any], scheduler: str | None
) -> dict[str, dict[str, Any]]:
    """Each notebook's parameters. Whatever is wrong with the call is refused here, at once."""
    parameters = catalogue.assign(DEFAULTS | dict(given), chosen)
    try:
        for own in parameters.values():
            here = resolve(own["backend"])
            if scheduler is None:  # on a cluster, each worker resolves "auto" for itself
                own["backend"] = here
        if scheduler is not None:
            connect(scheduler).close()
    except ValueError as error:
        raise UsageError(str(error)) from None
    return parameters


def home(notebook: Notebook) -> Path | None:
    """Where a notebook runs. Those of the package take users' files, and so run where users are."""
    return None if notebook.path.is_relative_to(paths.NOTEBOOKS.resolve()) else notebook.path.parent


def _code_cells(notebook: Notebook) -> int:
    cells = nbformat.read(notebook.path, as_version=4).cells
    return 1 + sum(cell.cell_type == "code" for cell in cells)  # papermill injects one


def _execute_all(
    chosen: Sequence[Notebook],
    parameters: Mapping[str, Mapping[str, Any]],
    store: Store,
    jobs: int | None,
    scheduler: str | None,
    tracked: Sequence[Notebook],
) -> dict[str, NotebookNode]:
    stamps = {nb.name: store.fingerprint(nb, parameters[nb.name]) for nb in chosen}
    names = [nb.name for nb in tracked]  # what a notebook outside the project reads is not known
    done = {name: found for name in names if (found := store.fetch(name, stamps[name]))}
    pending = [notebook for notebook in chosen if notebook.name not in done]
    print(f"Notebooks: {len(pending)} to run, {len(done)} up to date", file=sys.stderr)
    at_once, workers = share_cores(jobs, len(pending))
    managers = {nb.name: kernel_manager(workers, scheduler, home(nb)) for nb in pending}
    bar = tqdm(total=sum(map(_code_cells, pending)), unit="cell", leave=False, disable=None)
    with bar, kernel_pool(at_once) as submit:
        running = {
            submit(execute, nb.path, parameters[nb.name], managers[nb.name], bar.update): nb
            for nb in pending
        }
        for count, future in enumerate(as_completed(running), start=1):
            name = running[future].name
            done[name] = future.result()
            store.save(name, done[name], stamps[name])
            stamp = done[name].metadata.reprolib
            outcome = "raised" if stamp["error"] else "ran"
            line = f"[{count}/{len(pending)}] {name} {outcome} in {stamp['seconds']:.0f} s"
            bar.write(line, file=sys.stderr)
    return done


def run(
    wanted: Sequence[str] = (),
    given: Mapping[str, Any] | None = None,
    *,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    project: Path | None = None,
) -> dict[str, Any]:
    """Run the wanted claims or notebooks (by default all), and write ``out/results.json``."""
    chosen = catalogue.select(wanted, project)
    files = {notebook.path for notebook in catalogue.notebooks(project)}
    parameters = prepare(chosen, given or {}, scheduler)
    reserve(out, ["results.json", *(executed_name(notebook.name) for notebook in chosen)])
    tracked = [notebook for notebook in chosen if notebook.path in files]
    executed = _execute_all(chosen, parameters, Store(out, project), jobs, scheduler, tracked)
    for name, node in executed.items():
        kind, _, message = (node.metadata.reprolib["error"] or "").partition(": ")
        if kind in ("ParameterError", "TextError", "ClaimError"):  # found only by running
            raise UsageError(f"{name}: {message}")
    settings = {name: parameters[chosen[0].name][name] for name in DEFAULTS}
    outcome = results.assemble(
        [(notebook, executed[notebook.name]) for notebook in chosen],
        settings=settings | {"backend": resolve(settings["backend"])},
        changed={
            notebook: {name: own[name] for name in own if name not in COMMON}
            for notebook, own in parameters.items()
        },
        whole_suite={notebook.path for notebook in chosen} == files,
    )
    results.write(outcome, out / "results.json")
    return outcome
