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

from reprolib.backend import resolve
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
            own["backend"] = resolve(own["backend"])
        if scheduler is not None:
            connect(scheduler).close()
    except ValueError as error:
        raise UsageError(str(error)) from None
    return parameters


def _code_cells(notebook: Notebook) -> int:
    cells = nbformat.read(notebook.path, as_version=4).cells
    return 1 + sum(cell.cell_type == "code" for cell in cells)  # papermill injects one


def _execute_all(
    chosen: Sequence[Notebook],
    parameters: Mapping[str, Mapping[str, Any]],
    store: Store,
    jobs: int | None,
    scheduler: str | None,
) -> dict[str, NotebookNode]:
    stamps = {nb.name: store.fingerprint(nb, parameters[nb.name]) for nb in chosen}
    done = {name: found for name in stamps if (found := store.fetch(name, stamps[name]))}
    pending = [notebook for notebook in chosen if notebook.name not in done]
    print(f"Notebooks: {len(pending)} to run, {len(done)} up to date", file=sys.stderr)
    at_once, workers = share_cores(jobs, len(pending))
    manager = kernel_manager(workers, scheduler)
    bar = tqdm(total=sum(map(_code_cells, pending)), unit="cell", leave=False, disable=None)
    with bar, kernel_pool(at_once) as submit:
        running = {
            submit(execute, nb.path, parameters[nb.name], manager, bar.update): nb for nb in pending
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
) -> dict[str, Any]:
    """Run the wanted claims or notebooks (by default all), and write ``out/results.json``."""
    chosen = catalogue.select(wanted)
    parameters = prepare(chosen, given or {}, scheduler)
    reserve(out, ["results.json", *(executed_name(notebook.name) for notebook in chosen)])
    executed = _execute_all(chosen, parameters, Store(out), jobs, scheduler)
    for name, node in executed.items():
        kind, _, message = (node.metadata.reprolib["error"] or "").partition(": ")
        if kind in ("ParameterError", "TextError"):  # found only once the values met
            raise UsageError(f"{name}: {message}")
    outcome = results.assemble(
        [(notebook, executed[notebook.name]) for notebook in chosen],
        settings={name: parameters[chosen[0].name][name] for name in DEFAULTS},
        changed={
            notebook: {name: own[name] for name in own if name not in COMMON}
            for notebook, own in parameters.items()
        },
        whole_suite=len(chosen) == len(catalogue.notebooks()),
    )
    results.write(outcome, out / "results.json")
    return outcome
