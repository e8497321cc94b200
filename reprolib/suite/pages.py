"""The parts of the book's pages that are generated from a run's results, as Markdown."""

import inspect
import re
from collections import Counter
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from reprolib.checks.display import checks_table, markdown_table

Results = Mapping[str, Any]

BADGES = {
    "confirmed": "success",
    "corrected": "primary",
    "not-reproduced": "dark",
    "not-applicable": "secondary",
    "inconclusive": "warning",
    "failed": "danger",
}


def label(id: str) -> str:
    """The anchor of a claim's section."""
    return re.sub(r"\W+", "-", id)


def _badge(verdict: str) -> str:
    return f"{{bdg-{BADGES[verdict]}}}`{verdict}`"


def _outcome(entry: Mapping[str, Any]) -> str:
    return f"{_badge(entry['verdict'])} {entry.get('reason', '')}".rstrip()


def _entries(results: Results) -> list[dict[str, Any]]:
    return results["claims"] + results["findings"]


def _board(results: Results, entries: list[dict[str, Any]]) -> str:
    options = f" --seed {results['seed']}" * (results["seed"] != 0)
    options += " --profile full" * (results["profile"] == "full")
    rows = []
    for entry in entries:
        controls = sum(check["control"] for check in entry["checks"])
        rows.append(
            [
                f"[{entry['title']}](#{label(entry['id'])})<br>"
                f"`reprolib run {entry['id']}{options}`",
                _outcome(entry),
                f"{len(entry['checks']) - controls} + {controls}",
            ]
        )
    return markdown_table(["Claim, and the command for it", "Verdict", "Checks + controls"], rows)


def tally(results: Results) -> str:
    """One sentence: how many claims got each verdict."""
    counts = Counter(claim["verdict"] for claim in results["claims"])
    checks = [check for claim in results["claims"] for check in claim["checks"]]
    controls = sum(check["control"] for check in checks)
    verdicts = ", ".join(f"{counts[name]}\u00a0{_badge(name)}" for name in BADGES if counts[name])
    return (
        f"**{len(results['claims'])} claims**, decided by {len(checks) - controls} checks and "
        f"{controls} controls: {verdicts}."
    )


def scoreboard(results: Results, paper: str) -> str:
    """The verdicts on one paper's claims."""
    return _board(results, [c for c in results["claims"] if c["id"].startswith(f"{paper}:")])


def findings(results: Results, paper: str) -> str:
    """The verdicts on the numerical findings of one paper's chapter."""
    return _board(results, [f for f in results["findings"] if f["id"].startswith(f"{paper}:")])


def evidence(results: Results, id: str) -> str:
    """A claim's verdict, with the controls that are statements as published."""
    (entry,) = (entry for entry in _entries(results) if entry["id"] == id)
    published = [c for c in entry["checks"] if c.get("printed") or c.get("experiment")]
    verdict = f"**Evidence.** [{entry['title']}](#{label(id)}) {_outcome(entry)}"
    return f"{verdict}\n\n{checks_table(published)}" if published else verdict


def source(results: Results, module: str) -> str:
    """A module's code, as it was run."""
    return f"```python\n{inspect.getsource(import_module(module))}```"


def provenance(results: Results) -> str:
    """The settings and versions of the run."""
    settings = {name: results[name] for name in ("profile", "seed", "backend")}
    rows = [[name, f"`{value}`"] for name, value in (settings | results["versions"]).items()]
    return markdown_table(["Setting or package", "In this build"], rows)


def run_times(notebooks: Mapping[str, Any]) -> str:
    """How long each executed notebook took."""
    seconds = {name: nb.metadata.reprolib["seconds"] for name, nb in notebooks.items()}
    rows = [[f"[{name}](/notebooks/{name}.ipynb)", round(seconds[name])] for name in seconds]
    return markdown_table(["Notebook", "Seconds"], [*rows, ["Sum", round(sum(seconds.values()))]])
