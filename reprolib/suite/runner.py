"""Run a project's notebooks, skipping those whose results still hold."""

import contextlib
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from nbformat import NotebookNode
from tqdm import tqdm

from reprolib._core.backend import gpu_problem, resolve
from reprolib._core.files import write_atomically
from reprolib.checks.parameters import COMMON, ParameterError, read_parameters
from reprolib.checks.replication import connect
from reprolib.suite import catalogue, inputs, pilot, results
from reprolib.suite.execution import Task, error_text, execute
from reprolib.suite.notebook import Notebook, UsageError
from reprolib.suite.store import Store, executed_name

DEFAULTS = {"profile": "quick", "seed": 0, "backend": "auto"}
WRONG_CALLS = ("ParameterError", "TextError", "ClaimError")  # found only by running


def prepare(
    chosen: Sequence[Notebook],
    given: Mapping[str, object],
    scheduler: str | None = None,
    precision: float | None = None,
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
        resolve(str(given["backend"]))
        if scheduler is not None:
            connect(scheduler).close()
    except ValueError as error:
        raise UsageError(str(error)) from None
    # The book's own quick runs are many small steps, which all the CPU's cores do sooner.
    is_small = given.keys() == DEFAULTS.keys() and given["profile"] == "quick" and not precision
    is_small &= not any(task.home for task in tasks)
    is_open = given["backend"] == "auto" and scheduler is None  # a cluster's workers each choose
    on_host = {"backend": "numpy"} if is_open and (is_small or gpu_problem()) else {}
    return [Task(task.notebook, task.parameters | on_host, precision) for task in tasks]


def _assemble(
    tasks: Sequence[Task], done: Mapping[str, NotebookNode], store: Store, lead: Task
) -> results.Results:
    """The results of stored runs. The file's own settings are those of ``lead``."""

    def settings(task: Task) -> dict:
        own = {name: task.parameters[name] for name in COMMON}
        return own | {"backend": resolve(str(own["backend"])), "precision": task.precision}

    standard = [
        t for t in tasks if t.parameters.keys() <= {*COMMON} and settings(t) == settings(lead)
    ]
    outcome = {
        "format": results.FORMAT,
        **settings(lead),
        "complete": {t.notebook.path for t in standard} >= {*catalogue.sources(store.project)},
        "commit": results.commit(store.project),
        "versions": results.versions(store.inputs(t.notebook.name)["versions"] for t in tasks),
        "claims": [],
        "findings": [],
        "notebooks": [],
    }
    for task in tasks:
        name = task.notebook.name
        found = results.outcomes(task.notebook, done[name], error := error_text(done[name]))
        outcome["claims"] += found["claims"]
        outcome["findings"] += found["findings"]
        entry = results.NotebookEntry(
            name=name,
            parameters={key: x for key, x in task.parameters.items() if key not in COMMON},
            measurements=found["measurements"],
            error=error,
            settings=settings(task),
            files=store.hashes(task.notebook),
        )
        outcome["notebooks"].append(entry)
    return cast(results.Results, outcome)


def update(
    tasks: Sequence[Task], store: Store, jobs: int | None, scheduler: str | None, force: bool
) -> dict[str, NotebookNode]:
    """Each task's executed notebook, by name: the stored one where that still holds."""
    done = {t.notebook.name: nb for t in tasks if not force and (nb := store.fetch(t))}
    pending = [task for task in tasks if task.notebook.name not in done]
    print(f"Notebooks: {len(pending)} to run, {len(done)} up to date", file=sys.stderr)
    fingerprints = {task.notebook.name: store.fingerprint(task) for task in tasks}
    written: dict[str, set[str]] = {}  # by each notebook of this round

    def keep(index: int, executed: NotebookNode) -> None:
        name, stamp = pending[index].notebook.name, executed.metadata.reprolib
        done[name], written[name] = executed, set(map(os.path.realpath, stamp.inputs.written))
        line = f"{name} {'raised' if stamp.error else 'ran'} in {stamp.seconds:.0f} s"
        if why := stamp.inputs.unseen:
            line += f"; it {why}, so it will run every time"
        if not (stamp.error and stamp.error.ename in WRONG_CALLS):
            store.save(pending[index], executed, fingerprints[name])
        tqdm.write(f"[{len(done)}/{len(tasks)}] {line}", file=sys.stderr)

    def is_overtaken(name: str) -> bool:
        """Whether another notebook has just changed a file that this one had read or listed."""
        own, others = store.inputs(name), written.keys() - {name}
        theirs = {path for other in others for path in written[other]}
        # Any change may be the work of a notebook that cannot be watched.
        is_blind = not own["unseen"] and any(store.inputs(other)["unseen"] for other in others)
        moved = set(map(os.path.realpath, inputs.changed(own) if theirs or is_blind else ()))
        moved -= set(map(os.path.realpath, own["written"]))
        return bool(moved if is_blind else moved & theirs.union(map(os.path.dirname, theirs)))

    for _ in tasks:  # no chain of notebooks is longer
        if pending and pending[0].precision:
            pending = pilot.sized(pending, jobs, scheduler)
        execute(pending, jobs, scheduler, keep)
        pending = [task for task in tasks if is_overtaken(task.notebook.name)]
        written.clear()
    return done


def run(
    wanted: Sequence[str] = (),
    given: Mapping[str, object] | None = None,
    *,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    project: Path | None = None,
    precision: float | None = None,
    force: bool = False,
    timeout: float | None = None,
) -> results.Results:
    """Run the wanted claims or notebooks (by default all), and return their results.

    ``given`` maps parameters to values. A ``precision`` is asked of every claim, with replicates
    sized by a pilot run. ``force`` runs what is up to date too, and ``timeout`` limits each
    notebook's seconds. ``out/results.json`` gets these results, and the earlier ones that hold.
    """
    tasks = prepare(catalogue.select(wanted, project), given or {}, scheduler, precision)
    tasks = [task._replace(timeout=timeout) for task in tasks]
    store, names = Store(out, project), [task.notebook.name for task in tasks]
    with store.locked(["results.json", *map(executed_name, names)]):
        done = update(tasks, store, jobs, scheduler, force)
        for name, executed in done.items():
            if (error := executed.metadata.reprolib.error) and error.ename in WRONG_CALLS:
                raise UsageError(f"{name}: {error.evalue}")
        merged = _with_earlier(tasks, store) if wanted else tasks
        done |= {name: store.load(name) for t in merged if (name := t.notebook.name) not in done}
        text = json.dumps(_assemble(merged, done, store, tasks[0]), indent=1, allow_nan=False)
        write_atomically(out / "results.json", text + "\n")
        return _assemble(tasks, done, store, tasks[0])


def _with_earlier(tasks: Sequence[Task], store: Store) -> list[Task]:
    """These tasks, and those in ``results.json`` that hold and decide other claims, in order."""
    merged, earlier = {task.notebook.name: task for task in tasks}, []
    with contextlib.suppress(FileNotFoundError, UsageError):
        earlier = results.read(store.out / "results.json")["notebooks"]
    for name in (entry["name"] for entry in earlier if entry["name"] not in merged):
        taken = {s.id for task in merged.values() for s in task.notebook.statements}
        if why := store.outdated(name):
            print(f"results.json leaves out {name}, as {why}", file=sys.stderr)
        elif taken.isdisjoint(s.id for s in store.task(name).notebook.statements):
            merged[name] = store.task(name)
    order = {path: index for index, path in enumerate(catalogue.sources(store.project))}
    return sorted(merged.values(), key=lambda task: order.get(task.notebook.path, len(order)))
