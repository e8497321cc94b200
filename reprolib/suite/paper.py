"""An author's LaTeX in the book: the paper's macros, its citations and its equations' labels."""

import re
from itertools import accumulate
from pathlib import Path

import yaml

from reprolib.suite.notebook import UsageError

# What macros often use, and MathJax lacks: [text, number of arguments].
_LACKING = {
    "ensuremath": ["{#1}", 1], "xspace": ["", 0], "bm": [r"\boldsymbol{#1}", 1],
    "mathbbm": [r"\mathbf{#1}", 1], "mathds": [r"\mathbf{#1}", 1],
}  # fmt: skip
_DEFINITION = re.compile(
    r"\\(?P<how>(?:re)?newcommand|providecommand|def|DeclareMathOperator)(?P<star>\*?)\s*"
    r"\{?\\(?P<name>[a-zA-Z]+)\}?\s*(?:\[|(?:#\d)*#)?(?P<count>\d?)\]?\s*(?:\[(?P<default>.*?)\])?\s*(?=\{)"
)
_IN_PROSE = re.compile(
    r"^(?P<opening>(?P<fence>`{3,})[^`\n]*\n)(?P<inside>.*?)^(?P=fence)|(?P<ticks>`+)[^`\n]+(?P=ticks)"
    r"|(?P<tie>~?)\\cite(?P<style>[pt]?)(?:\[(?P<note>[^\]]*)\])?\{(?P<keys>[^}]+)\}"
    r"|(?P<space>~?)(?P<dollar>\$?)\\eqref\{(?P<label>[^}]+)\}(?P=dollar)"
    r"|(?:\$\$\s*)?\\begin\{(?P<kind>equation|align|gather)\}(?P<rows>.*?)\\end\{(?P=kind)\}(?:\s*\$\$)?"
    r"|\$\$(?P<display>.*?)\$\$",
    re.DOTALL | re.MULTILINE,
)


def macros(project: Path) -> dict[str, list]:
    """MathJax's macros, from the LaTeX file that ``_config.yml`` gives as ``reprolib_macros``."""
    try:
        settings = yaml.safe_load((project / "_config.yml").read_bytes())
        name = settings["sphinx"]["config"]["reprolib_macros"]
    except (OSError, KeyError, TypeError, yaml.YAMLError):  # Sphinx reports a broken one
        return {}
    if not (file := project / str(name)).is_file():
        raise UsageError(f"_config.yml gives {name} as reprolib_macros, but there is no such file")
    text = re.sub(r"(?<!\\)%.*", "", file.read_text(encoding="utf-8", errors="replace"))
    found = dict(_LACKING)
    for head in _DEFINITION.finditer(text):
        body = group(text[head.end() :]) or ""
        if head["how"] == "DeclareMathOperator":
            body = rf"\operatorname{head['star']}{{{body}}}"
        default = [] if head["default"] is None else [head["default"]]
        found[head["name"]] = [body, int(head["count"] or 0), *default]
    return found


def group(text: str) -> str | None:
    """What stands between the brace that opens ``text`` and the one that closes it."""
    tokens = re.findall(r"(?s)\\?.", text)
    depths = list(accumulate({"{": 1, "}": -1}.get(token, 0) for token in tokens))
    return "".join(tokens[1 : depths.index(0)]) if 0 in depths else None


def _translated(found: re.Match[str]) -> str:
    if re.match(r"`+\{(?!code|raw|math|eval-rst)", found["opening"] or ""):  # a directive of prose
        return found["opening"] + to_myst(found["inside"]) + found["fence"]
    if found["keys"]:
        note = f"{{{found['note'].replace('~', ' ')}}}" if found["note"] else ""
        keys = "".join(found["keys"].split())
        return f"{'&nbsp;' * len(found['tie'])}{{cite:{found['style'] or 'p'}}}`{keys}{note}`"
    if found["label"]:
        return f"{'&nbsp;' * len(found['space'])}{{eq}}`{found['label']}`"
    if "\\label{" not in (rows := found["rows"] or found["display"] or ""):
        return found[0]
    # Sphinx gives a block one number, so of several labels each ends a block.
    several = rows.count("\\label{") > 1
    blocks = re.findall(r"(?s)(.*?\\label\{.*?|.+)(?:\\\\|\Z)", rows.strip()) if several else [rows]
    return "".join(map(_equation, blocks))


def _equation(rows: str) -> str:
    label = "".join(f" ({name})" for name in re.findall(r"\\label\{(.*?)\}", rows))
    formula = " ".join(re.sub(r"\\label\{.*?\}|\\nonumber|\\notag|(?<!\\)%.*", "", rows).split())
    return f"\n\n$$\n\\begin{{aligned}}{formula}\\end{{aligned}}\n$${label}\n\n"


def to_myst(markdown: str) -> str:
    r"""Markdown with ``\cite``, ``\eqref`` and ``\label`` in MyST's words, outside its code."""
    return _IN_PROSE.sub(_translated, markdown)
