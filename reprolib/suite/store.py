"""The output folder: executed notebooks, kept for as long as nothing they depend on changes."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from filelock import FileLock, Timeout
from nbformat import NotebookNode

from reprolib._core import paths
from reprolib._core.files import write_atomically
from reprolib.suite import inputs
from reprolib.suite.catalogue import root
from reprolib.suite.execution import Task
from reprolib.suite.inputs import Inputs
from reprolib.suite.notebook import Notebook, UsageError, read_notebook

LEDGER, LOCK, STAMPS = ".reprolib-files", ".reprolib-lock", ".reprolib-inputs"


def reserved(out: Path) -> set[str]:
    """The files in ``out`` that the suite writes."""
    return {*(out / LEDGER).read_text("utf-8").splitlines()} if (out / LEDGER).exists() else set()


def reserve(out: Path, names: Iterable[str]) -> None:
    """Note that the suite writes these files, or refuse if one is someone else's."""
    try:
        new = sorted(set(names) - reserved(out))
        for path in (out / name for name in new if (out / name).exists()):
            raise UsageError(
                f"{path} exists and reprolib did not write it; move it, or choose another --out"
            )
        out.mkdir(parents=True, exist_ok=True)
        with open(out / LEDGER, "a", encoding="utf-8") as ledger:  # others may be adding to it
            ledger.write("".join(f"\n{name}" for name in new))
    except OSError as error:
        raise UsageError(f"cannot write to --out {out}: {error.strerror}") from None


def executed_name(notebook: str) -> str:
    return f"notebooks/{notebook}.ipynb"


class Store:
    """The executed notebooks under ``out``. Each has a stamp, which says what it was made from."""

    def __init__(self, out: Path, project: Path | None = None) -> None:
        self.out, self.project = out, root(project)
        self._stamps: dict[str, dict] = {}

    @contextmanager
    def locked(self, names: Iterable[str] = ()) -> Iterator[None]:
        """Reserve these files, and keep other runs out of the folder meanwhile."""
        reserve(self.out, names)
        lock = FileLock(self.out.resolve() / LOCK, is_singleton=True)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run in {self.out}", file=sys.stderr)
            held = lock.acquire()
        with held:
            yield

    def fingerprint(self, task: Task) -> str:
        """A digest of all that is known before a run: what runs, where, and on which Python."""
        where = [task.notebook.path, task.home or Path.cwd(), paths.PACKAGE, sys.prefix]
        where.append(self.out.resolve())  # a copied folder's stamps speak of the original's files
        what = inputs.sha256(task.notebook.path), task.parameters, task.precision
        return inputs.digest(what, where, os.environ.get("PYTHONPATH", ""), sys.version)

    def _stamp(self, name: str) -> dict:
        """It is empty if the notebook has not run, or its copy is gone."""
        files = self.out / STAMPS / f"{name}.json", self.out / executed_name(name)
        if name not in self._stamps and all(map(Path.exists, files)):
            self._stamps[name] = json.loads(files[0].read_bytes())
        return self._stamps.get(name, {})

    def inputs(self, name: str) -> Inputs:
        return self._stamp(name).get("inputs") or inputs.collect()

    def task(self, name: str) -> Task:
        stamp = self._stamp(name)
        notebook = read_notebook(name, Path(stamp["path"]))
        return Task(notebook, stamp["parameters"], stamp["precision"])

    def outdated(self, name: str, task: Task | None = None) -> str:
        """What is known to have changed since a stored run, or to differ in ``task``."""
        if not (stamp := self._stamp(name)):
            return "no run of it is stored"
        source = Notebook(name, Path(stamp["path"]), {}, [])
        task = task or Task(source, stamp["parameters"], stamp["precision"])
        if stamp["fingerprint"] != self.fingerprint(task):
            return "its source, its folder or its Python has changed"
        return "".join(f"{path} has changed" for path in inputs.changed(stamp["inputs"])[:1])

    def hashes(self, notebook: Notebook) -> dict[str, str]:
        """The SHA-256 of a notebook and of the user's files that it read, by relative path."""
        found = {str(notebook.path): self._stamp(notebook.name)["source"]}
        found |= self.inputs(notebook.name)["hashes"]
        own = (path for path in found if not Path(path).is_relative_to(paths.PACKAGE))
        names = {Path(os.path.relpath(path, self.project)).as_posix(): found[path] for path in own}
        return {name: x for name, x in names.items() if not re.search(r"(^|/)\.\w", name)}  # caches

    def load(self, name: str) -> NotebookNode:
        return nbformat.read(self.out / executed_name(name), as_version=4)

    def fetch(self, task: Task) -> NotebookNode | None:
        """The stored notebook, if it ran to its end on inputs that are known to be the same."""
        name = task.notebook.name
        if self.outdated(name, task) or self.inputs(name)["unseen"]:
            return None
        try:
            executed = self.load(name)
        except ValueError:
            return None
        return None if executed.metadata.reprolib.error else executed

    def save(self, task: Task, executed: NotebookNode, fingerprint: str) -> None:
        """``fingerprint`` is from before the run, during which the source may have been edited."""
        name, path = task.notebook.name, task.notebook.path
        stamp: dict = dict(path=str(path), source=inputs.sha256(path), fingerprint=fingerprint)
        stamp |= dict(parameters=task.parameters, precision=task.precision)
        stamp["inputs"] = executed.metadata.reprolib.pop("inputs", None) or inputs.collect()
        (file := self.out / STAMPS / f"{name}.json").unlink(missing_ok=True)
        # nbformat would sort the keys, and so reword the verdicts of a run that is reused.
        write_atomically(self.out / executed_name(name), json.dumps(executed, indent=1))
        write_atomically(file, json.dumps(stamp))
        self._stamps[name] = stamp
