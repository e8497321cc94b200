"""Where the book, the notebooks and the data are: inside a wheel, or beside the package."""

import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
SOURCES = PACKAGE / "_sources" if (PACKAGE / "_sources").is_dir() else PACKAGE.parent
NOTEBOOKS = SOURCES / "notebooks"
DATA = SOURCES / "data"
_SYSTEM = ("/etc/", "/lib/", "/usr/lib/", "/usr/share/", "/System/")


def is_installed(file: str) -> bool:
    """Whether a file came with the system, with Python or with a package, and is not the user's."""
    python = [str(Path(prefix, "lib")) for prefix in (sys.prefix, sys.base_prefix)]
    return (
        "site-packages" in file or "dist-packages" in file or file.startswith((*python, *_SYSTEM))
    )
