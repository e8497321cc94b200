"""Build the book, and open every page in a browser with no network."""

import html
import os
import re
import shutil
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

pytest.importorskip("papermill")

from reprolib._core import paths
from reprolib.suite import catalogue, pdf, results
from reprolib.suite.cli import main

pytestmark = pytest.mark.notebooks

NOTEBOOKS = catalogue.notebooks()
STATEMENTS = [(nb, statement) for nb in NOTEBOOKS for statement in nb.statements]
SETTLE = """async () => {
  await window.MathJax?.startup?.promise;
  document.querySelectorAll("details.sd-dropdown").forEach(node => node.open = true);
  document.body.offsetWidth;
  await document.fonts.ready;
  await new Promise(done => setTimeout(done, 100));
}"""
SEARCH = """queries => queries.map(query => {
  const found = Search._performSearch(...Search._parseQuery(query));
  const best = found.at(-1)?.[4];
  return [...new Set(found.filter(hit => hit[4] === best).map(hit => hit[0] + hit[2]))];
})"""
INSPECT = r"""() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const top = node => node.getBoundingClientRect().top;
  const tooWide = node => node.scrollWidth > node.clientWidth + 1;
  const prose = document.querySelector("article").cloneNode(true);
  prose.querySelectorAll("pre, code, mjx-container, script").forEach(node => node.remove());
  return {
    ids: all("[id]").map(node => node.id),
    links: all("a[href]").map(node => new URL(node.getAttribute("href"), location).href),
    formulas: all("mjx-container").length,
    opening: all(".verdicts a, .tag_opening-figure img").map(n => n.hash || "figure"),
    firstCode: all(".cell_input").filter(n => n.checkVisibility()).map(top)[0] ?? 1e9,
    openingEnd: all(".verdicts, .tag_opening-figure").map(top).pop() ?? 0,
    figures: all(".cell_output a.image-reference > img").length,
    verdicts: Object.fromEntries(all(".verdict").map(node => [
      node.querySelector("a").hash,
      {
        heading: node.closest("section").querySelector("h2, h3").innerText,
        ids: [node.closest("section"), ...node.closest("section").children].map(n => n.id),
        text: node.innerText,
        paper: node.querySelector("a.external")?.href ?? "",
      },
    ])),
    rerun: document.querySelector("#run-this-page-again")?.innerText ?? "",
    map: all(".proof-map a").map(n => [n.dataset.id, n.getAttribute("class"), n.href.baseVal]),
    problems: [
      ...all("mjx-merror, mjx-mtext[style*=red]").map(node => "bad maths: " + node.outerHTML),
      ...all(".math:not(:has(mjx-container))").map(node => "raw: " + node.innerText),
      ...(prose.textContent.match(/\\[a-zA-Z]{2,}|\$[^$\s][^$]*\$/g) || []).map(t => "raw: " + t),
      ...all("article img").filter(n => !n.naturalWidth).map(n => "no image: " + n.src),
      ...all("article img").filter(n => !n.alt.includes(" ")).map(n => "no alt text: " + n.src),
      ...all(".output.stderr, .output.traceback").map(node => "stray: " + node.innerText),
      ...all("div.math").filter(tooWide).map(n => "wide formula: " + n.textContent.slice(0, 60)),
      ...all("p span.math mjx-container")
        .filter(n => n.clientHeight && n.offsetHeight > n.clientHeight)
        .filter(n => n.offsetWidth < n.closest("p").clientWidth - 1)
        .map(node => "needless scrollbar: " + node.textContent.slice(0, 60)),
      ...all(".pst-scrollable-table-container")
        .filter(tooWide).map(node => "hidden column: " + node.innerText.slice(0, 60)),
      ...all(".cell_output > img").map(node => "cannot be enlarged: " + node.src),
      ...(document.documentElement.scrollWidth > innerWidth ? ["wider than the screen"] : []),
    ],
  };
}"""


@pytest.fixture(scope="module")
def site(out):
    """The built book. Notebooks that the regression tests have executed are not run again."""
    if not (shutil.which("chromium") or shutil.which("google-chrome") or os.environ.get("CI")):
        pytest.skip("needs chromium on the PATH")
    assert main(["book", "--pdf", "--backend", "numpy", "--out", str(out)]) == 0
    return out / "html"


@pytest.fixture(scope="module")
def tab(site):
    """A browser's tab at the width of a phone, with the scrollbars of a desktop."""
    from playwright.sync_api import sync_playwright

    chromium = pdf.browser()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, ignore_default_args=["--hide-scrollbars"]
        )
        yield browser.new_page(viewport={"width": 390, "height": 800}, offline=True)


@pytest.fixture(scope="module")
def pages(site, tab):
    """What a browser finds on each page."""
    found, errors = {}, []
    tab.on("requestfailed", lambda request: errors.append(f"cannot load {request.url}"))
    tab.on("pageerror", lambda error: errors.append(f"script error: {error}"))
    for file in sorted([*site.glob("book/**/*.html"), *site.glob("notebooks/**/*.html")]):
        tab.goto(file.as_uri())
        tab.evaluate(SETTLE)
        found[file] = tab.evaluate(INSPECT)
        found[file]["problems"] += errors
        errors.clear()
    return found


@pytest.fixture(scope="module")
def verdicts(site):
    outcome = results.read(site.parent / "results.json")
    return {entry["id"]: entry["verdict"] for entry in outcome["claims"] + outcome["findings"]}


def anchor(id):
    return re.sub(r"[^a-z0-9]+", "-", id)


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
        f"Of {len(claims)} claims, {counts.pop('confirmed')} are confirmed and "
        f"{counts.pop('corrected')} hold after a small correction."
    ) in (paths.SOURCES / "README.md").read_text(encoding="utf-8")
    assert not counts


@pytest.mark.parametrize(
    ("paper", "method"), [("clt", "flow"), ("clt", "boosting"), ("piks", "piks"), ("ckme", "ckme")]
)
def test_a_papers_first_page_shows_its_plain_file(site, paper, method):
    page = (site / f"book/papers/{paper}.html").read_text(encoding="utf-8")
    code = (paths.PACKAGE / method / "plain.py").read_text(encoding="utf-8")
    assert code in html.unescape(re.sub(r"<[^>]+>", "", page))


def test_every_page_renders_offline_and_fits_a_phone(pages):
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


def test_a_chapter_opens_with_its_verdicts_and_ends_with_its_parameters(site, pages):
    for notebook in NOTEBOOKS:
        page = pages[site / f"notebooks/{notebook.name}.html"]
        expected = [f"#{anchor(id)}" for id in (*notebook.claims, *notebook.findings)]
        assert page["opening"] == expected + ["figure"] * bool(page["figures"]), notebook.name
        assert page["openingEnd"] < page["firstCode"]
        assert f"reprolib run {notebook.name}" in page["rerun"]
        for name, limits in notebook.parameters.items():
            assert f"{name} = " in page["rerun"] and str(limits) in page["rerun"]


def test_each_verdict_stands_under_its_own_statement(site, pages, verdicts):
    for notebook, statement in STATEMENTS:
        shown = pages[site / f"notebooks/{notebook.name}.html"]["verdicts"]
        own = shown[f"#{anchor(statement.id)}-evidence"]
        assert anchor(statement.id) in own["ids"] and verdicts[statement.id] in own["text"]
        assert statement.numbering[1] in own["heading"], statement.id
        if not statement.reference:
            assert [each["heading"] for each in shown.values()].count(own["heading"]) == 1
        if statement.id in notebook.claims and statement.id != "ckme:rate":
            assert own["paper"].startswith("https://arxiv.org/pdf/"), statement.id
            assert statement.section and own["paper"].endswith(f".{statement.section}")
        else:
            assert not own["paper"], f"{statement.id} is our own result"


@pytest.mark.parametrize("paper", ["clt", "piks", "ckme"])
def test_a_papers_page_maps_its_claims_and_links_to_its_errata(site, pages, verdicts, paper):
    page = pages[site / f"book/papers/{paper}.html"]
    assert sorted(page["map"]) == sorted(
        [id, verdicts[id], f"../../notebooks/{notebook.name}.html#{anchor(id)}"]
        for notebook in NOTEBOOKS
        for id in notebook.claims
        if id.startswith(f"{paper}:")
    )
    assert any("/errata.html#" in link for link in page["links"])


def test_the_errata_have_one_entry_for_each_rejected_statement(site, verdicts):
    again = ("guide/witnesses", "explore/counterexamples")  # these reject the same statements
    ids = [statement.id for notebook, statement in STATEMENTS if notebook.name not in again]
    wrong = [id for id in ids if verdicts[id] in ("corrected", "not-reproduced")]
    text = (paths.SOURCES / "book/errata.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"generated: evidence (\S+)", text)) == sorted(wrong)
    assert len(re.findall(r"^### (?!Harmless|Remarks)", text, re.MULTILINE)) == len(wrong)
    for name in ("index", "errata"):
        page = (site / f"book/{name}.html").read_text(encoding="utf-8")
        assert f"Entries in the errata: {len(wrong)}<" in page


def test_a_number_id_or_name_finds_its_result_first(site, tab):
    meant = defaultdict(set)  # two papers may each have a Lemma A.1
    for notebook, statement in STATEMENTS:
        for query in filter(None, [statement.reference, statement.id, *statement.names]):
            meant[query].add(f"notebooks/{notebook.name}#{anchor(statement.id)}")
    meant["Theorem 3.2."], meant["boosting CLT"] = meant["Theorem 3.2"], meant["clt:thm-4.8"]
    tab.goto((site / "search.html").as_uri() + "?q=γ_max")
    assert tab.locator("ul.search a").first.get_attribute("href").endswith("#clt-rem-4-11")
    assert dict(zip(meant, map(set, tab.evaluate(SEARCH, [*meant])), strict=True)) == meant


def test_the_best_search_hit_has_an_excerpt(site, tab):
    """Excerpts are fetched, which a page that is opened as a file cannot do."""
    page = tab.context.browser.new_page()
    page.route(
        "**/*", lambda route: route.fulfill(path=site / urlsplit(route.request.url).path[1:])
    )
    page.goto("http://localhost/search.html?q=Theorem+3.2")
    assert "Theorem" in page.locator("ul.search li").first.locator(".context").inner_text()


def test_the_pdf_has_contents_formulas_figures_and_every_verdict(site):
    from pypdf import PdfReader

    sheets = PdfReader(site.parent / "book.pdf").pages
    texts = ["".join(sheet.extract_text().split()) for sheet in sheets]
    whole = unicodedata.normalize("NFKC", "".join(texts))
    assert all(statement.id in whole for _, statement in STATEMENTS)
    assert "\\frac" not in whole and "\\mathbb" not in whole
    assert sum(len(sheet["/Resources"].get("/XObject", ())) for sheet in sheets) > len(NOTEBOOKS)
    number = int(re.search(r"Errata +(\d+)", sheets[0].extract_text(extraction_mode="layout"))[1])
    assert sheets[number - 1].extract_text(extraction_mode="layout").startswith("Errata")
