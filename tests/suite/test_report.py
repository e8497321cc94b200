"""``reprolib report``, from a user's folder. Three of these tests start a kernel."""

import csv
import html
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

pytest.importorskip("papermill")

from nbformat import v4

from reprolib._core import paths
from reprolib.suite import report
from reprolib.suite.cli import main
from reprolib.suite.notebook import Notebook
from reprolib.suite.store import LEDGER, reserve

TABLE, OUT = "my {0} data/a $b$.csv", Path("out {x}")
INPUTS, TARGET = ["<script>alert(1)</script>", 'say "{it}" $a$', "=2020"], "1.50"


def call(*options, name="flow_regression", table=TABLE):
    return main(["report", name, str(table), "--out", str(OUT), "--jobs", "1", *options])


def earlier_report_is_whole():
    return [(OUT / name).read_text() for name in report.FILES] == ["earlier"] * 2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A table with a text column, a constant column and a gap, and an earlier run's report."""
    monkeypatch.chdir(tmp_path)
    rows = [[x, ["<i>", "b"][k % 2], 1, 3 * x] for k, x in enumerate(np.linspace(0, 1, 31))]
    rows[0][0] = ""
    Path(TABLE).parent.mkdir()
    with open(TABLE, "w", newline="") as file:
        csv.writer(file).writerows([[*INPUTS, TARGET], *rows])
    reserve(OUT, report.FILES)
    for name in report.FILES:
        (OUT / name).write_text("earlier")


@pytest.mark.slow
def test_awkward_names_stay_text_and_nothing_of_the_machine_shows(tmp_path):
    assert call("--target", TARGET, "--backend", "numpy", "-p", "folds", "2") == 0
    page = (OUT / "report.html").read_text(encoding="utf-8")
    assert "data:image/png" in page
    page = re.sub(r'base64,[^"]*', "", page)
    for name in [*INPUTS, TARGET, Path(TABLE).name]:
        assert name in html.unescape(page)
    for leak in [tmp_path, paths.PACKAGE, sys.prefix, "<script", "<i>", "<pre>", "href="]:
        assert str(leak) not in page
    with open(OUT / "predictions.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 30 and "'=2020" in rows[0]
    assert np.median([abs(float(row["prediction"]) - float(row[TARGET])) for row in rows]) < 1e-3


@pytest.mark.slow
def test_an_unknown_column_lists_those_present_and_loses_nothing(capsys):
    assert call("--target", "price") == 2
    message = capsys.readouterr().err
    assert "no column 'price'" in message and TARGET in message and "Traceback" not in message
    assert earlier_report_is_whole()


@pytest.mark.parametrize(
    ("options", "keywords", "message"),
    [
        ([], {"name": "flow_regresion"}, "flow_regression"),
        ([], {"table": "absent.csv"}, "no file 'absent.csv'"),
        (["--predict", "absent.csv"], {}, "no file 'absent.csv'"),
        (["--predict", str(OUT / "predictions.csv")], {}, "its own table"),
        (["-p", "fold", "3"], {}, "folds"),
        (["-p", "folds", "1e12"], {}, "folds"),
        (["-p", "data", "other.csv"], {}, "follows from FILE"),
    ],
)
def test_a_bad_call_is_explained_and_loses_nothing(options, keywords, message, capsys):
    assert call(*options, **keywords) == 2
    assert message in capsys.readouterr().err and earlier_report_is_whole()


@pytest.fixture
def quick_notebook(monkeypatch):
    def execute(tasks, jobs):
        predictions = Path(tasks[0].parameters["predictions"])
        predictions.write_text("row,problem,later\n2,,\n3,x is missing,\n")
        cells = [v4.new_markdown_cell("later")]
        return [v4.new_notebook(cells=cells, metadata={"reprolib": {"error": None}})]

    monkeypatch.setattr(report, "execute", execute)


@pytest.mark.parametrize("after", range(1, 4))
def test_an_interruption_after_any_rename_leaves_one_run_s_files(
    quick_notebook, monkeypatch, after
):
    rename, renamed = Path.replace, []

    def interrupted(source, destination):
        renamed.append(rename(source, destination))
        if len(renamed) == after:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    assert call() == 130
    assert len({"later" in (OUT / name).read_text() for name in report.FILES}) == 1
    assert {path.name for path in OUT.iterdir()} == {*report.FILES, LEDGER}


def test_rows_that_are_not_predicted_are_named_on_the_terminal(quick_notebook, capsys):
    assert call("--predict", TABLE) == 0
    assert capsys.readouterr().err == "Row 3 is not predicted: x is missing\n"


def test_an_application_that_takes_no_table_is_not_offered(monkeypatch, capsys):
    shipped = report.catalogue.notebooks()
    tableless = Notebook("apply/tableless", Path(), {}, [])
    monkeypatch.setattr(report.catalogue, "notebooks", lambda: [*shipped, tableless])
    assert call(name="tableless") == 2
    offered = capsys.readouterr().err.partition("The reports are:")[2]
    assert "ckme_globe" in offered and "tableless" not in offered


def test_a_kernel_that_dies_gives_a_message_and_loses_nothing(monkeypatch):
    def die(tasks, jobs):
        error = {"ename": "DeadKernelError", "evalue": "Kernel died"}
        return [v4.new_notebook(metadata={"reprolib": {"error": error}})]

    monkeypatch.setattr(report, "execute", die)
    with pytest.raises(SystemExit, match="Kernel died"):
        call()
    assert earlier_report_is_whole()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.slow
def test_a_signal_stops_the_kernel_without_a_traceback():
    command = [sys.executable, "-m", "reprolib", "report", "boosting_effects", TABLE]
    options = ["--out", str(OUT), "--jobs", "1", "-p", "replicates", "1000"]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as process:
        busy = []
        while not busy:
            assert process.poll() is None
            time.sleep(0.1)
            busy = [k for k in psutil.Process(process.pid).children() if k.cpu_times().user > 1.5]
        process.send_signal(signal.SIGTERM)
        message = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in message
    assert not busy[0].is_running() and earlier_report_is_whole()


def test_the_users_own_files_are_never_removed(capsys):
    assert call(table=OUT / "predictions.csv") == 2
    assert "its own table" in capsys.readouterr().err
    (OUT / LEDGER).unlink()
    assert call() == 2
    assert "did not write it" in capsys.readouterr().err
    assert earlier_report_is_whole()
