"""``results.json``: what executed notebooks decided. ``book/rerun.md`` describes the format."""

import json
import platform
from collections import Counter
from importlib import metadata
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from nbformat import NotebookNode

import reprolib
from reprolib._core.backend import namespace, use_backend
from reprolib.checks.records import BAD_VERDICTS, MIME_TYPE
from reprolib.suite.notebook import Notebook

FORMAT = 1
VERDICT_KEYS = ("verdict", "reason", "resolution", "resolutions", "precision", "slack")
PACKAGES = ("numpy", "scipy", "scikit-learn", "numba", "pandas", "matplotlib", "papermill")


class Entry(TypedDict):
    """The verdict on a claim or a finding. Its ``checks`` are as the notebook recorded them."""

    id: str
    title: str
    notebook: str
    verdict: str
    reason: NotRequired[str]
    resolution: float | None
    resolutions: NotRequired[dict[str, float | None]]
    precision: NotRequired[float]
    slack: NotRequired[float | None]
    checks: list[NotebookNode]
    error: NotRequired[str]


class Outcomes(TypedDict):
    claims: list[Entry]
    findings: list[Entry]
    measurements: dict[str, float | None]


class NotebookEntry(TypedDict):
    name: str
    parameters: dict[str, object]
    measurements: dict[str, float | None]
    error: str | None


class Results(TypedDict):
    format: int
    profile: str
    seed: int
    backend: str
    precision: float | None
    complete: bool
    versions: dict[str, str]
    claims: list[Entry]
    findings: list[Entry]
    notebooks: list[NotebookEntry]


def versions(backend: str) -> dict[str, str]:
    found = {"reprolib": reprolib.__version__, "python": platform.python_version()}
    found |= {package: metadata.version(package) for package in PACKAGES}
    if backend == "cupy":
        with use_backend(backend):
            found["cupy"] = namespace().__version__
    return found


def records(executed: NotebookNode) -> list[NotebookNode]:
    """The verdicts and measurements that an executed notebook showed."""
    shown = (out.get("data", {}) for cell in executed.cells for out in cell.get("outputs", []))
    return [data[MIME_TYPE] for data in shown if MIME_TYPE in data]


def outcomes(notebook: Notebook, executed: NotebookNode, error: str | None) -> Outcomes:
    """One notebook's claims, findings and measurements. If it raised, all its claims fail."""
    shown = records(executed)
    decided = {record["id"]: record for record in shown if "id" in record}
    times = Counter(record.get("id") for record in shown)

    def entry(id: str, title: str) -> Entry:
        record = decided.get(id, NotebookNode(checks=[]))
        miscount = {0: "the notebook did not decide it", 1: None}
        if problem := error or miscount.get(times[id], "the notebook decided it more than once"):
            found = {"verdict": "failed", "resolution": None, "error": problem}
        else:
            found = {key: record[key] for key in VERDICT_KEYS if key in record}
        names = {"id": id, "title": title, "notebook": notebook.name}
        return cast(Entry, names | found | {"checks": record["checks"]})

    def group(type: str, titles: dict[str, str]) -> list[Entry]:
        # A verdict counts even if its call is not in the notebook's text, as in an imported module.
        seen = {id: record["title"] for id, record in decided.items() if record["type"] == type}
        return [entry(*item) for item in (titles | seen).items()]

    return Outcomes(
        claims=group("claim", notebook.claims),
        findings=group("finding", notebook.findings),
        measurements={k: x for record in shown for k, x in record.get("values", {}).items()},
    )


def entries(results: Results | Outcomes) -> list[Entry]:
    return results["claims"] + results["findings"]


def errors(results: Results) -> dict[str, str]:
    """What each notebook that raised has said, by the notebook's name."""
    return {entry["name"]: entry["error"] for entry in results["notebooks"] if entry["error"]}


def succeeded(results: Results) -> bool:
    return not errors(results) and all(e["verdict"] not in BAD_VERDICTS for e in entries(results))


def read(path: Path) -> Results:
    """Open a ``results.json``."""
    results = json.loads(Path(path).read_text(encoding="utf-8"))
    if results.get("format") != FORMAT:
        raise ValueError(
            f"{path} has format {results.get('format')!r}, and this reprolib reads format {FORMAT}"
        )
    return results
