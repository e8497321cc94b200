"""Start a companion for another paper, from the template that comes with the package."""

import shutil
from pathlib import Path

from reprolib._core import paths
from reprolib.suite.notebook import UsageError


def new(folder: Path) -> list[Path]:
    """Copy the template's files into ``folder``. If any is there already, write none."""
    template = paths.SOURCES / "template"
    files = (p for p in sorted(template.rglob("*")) if p.is_file() and p.suffix != ".pyc")
    copies = {folder / source.relative_to(template): source for source in files}
    if taken := [str(copy) for copy in copies if copy.exists() or copy.is_symlink()]:
        raise UsageError(
            f"nothing was written, since it would replace {', '.join(taken)}. Name another folder."
        )
    try:
        for copy, source in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    except OSError as error:
        raise UsageError(f"cannot write {error.filename}: {error.strerror}") from None
    return list(copies)
