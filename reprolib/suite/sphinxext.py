"""The Sphinx extension that puts a run into the book.

It shows each notebook as the suite executed it, and replaces a line ``% generated: NAME`` in a
page by Markdown made from the results. Under plain ``jupyter-book build`` it first runs the suite.
"""

import base64
import json
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util import logging

from reprolib.checks.parameters import suggest
from reprolib.suite import catalogue, chapter, lookup, pages, proofs, results, runner, theme
from reprolib.suite.chapter import alt_text, figures, label_claims  # noqa: F401
from reprolib.suite.notebook import label
from reprolib.suite.store import Store, reserve

GENERATED = re.compile(r"^% generated: (\w+) ?(.*)$", re.MULTILINE)
_FROM_RESULTS = ("tally", "scoreboard", "findings", "evidence", "source", "provenance")


class Run:
    """The run that the book shows."""

    def load(self, app: Sphinx) -> None:
        self.out, project = Path(app.outdir).parent, Path(app.srcdir)
        if not app.config.reprolib_has_run:
            reserve(self.out, [Path(app.outdir).name + "/index.html"])
            runner.run(out=self.out, project=project)
        self.results = results.read(self.out / "results.json")
        if raised := results.errors(self.results):
            raise ExtensionError(f"notebooks raised: {raised}")
        if project.resolve() != catalogue.root(None):
            self.results["project"] = "."  # for the commands that pages show
        store, found = Store(self.out, project), catalogue.notebooks(project)
        self.sources = {catalogue.page_name(nb.path, project): nb for nb in found}
        self.notebooks = {nb.name: store.load(nb.name) for nb in found}
        self.entries = {entry["id"]: entry for entry in pages.entries(self.results)}
        self.statements = {s.id: s for notebook in found for s in notebook.statements}
        self.homes = {s.id: page for page, nb in self.sources.items() for s in nb.statements}
        prose = (page for page in catalogue.contents(project) if page.suffix == ".md")
        lines = GENERATED.findall("\n".join(page.read_text(encoding="utf-8") for page in prose))
        self.cited = [id.strip() for name, id in lines if name == "evidence"]
        self.terms = lookup.search_terms([*self.statements.values()])

    def headline(self, app: Sphinx, name: str) -> str:
        """An image directive for the figure that a notebook showed under this name."""
        named = {
            f.metadata.get("headline"): f for nb in self.notebooks.values() for f in figures(nb)
        }
        figure, file = named[name], self.out / "jupyter_execute" / f"{name}.png"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(base64.b64decode(figure.data["image/png"]))
        source = Path(os.path.relpath(file, app.srcdir)).as_posix()
        return f"```{{image}} /{source}\n:alt: {json.dumps(alt_text(figure))}\n```"

    def proof_map(self, app: Sphinx, docname: str, paper: str = "") -> str:
        """The map of one paper's proofs, or of all, and what rests on each result in doubt."""
        uses = {id: statement.uses for id, statement in self.statements.items()}
        below, claims = proofs.foundations(uses), [claim["id"] for claim in self.results["claims"]]
        own = {id for id in claims if id in uses and paper in ("", self.statements[id].paper)}
        shown = [id for id in uses if id in own.union(*map(below.__getitem__, own))]
        verdicts = {id: self.entries[id]["verdict"] for id in shown}

        def name(id: str) -> str:
            return self.statements[id].reference or f"`{id}`"

        def describe(id: str) -> tuple[str, str, str, str]:
            short = id.rpartition(":")[2].replace("-", " ").title()
            page = app.builder.get_relative_uri(docname, self.homes[id])
            address = f"{page}#{nodes.make_id(label(id))}"
            return short, f"{id}: {self.statements[id].title}", verdicts[id], address

        key = " ".join(
            pages.badge(verdict) for verdict in pages.BADGES if verdict in verdicts.values()
        )
        parts = [
            f"```{{raw}} html\n{proofs.draw({id: uses[id] for id in shown}, describe)}\n```",
            "An arrow leads from a result to one whose proof uses it, unless a longer path does "
            f"so already. Each box is a link, and has the colour of its verdict: {key}",
        ]
        for id in (id for id in shown if verdicts[id] != "confirmed"):
            resting = ", ".join(f"[{name(k)}](#{label(k)})" for k in shown if id in below[k])
            doubt = f"[{name(id)}](#{label(id)}) is {verdicts[id]}"
            reach = f"These rest on it: {resting}" if resting else "No other result rests on it"
            parts.append(f"- {doubt}. {reach}.")
        return "\n\n".join(parts)

    def describe_figures(self, app: Sphinx, doctree: nodes.document) -> None:
        """Give each figure its alternative text, and a width, for which Sphinx adds a link."""
        if notebook := self.sources.get(app.env.docname):
            made = [i for i in doctree.findall(nodes.image) if "jupyter_execute" in i["uri"]]
            drawn = [image for image in made if image["uri"].endswith(".png")]
            for image, figure in zip(drawn, figures(self.notebooks[notebook.name]), strict=False):
                image["alt"], image["width"] = alt_text(figure), "100%"

    def index_claims(self, app: Sphinx, doctree: nodes.document) -> None:
        """Enter each claim's names in Sphinx's index, whose main entries lead the search."""
        for id in (id for id, page in self.homes.items() if page == app.env.docname):
            anchor, terms = nodes.make_id(label(id)), sorted(self.terms[id])
            entries = [("single", term.replace(";", ","), anchor, "main", None) for term in terms]
            doctree.append(addnodes.index(entries=entries))

    def fill(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if notebook := self.sources.get(docname):
            executed = self.notebooks[notebook.name]
            if all(self.results[name] == runner.DEFAULTS[name] for name in ("seed", "profile")):
                cells = executed.cells
                cells[:] = [c for c in cells if "injected-parameters" not in c.metadata.tags]
            chapter.arrange(executed, notebook, self.results, docname, app.config)
            source[0] = nbformat.writes(executed)
            return
        makers: dict[str, Callable[..., str]] = {
            "headline": partial(self.headline, app),
            "map": partial(self.proof_map, app, docname),
            "index": partial(lookup.index, [*self.statements.values()], self.entries),
            "errata": partial(pages.errata, self.results, *self.cited),
            "run_times": partial(pages.run_times, self.notebooks),
        } | {name: partial(getattr(pages, name), self.results) for name in _FROM_RESULTS}

        def generate(line: re.Match[str]) -> str:
            try:
                return makers[line[1]](*line[2].split())
            except KeyError as unknown:
                hint = suggest(unknown.args[0], self.entries if line[1] in makers else makers)
                problem = f"`{line[0]}` names the unknown {unknown}. {hint}"
                logging.getLogger(__name__).warning(problem, location=docname)
                return ""

        source[0] = GENERATED.sub(generate, source[0])


def setup(app: Sphinx) -> dict[str, Any]:
    run = Run()
    app.add_config_value("reprolib_has_run", False, "")
    app.add_config_value("reprolib_papers", {}, "env")  # an id's prefix: the address of the PDF
    theme.setup(app)
    app.connect("builder-inited", run.load)
    app.connect("source-read", run.fill)
    app.connect("doctree-read", run.describe_figures, priority=400)
    app.connect("doctree-read", run.index_claims, priority=400)
    # Sphinx cannot see that a page's results have changed, so every page is read again.
    app.connect("env-get-outdated", lambda app, env, *changes: sorted(env.found_docs))
    return {"parallel_read_safe": True}
