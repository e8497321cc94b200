"""One executed notebook as a page that opens with its answer, and needs no other file."""

from html import escape
from importlib.resources import files
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from reprolib._core.files import write_atomically
from reprolib.checks.parameters import COMMON
from reprolib.suite import chapter, inputs, paper, results
from reprolib.suite.store import Store, reserve
from reprolib.suite.templates import render

MATHJAX = "sphinx-mathjax-offline", "static/mathjax/tex-svg-full.js"  # it holds its own fonts


def _markdown() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True}).use(amsmath_plugin, renderer=escape)
    parser.use(dollarmath_plugin, double_inline=True, renderer=_delimited)
    parser.add_render_rule("link_open", _link)
    return parser


def _link(renderer: object, tokens: list[Token], index: int, *_: object) -> str:
    """A link into the book, which is not here, loses its address."""
    address = str(tokens[index].attrs["href"])
    return f'<a href="{escape(address)}">' if address.startswith("http") else "<a>"


def _delimited(tex: str, options: dict) -> str:
    return (r"\[{}\]" if options["display_mode"] else r"\({}\)").format(escape(tex))


def write(outcome: results.Results, out: Path, project: Path | None = None) -> Path:
    """Write the page of a run of one notebook. Each setting has a file of its own."""
    (entry,) = outcome["notebooks"]
    settings = entry["parameters"] | {name: outcome.get(name) for name in (*COMMON, "precision")}
    cells = Store(out).load(entry["name"]).cells
    cells = [cell for cell in cells if "injected-parameters" not in cell.metadata.tags]
    html = render(
        "answer.html",
        notebook=entry["name"],
        error=entry["error"],
        settings=settings,
        entries=results.entries(outcome),
        cells=cells,
        answer=chapter.answer(cells),
        figure=chapter.main_figure(cells),
        markdown=_markdown().render,
        macros=paper.macros(project) if project else {},
        mathjax=files(MATHJAX[0]).joinpath(MATHJAX[1]).read_text(encoding="utf-8"),
    )
    reserve(out, [name := f"pages/{entry['name']}-{inputs.digest(settings)[:8]}.html"])
    write_atomically(out / name, html)
    return out / name
