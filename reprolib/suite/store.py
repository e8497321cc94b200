"""The output folder: executed notebooks, kept for as long as nothing they depend on changes."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from reprolib._core import paths
from reprolib._core.files import write_atomically
from reprolib.suite.catalogue import root
from reprolib.suite.notebook import Notebook, UsageError
from reprolib.suite.results import versions

LEDGER = ".reprolib-files"


def _digest(files: Iterable[Path], *facts: object) -> str:
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for file in files:
        digest.update(file.name.encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def _inputs(project: Path) -> Iterator[Path]:
    """The project's modules, and the files other than pages in its notebooks and data folders."""
    for name, folders, files in os.walk(project):
        folder = Path(name)
        if LEDGER in files and folder != project or "pyvenv.cfg" in files:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        is_data = folder.relative_to(project).parts[:1] in [("notebooks",), ("data",)]
        for file in (folder / name for name in sorted(files) if not name.startswith(".")):
            if file.suffix == ".py" or is_data and file.suffix not in (".ipynb", ".md"):
                yield file


def reserve(out: Path, names: Iterable[str]) -> None:
    """Note that the suite writes these files, or refuse if one is someone else's."""
    ledger, names = out / LEDGER, set(names)
    try:
        ours = set(ledger.read_text(encoding="utf-8").splitlines()) if ledger.exists() else set()
        for path in (out / name for name in sorted(names - ours)):
            if path.exists():
                raise UsageError(
                    f"{path} exists and reprolib did not write it; move it, or choose another --out"
                )
        write_atomically(ledger, "\n".join(sorted(ours | names)))
    except OSError as error:
        raise UsageError(f"cannot write to --out {out}: {error.strerror}") from None


def executed_name(notebook: str) -> str:
    return f"notebooks/{notebook}.ipynb"


class Store:
    """The executed notebooks under ``out``."""

    def __init__(self, out: Path, project: Path | None = None) -> None:
        self.out = out
        files = [*sorted(paths.PACKAGE.rglob("*.py")), *_inputs(root(project))]
        self._library = _digest(filter(Path.is_file, files), versions("numpy"))

    def fingerprint(
        self, notebook: Notebook, parameters: Mapping[str, object], precision: float | None = None
    ) -> str:
        """A digest of the library, the project, the notebook, its parameters and their files."""
        words = [word for word in parameters.values() if isinstance(word, str)]
        named = [folder / word for word in words for folder in (Path(), notebook.path.parent)]
        files = [notebook.path, *filter(os.path.isfile, named)]
        return _digest(files, self._library, parameters, precision)

    def load(self, name: str) -> NotebookNode:
        return nbformat.read(self.out / executed_name(name), as_version=4)

    def fetch(self, name: str, fingerprint: str) -> NotebookNode | None:
        """The stored notebook, if it ran to its end on the same inputs."""
        try:
            executed = self.load(name)
        except (OSError, ValueError):
            return None
        stamp = executed.metadata.get("reprolib", {})
        return executed if stamp.get("fingerprint") == fingerprint and not stamp["error"] else None

    def save(self, name: str, executed: NotebookNode, fingerprint: str) -> None:
        executed.metadata.reprolib["fingerprint"] = fingerprint
        write_atomically(self.out / executed_name(name), nbformat.writes(executed))
