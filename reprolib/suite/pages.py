"""A run, as the book's pages show it. The wording is in ``templates/``."""

import base64
import inspect
import os
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from docutils.nodes import make_id
from sphinx.util.osutil import relative_uri

from reprolib.suite import catalogue, chapter, proofs, results
from reprolib.suite.notebook import Statement, label
from reprolib.suite.store import Store
from reprolib.suite.templates import ENVIRONMENT


class Book:
    """The run in ``out``, joined to the project's sources."""

    def __init__(self, out: Path, project: Path) -> None:
        self.out, self.project, self.results = out, project, results.read(out / "results.json")
        self.is_companion = catalogue.root(project) != catalogue.root(None)
        store, found = Store(out, project), catalogue.notebooks(project)
        self.notebooks = {catalogue.page_name(nb.path, project): nb for nb in found}
        self.executed = {nb.name: store.load(nb.name) for nb in found}
        self.entries = {entry["id"]: entry for entry in results.entries(self.results)}
        self.statements = {s.id: s for notebook in found for s in notebook.statements}
        for id, entry in self.entries.items():  # one may be decided in an imported module
            self.statements.setdefault(id, Statement(id, entry["title"]))
        pages = {notebook.name: page for page, notebook in self.notebooks.items()}
        self.homes = {id: pages[entry["notebook"]] for id, entry in self.entries.items()}

    def macros(self, template: str, **values: object) -> dict[str, Callable[..., str]]:
        """A template's macros, by name. They see this book as ``book``."""
        module = ENVIRONMENT.get_template(f"{template}.jinja").make_module({"book": self, **values})
        return {name: macro for name, macro in vars(module).items() if not name.startswith("_")}

    def cited(self) -> list[str]:
        """The ids whose evidence a prose page shows."""
        prose = (page for page in catalogue.contents(self.project) if page.suffix == ".md")
        text = "\n".join(page.read_text(encoding="utf-8") for page in prose)
        return re.findall(r"(?m)^% generated: evidence (\S+)", text)

    def ordered(self) -> list[Statement]:
        """The results with numbers in order, and then the rest by title."""

        def order(statement: Statement) -> tuple[bool, str, str, str]:
            kind, number = statement.numbering
            padded = re.sub(r"\d+", lambda digits: digits[0].zfill(9), number)
            return not number, kind, padded, statement.title.lower()

        return sorted(self.statements.values(), key=order)

    def search_terms(self, id: str) -> list[str]:
        """What leads to a result. A name that an author gave outranks one that is derived."""
        statement, short = self.statements[id], id.rpartition(":")[2]
        derived = {statement.title, short, short.replace("-", " ")}
        if statement.reference:
            (kind, number), abbreviation = statement.numbering, short.partition("-")[0]
            for word in (f"{kind} ", f"{abbreviation} ", f"{abbreviation}. ", ""):
                derived |= {f"{word}{number}", f"{word}({number})"}
            derived.add(f"{statement.paper} {statement.reference}".strip())
        given = {
            s.id: {name.lower() for name in (s.id, *s.names)} for s in self.statements.values()
        }
        return sorted(given[id] | set(map(str.lower, derived)).difference(*given.values()))

    def proof_map(self, paper: str, page: str) -> tuple[str, dict[str, set[str]]]:
        """The map of one paper's proofs, or of all, and what each result on it rests on."""
        uses = {id: statement.uses for id, statement in self.statements.items()}
        claims = (claim["id"] for claim in self.results["claims"])
        own = {id for id in claims if paper in ("", self.statements[id].paper)}
        below, boxes = proofs.foundations(uses), {}
        for id in (id for id in uses if id in own.union(*(below[claim] for claim in own))):
            address = relative_uri(f"{page}.html", f"{self.homes[id]}.html")
            entry, anchor = self.entries[id], make_id(label(id))
            short = id.rpartition(":")[2].replace("-", " ").title()
            names = [
                x for x in self.statements[id].names if len(x) <= 12 and not short[-1].isdigit()
            ]
            boxes[id] = [*names, short][0], entry["title"], entry["verdict"], f"{address}#{anchor}"
        return proofs.draw({id: uses[id] for id in boxes}, boxes), {id: below[id] for id in boxes}

    def headline(self, name: str) -> tuple[str, str]:
        """Save the figure that a notebook showed under this name. Gives its path and its text."""
        shown = (figure for nb in self.executed.values() for figure in chapter.figures(nb.cells))
        figure = {figure.metadata.get("headline"): figure for figure in shown}[name]
        file = self.out / "jupyter_execute" / f"{name}.png"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(base64.b64decode(figure.data["image/png"]))
        return Path(os.path.relpath(file, self.project)).as_posix(), chapter.alt_text(figure)

    def source(self, module: str) -> str:
        return inspect.getsource(import_module(module))
