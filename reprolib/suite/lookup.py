"""Finding a result: the names that the search knows it by, and the index of results."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from reprolib.checks.display import inline, markdown_table
from reprolib.suite import pages
from reprolib.suite.notebook import Statement


def _spellings(statement: Statement) -> set[str]:
    short = statement.id.rpartition(":")[2]
    found = {statement.title, short, short.replace("-", " ")}
    if statement.reference:
        kind, number = statement.numbering
        abbreviation = short.partition("-")[0]
        for word in (f"{kind} ", f"{abbreviation} ", f"{abbreviation}. ", ""):
            found |= {f"{word}{number}", f"{word}({number})"}
        found |= {f"{statement.paper} {statement.reference}".strip()}
    return found


def search_terms(statements: Sequence[Statement]) -> dict[str, set[str]]:
    """What leads to each id. A name that an author gave outranks one that is derived."""
    given = {s.id: {name.lower() for name in (s.id, *s.names)} for s in statements}
    taken = set().union(*given.values())
    return {
        s.id: given[s.id] | {word.lower() for word in _spellings(s)} - taken for s in statements
    }


def index(statements: Sequence[Statement], entries: Mapping[str, Any], paper: str = "") -> str:
    """One paper's results or all: those with numbers in order, and then the rest by title."""

    def order(statement: Statement) -> tuple[Any, ...]:
        number = re.sub(r"\d+", lambda digits: digits[0].zfill(9), statement.numbering[1])
        return not number, statement.numbering[0], number, statement.title.lower()

    rows = []
    for statement in sorted((s for s in statements if paper in ("", s.paper)), key=order):
        entry, names = entries[statement.id], ", ".join(map(inline, statement.names))
        aliases = f"<br><small>`{statement.id}` {names}</small>"
        rows.append([pages.link(entry) + aliases, pages.badge(entry["verdict"])])
    return markdown_table(["Result, with its id and other names", "Verdict"], rows)
