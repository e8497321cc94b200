"""New rows get the codes that the same rows had in the table."""

import csv

import numpy as np
import pytest

pytest.importorskip("pandas")

import pandas as pd

from reprolib import reports
from reprolib._core.paths import DATA

PENGUINS = pd.read_csv(DATA / "penguins.csv").dropna().reset_index(drop=True)


@pytest.fixture
def table():
    return reports.load_table("", "body_mass_g", "species,sex,bill_depth_mm", shipped="penguins")


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="new.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return saved


@pytest.mark.parametrize("seed", range(12))
def test_any_subset_in_any_order_and_layout_matches_the_table(table, saved, seed):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(PENGUINS))[: [1, 2, 30][seed % 3]]
    frame = PENGUINS.iloc[rows, rng.permutation(PENGUINS.shape[1])].rename(columns=str.upper)
    layout = {"sep": ";", "decimal": ","} if seed % 2 else {}
    text = "New birds\n" * (seed % 4 == 1) + frame.to_csv(index=False, **layout)
    for new in map(table.encode, [saved(text), frame, frame.to_dict()]):
        np.testing.assert_array_equal(new.X, table.X[rows])
        np.testing.assert_array_equal(new.y, table.y[rows])
        assert not new.problems and not new.cautions


def test_one_column_keeps_the_table_s_decimal_comma(saved):
    text = "x;y\n" + "".join(f"{k},5;{k % 7}\n" for k in range(30))
    table = reports.load_table(saved(text, "table.csv"))
    assert table.encode(saved("x\n1,234\n1.200\n7\n")).X.tolist() == [[1.234], [1200], [7]]


def test_each_bad_row_is_named_and_the_others_keep_their_places(table, saved, shown, tmp_path):
    lines = [
        "id,sex,species,bill_depth_mm",
        "007,male,Emperor,15",
        "-1,MALE,Gentoo,15",
        "c,,Gentoo,deep",
        "d,female,Adelie,99",
    ]
    new = table.encode(saved("\n".join(lines)))
    assert new.X.tolist() == [[0, 0, 1, 1, 15], [1, 0, 0, 0, 99]]
    reports.write_predictions(tmp_path / "out.csv", table, {"prediction": [1.5, 2.5]}, new=new)
    with open(tmp_path / "out.csv", encoding="utf-8", newline="") as file:
        out = list(csv.DictReader(file))
    assert [(row["row"], row["id"], row["prediction"], row["problem"]) for row in out] == [
        ("2", "007", "", "species: 'Emperor' is not a known category"),
        ("3", "-1", "1.5", ""),
        ("4", "c", "", "sex: the cell is missing"),
        ("5", "d", "2.5", ""),
    ]
    assert [row["row"] for row in out if "bill_depth_mm" in row["caution"]] == ["5"]
    assert "| 3 | \\-1 | MALE | Gentoo | 15 | 1.5 |" in shown[1]["text/markdown"]
    with pytest.raises(reports.TableError, match="is an input"):
        reports.write_predictions(new.path, table, {}, new=new)


def test_a_point_that_the_table_does_not_settle_is_refused(saved):
    table = reports.load_table(
        saved("x;y\n" + "".join(f"{99 * k};{k % 7}\n" for k in range(30)), "t.csv")
    )
    with pytest.raises(reports.TableError, match="'x': '1.200'.*Set decimal"):
        table.encode(saved("x;name\n1.200;a\n950;b\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sex,species\nmale,Gentoo\n", "predict: there is no column 'bill_depth_mm'"),
        ("sex,species,bill_depth_mm\n", "'new.csv' has no rows"),
        ("sex,species,bill_depth_mm\nmale,,15\n", "no row can be.*row 2, species"),
    ],
)
def test_a_file_with_nothing_to_predict_is_refused(table, saved, text, message):
    with pytest.raises(reports.TableError, match=message):
        table.encode(saved(text))
