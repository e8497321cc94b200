"""``results.json``: what executed notebooks decided. ``book/rerun.md`` describes the format."""

import json
import platform
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

import reprolib
from reprolib._core.backend import namespace, use_backend
from reprolib._core.files import write_atomically
from reprolib.checks.records import BAD_VERDICTS, MIME_TYPE
from reprolib.suite.catalogue import Notebook

FORMAT = 1
PACKAGES = ("numpy", "scipy", "scikit-learn", "numba", "pandas", "matplotlib", "papermill")


def versions(backend: str) -> dict[str, str]:
    found = {"reprolib": reprolib.__version__, "python": platform.python_version()}
    found |= {package: metadata.version(package) for package in PACKAGES}
    if backend == "cupy":
        with use_backend(backend):
            found["cupy"] = namespace().__version__
    return found


def cell_records(cell: NotebookNode) -> Iterator[dict[str, Any]]:
    for output in cell.get("outputs", []):
        if MIME_TYPE in output.get("data", {}):
            yield output["data"][MIME_TYPE]


def outcomes(notebook: Notebook, executed: NotebookNode, error: str | None) -> dict[str, Any]:
    """One notebook's claims, findings and measurements. If it raised, all its claims fail."""
    records = [record for cell in executed.cells for record in cell_records(cell)]
    decided = {record["id"]: record for record in records if "id" in record}
    times = Counter(record.get("id") for record in records)

    def entry(id: str, title: str) -> dict[str, Any]:
        record = decided.get(id, {"checks": []})
        found = {"id": id, "title": title, "notebook": notebook.name}
        miscount = {0: "the notebook did not decide it", 1: None}
        if problem := error or miscount.get(times[id], "the notebook decided it more than once"):
            return found | {"verdict": "failed", "checks": record["checks"], "error": problem}
        return found | {
            key: record[key] for key in ("verdict", "reason", "checks") if key in record
        }

    def entries(type: str, titles: dict[str, str]) -> list[dict[str, Any]]:
        # A verdict counts even if its call is not in the notebook's text, as in an imported module.
        shown = {id: record["title"] for id, record in decided.items() if record["type"] == type}
        return [entry(*item) for item in (titles | shown).items()]

    return {
        "claims": entries("claim", notebook.claims),
        "findings": entries("finding", notebook.findings),
        "measurements": {
            name: value for record in records for name, value in record.get("values", {}).items()
        },
    }


def assemble(
    runs: list[tuple[Notebook, NotebookNode]],
    settings: Mapping[str, Any],
    changed: Mapping[str, Mapping[str, Any]],
    whole_suite: bool,
) -> dict[str, Any]:
    """The content of ``results.json``. ``changed`` has each notebook's own parameters, if set."""
    results: dict[str, Any] = {
        "format": FORMAT,
        **settings,
        "complete": whole_suite and not any(changed.values()),
        "versions": versions(settings["backend"]),
        "claims": [],
        "findings": [],
        "notebooks": [],
    }
    for notebook, executed in runs:
        error = executed.metadata.reprolib["error"]
        found = outcomes(notebook, executed, error)
        results["claims"] += found["claims"]
        results["findings"] += found["findings"]
        results["notebooks"].append(
            {
                "name": notebook.name,
                "parameters": changed[notebook.name],
                "measurements": found["measurements"],
                "error": error,
            }
        )
    return results


def errors(results: Mapping[str, Any]) -> dict[str, str]:
    """What each notebook that raised has said."""
    return {entry["name"]: entry["error"] for entry in results["notebooks"] if entry["error"]}


def succeeded(results: Mapping[str, Any]) -> bool:
    entries = results["claims"] + results["findings"]
    return not errors(results) and all(entry["verdict"] not in BAD_VERDICTS for entry in entries)


def write(results: Mapping[str, Any], path: Path) -> None:
    write_atomically(path, json.dumps(results, indent=1, allow_nan=False) + "\n")


def read(path: Path) -> dict[str, Any]:
    """Open a ``results.json``."""
    results = json.loads(Path(path).read_text(encoding="utf-8"))
    if results.get("format") != FORMAT:
        raise ValueError(
            f"{path} has format {results.get('format')!r}, and this reprolib reads format {FORMAT}"
        )
    return results
