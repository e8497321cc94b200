"""Markdown that reads the same in JupyterLab and in the book."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import ROUND_UP, Context

from reprolib.checks.records import BAD_VERDICTS, EXACT, MIME_TYPE, PRECISION, Record, margin

HOLDS = ("confirmed", "corrected")
Cell = str | float | None
NEGLIGIBLE = 1e-6  # a resolution this fine is put down to rounding


def literal(text: object) -> str:
    """Escape someone's text, so that Markdown, HTML and MathJax leave it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def inline(text: str) -> str:
    """An author's title or name as Markdown: plain text, but for $mathematics$ and `code`."""
    parts = re.split(r"(\$[^$]+\$|`[^`]+`)", " ".join(text.split()))
    parts[::2] = [re.sub(r"([\\*_<\[\]`$])", r"\\\1", part) for part in parts[::2]]
    return "".join(parts)


def number(value: float | None) -> str:
    """A number to four figures, as text. None stands for one that is not finite."""
    if value is None:
        return "not finite"
    return (f"{value:,}" if isinstance(value, int) else f"{value:.4g}").replace("-", "−")


def rounded(value: float) -> str:
    """A number to two figures, without an exponent unless it is extreme."""
    value = float(f"{value:.2g}")
    return f"{value:,.0f}" if 10 <= value < 1e9 else number(value)


def plus_minus(resolution: float | None, terms: str) -> str:
    """A resolution in words, rounded up to two figures: ±1.4%, or ±0.01 in an exponent."""
    if resolution is None:
        return "no finite resolution"
    resolution = float(Context(2, ROUND_UP).create_decimal(f"{resolution:.6g}"))
    if terms in ("relative", "spread"):
        return f"±{rounded(100 * resolution)}%" + " of the spread" * (terms == "spread")
    where = {"absolute": "absolute terms", "exponent": "an exponent"}.get(terms, f"a {terms}")
    return f"±{rounded(resolution)} in {where}"


def verdict_words(claim: Record) -> str:
    """A stored claim's verdict with its resolution, as plain text: "confirmed to ±1.4%"."""
    words, found = claim["verdict"], claim.get("resolutions")
    if not found or words == "not-applicable":
        return words
    parts = [plus_minus(r, terms) for terms, r in found.items() if r is None or r > NEGLIGIBLE]
    holds = words in HOLDS
    if parts := list(dict.fromkeys(parts)):
        listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
        words += f" {'to' if holds else 'at'} {listed}"
    elif holds:
        words += " to rounding" if any(found.values()) else " exactly"
    if claim["precision"] != PRECISION:
        words += f" (precision {100 * claim['precision']:g}%)"
    if holds and claim["slack"] and claim["slack"] >= 1.05:
        several = sum("slack" in c and not c["control"] for c in claim["checks"]) > 1
        which = "loosest bound" if several else "bound"
        words += f"; the {which} holds with a factor {rounded(claim['slack'])} to spare"
    return words


def stated(claim: Record) -> str:
    """A claim's title, which is put as a fact only if the claim holds."""
    return claim["title"] if claim["verdict"] in HOLDS else f"The claim was “{claim['title']}”"


def verdict_line(claim: Record, label: str = "Verdict") -> str:
    """A stored claim's verdict, its title and any reason, as Markdown."""
    mark = "✓" if claim["verdict"] in HOLDS else "✗" if claim["verdict"] in BAD_VERDICTS else "○"
    line = f"**{label}: {mark} {verdict_words(claim)}.** {inline(stated(claim))} (`{claim['id']}`)"
    return line + (f"\n\n**Reason:** {inline(claim['reason'])}." if "reason" in claim else "")


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """A table whose cells are Markdown or numbers."""

    def line(cells: Sequence[Cell]) -> str:
        texts = (cell if isinstance(cell, str) else number(cell) for cell in cells)
        return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", text) for text in texts) + " |"

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])


def _comparison(check: Record) -> str:
    """What a check compared, in words."""
    if check.get("note") == EXACT:
        return f"In exact arithmetic this is {'true' if check['measured'] else 'false'}."
    measured, expected = number(check["measured"]), number(check["expected"])
    tolerance = number(check["tolerance"] and float(f"{check['tolerance']:.2g}"))
    source = "this variant predicts" if check["control"] else "the oracle predicts"
    plus, minus = (f"\u00a0{sign}\u00a0{tolerance}" * (tolerance != "0") for sign in "+−")
    wanted = {
        "both": f"where {source} {expected}\u00a0±\u00a0{tolerance}",
        "at_most": f"against a ceiling of {expected}{plus}",
        "at_least": f"against a floor of {expected}{minus}",
    }[check["side"]]
    count = check["comparisons"]
    notes = [check.get("note"), f"worst of {count:,}" * (count > 1)]
    if not check["control"] and (check.get("resolution") or 0) > NEGLIGIBLE:
        notes.append(f"resolves {plus_minus(check['resolution'], check['terms'])}")
    if not check["control"] and check.get("slack", 0) >= 1.05:
        notes.append(f"a factor {rounded(check['slack'])} to spare")
    remark = f" ({'; '.join(filter(None, notes))})" * any(notes)
    return f"Measured {measured}, {wanted}{remark}."


def _outcome(check: Record) -> str:
    """Whether the row is as it should be, and how much of its tolerance it used."""
    if check.get("unsuited"):
        return "○\u00a0**not judged**<br><small>the samples do not suit the test</small>"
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
    used = max(0.0, used)
    return f'{words}<br><meter value="{used:.2f}"></meter> <small>{used:.0%} of tolerance</small>'


def checks_table(checks: Sequence[Record]) -> str:
    """The records of a claim's checks and controls, as a table that fits a phone."""

    def role(check: Record) -> str:
        if check.get("printed") or check.get("experiment"):
            return f"*Control, as {'printed' if check.get('printed') else 'reported'}:* "
        if check["control"]:
            return "*Control, wrong on purpose:* "
        return "*Supporting:* " * check.get("supporting", False)

    rows = [
        [f"{role(c)}{inline(c['name'])}<br><small>{inline(_comparison(c))}</small>", _outcome(c)]
        for c in checks
    ]
    return markdown_table(["What was compared", "Outcome"], rows)


def say(markdown: str, record: Record | None = None) -> None:
    """Show Markdown as a cell's output: the way to put a computed number in prose.

    A ``record`` travels with it, for the suite to read back from the executed notebook.
    """
    from IPython.display import display

    bundle: dict[str, object] = {"text/markdown": markdown, "text/plain": markdown}
    display(bundle if record is None else bundle | {MIME_TYPE: record}, raw=True)


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Show a table whose cells are Markdown or numbers."""
    say(markdown_table(header, rows))
