"""Where the book, the notebooks and the data are: inside a wheel, or beside the package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
SOURCES = PACKAGE / "_sources" if (PACKAGE / "_sources").is_dir() else PACKAGE.parent
NOTEBOOKS = SOURCES / "notebooks"
DATA = SOURCES / "data"
