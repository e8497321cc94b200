"""Every recorded or compared number at seed 0, quick profile. `make baselines` refreshes them."""

import re

import numpy as np
import pytest

pytest.importorskip("papermill")

from audit.common import NUMBERS, slack
from reprolib.checks.records import DECIDED
from reprolib.suite import catalogue, results

pytestmark = [
    pytest.mark.notebooks,
    pytest.mark.parametrize("notebook", catalogue.notebooks(), ids=lambda nb: nb.name),
]

# A last-bit difference between processors can flip a softmax draw of the boosting chain, after
# which two runs differ by the chain's own noise. These are pinned to about a standard error. An
# equation is held as tightly as rounding allows, so its last digits are rounding's too.
CHAOTIC = re.compile(
    "clt/boosting_bands|apply/(boosting_effects|piks_equations)|clt:def-4.3: (regressor|classifier)"
)


def chaotic_slack(check):
    return {"atol": abs(check["tolerance"] or 0) / 2, "rtol": 0.2}


def test_verdicts(notebook, executed, data_regression):
    node = executed[notebook.name].result()
    found = results.outcomes(notebook, node, None)
    entries = found["claims"] + found["findings"]
    assert not [entry["id"] for entry in entries if entry["verdict"] not in DECIDED]
    outputs = [output for cell in node.cells for output in cell.get("outputs", [])]
    assert not [o for o in outputs if "data" not in o], "a stray print or warning"
    assert not [o for o in outputs if "sk-estimator" in o.data.get("text/html", "")], "a stray repr"

    def summary(check):
        flags = [flag for flag in ("control", "printed", "experiment", "passed") if check.get(flag)]
        return " ".join([check["kind"], str(check["comparisons"]), *flags])

    pinned = {
        entry["id"]: {"verdict": entry["verdict"]}
        | {c["name"]: summary(c) for c in entry["checks"]}
        for entry in entries
    }
    data_regression.check(pinned, basename=notebook.name.replace("/", "-"))


def test_numbers(notebook, executed, num_regression):
    found = results.outcomes(notebook, executed[notebook.name].result(), None)
    columns, tolerances = {}, {}
    for entry in found["claims"] + found["findings"]:
        for check in entry["checks"]:
            key = f"{entry['id']}: {check['name']}"
            assert key not in columns, "two checks of a claim share a name"
            chaotic = CHAOTIC.search(f"{notebook.name} {key}")
            columns[key] = np.array([check[name] for name in NUMBERS], dtype=float)
            tolerances[key] = chaotic_slack(check) if chaotic else slack(check)
            if check["z"] is not None:
                columns[f"{key}: z"] = np.array([check["z"]])
                tolerances[f"{key}: z"] = {"atol": 2.5 if chaotic else 0.01, "rtol": 0.01}
    for name, value in found["measurements"].items():
        columns[name] = np.array([value], dtype=float)
        tolerances[name] = {"atol": 1e-9, "rtol": 0.15 if CHAOTIC.match(notebook.name) else 1e-3}
    assert columns, "a notebook decides a claim or records a measurement"
    num_regression.check(columns, notebook.name.replace("/", "-"), tolerances=tolerances)


def room(rows, chaotic):
    """How far the two sides of each comparison may move: ``slack``, for every row of a check."""
    size = np.nan_to_num(np.abs(rows), nan=0, posinf=0)
    value, tolerance = size[:, :2].max(axis=1, keepdims=True), size[:, 2:]
    if chaotic:
        return tolerance / 2 + 0.2 * value
    share = np.where(tolerance <= 1e-6 * max(value.max(), 1), 0.5, 1e-3)
    return share * tolerance + 1e-5 * value + 1e-9 * value.max() + 1e-14


def compact(values):
    return values if (np.abs(values) > 1e38).any() else values.astype("float32")


def test_every_compared_value(notebook, executed, compared_file, original_datadir, request):
    executed[notebook.name].result()
    with np.load(compared_file(notebook)) as file:
        found = dict(file)
    if not (notebook.claims or notebook.findings):
        pytest.skip("it decides nothing")
    baseline = original_datadir / compared_file(notebook).name
    if request.config.getoption("regen_all"):
        np.savez_compressed(baseline, **{k: compact(v[:, :2]) for k, v in found.items()})
    with np.load(baseline) as file:
        pinned = dict(file)
    assert {k: len(v) for k, v in found.items()} == {k: len(v) for k, v in pinned.items()}
    moved = []
    for key, rows in found.items():
        allowed = room(rows, CHAOTIC.search(f"{notebook.name} {key}"))
        same = np.isclose(rows[:, :2], pinned[key], rtol=0, atol=allowed, equal_nan=True)
        for row in np.flatnonzero(~same.all(axis=1))[:3]:
            moved.append(f"{key}, comparison {row}: {rows[row, :2]}, pinned at {pinned[key][row]}")
    assert not moved, "\n".join(moved)
