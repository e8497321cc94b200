"""``results.json``: what executed notebooks decided. ``book/rerun.md`` describes the format."""

import json
import platform
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from nbformat import NotebookNode

import reprolib
from reprolib._core import paths
from reprolib.checks.records import BAD_VERDICTS, MIME_TYPE
from reprolib.suite.notebook import Notebook, UsageError

FORMAT = 1
VERDICT_KEYS = ("verdict", "reason", "resolution", "resolutions", "precision", "slack")
Measurements = dict[str, float | None | list[float | None]]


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
    measurements: Measurements


class NotebookEntry(TypedDict):
    name: str
    parameters: dict[str, object]
    measurements: Measurements
    error: str | None
    settings: dict[str, object]
    files: dict[str, str]


class Results(TypedDict):
    format: int
    profile: str
    seed: int
    backend: str
    precision: float | None
    complete: bool
    commit: str | None
    versions: dict[str, str]
    claims: list[Entry]
    findings: list[Entry]
    notebooks: list[NotebookEntry]


def versions(imported: Iterable[Mapping[str, str]]) -> dict[str, str]:
    packages = dict(sorted(pair for each in imported for pair in each.items()))
    return {"reprolib": reprolib.__version__, "python": platform.python_version()} | packages


def commit(project: Path) -> str | None:
    """The project's Git commit, followed by ``-dirty`` if a tracked file differs from it."""
    if paths.is_installed(str(project)) or not shutil.which("git"):
        return None
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*"]
    return (
        subprocess.run(describe, cwd=project, capture_output=True, text=True).stdout.strip() or None
    )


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


def numbers(measurements: Measurements) -> dict[str, float | None]:
    """Each recorded number by name. A list's items are ``name[1]``, ``name[2]`` and so on."""
    found: dict[str, float | None] = {}
    for name, x in measurements.items():
        found |= (
            {f"{name}[{i}]": y for i, y in enumerate(x, 1)} if isinstance(x, list) else {name: x}
        )
    return found


def entries(results: Results | Outcomes) -> list[Entry]:
    return results["claims"] + results.get("findings", [])


def errors(results: Results) -> dict[str, str]:
    """What each notebook that raised has said, by the notebook's name."""
    return {entry["name"]: entry["error"] for entry in results["notebooks"] if entry["error"]}


def succeeded(results: Results) -> bool:
    return not errors(results) and all(e["verdict"] not in BAD_VERDICTS for e in entries(results))


def read(path: Path) -> Results:
    """Open a ``results.json``."""
    try:
        version = (results := json.loads(Path(path).read_text(encoding="utf-8")))["format"]
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is not a results.json") from None
    if version != FORMAT:
        raise UsageError(f"{path} has format {version!r}, and this reprolib reads format {FORMAT}")
    return results
