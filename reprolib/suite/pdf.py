"""Print the built book as one PDF, through Chromium."""

import io
import posixpath
import shutil
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag

from reprolib._core.files import write_atomically
from reprolib.suite import catalogue, paper
from reprolib.suite.notebook import UsageError, label
from reprolib.suite.templates import render

FILE = "book.pdf"
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
_SCREEN_ONLY = ".headerlink, .toctree-wrapper, .tag_hide-input > details, script"


def browser() -> str:
    """The browser to print with: one on the PATH, or else Playwright's own."""
    if not (find_spec("playwright") and find_spec("pypdf")):
        raise UsageError("--pdf needs the pdf extra: pip install playwright pypdf")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        found = [*map(shutil.which, [*_BROWSERS, playwright.chromium.executable_path])]
    if program := next(filter(None, found), None):
        return program
    raise UsageError("--pdf needs Chromium or Chrome on the PATH, or `playwright install chromium`")


def _article(site: Path, page: str, pages: list[str]) -> Tag:
    """A page's content, with ids and addresses that hold in one long page at the site's root."""
    article = BeautifulSoup((site / f"{page}.html").read_bytes(), "html.parser")("article")[0]
    for element in article.select(_SCREEN_ONLY):
        element.decompose()
    for element in article.select("details"):
        element["open"] = ""
    for element in article.select("[id]"):
        element["id"] = f"{label(page)}--{element['id']}"
    article["id"] = f"{label(page)}--"
    for key in ("href", "src"):
        for element in article.select(f"[{key}]"):
            if (address := urlsplit(str(element[key]))).scheme:
                continue
            path = posixpath.join(posixpath.dirname(page), unquote(address.path))
            target = posixpath.normpath(path).removesuffix(".html") if address.path else page
            if target in pages:
                element[key] = f"#{label(target)}--{unquote(address.fragment)}"
            elif key == "src":
                element[key] = target
            else:  # a file beside the book, which the PDF's reader does not have
                del element[key]
    return article


def write(out: Path, project: Path | None = None) -> Path:
    """Print ``out/html`` to ``out/book.pdf``: once to learn the page numbers, then with them."""
    from playwright.sync_api import sync_playwright
    from pypdf import PdfReader

    site, program = out.resolve() / "html", browser()
    pages = [catalogue.page_name(path, project) for path in catalogue.contents(project)]
    shell = BeautifulSoup((site / "search.html").read_bytes(), "html.parser")
    articles = [_article(site, page, pages) for page in pages]
    macros = paper.macros(catalogue.root(project))
    whole = render("print.html", shell=shell, articles=articles, macros=macros)
    write_atomically(site / "_print.html", whole)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program).new_page(offline=True)
        tab.goto((site / "_print.html").as_uri(), timeout=0)
        tab.evaluate("async () => { await MathJax.startup.promise; await document.fonts.ready }")
        to_pdf = partial(tab.pdf, prefer_css_page_size=True, print_background=True)
        # Hidden text keeps its place, and the draft is then printed in half the time.
        unpainted = tab.add_style_tag(content="article * { visibility: hidden !important }")
        draft = PdfReader(io.BytesIO(to_pdf()))
        unpainted.evaluate("style => style.remove()")
        numbers = {
            f"#{unquote(name.lstrip('/'))}": (draft.get_destination_page_number(place) or 0) + 1
            for name, place in draft.named_destinations.items()
            if name.endswith("--")
        }
        tab.evaluate("numbers => numberContents(numbers)", numbers)
        write_atomically(out / FILE, to_pdf(outline=True, tagged=True))
    (site / "_print.html").unlink()
    return out / FILE
