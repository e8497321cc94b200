"""Markdown that reads the same in JupyterLab and in the book."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reprolib.checks.records import EXACT, MIME_TYPE, margin


def literal(text: Any) -> str:
    """Escape someone's text, so that Markdown, HTML and MathJax leave it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def inline(text: str) -> str:
    """An author's title or name as Markdown: plain text, but for $mathematics$ and `code`."""
    parts = re.split(r"(\$[^$]+\$|`[^`]+`)", " ".join(text.split()))
    parts[::2] = [re.sub(r"([\\*_<\[\]`$])", r"\\\1", part) for part in parts[::2]]
    return "".join(parts)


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


def _comparison(check: Mapping[str, Any]) -> str:
    """What a check compared, in words."""
    if check.get("note") == EXACT:
        return f"In exact arithmetic this is {'true' if check['measured'] else 'false'}."
    measured, expected = number(check["measured"]), number(check["expected"])
    tolerance = number(check["tolerance"] and float(f"{check['tolerance']:.2g}"))
    source = "this variant predicts" if check["control"] else "the oracle predicts"
    wanted = {
        "both": f"where {source} {expected}\u00a0±\u00a0{tolerance}",
        "at_most": f"against a ceiling of {expected}\u00a0+\u00a0{tolerance}",
        "at_least": f"against a floor of {expected}\u00a0−\u00a0{tolerance}",
    }[check["side"]]
    count = check["comparisons"]
    notes = [check.get("note"), f"worst of {count:,}" * (count > 1)]
    remark = f" ({'; '.join(filter(None, notes))})" * any(notes)
    return f"Measured {measured}, {wanted}{remark}."


def _outcome(check: Mapping[str, Any]) -> str:
    """Whether the row is as it should be, and how much of its tolerance it used."""
    if check["control"]:
        words = "✗\u00a0**not rejected**" if check["passed"] else "✓\u00a0rejected, rightly"
    else:
        words = "✓\u00a0passes" if check["passed"] else "✗\u00a0**fails**"
    used = margin(check)
    if math.isnan(used):
        return f"{words}<br><small>{'no tolerance' if check['tolerance'] == 0 else ''}</small>"
    if used > 1:
        times = "over 1,000" if used > 1000 else f"{used:.3g}"
        return f"{words}<br><small>off by {times} tolerances</small>"
    used = max(used, 0.0)
    return f'{words}<br><meter value="{used:.2f}"></meter> <small>{used:.0%} of tolerance</small>'


def checks_table(checks: Sequence[Mapping[str, Any]]) -> str:
    """The records of a claim's checks and controls, as a table that fits a phone."""

    def role(check: Mapping[str, Any]) -> str:
        if check.get("printed") or check.get("experiment"):
            return f"*Control, as {'printed' if check.get('printed') else 'reported'}:* "
        return "*Control, wrong on purpose:* " * check["control"]

    rows = [
        [f"{role(c)}{inline(c['name'])}<br><small>{inline(_comparison(c))}</small>", _outcome(c)]
        for c in checks
    ]
    return markdown_table(["What was compared", "Outcome"], rows)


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
