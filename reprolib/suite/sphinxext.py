"""The Sphinx extension that puts a run into the book.

It shows each notebook as the suite executed it, and replaces a line ``% generated: NAME`` in a
page by Markdown made from the results. Under plain ``jupyter-book build`` it first runs the suite.
"""

import base64
import json
import os
import re
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

from reprolib.suite import pages, results, runner
from reprolib.suite.store import Store, reserve

GENERATED = re.compile(r"^% generated: (\w+) ?(.*)$", re.MULTILINE)


def label_claims(executed: NotebookNode) -> None:
    """Give the section in which each claim is decided a label that other pages can link to."""
    section = None
    for cell in executed.cells:
        if cell.cell_type == "markdown" and re.search(r"^##? ", cell.source, re.MULTILINE):
            section = cell
        for record in results.cell_records(cell):
            if "id" in record and section is not None:
                start = list(re.finditer(r"^##? ", section.source, re.MULTILINE))[-1].start()
                label = f"({pages.label(record['id'])})=\n"
                section.source = section.source[:start] + label + section.source[start:]


def figures(executed: NotebookNode) -> list[NotebookNode]:
    outputs = (output for cell in executed.cells for output in cell.get("outputs", []))
    return [output for output in outputs if "image/png" in output.get("data", {})]


def alt_text(figure: NotebookNode) -> str:
    return " ".join(figure.data["text/plain"].split())


class Run:
    """The run that the book shows."""

    def load(self, app: Sphinx) -> None:
        self.out = Path(app.outdir).parent
        if not app.config.reprolib_has_run:
            reserve(self.out, [Path(app.outdir).name + "/index.html"])
            runner.run(out=self.out)
        self.results = results.read(self.out / "results.json")
        if raised := results.errors(self.results):
            raise ExtensionError(f"notebooks raised: {raised}")
        store = Store(self.out)
        names = [entry["name"] for entry in self.results["notebooks"]]
        self.notebooks = {name: store.load(name) for name in names}

    def headline(self, app: Sphinx, name: str) -> str:
        """An image directive for the figure that a notebook showed under this name."""
        for figure in (figure for nb in self.notebooks.values() for figure in figures(nb)):
            if figure.metadata.get("headline") == name:
                file = self.out / "jupyter_execute" / f"{name}.png"
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(base64.b64decode(figure.data["image/png"]))
                source = Path(os.path.relpath(file, app.srcdir)).as_posix()
                return f"```{{image}} /{source}\n:alt: {json.dumps(alt_text(figure))}\n```"
        raise ExtensionError(f"no notebook shows a headline figure named {name!r}")

    def describe_figures(self, app: Sphinx, doctree: nodes.document) -> None:
        """Give each figure its alternative text, which myst-nb does not take from an output."""
        if executed := self.notebooks.get(app.env.docname.removeprefix("notebooks/")):
            for image, figure in zip(doctree.findall(nodes.image), figures(executed), strict=True):
                image["alt"] = alt_text(figure)

    def fill(self, app: Sphinx, docname: str, source: list[str]) -> None:
        def generate(match: re.Match[str]) -> str:
            if match[1] == "headline":
                return self.headline(app, match[2])
            if match[1] == "run_times":
                return pages.run_times(self.notebooks)
            return getattr(pages, match[1])(self.results, *match[2].split())

        if not docname.startswith("notebooks/"):
            source[0] = GENERATED.sub(generate, source[0])
            return
        executed = self.notebooks[docname.removeprefix("notebooks/")]
        label_claims(executed)
        if all(self.results[name] == runner.DEFAULTS[name] for name in ("seed", "profile")):
            executed.cells = [
                cell for cell in executed.cells if "injected-parameters" not in cell.metadata.tags
            ]
        source[0] = nbformat.writes(executed)


def setup(app: Sphinx) -> dict[str, Any]:
    run = Run()
    app.add_config_value("reprolib_has_run", False, "")
    app.connect("builder-inited", run.load)
    app.connect("source-read", run.fill)
    app.connect("doctree-read", run.describe_figures)
    # Sphinx cannot see that a page's results have changed, so every page is read again.
    app.connect("env-get-outdated", lambda app, env, *changes: sorted(env.found_docs))
    return {"parallel_read_safe": True}
