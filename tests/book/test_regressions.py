"""Every number of results.json at seed 0, quick profile. `make baselines` refreshes them."""

import re

import numpy as np
import pytest

pytest.importorskip("papermill")

from reprolib.checks.records import BAD_VERDICTS
from reprolib.suite import catalogue, results

pytestmark = [
    pytest.mark.notebooks,
    pytest.mark.parametrize("notebook", catalogue.notebooks(), ids=lambda nb: nb.name),
]

NUMBERS = ("measured", "expected", "tolerance", "z")

# A last-bit difference between processors can flip a softmax draw of the boosting chain, after
# which two runs differ by the chain's own noise. These are pinned to about a standard error.
CHAOTIC = re.compile(
    "clt/boosting_bands|apply/boosting_effects|clt:def-4.3: (regressor|classifier)"
)


def slack(check, chaotic):
    """How far each of a check's numbers may move on another processor or NumPy version."""
    tolerance = abs(check["tolerance"] or 0)
    if chaotic:
        return {"atol": tolerance / 2, "rtol": 0.2}
    # A difference that is pure rounding is pinned only to a share of its own tolerance.
    share = 0.5 if check["z"] is None and tolerance <= 1e-6 else 1e-3
    return {"atol": max(share * tolerance, 1e-14), "rtol": 1e-5}


def test_verdicts(notebook, executed, data_regression):
    node = executed[notebook.name].result()
    found = results.outcomes(notebook, node, None)
    entries = found["claims"] + found["findings"]
    assert not [entry["id"] for entry in entries if entry["verdict"] in BAD_VERDICTS]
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
            columns[key] = np.array([check[name] for name in NUMBERS[:3]], dtype=float)
            tolerances[key] = slack(check, chaotic)
            if check["z"] is not None:
                columns[f"{key}: z"] = np.array([check["z"]])
                tolerances[f"{key}: z"] = {"atol": 2.5 if chaotic else 0.01, "rtol": 0.01}
    for name, value in found["measurements"].items():
        columns[name] = np.array([value], dtype=float)
        tolerances[name] = {"atol": 1e-9, "rtol": 0.15 if CHAOTIC.match(notebook.name) else 1e-3}
    assert columns, "a notebook decides a claim or records a measurement"
    num_regression.check(columns, notebook.name.replace("/", "-"), tolerances=tolerances)
