"""Files as people save them give the clean file's numbers, or a message with the fix."""

import numpy as np
import pytest

pytest.importorskip("python_calamine")

import pandas as pd

from reprolib import datasets
from reprolib._core.paths import DATA
from reprolib.checks import Text
from reprolib.reports import TableError, load_table

LINES = (DATA / "concrete.csv").read_text().splitlines()
HEADER, ROWS = LINES[0], LINES[1::25]
CLEAN = "\n".join([HEADER, *ROWS, ""])
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
TRAILING = "\n".join([HEADER, *(f"{row}," for row in ROWS)])
PENGUINS = (DATA / "penguins.csv").read_text()


@pytest.fixture
def load(tmp_path):
    def load(content, *args, **options):
        path = tmp_path / "my table (2) é.CSV"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_table(path, *args, **options)

    return load


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def renamed(*names):
    return "\n".join([",".join([*names, *HEADER.split(",")[len(names) :]]), *ROWS])


def dated(form):
    return "when,y\n" + "".join(f"{form.format(k)},{k % 7}\n" for k in range(1, 30))


TOTAL = sum(float(row.split(",")[-1]) for row in ROWS)
SAME = {
    "clean": (CLEAN, {}),
    "semicolons": (CLEAN.replace(",", ";"), {}),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    "tabs by name": (CLEAN.replace(",", "\t"), {"separator": "tab"}),
    "aligned by spaces": (CLEAN.replace(",", "   "), {"separator": "space"}),
    "byte-order mark": (CLEAN.encode("utf-8-sig"), {}),
    "Windows line ends": (CLEAN.replace("\n", "\r\n"), {}),
    "old Mac line ends": (CLEAN.replace("\n", "\r"), {}),
    "empty rows": (CLEAN.replace("\n", "\n\n  \n", 3) + ",,,,,,,,\n\n", {}),
    "empty row on top": (",,,,,,,,\n" + CLEAN, {}),
    "blank line on top": ("\n" + CLEAN, {}),
    "header case and spaces": (CLEAN.replace(HEADER, HEADER.upper().replace(",", " , ")), {}),
    "all quoted": (each_line(lambda line: '"' + line.replace(",", '","') + '"'), {}),
    "trailing separator": (each_line(lambda line: line + ","), {}),
    "row labels": ("\n".join([f",{HEADER}", *(f"{i},{r}" for i, r in enumerate(ROWS))]), {}),
    "empty named column": ("\n".join([f"note,{HEADER}", *(f",{r}" for r in ROWS)]), {}),
    "title": ("Strength; all tests\n\n" + CLEAN, {"skip_rows": 2}),
    "decimal commas": (GERMAN, {"decimal": ","}),
    "commas in names and numbers": (GERMAN.replace("cement", "cement, kg"), {"decimal": ","}),
    "line break in a name": (renamed('"cement\n(kg)"'), {}),
    "title, untold": ("Strength; all tests, 1998\n" + CLEAN, {}),
    "padded title": ("Concrete tests,,,,,,,,\n,,,,,,,,\n" + CLEAN, {}),
    "export details": ("Exported,2024-01-31\nBy,Lab 2\nRows,42\n" + CLEAN, {}),
    "names of groups": ("Mix,,,,,,,Test,\n" + CLEAN, {}),
    "Excel's sep line": ("sep=|\n" + CLEAN.replace(",", "|"), {}),
    "decimal commas, untold": (GERMAN, {}),
    "decimal commas and tabs": (GERMAN.replace(";", "\t"), {}),
    "all of those": ("sep=;\nBeton, 1998\n\n" + GERMAN.replace("\n", ";\n"), {}),
    "comma after each data row": (TRAILING, {}),
    "totals": (CLEAN + "0," * 8 + f"{TOTAL:.2f}", {}),
    "named totals and means": (CLEAN + f"Total{',' * 8}{TOTAL}\nMean{',' * 8}{TOTAL / 42}", {}),
    "thousands commas": (CLEAN.replace(",1040,", ',"1,040",'), {}),
    "thousands points": (GERMAN.replace(";1040;", ";1.040;"), {}),
    "thousands spaces": (GERMAN.replace(";1040;", ";1\u202f040;"), {}),
    "text identifiers": (
        "\n".join([f"sample,{HEADER}", *(f"s{i},{row}" for i, row in enumerate(ROWS))]),
        {},
    ),
    "UTF-16": (CLEAN.encode("utf-16-le"), {"encoding": "utf-16-le"}),
    "a mark that names the encoding": (CLEAN.encode("utf-16"), {"encoding": "cp1252"}),
    "Windows code page": (renamed("Béton").encode("cp1252"), {"encoding": "cp1252"}),
}


@pytest.mark.parametrize("name", SAME)
def test_saved_forms_match_the_array_loader(load, name):
    content, options = SAME[name]
    table, concrete = load(content, "compressive_strength", **options), datasets.load_concrete()
    np.testing.assert_array_equal(table.X, concrete.X[::25])
    np.testing.assert_array_equal(table.y, concrete.y[::25])


def counted(separator, thousands, start):
    lines = [f"{k % 7}{separator}{start + 3 * k:,}".replace(",", thousands) for k in range(30)]
    return "\n".join([f"x{separator}y", *lines])


REFUSED = {
    "empty file": ("", "no rows below a header"),
    "header only": (HEADER, "no rows below a header"),
    "no header": ("\n".join(ROWS), "look like data"),
    "header twice": (CLEAN + CLEAN, "come again"),
    "a name missing": (renamed("cement", ""), "row 2, taken as the header, look like data"),
    "a title and no header": ("\n".join(["Tests", *ROWS]), "skip_rows"),
    "units": (CLEAN.replace("\n", "\n" + "kg," * 8 + "MPa\n", 1), "row 2: 'kg'.*units"),
    "short row": (CLEAN.replace(ROWS[2], ROWS[2].partition(",")[2]), "Row 4 has fewer cells"),
    "long row": (CLEAN.replace(ROWS[2], ROWS[2] + ",7"), "Row 4 has a cell that has no name"),
    "open quote": (CLEAN.replace(ROWS[2], '"' + ROWS[2]), "a quote in row 4"),
    "duplicate names": (renamed("water"), "More than one column is named 'water'"),
    "both decimal marks": (GERMAN.replace("79,99", "79.99"), "row 2: '79.99'.*decimal"),
    "commas beside hundreds": (counted(";", ",", 970), "'y': '1,000'.*Set decimal"),
    "points beside hundreds": (counted(";", ".", 970), "'y': '1.000'.*Set decimal"),
    "points among semicolons": (counted(";", ".", 641_681), "'y': '641.681'.*Set decimal"),
    "day or month first": (dated("01/02/20{:02}"), "'when'.*Set dates to day or month"),
    "an impossible date": (dated("2023-02-{:02}"), "row 30: '2023-02-29' is not a date"),
    "two currencies": (
        CLEAN.replace("540", "$540").replace("332", "€332"),
        "'cement'.*'€332.5'.* in [$]",
    ),
    "two centuries": (dated("25/12/{:02}") + "25/12/65,1\n25/12/72,2", "century"),
    "spreadsheet error": (CLEAN.replace("540", "#DIV/0!", 1), "'cement', row 2: '#DIV/0!'"),
    "infinity": (CLEAN.replace("540", "inf", 1), "row 2: 'inf'"),
    "overflow": (CLEAN.replace("540", "1e999", 1), "row 2: '1e999'"),
    "superscript": (CLEAN.replace("540", "10²", 1), "row 2: '10²'"),
    "Windows code page": (renamed("Béton").encode("cp1252"), "set encoding: cp1252"),
    "few rows": ("\n".join([HEADER, *ROWS[:19]]), "needs 20 rows.* 19 complete"),
    "constant target": ("x,y\n" + "".join(f"{k / 4},7\n" for k in range(30)), "7 in every row"),
    "constant inputs": ("x,y\n" + "".join(f"7,{k}\n" for k in range(30)), "No input varies"),
    "only a running number": ("x,y\n" + "".join(f"{k},{k % 7}\n" for k in range(30)), "features"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_ambiguous_forms_are_refused_with_their_cause(load, name):
    content, message = REFUSED[name]
    with pytest.raises(TableError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "strength"}, "no column 'strength'. The columns are 'cement', 'blast"),
        ({"features": "age, sand"}, "features: there is no column 'sand'"),
        ({"features": "age,AGE"}, "twice"),
        ({"target": "age", "features": "water,age"}, "twice"),
        ({"task": "classification"}, "two classes"),
        ({"decimal": ","}, "set decimal"),
        ({"decimal": "comma"}, "decimal must be"),
        ({"separator": ";"}, "No column is left.*separator"),
        ({"separator": ".*"}, "separator must be one character"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"skip_rows": 1}, "look like data"),
        ({"skip_rows": 99}, "skip_rows"),
        ({"group": "subject"}, "group: there is no column 'subject'"),
        ({"gradients": ""}, "no column 'd_cement'"),
        ({"features": "cement,water", "gradients": "age"}, "gradients must match"),
    ],
)
def test_wrong_parameters_are_named(load, options, message):
    with pytest.raises(ValueError, match=message):
        load(CLEAN, **options)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(TableError, match="Cannot read"):
            load_table(path)


def test_a_file_too_large_for_memory_is_refused_unread(load, monkeypatch):
    monkeypatch.setattr("reprolib._core.memory.free_host_bytes", lambda: 1e7)
    with pytest.raises(TableError, match="needs about .* GB .* save fewer rows"):
        load(CLEAN * 1000)


def test_an_explicit_mark_settles_three_digits(load):
    content = REFUSED["points among semicolons"][0]
    assert [load(content, decimal=mark).y[0] for mark in ".,"] == [641.681, 641681]


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_a_workbook_and_a_parquet_file_read_like_the_clean_file(load, tmp_path, kind):
    frame = pd.read_csv(DATA / "penguins.csv")[:60]
    frame = frame.assign(day=pd.date_range("2024-02-01", periods=60), depth=frame.year / 1000)
    frame["heavy"], path = frame.body_mass_g > 3700, tmp_path / f"birds.{kind}"
    frame.to_excel(path, index=False) if kind == "xlsx" else frame.to_parquet(path)
    table, clean = (
        load_table(path, "bill_depth_mm"),
        load(frame.to_csv(index=False), "bill_depth_mm"),
    )
    for part in ("X", "y", "rows"):
        np.testing.assert_array_equal(getattr(table, part), getattr(clean, part))
    np.testing.assert_array_equal(clean.encode(path).X, clean.X)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(TableError, match="Cannot read"):
        load_table(path)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$5", '"$1,200.50"', "-$3"], [5, 1200.5, -3]),
        (["5", "($2.50)", "(3)"], [5, -2.5, -3]),
        (["5%", "12.5%", "0%"], [0.05, 0.125, 0]),
        (["0", "2", "3+"], [0, 2, 3]),
        (['"250,000"', "980", '"1,250"'], [250_000, 980, 1250]),
    ],
)
def test_money_shares_and_open_counts_are_numbers(load, cells, values):
    table = load("x,y\n" + "".join(f"{cells[k % 3]},{k}\n" for k in range(30)))
    assert table.X[:3, 0].tolist() == values


@pytest.mark.parametrize("seed", range(10))
def test_totals_are_left_out_despite_gaps_rounding_and_a_row_of_means(load, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.lognormal(2, 0.5, (rng.integers(30, 99), 2)), columns=["x", "y"])
    frame.loc[3, "x"] = np.nan
    foot = pd.DataFrame([frame.sum(), frame.mean()][: 1 + seed % 2])
    tables = [
        load(f.round(seed % 3).to_csv(index=False)) for f in (pd.concat([frame, foot]), frame)
    ]
    np.testing.assert_array_equal(tables[0].y, tables[1].y)
    assert "holds totals" in tables[0].summary and len(tables[1].y) == len(frame) - 1


def test_identifiers_are_inputs_only_by_name_and_a_copy_of_the_target_is_named_first(load):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"entry": rng.permutation(60) + 7, "shop_id": rng.integers(900, size=60)})
    frame = frame.assign(area=rng.integers(50, 900, 60), age=rng.integers(20, 60, 60))
    frame["price"] = rng.lognormal(size=60)
    text = frame.assign(tax=(0.19 * frame.price).round(3)).to_csv(index=False)
    table = load(text, "price")
    assert [column.name for column in table.inputs] == ["area", "age", "tax"]
    assert table.summary.splitlines()[0].endswith("too good to be true:** tax.")
    assert "entry (an identifier)" in table.summary
    assert load(text, "price", "entry").summary.startswith("- **File")


@pytest.mark.parametrize(
    ("features", "names"),
    [
        ("mass, kg", ["mass, kg"]),
        ("age,MASS,KG, water", ["age", "mass, kg", "water"]),
        ('"mass","kg"', ["mass", "kg"]),
        ('age,"mass, kg"', ["age", "mass, kg"]),
        ("kg..superplasticizer,age", ["kg", "water", "superplasticizer", "age"]),
    ],
)
def test_feature_lists_cope_with_commas_and_ranges(load, features, names):
    table = load(renamed('"mass, kg"', "mass", "kg"), "", features)
    assert [column.name for column in table.inputs] == names


def test_names_that_differ_only_in_case_must_be_typed_exactly(load):
    assert load(renamed("Temp", "TEMP"), "TEMP").y[0] == 0
    with pytest.raises(TableError, match="could be any of .'Temp', 'TEMP'"):
        load(renamed("Temp", "TEMP"), "temp")


def test_penguins_are_encoded_and_their_dropped_rows_counted():
    table, arrays = load_table("", shipped="penguins", task="either"), datasets.load_penguins()
    np.testing.assert_array_equal(table.y, arrays.y == "male")
    np.testing.assert_array_equal(table.X[:, [6, 7, 8, 9, 1, 2]], arrays.X)
    assert table.rows[:4].tolist() == [2, 3, 4, 6]
    assert "dropped:** 11, which leaves 333" in table.summary
    assert "Adelie (146), Chinstrap (68), Gentoo (119)" in table.summary


def test_gaps_in_unused_columns_drop_nothing(load):
    assert len(load(PENGUINS, "year", "species,island").y) == 344


def test_row_numbers_count_skipped_and_empty_rows(load):
    table = load("Title\n" + CLEAN.replace("\n", "\n\n", 1), skip_rows=1)
    assert table.rows[:2].tolist() == [4, 5]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (PENGUINS, {"target": "sex"}, "needs numbers"),
        (PENGUINS, {"target": "species", "task": "either"}, "Adelie, Chinstrap, Gentoo"),
        (PENGUINS, {"encode_text": False}, "'species' must be numbers"),
        (
            PENGUINS.replace("female", "male").replace("male", "f", 2),
            {"target": "sex", "task": "classification"},
            "needs 5 complete rows; one has 2",
        ),
    ],
    ids=["text target", "three classes", "text input", "rare class"],
)
def test_unusable_text_is_refused_by_name(load, content, options, message):
    with pytest.raises(TableError, match=message):
        load(content, **options)


def test_any_mixture_of_habits_gives_the_numbers_that_were_saved(load):
    for rng in map(np.random.default_rng, range(40)):
        values = rng.normal(0, 50, (25, rng.integers(2, 6))).round(2)
        mark, end = ",;\t"[rng.integers(3)], rng.integers(2)
        point = "." if mark == "," else rng.choice([".", ","])
        lines = [mark.join(f"{x}".replace(".", point) for x in row) + mark * end for row in values]
        title = rng.choice(["", "Tests\n", "Tests, May\n\n", f"Lab{mark}2\n\n"])
        header = mark.join("abcde"[: values.shape[1]])
        table = load(
            f"sep={mark}\n" * rng.integers(2) + title + "\n".join([header, *lines]), header[-1]
        )
        np.testing.assert_array_equal(np.c_[table.X, table.y], values)
        assert table.inputs[0].name == "a"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("padded title", "the header is row 3, below a title"),
        ("decimal commas, untold", "decimal comma"),
        ("totals", "row 44 holds totals"),
    ],
)
def test_the_summary_says_what_was_assumed(load, name, said):
    assert said in load(SAME[name][0]).summary.partition("**Assumed:**")[2]
    assert "Assumed" not in load(CLEAN).summary


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("notes", [['"', '"'], ['"', "ok"], ['"old', 'pipe 5"']], ids=str)
@pytest.mark.parametrize("second", [4, 20])
def test_a_quote_that_would_take_in_the_next_rows_is_refused(load, place, notes, second):
    rows = [["x", "y"], *([str(k), str(k % 7)] for k in range(30))]
    for k, row in enumerate(rows):
        row.insert(place, {0: "note", 3: notes[0], second: notes[1]}.get(k, "ok"))
    with pytest.raises(TableError, match="a quote in row 4"):
        load("\n".join(map(",".join, rows)), "y", "x")


def test_a_note_of_several_lines_is_one_cell(load):
    rows = [f"{k},{k % 7},ok" for k in range(30)]
    rows[3] = '3,3,"first line\nthen, a comma"'
    table = load("\n".join(["x,y,note", *rows]), "y", "x")
    assert table.rows.tolist() == list(range(2, 32))


def test_a_line_break_between_like_halves_is_not_taken_for_two_rows(load):
    rows = [f'{k / 4},1,"{"ab"[k % 2]}\nc",2,{k % 7}' for k in range(30)]
    assert load("\n".join(["u,v,kind,w,y", *rows])).inputs[2].categories == ("a c", "b c")


def test_categories_in_another_letter_case_read_like_the_clean_file(load):
    untidy = PENGUINS.replace(",male", ",Male", 150).replace("Gentoo", "GENTOO", 3)
    table, clean = (load(text, "sex", task="classification") for text in (untidy, PENGUINS))
    np.testing.assert_array_equal(np.c_[table.X, table.y], np.c_[clean.X, clean.y])
    assert "GENTOO is Gentoo" in table.summary


@pytest.mark.parametrize(
    ("regions", "missing", "kept", "said"),
    [
        (["NA", "EU", "AS"], "auto", 60, "NA is a code"),
        (["NA", "EMEA", "APAC"], "auto", 60, "NA is a code"),
        (["NA", "YES", "NO"], "auto", 40, "20 in 'region'"),
        (["AA", "Aa", "aa"], "auto", 60, "Aa (20)"),
        (["NA", "EU", "AS"], "NA", 40, "20 in 'region'"),
        (["NA", "Europe", "Asia"], "auto", 40, "20 in 'region'"),
        (["NA", "Europe", "Asia"], "", 60, "NA (20)"),
        (["-999.0", "1", "2"], "?, -999", 40, "20 in 'region'"),
    ],
)
def test_what_counts_as_missing_is_said_and_can_be_set(load, regions, missing, kept, said):
    rows = "".join(f"{regions[k % 3]},{k}\n" for k in range(60))
    table = load("region,y\n" + rows, missing=missing)
    assert len(table.y) == kept and said in table.summary.replace("\\", "")


@pytest.mark.parametrize(
    ("form", "offset"),
    [
        ("2024-02-{:02}", 0),
        ("2024/02/{:02} 06:00", 0.25),
        ("2024-02-{:02}T00:00:00+12:00", -0.5),
        ("{:02}.02.2024", 0),
        ("{}/2/2024 18:00", 0.75),
        ("2/{}/24", 0),
        ("{} Feb 2024", 0),
        ("{:02}-Feb-24", 0),
        ("{} Feb 2024 18:00", 0.75),
        ("2/{}/2024 6:00 PM", 0.75),
        ("2/{}/2024 12:00:00 AM", 0),
        ("02.{:02}.2024", 0),
        ("2024-02-{:02} 06:00:00 UTC", 0.25),
    ],
)
def test_dates_count_days_as_numpy_does(load, form, offset):
    table = load(dated(form))
    days = np.arange("2024-02-01", "2024-03-01", dtype="datetime64[D]").astype(float)
    np.testing.assert_array_equal(table.X[:, 0], days + offset)
    assert "days since 1970" in table.summary
    np.testing.assert_array_equal(table.encode({"when": [form.format(3)]}).X, table.X[[2]])
    for options in ({"target": "when"}, {"encode_text": False}):
        with pytest.raises(TableError, match="'when' (holds dates|must be numbers)"):
            load(dated(form), **options)


@pytest.mark.parametrize("form", ["%b-%y", "%B %Y", "%m/%Y"])
def test_months_are_dates(load, form):
    months = np.arange("2020-01", "2023-01", dtype="datetime64[M]").astype("datetime64[D]")
    frame = pd.DataFrame({"when": pd.to_datetime(months).strftime(form), "y": np.arange(36) % 7})
    np.testing.assert_array_equal(load(frame.to_csv(index=False)).X[:, 0], months.astype(float))


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (60, 2)), columns=["x", "y"])


def test_cells_that_spell_the_target_s_name_are_no_header(load, frame):
    assert len(load(frame.assign(a="Y", b=["Y", "N"] * 30).to_csv(index=False), "y").y) == 60


@pytest.mark.parametrize("form", ["1.{}", "10000000000000000{:02}", "{}"])
def test_labels_are_text(load, frame, form):
    labels = [form.format(k // 5 + 1) for k in range(55)] + ["12b"] * 5
    frame = frame.assign(ward=labels, id=[*range(59), "59b"], phone="+4915112345")
    table = load(frame.to_csv(index=False), "y", "x", group="ward")
    assert len({*table.groups}) == 12 and table.cells.ward.tolist() == labels
    assert {*table.cells.phone} == {"+4915112345"}
    frame = frame[["x", "y", "id"]].assign(
        **{"Order No.": frame.index**2, "Unnamed: 0": 7 * frame.index}
    )
    assert load(frame.to_csv(index=False), "y").X.shape[1] == 1


@pytest.mark.parametrize("layout", ["on top", "subtotals", "five statistics"])
def test_totals_are_left_out_wherever_they_stand(load, frame, layout):
    def summary(rows, name, how=("sum",)):
        return rows[["x", "y"]].agg([*how]).assign(name=name)

    frame["name"] = ["Total", *(f"station {k}" for k in range(59))]  # also a brand of petrol
    statistics = ["sum", "mean", "min", "max", "std"]
    parts = {
        "on top": [summary(frame, "TOTAL:"), frame],
        "subtotals": [
            frame[:9],
            summary(frame[:9], "North Total"),
            frame[9:],
            summary(frame, "Total"),
        ],
        "five statistics": [frame, summary(frame, statistics, statistics)],
    }
    table = load(pd.concat(parts[layout]).to_csv(index=False), "y")
    np.testing.assert_array_equal(table.y, frame.y)
    np.testing.assert_array_equal(table.encode(table.path).y, frame.y)


def test_a_count_that_happens_to_sum_those_above_it_is_data(load, frame):
    frame["visits"] = [1] * 4 + [0] * 50 + [4] + [0] * 5
    assert len(load(frame.to_csv(index=False), "y").y) == 60


def test_new_rows_keep_their_currency_and_their_stored_numbers(load, frame):
    table = load(frame.assign(fee=frame.x.map("${:.2f}".format)).to_csv(index=False), "y")
    new = table.encode({"x": [2, 2, 2], "fee": ["$3", "3", "€3"]})
    assert new.problems == {3: "fee: '€3' is not a number in $"}
    assert table.encode({"x": [1.125, 1.125], "fee": ["3", "0,5"]}).X.tolist() == [[1.125, 3]]


def test_an_input_that_parts_the_classes_is_named_first(load, frame):
    text = frame.assign(score=frame.y, y=frame.y > 7).to_csv(index=False)
    assert load(text, "y", task="either").summary.splitlines()[0].endswith("true:** score.")


def test_a_name_that_papermill_made_a_number_finds_its_column_or_is_refused(load):
    content, read = renamed("1.1", "1.10", "007"), Text().read
    assert load(content, read("1.1"), read(7)).inputs[0].name == "007"
    with pytest.raises(TableError, match="could be any of .'1.1', '1.10'"):
        load(content, read(read(1.10)))


def test_derivatives_follow_the_order_of_the_inputs():
    engine = datasets.load_engine()
    table = load_table(DATA / "engine.csv", features="throttle,mach", gradients="")
    np.testing.assert_array_equal(table.y, engine.y)
    np.testing.assert_array_equal(table.gradients, engine.gradients[:, [2, 0]])
