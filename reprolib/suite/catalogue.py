"""A project's notebooks, and those that a command means.

A project is a folder with ``_config.yml``, ``_toc.yml`` and ``notebooks/``. Where none is named,
it is the book that comes with the package.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import yaml

from reprolib._core import paths
from reprolib.checks.parameters import suggest
from reprolib.suite import paper
from reprolib.suite.notebook import Notebook, UsageError, is_notebook, label, read_notebook

SUFFIXES = (".ipynb", ".md", ".py", ".rst")  # of paired files, the first is the page
_START = re.compile(rb"start\(\s*globals")


def root(project: Path | None) -> Path:
    return (project or paths.SOURCES).resolve()


def _is_companion(folder: Path) -> bool:
    config = folder / "_config.yml"
    return config.is_file() and b"reprolib.suite.sphinxext" in config.read_bytes()


def enclosing() -> Path | None:
    """The companion that the current folder is in. A checkout of reprolib is none."""
    found = next(filter(_is_companion, [Path.cwd(), *Path.cwd().parents]), None)
    return None if not found or (found / "reprolib/suite").is_dir() else found


def _one_a_page(files: Iterable[Path]) -> list[Path]:
    pages: dict[Path, Path] = {}
    for file in files:
        pages.setdefault(file.with_suffix(""), file)
    return list(pages.values())


def _entries(entry: object) -> Iterator[str]:
    if isinstance(entry, dict):
        yield from (str(entry[key]) for key in ("root", "file", "glob") if key in entry)
    if isinstance(entry, dict | list):
        for child in entry.values() if isinstance(entry, dict) else entry:
            yield from _entries(child)


def _is_page(path: Path) -> bool:
    return path.suffix in (".md", ".rst") or is_notebook(path)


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
        found = (sorted(toc.parent.glob(entry + end)) for end in ("", *SUFFIXES))
        return [p for paths in found for p in paths if p.is_file() and _is_page(p)]

    return {entry: files(entry) for entry in entries}


def contents(project: Path | None = None) -> list[Path]:
    """The pages that ``_toc.yml`` names, in reading order."""
    return _one_a_page(path for files in _listed(project).values() for path in files)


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


def sources(project: Path | None = None) -> list[Path]:
    """The file of every notebook in the contents or under ``notebooks/``, in the book's order."""
    folder = root(project) / "notebooks"
    below = (path for suffix in SUFFIXES for path in sorted(folder.rglob(f"*{suffix}")))
    loose = (path for path in below if "/." not in f"/{path.relative_to(folder)}")
    # Outside the contents, a text with cells may well be a module.
    loose = (p for p in loose if p.suffix == ".ipynb" or _START.search(p.read_bytes()))
    return _one_a_page(filter(is_notebook, [*contents(project), *loose]))


def notebooks(project: Path | None = None) -> list[Notebook]:
    """Every notebook in the contents or under ``notebooks/``, in the book's order.

    Each has a ``name``, a ``path``, its ``parameters``, and its ``claims`` and ``findings``, which
    map ids to titles. With no ``project``, they are the notebooks of this book.
    """
    pages, found = {page_name(path, project): path for path in sources(project)}, []
    for page, path in pages.items():
        short = page.removeprefix("notebooks/")
        found.append(read_notebook(page if short in pages else short, path))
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
        raise UsageError(f"_toc.yml lists {', '.join(absent)}, but no such page or notebook exists")
    for path in (p for p in contents(project) if page_name(p, project) in ("search", "genindex")):
        raise UsageError(f"the book has a page of its own named {path.stem}: rename {path.name}")
    if not _is_companion(project):
        raise UsageError(
            f"{project / '_config.yml'} must list reprolib.suite.sphinxext under "
            "`sphinx: extra_extensions`, as the one from `reprolib new` does"
        )
    paper.macros(project)


def _files(word: str, project: Path | None) -> list[Path]:
    """The notebooks at a path. Only a path that names nothing here is sought in the project."""
    for path in (Path(word), root(project) / word, root(project) / "notebooks" / word):
        files = (
            sorted(path.iterdir())
            if path.is_dir()
            else [Path(f"{path}{s}") for s in ("", *SUFFIXES)]
        )
        if found := _one_a_page(f.resolve() for f in files if f.is_file() and is_notebook(f)):
            return found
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
        files = meanings.get(word) or _files(word, project)
        if not files and (shipped := paths.NOTEBOOKS / f"{word}.ipynb").is_file():
            files = [shipped.resolve()]  # such as an explorer, from inside a companion
            known.setdefault(files[0], read_notebook(word, files[0]))
        if not files:
            kind = "there is no file" if word.endswith(".ipynb") else "unknown claim or notebook"
            hint = suggest(word, meanings)
            raise UsageError(f"{kind} {word!r}. {hint} `reprolib list` shows the claims.")
        chosen += files
    for path in (path for path in chosen if path not in known):
        taken = {notebook.name for notebook in known.values()}
        name = path.stem if path.stem not in taken else f"{path.stem}-{len(known)}"
        known[path] = read_notebook(name, path)
    if not known:
        raise UsageError(f"there is no notebook in {root(project) / 'notebooks'}")
    return [notebook for path, notebook in known.items() if path in chosen or not wanted]
