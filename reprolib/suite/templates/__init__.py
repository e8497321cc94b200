"""The wording and markup of all that the suite writes, as the Jinja templates in this folder."""

import shlex
from collections import Counter

import jinja2

from reprolib.checks import display
from reprolib.suite.notebook import label

ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("reprolib.suite"),
    autoescape=jinja2.select_autoescape(["html.jinja"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_SHOWN = "checks_table", "inline", "number", "plus_minus", "stated", "verdict_line", "verdict_words"
ENVIRONMENT.filters |= {name: getattr(display, name) for name in _SHOWN}
ENVIRONMENT.filters |= {"label": label, "quote": shlex.quote}
# A pipe inside a cell of a Markdown table would end the cell.
ENVIRONMENT.filters["cell"] = lambda text: text.replace("\\|", "|").replace("|", "\\|")
ENVIRONMENT.filters["verdicts"] = lambda entries: Counter(entry["verdict"] for entry in entries)
ENVIRONMENT.tests["published"] = lambda check: check.get("printed") or check.get("experiment")


def render(name: str, **values: object) -> str:
    return ENVIRONMENT.get_template(f"{name}.jinja").render(values)
