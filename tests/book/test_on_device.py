"""Every notebook runs on the CuPy backend: small on the stand-in, and whole on a GPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reprolib import backend
from reprolib.checks.records import BAD_VERDICTS
from reprolib.suite import catalogue

HERE = Path(__file__).parent
pytestmark = pytest.mark.parametrize("notebook", catalogue.notebooks(), ids=lambda nb: nb.name)


def verdicts(notebook, parameters, *folders):
    path = os.pathsep.join(map(str, [*folders, HERE.parents[1]]))  # installed or not
    finished = subprocess.run(
        [sys.executable, HERE / "run_as_script.py", notebook.path, json.dumps(parameters)],
        env=os.environ | {"REPROLIB_PROGRESS": "0", "REPROLIB_JOBS": "1", "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    found = {entry["id"]: entry for entry in json.loads(finished.stdout) if "id" in entry}
    assert set(found) == {*notebook.claims, *notebook.findings}
    return found


def test_on_the_stand_in(notebook):
    parameters = {"backend": "cupy"}
    if "replicates" in notebook.parameters:
        parameters["replicates"] = notebook.parameters["replicates"].low
    found = verdicts(notebook, parameters, HERE.parent / "standin")
    # So few replicates decide nothing, but identities hold at any size.
    checks = [check for entry in found.values() for check in entry["checks"]]
    assert all(c["passed"] for c in checks if c["kind"] == "identity" and not c["control"])


@pytest.mark.gpu
def test_on_a_gpu(notebook):
    if backend.gpu_problem():
        pytest.skip(backend.gpu_problem())
    found = verdicts(notebook, {"backend": "cupy"})
    assert not [entry for entry in found.values() if entry["verdict"] in BAD_VERDICTS]
