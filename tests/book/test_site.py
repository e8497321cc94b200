"""Build the book, and open every page in a browser with no network."""

import html
import os
import re
import shutil
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

pytest.importorskip("papermill")

from reprolib import paths
from reprolib.suite import catalogue, results
from reprolib.suite.cli import main

pytestmark = pytest.mark.notebooks

INSPECT = r"""() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const prose = document.querySelector("article").cloneNode(true);
  prose.querySelectorAll("pre, code, mjx-container, script").forEach(node => node.remove());
  return {
    ids: all("[id]").map(node => node.id),
    links: all("a[href]").map(node => node.href),
    formulas: all("mjx-container").length,
    problems: [
      ...all("mjx-merror, mjx-mtext[style*=red]").map(node => "bad maths: " + node.outerHTML),
      ...all(".math:not(:has(mjx-container))").map(node => "raw: " + node.innerText),
      ...(prose.textContent.match(/\\[a-zA-Z]{2,}|\$[^$\s][^$]*\$/g) || []).map(t => "raw: " + t),
      ...all("article img").filter(n => !n.naturalWidth).map(n => "no image: " + n.src),
      ...all("article img").filter(n => !n.alt.includes(" ")).map(n => "no alt text: " + n.src),
      ...all(".output.stderr, .output.traceback").map(node => "stray: " + node.innerText),
      ...(document.documentElement.scrollWidth > innerWidth ? ["wider than the screen"] : []),
    ],
  };
}"""


@pytest.fixture(scope="module")
def site(out):
    """The built book. Notebooks that the regression tests have executed are not run again."""
    assert main(["book", "--backend", "numpy", "--out", str(out)]) == 0
    return out / "html"


@pytest.fixture(scope="module")
def pages(site):
    """What a browser finds on each page, at the width of a phone."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    found = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)
        failed = []
        page.on("requestfailed", lambda request: failed.append(f"cannot load {request.url}"))
        for file in sorted([*site.glob("book/**/*.html"), *site.glob("notebooks/**/*.html")]):
            page.goto(file.as_uri())
            page.evaluate("() => window.MathJax?.startup?.promise")
            found[file] = page.evaluate(INSPECT)
            found[file]["problems"] += failed
            failed.clear()
    return found


def test_the_build_decides_every_claim_and_offers_every_notebook(site):
    outcome = results.read(site.parent / "results.json")
    assert outcome["complete"] and (site / "index.html").exists()
    scoreboard = (site / "book/scoreboard.html").read_text(encoding="utf-8")
    for notebook in catalogue.notebooks():
        download = site / "_sources/notebooks" / f"{notebook.name}.ipynb"
        assert download.read_bytes() == notebook.path.read_bytes()
        assert all(id in scoreboard for id in notebook.claims)


def test_the_readme_counts_the_verdicts_of_the_run(site):
    claims = results.read(site.parent / "results.json")["claims"]
    counts = Counter(claim["verdict"] for claim in claims)
    assert (
        f"Of {len(claims)} claims, {counts.pop('confirmed')} are confirmed, "
        f"{counts.pop('corrected')} hold after a small correction, and one published experiment"
    ) in (paths.SOURCES / "README.md").read_text(encoding="utf-8")
    assert counts == {"not-reproduced": 1}


@pytest.mark.parametrize(
    ("paper", "method"), [("clt", "flow"), ("clt", "boosting"), ("piks", "piks"), ("ckme", "ckme")]
)
def test_a_papers_first_page_shows_its_plain_file(site, paper, method):
    page = (site / f"book/papers/{paper}.html").read_text(encoding="utf-8")
    code = (paths.PACKAGE / method / "plain.py").read_text(encoding="utf-8")
    assert code in html.unescape(re.sub(r"<[^>]+>", "", page))


def test_maths_and_figures_render_offline(pages):
    assert sum(page["formulas"] for page in pages.values()) > 0
    problems = [f"{file.name}: {each}" for file, page in pages.items() for each in page["problems"]]
    assert not problems, "\n".join(problems)


def test_no_link_inside_the_book_is_broken(pages):
    broken = []
    for file, page in pages.items():
        for link in (link for link in map(urlsplit, page["links"]) if link.scheme == "file"):
            target, anchor = Path(unquote(link.path)), unquote(link.fragment)
            if not target.exists() or anchor and anchor not in pages[target]["ids"]:
                broken.append(f"{file.name} -> {link.geturl()}")
    assert not broken
