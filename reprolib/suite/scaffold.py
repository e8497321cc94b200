"""``reprolib new``: the template, with a wheel of this very reprolib and pins for the rest.

No package index has reprolib, so a companion must never ask one for that name.
"""

import base64
import hashlib
import io
import sys
import zipfile
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import reprolib
from reprolib._core import paths
from reprolib._core.files import write_atomically
from reprolib.suite.notebook import UsageError

WHEEL = f"vendor/reprolib-{reprolib.__version__}-py3-none-any.whl"
_SHIPPED = ("book", "notebooks", "data", "template", "_config.yml", "_toc.yml")


def _contents(folder: Path) -> dict[str, bytes]:
    found = {
        p.relative_to(folder.parent).as_posix(): p for p in [folder, *sorted(folder.rglob("*"))]
    }
    litter = {"__pycache__", ".ipynb_checkpoints", "_build"}
    return {
        name: p.read_bytes()
        for name, p in found.items()
        if p.is_file() and litter.isdisjoint(name.split("/"))
    }


@cache
def _wheel() -> bytes:
    """This copy of reprolib, packed again, whether it came from a wheel or is a checkout."""
    files, info = _contents(paths.PACKAGE), f"reprolib-{reprolib.__version__}.dist-info"
    for name in _SHIPPED:
        files |= {f"reprolib/_sources/{k}": v for k, v in _contents(paths.SOURCES / name).items()}
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        files[f"{info}/{name}"] = (metadata.distribution("reprolib").read_text(name) or "").encode()
    record = ""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as wheel:
        for name, content in files.items():
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record += f'"{name}",sha256={digest},{len(content)}\n'
        wheel.writestr(zipfile.ZipInfo(f"{info}/RECORD"), f"{record}{info}/RECORD,,\n")
    return packed.getvalue()


@cache
def _pins() -> str:
    """The installed version of each package that a companion needs, directly or not."""
    installed = {canonicalize_name(d.name): d for d in reversed([*metadata.distributions()])}
    found, left = {}, ["reprolib", "pytest-regressions"]
    while left:
        if (name := canonicalize_name(left.pop())) in installed and name not in found:
            found[name] = installed[name].version.partition("+")[0]
            needs = map(Requirement, installed[name].requires or [])
            left += [
                need.name
                for need in needs
                if not need.marker or need.marker.evaluate({"extra": ""})
            ]
    return "".join(f"{name}=={found[name]}\n" for name in sorted(found) if name != "reprolib")


def write(folder: Path) -> list[Path]:
    """Write a companion, or nothing if that would replace a file. It returns what it wrote."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    files = {
        folder / name.removeprefix("template/"): text.replace(b"@PYTHON@", python.encode()).replace(
            b"@WHEEL@", WHEEL.encode()
        )
        for name, text in _contents(paths.SOURCES / "template").items()
    }
    files |= {folder / WHEEL: _wheel(), folder / "constraints.txt": _pins().encode()}
    if taken := ", ".join(str(file) for file in files if file.exists() or file.is_symlink()):
        raise UsageError(f"nothing was written, as it would replace {taken}. Name another folder.")
    for file, content in files.items():
        write_atomically(file, content)
    return list(files)
