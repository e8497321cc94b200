"""A project's notebooks, and those that a command means.

A project is a folder with ``_config.yml``, ``_toc.yml`` and ``notebooks/``. Where none is named,
it is the book that comes with the package.
"""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import yaml

from reprolib._core import paths
from reprolib.checks.parameters import suggest
from reprolib.suite.notebook import Notebook, UsageError, label, read_notebook


def root(project: Path | None) -> Path:
    return (project or paths.SOURCES).resolve()


def _entries(entry: object) -> Iterator[str]:
    if isinstance(entry, dict):
        yield from (str(entry[key]) for key in ("root", "file", "glob") if key in entry)
    if isinstance(entry, dict | list):
        for child in entry.values() if isinstance(entry, dict) else entry:
            yield from _entries(child)


def _listed(project: Path | None) -> dict[str, list[Path]]:
    """Each entry of ``_toc.yml``, with the files that it names."""
    toc = root(project) / "_toc.yml"
    try:
        entries = list(_entries(yaml.safe_load(toc.read_bytes())))
    except OSError:
        raise UsageError(f"there is no {toc}. `reprolib new DIR` writes a project.") from None
    except yaml.YAMLError as error:
        raise UsageError(f"cannot read {toc}: {error}") from None

    def files(entry: str) -> list[Path]:
        found = (sorted(toc.parent.glob(entry + end)) for end in ("", ".md", ".ipynb", ".rst"))
        return [path for paths in found for path in paths if path.is_file()]

    return {entry: files(entry) for entry in entries}


def contents(project: Path | None = None) -> list[Path]:
    """The pages that ``_toc.yml`` names, in reading order."""
    return list(dict.fromkeys(path for files in _listed(project).values() for path in files))


def page_name(path: Path, project: Path | None) -> str:
    """A source's page, as Sphinx names it."""
    return path.relative_to(root(project)).with_suffix("").as_posix()


def _check_claims(found: Sequence[Notebook]) -> None:
    homes: dict[str, str] = {}
    statements = [(nb.name, statement) for nb in found for statement in nb.statements]
    uses = {statement.id: statement.uses for _, statement in statements}
    for name, statement in statements:
        if (key := label(statement.id).lower()) in homes:
            raise UsageError(
                f"{name} repeats the id {statement.id!r}, which {homes[key]} has already. "
                "Give each claim an id of its own."
            )
        homes[key] = name
        for id in (id for id in statement.uses if id not in uses):
            raise UsageError(
                f"{name}: {statement.id} uses the unknown claim {id!r}. {suggest(id, uses)} "
                "Correct `uses`, or add a notebook that decides that claim."
            )
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        circle = error.args[1]
        raise UsageError(
            f"{homes[label(circle[0]).lower()]}: the proofs go in a circle, "
            f"{' → '.join(circle)}. Remove one of these from `uses`."
        ) from None


def notebooks(project: Path | None = None) -> list[Notebook]:
    """Every notebook in the contents or under ``notebooks/``, in the book's order.

    Each has a ``name``, a ``path``, its ``parameters``, and its ``claims`` and ``findings``, which
    map ids to titles. With no ``project``, they are the notebooks of this book.
    """
    folder = root(project) / "notebooks"
    loose = (p for p in folder.rglob("*.ipynb") if "/." not in f"/{p.relative_to(folder)}")
    files = dict.fromkeys([*(p for p in contents(project) if p.suffix == ".ipynb"), *sorted(loose)])
    found = [read_notebook(page_name(p, project).removeprefix("notebooks/"), p) for p in files]
    _check_claims(found)
    return found


def unlisted(project: Path) -> list[str]:
    """What to do about each notebook that the contents leave out."""
    listed = contents(project)
    return [
        f"{nb.name} is missing from the contents: add `- file: {page_name(nb.path, project)}` "
        "to _toc.yml."
        for nb in notebooks(project)
        if nb.path not in listed
    ]


def require_book(project: Path) -> None:
    """Refuse a project that cannot become a book, before its notebooks run."""
    if missing := unlisted(project):
        raise UsageError(" ".join(missing))
    if absent := [entry for entry, files in _listed(project).items() if not files]:
        raise UsageError(f"_toc.yml lists {', '.join(absent)}, but no such file exists")
    config = project / "_config.yml"
    if not config.is_file() or b"reprolib.suite.sphinxext" not in config.read_bytes():
        raise UsageError(
            f"{config} must list reprolib.suite.sphinxext under `sphinx: extra_extensions`, as "
            "the one from `reprolib new` does"
        )


def _files(word: str, project: Path | None) -> list[Path]:
    """The notebooks at a path. Only a path that names nothing here is sought in the project."""
    for path in (Path(word), root(project) / word, root(project) / "notebooks" / word):
        files = sorted(path.glob("*.ipynb")) if path.is_dir() else [path, Path(f"{path}.ipynb")]
        if found := [file.resolve() for file in files if file.is_file()]:
            return found if path.is_dir() else found[:1]
    return []


def select(wanted: Sequence[str], project: Path | None = None) -> list[Notebook]:
    """The notebooks meant by claim ids, notebook names, chapters or paths. No word means all.

    A path means the file that is there, whether or not it belongs to the project.
    """
    known = {notebook.path.resolve(): notebook for notebook in notebooks(project)}
    meanings: dict[str, list[Path]] = {}
    for path, notebook in known.items():
        chapter, _, stem = notebook.name.rpartition("/")
        for alias in {*notebook.claims, *notebook.findings, notebook.name, stem, chapter} - {""}:
            meanings.setdefault(alias, []).append(path)
    chosen: list[Path] = []
    for word in wanted:
        if not (files := meanings.get(word) or _files(word, project)):
            kind = "there is no file" if word.endswith(".ipynb") else "unknown claim or notebook"
            elsewhere = Path("_toc.yml").exists() and root(project) != Path.cwd().resolve()
            hint = "For this folder's own, add `--project .`." if elsewhere else ""
            hint = hint or suggest(word, meanings)
            raise UsageError(f"{kind} {word!r}. {hint} `reprolib list` shows the claims.")
        chosen += files
    for path in (path for path in chosen if path not in known):
        taken = {notebook.name for notebook in known.values()}
        name = path.stem if path.stem not in taken else f"{path.stem}-{len(known)}"
        known[path] = read_notebook(name, path)
    if not known:
        raise UsageError(f"there is no notebook in {root(project) / 'notebooks'}")
    return [notebook for path, notebook in known.items() if path in chosen or not wanted]
