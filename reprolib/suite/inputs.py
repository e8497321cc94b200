"""What a notebook's run depended on, from its kernel's log, and whether that has changed."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypedDict

from reprolib._core import paths
from reprolib.suite.watch.sitecustomize import state

# These open files from compiled code, where Python cannot see it.
_READERS = re.compile(
    r"-packages/(cv2|duckdb|fiona|h5py|juliacall|lxml|netCDF4|polars|pyogrio|pyreadr|pyreadstat"
    r"|pyarrow/(?:csv|dataset|feather|json|orc|parquet)|rasterio|rpy2|safetensors|soundfile|tables)\b"
)
_COMPILED = (".so", ".dylib", ".dll", ".pyd")


class Inputs(TypedDict):
    states: list[list]  # of [action, path, state], as in the log
    hashes: dict[str, str]  # SHA-256 of each file that was read, and is not part of a package
    written: list[str]
    unseen: str  # why the notebook may have read more than this, if so
    versions: dict[str, str]


def sha256(path: str | Path) -> str | None:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()


_distributions = cache(metadata.packages_distributions)
_version = cache(metadata.version)


def collect(log: Iterable[str] = (), named: Iterable[str] = ()) -> Inputs:
    """Sum up a log. The ``named`` files count as read, in case compiled code has opened them."""
    states: dict[tuple[str, str], str | None] = {}
    written, replaced, unseen, modules = set(), set(), "", set()
    for action, path, then in map(json.loads, log):
        if action == "unseen":
            unseen = path
        elif action in ("write", "edit"):
            written.add(path)
            if action == "write":
                replaced.add(path)
            if states.get(("probe", path)):  # an old output, whose content does not matter
                del states["probe", path]
                states["exists", path] = None
        elif path not in {"read": replaced, "probe": written}.get(action, ()):
            states.setdefault((action, path), then)
    for path in set(named) - written:
        states.setdefault(("read", path), state("read", path))
    filled = written.union(map(os.path.dirname, written))
    for action, path in states:
        if action != "read" and path in (filled if action == "list" else written):  # its own doing
            states[action, path] = state(action, path)
        elif action == "read" and states[action, path]:
            posix = path.replace(os.sep, "/")
            modules.update(re.findall(r"-packages/(\w+)[/.]", posix))
            if reader := _READERS.search(posix):
                unseen = f"imports {reader[1].replace('/', '.')}"
            elif path.endswith(_COMPILED) and not paths.is_installed(path):
                unseen = f"loads {os.path.basename(path)}"
    # A file that has changed since it was read gets no hash, and so never matches.
    read = ((path, then) for (action, path), then in states.items() if action == "read")
    own = [(path, then) for path, then in read if not paths.is_installed(path)]
    hashes = {p: found for p, then in own if (found := sha256(p)) and then == state("read", p)}
    names = sorted({name for module in modules for name in _distributions().get(module, [])})
    return Inputs(
        states=[[*key, then] for key, then in states.items()],
        hashes=dict(sorted(hashes.items())),
        written=sorted(written),
        unseen=unseen,
        versions={name: _version(name) for name in names},
    )


def changed(inputs: Inputs) -> list[str]:
    """The files and folders that are no longer as the notebook found them."""
    moved = (path for action, path, then in inputs["states"] if state(action, path) != then)
    return [path for path in moved if inputs["hashes"].get(path, "") != sha256(path)]
