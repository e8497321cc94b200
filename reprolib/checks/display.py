"""Markdown that reads the same in JupyterLab and in the book."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reprolib.checks.records import MIME_TYPE


def literal(text: Any) -> str:
    """Escape someone's text, so that Markdown, HTML and MathJax leave it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def number(value: Any) -> str:
    """A number to four figures, as text. None stands for one that is not finite."""
    if value is None:
        return "not finite"
    return (f"{value:,}" if isinstance(value, int) else f"{value:.4g}").replace("-", "−")


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A table whose cells are Markdown or numbers."""

    def line(cells: Sequence[Any]) -> str:
        texts = (cell if isinstance(cell, str) else number(cell) for cell in cells)
        return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", text) for text in texts) + " |"

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])


def checks_table(checks: Sequence[Mapping[str, Any]]) -> str:
    """The records of a claim's checks and controls, as a table."""
    relation = {"both": "±", "at_most": "+", "at_least": "−"}
    rows = []
    for check in checks:
        role, outcome = "", "✓\u00a0passes" if check["passed"] else "✗\u00a0**fails**"
        if check["control"]:
            published = "as printed" if check.get("printed") else "as reported"
            is_published = check.get("printed") or check.get("experiment")
            role = f"*Control, {published}:* " if is_published else "*Control:* "
            outcome = "✗ **not rejected**" if check["passed"] else "✓\u00a0rejected"
        note = f" ({check['note']})" if check.get("note") else ""
        tolerance = "not finite" if check["tolerance"] is None else f"{check['tolerance']:.2g}"
        rows.append(
            [
                role + check["name"] + note,
                outcome,
                check["measured"],
                check["expected"],
                relation[check["side"]] + tolerance.replace("-", "−"),
            ]
        )
    return markdown_table(["Check", "Outcome", "Measured", "Expected", "Tolerance"], rows)


def say(markdown: str, record: Mapping[str, Any] | None = None) -> None:
    """Show Markdown as a cell's output: the way to put a computed number in prose.

    A ``record`` travels with it, for the suite to read back from the executed notebook.
    """
    from IPython.display import display

    bundle: dict[str, Any] = {"text/markdown": markdown, "text/plain": markdown}
    display(bundle if record is None else bundle | {MIME_TYPE: record}, raw=True)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Show a table whose cells are Markdown or numbers."""
    say(markdown_table(header, rows))
