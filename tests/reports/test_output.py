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
from reprolib.checks import plots
from reprolib.reports.columns import Column

NAMES = ["=1+1", "<b>*x*</b> [a](b) | `c`", "row", "prediction", r"$\oops$ costs $5"]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "<i>$a_b_$.csv"
    rows = [[["@sum", "-é"][k % 2], -k, k, k % 7, k * k] for k in range(30)]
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
    reports.show_intervals(table, table.y, table.y - 1, table.y + 1, "band", "")
    assert sum("image/png" in bundle for bundle in shown) == 2
    assert reports.label("強度", "target") == "target"
    assert reports.label("Прочность, µm", "target") == "Прочность, µm"


@pytest.mark.parametrize(
    ("value", "text"),
    [(16740.2, "16,740"), (999.96, "1,000"), (-0.012346, "−0.01235"), (np.inf, "inf")],
)
def test_amounts_are_written_as_people_write_them(value, text):
    assert reports.amount(value) == text


@pytest.mark.parametrize("stem", ["Fertiliser", "A very long name of a supplier " * 3, "肥料"])
@pytest.mark.parametrize("count", [3, 12])
def test_categories_that_differ_at_the_end_can_be_told_apart(stem, count):
    names = tuple(f"{stem.strip()} {letter}" for letter in "ABCDEFGHIJKL"[:count])
    ax = plots.figure()[1]
    key = reports.label_input(ax, Column("kind", np.arange(count), names), "input")
    for name, tick in zip(names, ax.get_xticklabels(), strict=True):
        assert tick.get_text().split() == name.split() or f"{tick.get_text()} is {name}" in key


@pytest.mark.parametrize("limits", [(2e4, 9e5), (51.5001, 51.5009), (-3e9, 3e9), (1990, 2020)])
def test_ticks_hold_their_whole_value_and_do_not_touch(limits, shown):
    fig, axes = plots.figure(3)
    axes[0].set(xlim=limits)
    reports.show_figure(fig, caption="", alt="")
    ticks = [t for t in axes[0].get_xticklabels() if limits[0] <= t.get_position()[0] <= limits[1]]
    values = [float(t.get_text().replace(",", "").replace("−", "-")) for t in ticks]
    assert len(ticks) >= 2 and values == pytest.approx([t.get_position()[0] for t in ticks], 1e-9)
    fig.draw_without_rendering()
    boxes = [tick.get_window_extent() for tick in ticks]
    assert all(a.x1 < b.x0 for a, b in zip(boxes, boxes[1:], strict=False))


@pytest.mark.parametrize("centre", [0, 180])
@pytest.mark.parametrize("west", [-180, 0])
def test_a_region_is_drawn_in_one_piece_wherever_longitudes_wrap(centre, west, monkeypatch):
    east = np.linspace(-2, 2, 30)
    places = [Column("lat", east), Column("lon", (centre + east - west) % 360 + west)]
    table = reports.Table(Path(), np.arange(30), places, Column("y", east), None, "")
    drawn = []
    monkeypatch.setattr(plots, "show", lambda fig, **_: drawn.append(fig.axes[2]))
    reports.show_maps(table, dict.fromkeys("abcd", east), "", "")
    np.testing.assert_allclose(drawn[0].collections[0].get_offsets()[:, 0], centre + east)
    assert drawn[0].xaxis.get_major_formatter()(centre + 1, 0) == {0: "1°E", 180: "179°W"}[centre]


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
        with pytest.raises(reports.TableError, match="is the input file"):
            reports.write_predictions(tmp_path / name, table, {})
    assert table.path.read_bytes() == before


def test_unusable_destinations_are_refused_and_an_empty_one_is_skipped(table, shown, tmp_path):
    with pytest.raises(reports.TableError, match="is not a file"):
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
