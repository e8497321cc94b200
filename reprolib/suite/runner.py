"""Run a project's notebooks, skipping those whose results still hold."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from nbformat import NotebookNode
from tqdm import tqdm

from reprolib._core.backend import resolve
from reprolib._core.files import write_atomically
from reprolib.checks.parameters import COMMON, ParameterError, read_parameters
from reprolib.checks.replication import connect
from reprolib.suite import catalogue, pilot, results
from reprolib.suite.execution import Task, error_text, execute
from reprolib.suite.notebook import Notebook, UsageError
from reprolib.suite.store import Store, executed_name, reserve

DEFAULTS = {"profile": "quick", "seed": 0, "backend": "auto"}
WRONG_CALLS = ("ParameterError", "TextError", "ClaimError")  # found only by running


def prepare(
    chosen: Sequence[Notebook], given: Mapping[str, object], scheduler: str | None = None
) -> list[Task]:
    """Hand each parameter to the notebooks that take it. A wrong call is refused here, at once."""
    known = {name: kind for notebook in chosen for name, kind in notebook.parameters.items()}
    given, tasks = {**DEFAULTS, **given}, []
    for notebook in chosen:
        own = {name: given[name] for name in given if name in notebook.parameters}
        try:
            tasks.append(Task(notebook, read_parameters(own, notebook.parameters)))
        except ParameterError as error:
            raise UsageError(f"{notebook.name}: {error}") from None
    try:
        read_parameters({name: given[name] for name in given if name not in known}, known)
        backend = resolve(str(given["backend"]))
        if scheduler is not None:
            connect(scheduler).close()
            return tasks  # each worker resolves "auto" for itself
    except ValueError as error:
        raise UsageError(str(error)) from None
    return [Task(task.notebook, task.parameters | {"backend": backend}) for task in tasks]


def _assemble(
    tasks: Sequence[Task], done: Mapping[str, NotebookNode], whole: bool
) -> results.Results:
    common = tasks[0].parameters
    backend = resolve(str(common["backend"]))
    outcome = results.Results(
        format=results.FORMAT,
        profile=str(common["profile"]),
        seed=cast(int, common["seed"]),
        backend=backend,
        precision=tasks[0].precision,
        complete=whole and all(task.parameters.keys() <= COMMON.keys() for task in tasks),
        versions=results.versions(backend),
        claims=[],
        findings=[],
        notebooks=[],
    )
    for notebook, own, *_ in tasks:
        name, changed = notebook.name, {key: own[key] for key in own if key not in COMMON}
        found = results.outcomes(notebook, done[name], error := error_text(done[name]))
        outcome["claims"] += found["claims"]
        outcome["findings"] += found["findings"]
        outcome["notebooks"].append(
            dict(name=name, parameters=changed, measurements=found["measurements"], error=error)
        )
    return outcome


def run(
    wanted: Sequence[str] = (),
    given: Mapping[str, object] | None = None,
    *,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    project: Path | None = None,
    precision: float | None = None,
) -> results.Results:
    """Run the wanted claims or notebooks (by default all), and write ``out/results.json``.

    ``given`` maps parameters to values. A ``precision`` is asked of every claim, with replicates
    sized by a pilot run. It returns what it wrote.
    """
    tasks = prepare(catalogue.select(wanted, project), given or {}, scheduler)
    tasks, store = [task._replace(precision=precision) for task in tasks], Store(out, project)
    stamps = {
        t.notebook.name: store.fingerprint(t.notebook, t.parameters, precision) for t in tasks
    }
    reserve(out, ["results.json", *map(executed_name, stamps)])
    # What a notebook from outside the project reads is not known, so it always runs.
    names = {notebook.name for notebook in catalogue.notebooks(project)}
    done = {name: nb for name in names & {*stamps} if (nb := store.fetch(name, stamps[name]))}
    pending = [task for task in tasks if task.notebook.name not in done]
    print(f"Notebooks: {len(pending)} to run, {len(done)} up to date", file=sys.stderr)
    if precision and pending:
        pending = pilot.sized(pending, jobs, scheduler)

    def keep(index: int, executed: NotebookNode) -> None:
        name, stamp = pending[index].notebook.name, executed.metadata.reprolib
        done[name] = executed
        store.save(name, executed, stamps[name])
        ending = f"{'raised' if stamp.error else 'ran'} in {stamp.seconds:.0f} s"
        tqdm.write(f"[{len(done)}/{len(tasks)}] {name} {ending}", file=sys.stderr)

    execute(pending, jobs, scheduler, keep)
    for name, executed in done.items():
        if (error := executed.metadata.reprolib.error) and error.ename in WRONG_CALLS:
            raise UsageError(f"{name}: {error.evalue}")
    outcome = _assemble(tasks, done, whole=stamps.keys() == names)
    write_atomically(out / "results.json", json.dumps(outcome, indent=1, allow_nan=False) + "\n")
    return outcome
