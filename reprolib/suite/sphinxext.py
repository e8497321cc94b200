"""The Sphinx extension that puts a run into the book.

It shows each notebook as the suite executed it, and replaces a line ``% generated: NAME`` in a
page by Markdown made from the results. Under plain ``jupyter-book build`` it first runs the suite.
"""

import glob
import re
from functools import cache, partial
from pathlib import Path

import nbformat
from docutils import nodes
from jupyter_book.sphinx import build_sphinx
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ExtensionError
from sphinx.util import logging

from reprolib.checks.parameters import suggest
from reprolib.suite import catalogue, chapter, paper, results, runner
from reprolib.suite.notebook import label
from reprolib.suite.pages import Book
from reprolib.suite.rebuild import track
from reprolib.suite.store import reserve

GENERATED = re.compile(r"^% generated: (\w+) ?(.*)$", re.MULTILINE)
# What Jupyter Book fills in where _config.yml is silent.
_NO_REPOSITORY, _NO_COPYRIGHT = "https://github.com/executablebooks/jupyter-book", "2023"


def _repository(config: Config) -> str:
    """The address under ``repository: url`` in ``_config.yml``, if there is one."""
    address = config.html_theme_options.get("repository_url") or ""
    return "" if address == _NO_REPOSITORY else address.rstrip("/").removesuffix(".git")


def _configure(app: Sphinx, config: Config) -> None:
    """The settings that every companion shares, so that its ``_config.yml`` stays short."""
    root = catalogue.root(Path(app.srcdir))
    listed = (path.relative_to(root).as_posix() for path in catalogue.contents(root))
    config.include_patterns = [glob.escape(name) for name in listed]
    config.nb_execution_mode = "off"  # the suite has executed the notebooks
    config.nb_render_markdown_format = "myst"
    # Whatever a notebook's own format, _source gives its page as JSON.
    texts = (p.as_posix() for p in catalogue.sources(root) if p.suffix != ".ipynb")
    config.nb_custom_formats = dict.fromkeys(texts, ("nbformat.reads", {"as_version": 4}))
    if macros := paper.macros(root):
        config.mathjax3_config = config.mathjax3_config or {}
        tex = config.mathjax3_config.setdefault("tex", {})
        tex["macros"] = macros | tex.get("macros", {})
    syntax = {"amsmath", "colon_fence", "dollarmath"}
    config.myst_enable_extensions = syntax.union(config.myst_enable_extensions)
    config.myst_dmath_double_inline, config.myst_heading_anchors = True, 3
    config.suppress_warnings = [*config.suppress_warnings, "mystnb.unknown_mime_type"]
    config.html_static_path = [*config.html_static_path, str(Path(__file__).with_name("static"))]
    config.copyright = "" if config.copyright == _NO_COPYRIGHT else config.copyright
    config.html_use_index = False  # its entries serve the search
    options = config.html_theme_options
    options |= {"navbar_persistent": [], "use_fullscreen_button": False} | options
    if address := _repository(config):
        options["repository_url"], buttons = address, options["launch_buttons"]
        buttons["binderhub_url"] = buttons.get("binderhub_url") or "https://mybinder.org"
        if address.startswith("https://github.com/"):  # Colab reads from nowhere else
            buttons["colab_url"] = "https://colab.research.google.com"


def _load(app: Sphinx) -> None:
    out, project = Path(app.outdir).parent, Path(app.srcdir)
    if not app.config.reprolib_has_run:
        reserve(out, [Path(app.outdir).name + "/index.html"])
        if raised := results.errors(runner.run(out=out, project=project)):
            raise ExtensionError(f"notebooks raised: {raised}")
    book = Book(out, project)
    texts = cache(partial(_source, book, app))
    app.connect("source-read", lambda app, page, source: source.__setitem__(0, texts(page)))
    track(
        app,
        texts,
        lambda page: [book.search_terms(id) for id in book.homes if book.homes[id] == page],
    )
    app.connect("doctree-read", partial(_annotate, book), priority=400)


def _source(book: Book, app: Sphinx, page: str) -> str:
    """A notebook as it was executed, or a page of prose with its generated lines filled in."""
    if notebook := book.notebooks.get(page):
        papers, repository = app.config.reprolib_papers, _repository(app.config)
        macros = book.macros("chapter.md", page=page, papers=papers, repository=repository)
        node = book.executed[notebook.name]
        if book.results["seed"] == 0 and book.results["profile"] == "quick":  # the defaults
            node.cells = [c for c in node.cells if "injected-parameters" not in c.metadata.tags]
        node.cells = chapter.arrange(node.cells, notebook, macros)
        for index, cell in enumerate(node.cells):
            cell.id = str(index)  # a random one would make the page differ in every build
            if cell.cell_type == "markdown":
                cell.source = paper.to_myst(cell.source)
            for data in (output.get("data", {}) for output in cell.get("outputs", [])):
                if "text/markdown" in data:
                    data["text/markdown"] = paper.to_myst(data["text/markdown"])
        return nbformat.writes(node)
    macros = book.macros("generated.md", page=page, entry=book.entries.__getitem__)

    def generate(line: re.Match[str]) -> str:
        try:
            return macros[line[1]](*line[2].split()).strip()
        except KeyError as unknown:
            hint = suggest(unknown.args[0], book.entries if line[1] in macros else macros)
            problem = f"`{line[0]}` names the unknown {unknown}. {hint}"
            logging.getLogger(__name__).warning(problem, location=page)
            return ""

    file = Path(app.env.doc2path(page))
    text = GENERATED.sub(generate, file.read_text(encoding=app.config.source_encoding))
    return paper.to_myst(text) if file.suffix == ".md" else text


def _annotate(book: Book, app: Sphinx, doctree: nodes.document) -> None:
    """Describe a notebook's figures, and enter its claims in the index, which leads the search."""
    if notebook := book.notebooks.get(app.env.docname):
        made = [i for i in doctree.findall(nodes.image) if "jupyter_execute" in i["uri"]]
        drawn = [image for image in made if image["uri"].endswith(".png")]
        figures = chapter.figures(book.executed[notebook.name].cells)
        for image, figure in zip(drawn, figures, strict=False):
            image["alt"] = chapter.alt_text(figure)
            image["width"] = "100%"  # Sphinx links an image that has a width to its file
    for id in (id for id, page in book.homes.items() if page == app.env.docname):
        anchor, terms = nodes.make_id(label(id)), book.search_terms(id)
        entries = [("single", term.replace(";", ","), anchor, "main", None) for term in terms]
        doctree.append(addnodes.index(entries=entries))


def _load_scripts_once(app: Sphinx, page: str, template: str, context: dict, tree: object) -> None:
    """sphinx-thebe declares its constants twice, which is an error in JavaScript."""
    scripts = context["script_files"]
    scripts[:] = {s.filename or s.attributes.get("body"): s for s in scripts}.values()


def setup(app: Sphinx) -> dict[str, bool]:
    """Sphinx calls this when it loads the extension."""
    app.add_config_value("reprolib_has_run", False, "")
    app.add_config_value("reprolib_papers", {}, "env")  # an id's prefix: the address of the PDF
    app.add_config_value("reprolib_macros", "", "html")  # a LaTeX file, which paper.macros reads
    app.add_source_suffix(".py", "myst-nb", override=True)
    app.setup_extension("sphinx-mathjax-offline")
    app.add_css_file("reprolib.css")
    app.add_js_file("reprolib.js")
    app.connect("config-inited", _configure)
    app.connect("builder-inited", _load)
    app.connect("html-page-context", _load_scripts_once, priority=900)
    return {"parallel_read_safe": True}


def build(out: Path, project: Path | None = None) -> bool:
    """Write ``out/html`` from the run in ``out``. Any warning makes it fail."""
    root = catalogue.root(project)
    contents = {"external_toc_path": (root / "_toc.yml").as_posix()}
    status = build_sphinx(
        root,
        out.resolve() / "html",
        noconfig=True,
        path_config=root / "_config.yml",
        confoverrides=contents | {"latex_individualpages": False, "reprolib_has_run": True},
        quiet=True,
        warningiserror=True,
        keep_going=True,
    )
    if isinstance(status, KeyboardInterrupt):
        raise status
    return status == 0
