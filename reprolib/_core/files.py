"""Writing files so that an interruption leaves the old one whole."""

import os
from pathlib import Path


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
