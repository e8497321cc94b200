"""What the audits and the regression tests share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from audit import script
from reprolib._core import paths
from reprolib._core.files import write_atomically
from reprolib.checks.records import BAD_VERDICTS
from reprolib.suite import catalogue
from reprolib.suite.notebook import Notebook

NUMBERS = ("measured", "expected", "tolerance")


def deciding_notebooks(wanted: Sequence[str] = ()) -> list[Notebook]:
    """Of the wanted notebooks (by default all), those that give a verdict."""
    return [nb for nb in catalogue.select(wanted) if nb.claims or nb.findings]


def is_bad(record: script.Record) -> bool:
    return record.get("verdict") in BAD_VERDICTS


def slack(check: script.Record) -> dict[str, float]:
    """How far each of a check's numbers may move on another processor or NumPy version."""
    tolerance = abs(check["tolerance"] or 0)
    # A difference that is pure rounding is pinned only to a share of its own tolerance.
    share = 0.5 if check["z"] is None and tolerance <= 1e-6 else 1e-3
    return {"atol": max(share * tolerance, 1e-14), "rtol": 1e-5}


@contextmanager
def planted_copy(root: Path, file: str, source: str) -> Iterator[Path]:
    """A copy of the project in which ``file`` has this source."""
    with script.copy_of(root) as copy:
        (copy / file).write_text(source, encoding="utf-8")
        yield copy


def publish(name: str, markdown: str, *, whole: bool = True) -> None:
    """Print an audit's result and, if it was run whole, put it in the book."""
    print(markdown)
    if whole:
        write_atomically(paths.SOURCES / f"book/measured/{name}.md", markdown.strip() + "\n")
