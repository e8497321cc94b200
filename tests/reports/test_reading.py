"""Files as people save them give the clean file's numbers, or a message with the fix."""

import numpy as np
import pytest

pytest.importorskip("matplotlib")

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
    "quote in a title": ('"Tests\n' + CLEAN, {"skip_rows": 1}),
    "title, untold": ("Strength; all tests, 1998\n" + CLEAN, {}),
    "padded title": ("Concrete tests,,,,,,,,\n,,,,,,,,\n" + CLEAN, {}),
    "export details": ('Exported,2024-01-31\nBy,"Lab 2\nRows,42\n' + CLEAN, {}),
    "names of groups": ("Mix,,,,,,,Test,\n" + CLEAN, {}),
    "Excel's sep line": ("sep=|\n" + CLEAN.replace(",", "|"), {}),
    "decimal commas, untold": (GERMAN, {}),
    "decimal commas and tabs": (GERMAN.replace(";", "\t"), {}),
    "all of those": ("sep=;\nBeton, 1998\n\n" + GERMAN.replace("\n", ";\n"), {}),
    "comma after each data row": (TRAILING, {}),
    "UTF-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "Windows code page": (renamed("Béton").encode("cp1252"), {"encoding": "cp1252"}),
}


@pytest.mark.parametrize("name", SAME)
def test_saved_forms_match_the_array_loader(load, name):
    content, options = SAME[name]
    table, concrete = load(content, "compressive_strength", **options), datasets.load_concrete()
    np.testing.assert_array_equal(table.X, concrete.X[::25])
    np.testing.assert_array_equal(table.y, concrete.y[::25])


TOTAL = sum(float(row.split(",")[-1]) for row in ROWS)
REFUSED = {
    "empty file": ("", "is empty"),
    "header only": (HEADER, "no rows below a header"),
    "no header": ("\n".join(ROWS), "look like data"),
    "header twice": (CLEAN + CLEAN, "come again below"),
    "a name missing": (renamed("cement", ""), "Column 2 has no name in row 1"),
    "a name missing above a gap": (renamed("a", "").replace("540", "NA", 1), "has no name"),
    "a title and no header": ("\n".join(["Tests", *ROWS]), "skip_rows"),
    "units": (CLEAN.replace("\n", "\n" + "kg," * 8 + "MPa\n", 1), "row 2: 'MPa'.*units"),
    "totals": (CLEAN + "0," * 8 + f"{TOTAL:.2f}", "Row 44 holds the total"),
    "short row": (CLEAN.replace(ROWS[2], ROWS[2].partition(",")[2]), "Row 4 has 8 cells.* has 9"),
    "long row": (CLEAN.replace(ROWS[2], ROWS[2] + ",7"), "Row 4 has 10 cells.* has 9"),
    "every row long": ("\n".join([HEADER, *(f"1,{r}" for r in ROWS)]), "Row 2 has 10 cells"),
    "one row with a spare comma": (CLEAN.replace(ROWS[2], ROWS[2] + ","), "Row 4 has 10"),
    "short among trailing commas": (TRAILING.replace("\n332.5,", "\n", 1), "Row 4 has 8"),
    "open quote": (CLEAN.replace(ROWS[2], '"' + ROWS[2]), "row 4: '\"332.5' is not a number"),
    "duplicate names": (renamed("water"), "More than one column is named 'water'"),
    "both decimal marks": (GERMAN.replace("79,99", "79.99"), "row 2: '79.99'.*decimal mark ','"),
    "thousands commas among semicolons": (
        "x;y\n" + "".join(f"{k};{970 + 3 * k:,}\n" for k in range(30)),
        "'1,000'.*set decimal to ','",
    ),
    "day or month first": (dated("01/02/20{:02}"), "dates like 2024-01-31"),
    "an impossible date": (dated("2023-02-{:02}"), "row 30: '2023-02-29' is not a date"),
    "thousands commas": (CLEAN.replace(",1040,", ',"1,040",'), "'1,040'.*thousands"),
    "thousands points": (
        "x;y\n" + "".join(f"{k};{970 + 3 * k:,}\n" for k in range(30)).replace(",", "."),
        "'1.000' may hold a decimal point or a thousands separator",
    ),
    "spreadsheet error": (CLEAN.replace("540", "#DIV/0!", 1), "'cement', row 2: '#DIV/0!'"),
    "infinity": (CLEAN.replace("540", "inf", 1), "row 2: 'inf'"),
    "overflow": (CLEAN.replace("540", "1e999", 1), "row 2: '1e999' is beyond"),
    "superscript": (CLEAN.replace("540", "10²", 1), "row 2: '10²'"),
    "identifiers": (
        "\n".join([f"id,{HEADER}", *(f"s{i},{row}" for i, row in enumerate(ROWS))]),
        "'id' is text with 42 different values.*features",
    ),
    "Windows code page": (renamed("Béton").encode("cp1252"), "set encoding: cp1252"),
    "UTF-16": (CLEAN.encode("utf-16"), "set encoding.*utf-16"),
    "few rows": ("\n".join([HEADER, *ROWS[:19]]), "needs 20 complete rows"),
    "constant target": ("x,y\n" + "".join(f"{k},7\n" for k in range(30)), "'y' is '7' in every"),
    "constant inputs": ("x,y\n" + "".join(f"7,{k}\n" for k in range(30)), "No input varies"),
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
        ({"features": "age,AGE"}, "'age' more than once"),
        ({"features": ","}, "No column is left"),
        ({"target": "age", "features": "water,age"}, "'age' can be only one"),
        ({"task": "classification"}, "needs two classes"),
        ({"decimal": ","}, "set decimal to '.'"),
        ({"decimal": "comma"}, "decimal must be"),
        ({"separator": ";"}, "names one.*set separator"),
        ({"separator": ".*"}, "separator must be one character"),
        ({"encoding": "klingon"}, "not the name of a text encoding"),
        ({"skip_rows": 1}, "look like data"),
        ({"skip_rows": 99}, "skip_rows"),
        ({"gradients": ""}, "'cement' has no column of derivatives, 'd_cement'"),
        ({"features": "cement,water", "gradients": "age"}, "one column for each input"),
    ],
)
def test_wrong_parameters_are_named(load, options, message):
    with pytest.raises(TableError, match=message):
        load(CLEAN, **options)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(TableError, match="Cannot read"):
            load_table(path)


def test_a_file_too_large_for_memory_is_refused_unread(load, monkeypatch):
    monkeypatch.setattr("reprolib._core.memory.free_host_bytes", lambda: 1e7)
    with pytest.raises(TableError, match="needs about .* GB .* save fewer rows"):
        load(CLEAN * 1000)


def test_an_explicit_decimal_point_settles_three_decimals(load):
    table = load(REFUSED["thousands points"][0], decimal=".")
    assert table.y[[9, 11]].tolist() == [997, 1.003]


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
    with pytest.raises(TableError, match="could be 'Temp', 'TEMP'"):
        load(renamed("Temp", "TEMP"), "temp")


def test_penguins_are_encoded_and_their_dropped_rows_counted():
    table, arrays = load_table("", shipped="penguins", task="either"), datasets.load_penguins()
    np.testing.assert_array_equal(table.y, arrays.y == "male")
    np.testing.assert_array_equal(table.X[:, [6, 7, 8, 9, 1, 2]], arrays.X)
    assert table.rows[:4].tolist() == [2, 3, 4, 6]
    assert "missing values:** 11, which leaves 333" in table.summary
    assert "Adelie 146, Chinstrap 68, Gentoo 119" in table.summary


def test_gaps_in_unused_columns_drop_nothing(load):
    assert len(load(PENGUINS, "year", "species,island").y) == 344


def test_row_numbers_count_skipped_and_empty_rows(load):
    table = load("Title\n" + CLEAN.replace("\n", "\n\n", 1), skip_rows=1)
    assert table.rows[:2].tolist() == [4, 5]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (PENGUINS, {"target": "sex"}, "needs numbers"),
        (PENGUINS, {"target": "species", "task": "either"}, "3 different values"),
        (PENGUINS, {"encode_text": False}, "'species' is text"),
        (
            PENGUINS.replace("female", "male").replace("male", "f", 2),
            {"target": "sex", "task": "classification"},
            "needs 5 complete rows, and 'f' has 2",
        ),
    ],
    ids=["text target", "three classes", "text input", "rare class"],
)
def test_unusable_text_is_refused_by_name(load, content, options, message):
    with pytest.raises(TableError, match=message):
        load(content, **options)


def test_any_mixture_of_habits_gives_the_numbers_that_were_saved(load):
    for rng in map(np.random.default_rng, range(150)):
        values = rng.normal(0, 50, (25, rng.integers(2, 6))).round(2)
        mark, end = ",;\t"[rng.integers(3)], rng.integers(2)
        point = "." if mark == "," else rng.choice([".", ","])
        lines = [mark.join(f"{x}".replace(".", point) for x in row) + mark * end for row in values]
        title = rng.choice(["", "Tests\n", "Tests, May\n\n", f"Lab{mark}2\n\n", '"A; b\n\n'])
        header = mark.join("abcde"[: values.shape[1]])
        table = load(f"sep={mark}\n" * rng.integers(2) + title + "\n".join([header, *lines]))
        np.testing.assert_array_equal(np.c_[table.X, table.y], values)
        assert table.inputs[0].name == "a"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("padded title", "the header is row 3, below a title (Concrete tests)"),
        ("Excel's sep line", "only names the separator"),
        ("decimal commas, untold", "decimal comma"),
        ("comma after each data row", "ends each row"),
    ],
)
def test_the_summary_says_what_was_assumed(load, name, said):
    assert said in load(SAME[name][0]).summary.partition("**Assumed:**")[2]
    assert "Assumed" not in load(CLEAN).summary


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "notes", [['"', '"'], ['"', "ok"], ['"old', 'pipe 5"'], ['"Big" one', '5" by 3"']], ids=str
)
@pytest.mark.parametrize("second", [4, 20])
def test_stray_quotes_swallow_no_rows(load, place, notes, second):
    rows = [["x", "y"], *([str(k), str(k % 7)] for k in range(30))]
    for k, row in enumerate(rows):
        row.insert(place, {0: "note", 3: notes[0], second: notes[1]}.get(k, "ok"))
    table = load("\n".join(map(",".join, rows)), "y", "x")
    assert table.X[:, 0].tolist() == list(range(30)) and table.rows[-1] == 31
    assert "a stray quote" in table.summary


def test_a_note_of_several_lines_is_one_cell(load):
    rows = [f"{k},{k % 7},ok" for k in range(30)]
    rows[3] = '3,3,"first line\nthen, with, commas"'
    table = load("\n".join(["x,y,note", *rows]), "y", "x")
    assert table.rows.tolist() == list(range(2, 32))
    assert "in row 5, a quoted cell runs over several lines" in table.summary


def test_a_line_break_between_like_halves_is_not_taken_for_two_rows(load):
    rows = [f'{k},1,"{"ab"[k % 2]}\nc",2,{k % 7}' for k in range(30)]
    assert load("\n".join(["u,v,kind,w,y", *rows])).inputs[2].categories == ("a c", "b c")


def test_categories_in_another_letter_case_read_like_the_clean_file(load):
    untidy = PENGUINS.replace(",male", ",Male", 150).replace("Gentoo", "GENTOO", 3)
    table, clean = (load(text, "sex", task="classification") for text in (untidy, PENGUINS))
    np.testing.assert_array_equal(np.c_[table.X, table.y], np.c_[clean.X, clean.y])
    assert "in species, GENTOO is Gentoo" in table.summary


@pytest.mark.parametrize(
    ("regions", "missing", "kept", "said"),
    [
        (["NA", "EU", "AS"], "auto", 60, "`NA` is a code"),
        (["NA", "EMEA", "APAC"], "auto", 60, "`NA` is a code"),
        (["NA", "YES", "NO"], "auto", 40, "`NA` is a missing value"),
        (["AA", "Aa", "aa"], "auto", 60, "Aa 20"),
        (["NA", "EU", "AS"], "NA", 40, "20 in region"),
        (["NA", "Europe", "Asia"], "auto", 40, "`NA` is a missing value"),
        (["NA", "Europe", "Asia"], "", 60, "NA 20"),
        (["-999.0", "1", "2"], "?, -999", 40, "20 in region"),
    ],
)
def test_what_counts_as_missing_is_said_and_can_be_set(load, regions, missing, kept, said):
    rows = "".join(f"{regions[k % 3]},{k}\n" for k in range(60))
    table = load("region,y\n" + rows, missing=missing)
    assert len(table.y) == kept and said in table.summary


@pytest.mark.parametrize(
    ("form", "offset"),
    [("2024-02-{:02}", 0), ("2024/02/{:02} 06:00", 0.25), ("2024-02-{:02}T00:00:00+12:00", -0.5)],
)
def test_dates_count_days_as_numpy_does(load, form, offset):
    table = load(dated(form))
    days = np.arange("2024-02-01", "2024-03-01", dtype="datetime64[D]").astype(float)
    np.testing.assert_array_equal(table.X[:, 0], days + offset)
    assert "days since 1970" in table.summary
    np.testing.assert_array_equal(table.encode({"when": table.inputs[0].cells()}).X, table.X)
    for options in ({"target": "when"}, {"encode_text": False}):
        with pytest.raises(TableError, match="'when' holds dates"):
            load(dated(form), **options)


def test_a_name_that_papermill_made_a_number_finds_its_column_or_is_refused(load):
    content, read = renamed("1.1", "1.10", "007"), Text().read
    assert load(content, read("1.1"), read(7)).inputs[0].name == "007"
    with pytest.raises(TableError, match="could be '1.1', '1.10'.*-r"):
        load(content, read(read(1.10)))


def test_derivatives_follow_the_order_of_the_inputs():
    engine = datasets.load_engine()
    table = load_table(DATA / "engine.csv", features="throttle,mach", gradients="")
    np.testing.assert_array_equal(table.y, engine.y)
    np.testing.assert_array_equal(table.gradients, engine.gradients[:, [2, 0]])


def test_coordinates_go_by_their_names_and_are_range_checked(load):
    rows = "".join(f"{k},{-k},{k * k}\n" for k in range(30))
    assert [c.name for c in load("Lon,Lat,z\n" + rows).coordinates()] == ["Lat", "Lon"]
    assert [c.name for c in load("a,b,z\n" + rows).coordinates()] == ["a", "b"]
    with pytest.raises(TableError, match="'z', row 31: 841 is not a latitude"):
        load("a,b,z\n" + rows, "a", "z,b").coordinates()
    with pytest.raises(TableError, match="needs two inputs"):
        load(CLEAN).coordinates()


def test_a_sweep_moves_one_input_and_holds_the_rest_typical(load):
    table = load(PENGUINS, "year", "island,body_mass_g")
    grid, rows = table.sweep(table.inputs[0])
    assert grid.tolist() == [0, 1, 2]
    np.testing.assert_array_equal(rows, np.column_stack([np.eye(3), [4050] * 3]))
    grid, rows = table.sweep(table.inputs[1])
    np.testing.assert_array_equal(rows, [[1, 0, 0, mass] for mass in grid])  # Biscoe
