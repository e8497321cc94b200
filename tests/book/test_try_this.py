"""Every "Try this" paragraph does what it promises. The promises are in ``promises/``."""

import ast
import re

import joblib
import pytest
from joblib.externals.loky import ProcessPoolExecutor

from audit.script import ONE_CORE
from tests.book.promises.harness import ROOT, cells, keep, paragraphs, promises

SOURCES = [*ROOT.glob("notebooks/[!.]*/*.ipynb"), *ROOT.glob("book/**/*.md")]
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in SOURCES)
each_promise = pytest.mark.parametrize("id", promises())


def test_every_promise_is_on_a_page():
    assert {entry.page for entry in promises().values()} <= set(PAGES)


@pytest.mark.parametrize("page", PAGES)
def test_the_promises_quote_every_paragraph_whole_and_in_order(page):
    written = [found for _, source, _ in cells(page) for found in paragraphs(source)]
    quoted = [entry.text for entry in promises().values() if entry.page == page]
    assert " ".join(quoted) == " ".join(written)


@each_promise
def test_a_promise_makes_the_change_that_its_text_asks_for(id):
    entry = promises()[id]
    notebook = cells(f"notebooks/{entry.notebook}.ipynb")
    assert entry.parameters or entry.edits
    for old in entry.edits:
        assert sum(source.count(old) for kind, source, _ in notebook if kind == "code") == 1, old
    defaults = {}
    exec(next(source for _, source, tags in notebook if "parameters" in tags), defaults)
    assert not [name for name in entry.cheaper if f"`{name}`" in entry.text]
    for name, value in entry.parameters.items():
        assert f"`{name}`" in entry.text and value != defaults[name], name
    for name in set(re.findall(r"`(\w+)`", entry.text)) & set(defaults):
        value = entry.parameters.get(name, defaults[name])
        if stated := re.search(rf'`{name}` (?:to )?(?:`(".*?")`|(-?\d[\d,]*\.?\d*))', entry.text):
            assert value == ast.literal_eval(stated[1] or stated[2].replace(",", "")), name
        if re.search(rf"[Rr]aise `{name}`", entry.text):
            assert value > defaults[name], name
        if re.search(rf"[Ll]ower `{name}`", entry.text):
            assert value < defaults[name], name


@pytest.fixture(scope="module")
def tried(request):
    """Futures of the selected promises, tried in other processes with one core each."""
    items = [item for item in request.session.items if "tried" in getattr(item, "fixturenames", ())]
    environment = dict.fromkeys(ONE_CORE, "1") | {"REPROLIB_PROGRESS": "0"}
    pool = ProcessPoolExecutor(joblib.cpu_count(), env=environment)
    yield {id: pool.submit(keep, id) for id in (item.callspec.params["id"] for item in items)}
    pool.shutdown(kill_workers=True)


@pytest.mark.notebooks
@each_promise
def test_a_promise_is_kept(id, tried):
    tried[id].result()
