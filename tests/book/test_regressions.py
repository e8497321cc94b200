"""Every recorded or compared number at seed 0, quick profile. `make baselines` refreshes them."""

import numpy as np
import pytest

pytest.importorskip("papermill")

from reprolib.checks.records import DECIDED, margin
from reprolib.suite import catalogue, results
from tests.book import baselines

pytestmark = [
    pytest.mark.notebooks,
    pytest.mark.parametrize("notebook", catalogue.notebooks(), ids=lambda nb: nb.name),
]


def test_a_notebook_shows_nothing_stray(notebook, executed):
    node = executed[notebook.name].result()
    outputs = [output for cell in node.cells for output in cell.get("outputs", [])]
    assert not [o for o in outputs if "data" not in o], "a stray print or warning"
    assert not [o for o in outputs if "sk-estimator" in o.data.get("text/html", "")], "a stray repr"


def test_controls_miss_widely_and_no_papers_claim_is_coarse(notebook, executed):
    outcomes = results.outcomes(notebook, executed[notebook.name].result(), None)
    controls = [c for entry in results.entries(outcomes) for c in entry["checks"] if c["control"]]
    assert not {c["name"]: margin(c) for c in controls if margin(c) < 2}
    assert not [claim["id"] for claim in outcomes["claims"] if claim["precision"] > 0.1]


def test_a_notebook_agrees_with_its_baseline(
    notebook, executed, compared_file, original_datadir, request
):
    outcomes = results.outcomes(notebook, executed[notebook.name].result(), None)
    with np.load(compared_file(notebook)) as compared:
        found = baselines.describe(notebook.name, outcomes, compared)
    assert found, "a notebook decides a claim or records a measurement"
    entries = outcomes["claims"] + outcomes["findings"]
    assert not [entry["id"] for entry in entries if entry["verdict"] not in DECIDED]

    file = original_datadir / f"{notebook.name.replace('/', '-')}.txt"
    pinned = baselines.read(file.read_text(encoding="utf-8") if file.exists() else "")
    if request.config.getoption("regen_all"):
        file.write_text(baselines.refreshed(found, pinned), encoding="utf-8", newline="\n")
    elif moved := baselines.differences(found, pinned):
        advice = f"If this is meant, run `make baselines ONLY={notebook.name}`."
        pytest.fail("\n".join([f"{file.name} differs:", *moved, advice]), pytrace=False)
