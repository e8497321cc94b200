"""Someone's text stays text: in Markdown, in figures and in a spreadsheet."""

import csv
import html
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("pandas")

import pandas as pd
from markdown_it import MarkdownIt

from reprolib import reports

NAMES = ["=1+1", "<b>*x*</b> [a](b) | `c`", "row", "prediction", r"$\oops$ costs $5"]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "<i>$a_b_$.csv"
    rows = [[["@sum", "-é"][k % 2], -k / 4, k / 4, k % 7, k * k] for k in range(30)]
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([NAMES, *rows])
    return reports.load_table(path)


def test_the_summary_renders_names_as_they_are(table):
    page = MarkdownIt("commonmark").render(table.summary)  # with raw HTML allowed
    for text in [*NAMES, table.path.name]:
        assert html.escape(text) in page
    assert "$" not in table.summary.replace(r"\$", "")


@pytest.mark.filterwarnings("error")
def test_figures_draw_dollars_and_replace_letters_that_the_font_lacks(table, shown):
    reports.show_agreement(table, {"method": table.y + 1})  # as maths, \oops would raise
    assert sum("image/png" in bundle for bundle in shown) == 1
    assert reports.label("強度", "target") == "target"
    assert reports.label("Прочность, µm", "target") == "Прочность, µm"


@pytest.mark.parametrize(
    ("value", "text"),
    [(16740.2, "16,740"), (999.96, "1,000"), (-0.012346, "−0.01235"), (np.inf, "inf")],
)
def test_amounts_are_written_as_people_write_them(value, text):
    assert reports.amount(value) == text


def test_predictions_hold_no_formula_and_keep_their_numbers(table, shown, tmp_path):
    path = tmp_path / "new folder" / "out.csv"
    reports.write_predictions(path, table, {"prediction": -table.y / 3})
    frame = pd.read_csv(path)
    header = ["row", "'=1+1", NAMES[1], "row (input)", "prediction (input)", NAMES[4], "prediction"]
    assert list(frame) == header
    assert frame["'=1+1"][:2].tolist() == ["'@sum", "'-é"]
    np.testing.assert_allclose(frame["prediction"], -table.y / 3, rtol=1e-14)
    np.testing.assert_array_equal(frame["row"], np.arange(2, 32))
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")


def test_predictions_never_replace_the_input(table, tmp_path):
    before = table.path.read_bytes()
    (tmp_path / "soft.csv").symlink_to(table.path)
    (tmp_path / "hard.csv").hardlink_to(table.path)
    for name in (table.path.name, "soft.csv", "hard.csv", f"absent/../{table.path.name}"):
        with pytest.raises(reports.TableError, match="is an input"):
            reports.write_predictions(tmp_path / name, table, {})
    assert table.path.read_bytes() == before


def test_unusable_destinations_are_refused_and_an_empty_one_is_skipped(table, shown, tmp_path):
    with pytest.raises(reports.TableError, match="or a folder"):
        reports.write_predictions(tmp_path, table, {})
    with pytest.raises(reports.TableError, match="cannot write"):
        reports.write_predictions(table.path / "out.csv", table, {})
    reports.write_predictions("", table, {})
    assert not shown and list(tmp_path.iterdir()) == [table.path]


def test_an_interrupted_write_leaves_the_old_file(table, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    path.write_text("old")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        reports.write_predictions(path, table, {})
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 2
