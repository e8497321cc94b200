"""Every verdict holds, and no number has moved. `pytest --regen-all` pins the numbers afresh."""

from pathlib import Path

import numpy as np
import pytest

from reprolib.suite import catalogue, results, runner

PROJECT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="module")
def run():
    return runner.run(given={"backend": "numpy"}, out=PROJECT / "_build", project=PROJECT)


@pytest.mark.parametrize("name", [notebook.name for notebook in catalogue.notebooks(PROJECT)])
def test_a_notebook(name, run, num_regression):
    assert name not in results.errors(run)
    entries = [entry for entry in run["claims"] + run["findings"] if entry["notebook"] == name]
    assert not [entry["id"] for entry in entries if entry["verdict"] in ("failed", "inconclusive")]
    numbers = {
        f"{entry['id']} {index}: {check['name']}": [check["measured"], check["expected"]]
        for entry in entries
        for index, check in enumerate(entry["checks"])
    }
    numbers |= next(found["measurements"] for found in run["notebooks"] if found["name"] == name)
    if numbers:
        columns = {key: np.array(value, dtype=float, ndmin=1) for key, value in numbers.items()}
        tolerance = {"rtol": 1e-6, "atol": 1e-9}  # for another processor's rounding
        num_regression.check(columns, name.replace("/", "-"), default_tolerance=tolerance)
