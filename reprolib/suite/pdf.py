"""Print the built book as one PDF, through Chromium."""

import html
import io
import posixpath
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup

from reprolib._core.files import write_atomically
from reprolib.suite import catalogue
from reprolib.suite.notebook import UsageError, label

FILE = "book.pdf"
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
_SCREEN_ONLY = ".headerlink, .toctree-wrapper, .tag_hide-input > details, script"
_PAGE = """<!doctype html><html data-theme="light"><meta charset="utf-8"><title>{0}</title>{1}
<script>MathJax = {{options: {{processHtmlClass: "math"}}}}</script>
<script src="_static/mathjax/tex-chtml.js"></script><body class="printed bd-content">
<nav><h1>{0}</h1><h2>Contents</h2><ul>{2}</ul></nav>{3}"""
_NUMBER_CONTENTS = """numbers => document.querySelectorAll("nav a").forEach(
    link => link.lastChild.innerText = numbers[decodeURI(link.hash)])"""


def browser() -> str:
    """The browser to print with: one on the PATH, or else Playwright's own."""
    if not (find_spec("playwright") and find_spec("pypdf")):
        raise UsageError('--pdf needs the pdf extra: pip install "reprolib[pdf]"')
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        found = [*map(shutil.which, [*_BROWSERS, playwright.chromium.executable_path])]
    if not any(found):
        raise UsageError(
            "--pdf needs Chromium or Chrome on the PATH, or `playwright install chromium`"
        )
    return next(filter(None, found))


def _article(site: Path, page: str, pages: list[str]) -> Any:
    """A page's content, with ids and addresses that hold in one long page at the site's root."""
    article: Any = BeautifulSoup((site / f"{page}.html").read_bytes(), "html.parser").article
    for element in article.select(_SCREEN_ONLY):
        element.decompose()
    for element in article.select("details"):
        element["open"] = ""
    for element in article.select("[id]"):
        element["id"] = f"{label(page)}--{element['id']}"
    article["id"] = f"{label(page)}--"
    for key in ("href", "src"):
        for element in article.select(f"[{key}]"):
            if (address := urlsplit(element[key])).scheme:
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


def _one_page(site: Path, pages: list[str]) -> str:
    shell: Any = BeautifulSoup((site / "search.html").read_bytes(), "html.parser")
    articles = [_article(site, page, pages) for page in pages]
    contents = "".join(
        f'<li><a href="#{a["id"]}">{a.h1.decode_contents()}<span class="page">0</span></a></li>'
        for a in articles
    )
    title = html.escape(shell.title.text.partition(" - ")[2])
    styles = "".join(map(str, shell.select("link[rel=stylesheet]")))
    return _PAGE.format(title, styles, contents, "".join(map(str, articles)))


def write(out: Path, project: Path | None = None) -> Path:
    """Print ``out/html`` to ``out/book.pdf``: once to learn the page numbers, then with them."""
    from playwright.sync_api import sync_playwright
    from pypdf import PdfReader

    site, program = out.resolve() / "html", browser()
    pages = [catalogue.page_name(path, project) for path in catalogue.contents(project)]
    write_atomically(site / "_print.html", _one_page(site, pages))
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program).new_page(offline=True)
        tab.goto((site / "_print.html").as_uri(), timeout=0)
        tab.evaluate("async () => { await MathJax.startup.promise; await document.fonts.ready }")
        options: dict[str, Any] = {"prefer_css_page_size": True, "print_background": True}
        draft = PdfReader(io.BytesIO(tab.pdf(**options)))
        numbers = {
            f"#{unquote(name.lstrip('/'))}": (draft.get_destination_page_number(place) or 0) + 1
            for name, place in draft.named_destinations.items()
            if name.endswith("--")
        }
        tab.evaluate(_NUMBER_CONTENTS, numbers)
        write_atomically(out / FILE, tab.pdf(outline=True, tagged=True, **options))
    (site / "_print.html").unlink()
    return out / FILE
