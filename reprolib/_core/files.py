"""Writing files safely: an interruption leaves the old one whole, and text stays text."""

import os
import re
import unicodedata
from pathlib import Path


def inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, but not after an apostrophe."""
    text = unicodedata.normalize("NFKC", cell).lstrip() if isinstance(cell, str) else ""
    return f"'{cell}" if re.match(r"[=@]|[-+](?![\d.,]+(e-?\d+)?$)", text) else cell


def write_atomically(path: Path, text: str | bytes) -> None:
    """Write beside ``path``, then rename over it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(text if isinstance(text, bytes) else text.encode())
        draft.replace(path)
    except OSError as error:  # a failed write names no file
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
