"""The parts of the book's pages that are generated from a run's results, as Markdown."""

import inspect
import shlex
from collections import Counter
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from reprolib.checks.display import checks_table, inline, markdown_table
from reprolib.suite.notebook import Statement, label

Results = Mapping[str, Any]

BADGES = {
    "confirmed": "success",
    "corrected": "primary",
    "not-reproduced": "dark",
    "not-applicable": "secondary",
    "inconclusive": "warning",
    "failed": "danger",
}


def badge(verdict: str) -> str:
    return f"{{bdg-{BADGES[verdict]}}}`{verdict}`"


def outcome(entry: Mapping[str, Any]) -> str:
    return f"{badge(entry['verdict'])} {inline(entry.get('reason', ''))}".rstrip()


def link(entry: Mapping[str, Any]) -> str:
    """A claim's number and title, as a link to its statement."""
    reference = Statement(entry["id"], entry["title"]).reference
    number = f"**{reference}.** " * bool(reference)
    return f"[{number}{inline(entry['title'])}](#{label(entry['id'])})"


def command(results: Results, wanted: str) -> str:
    """The command that repeats a part of this run."""
    options = f" --project {results['project']}" if "project" in results else ""
    options += f" --seed {results['seed']}" * (results["seed"] != 0)
    options += " --profile full" * (results["profile"] == "full")
    return f"reprolib run {shlex.quote(wanted)}{options}"


def entries(results: Results) -> list[dict[str, Any]]:
    return results["claims"] + results["findings"]


def _board(results: Results, group: str, paper: str) -> str:
    rows = []
    for entry in (e for e in results[group] if not paper or e["id"].startswith(f"{paper}:")):
        controls = sum(check["control"] for check in entry["checks"])
        counts = (
            f"{_count(len(entry['checks']) - controls, 'check')}, {_count(controls, 'control')}"
        )
        claim = f"{link(entry)}<br>`{command(results, entry['id'])}`"
        rows.append([claim, f"{outcome(entry)}<br><small>{counts}</small>"])
    header = [f"{group[:-1].title()}, and the command for it", "Verdict"]
    return markdown_table(header, rows) if rows else ""


def _count(count: int, thing: str) -> str:
    return f"{count}\u00a0{thing}{'s' * (count != 1)}"


def tally(results: Results) -> str:
    """One sentence: how many claims got each verdict."""
    counts = Counter(claim["verdict"] for claim in results["claims"])
    checks = [check for claim in results["claims"] for check in claim["checks"]]
    controls = sum(check["control"] for check in checks)
    verdicts = ", ".join(f"{counts[name]}\u00a0{badge(name)}" for name in BADGES if counts[name])
    return (
        f"**{_count(len(results['claims']), 'claim')}**, decided by "
        f"{_count(len(checks) - controls, 'check')} and {_count(controls, 'control')}: {verdicts}."
    )


def errata(results: Results, *ids: str) -> str:
    """One sentence: how many of these entries have a published statement that is rejected."""
    claims, others = (
        Counter(entry["verdict"] for entry in results[group] if entry["id"] in ids)
        for group in ("claims", "findings")
    )
    parts = {
        "corrected claim": claims["corrected"],
        "unreproduced experiment": claims["not-reproduced"] + others["not-reproduced"],
        "corrected side remark": others["corrected"],
    }
    listed = ", ".join(_count(count, thing) for thing, count in parts.items() if count)
    return f"**Entries in the errata: {sum(parts.values())}**{f' ({listed})' * bool(listed)}."


def scoreboard(results: Results, paper: str = "") -> str:
    """The verdicts on one paper's claims, or on all."""
    return _board(results, "claims", paper)


def findings(results: Results, paper: str = "") -> str:
    """The verdicts on the findings of one paper's chapter, or on all."""
    return _board(results, "findings", paper)


def evidence(results: Results, id: str) -> str:
    """A claim's verdict, with the controls that are statements as published."""
    entry = {entry["id"]: entry for entry in entries(results)}[id]
    published = [c for c in entry["checks"] if c.get("printed") or c.get("experiment")]
    verdict = f"**Evidence.** {link(entry)} {outcome(entry)}"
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
    rows = [[f"`{name}`", round(seconds[name])] for name in seconds]
    return markdown_table(["Notebook", "Seconds"], [*rows, ["Sum", round(sum(seconds.values()))]])
