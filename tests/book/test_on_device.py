"""Every notebook runs on the CuPy backend: small on the stand-in, and whole on a GPU."""

from pathlib import Path

import pytest

from audit import script
from reprolib._core import backend
from reprolib.suite import catalogue

HERE = Path(__file__).parent
pytestmark = [
    pytest.mark.device,
    pytest.mark.parametrize("notebook", catalogue.notebooks(), ids=lambda nb: nb.name),
]


def verdicts(notebook, parameters, *folders):
    run = script.execute(notebook.name, parameters, search_path=folders)
    assert not run.error, run.error
    found = {entry["id"]: entry for entry in run.decided}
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
def test_a_gpu_reaches_numpys_verdicts(notebook):
    if backend.gpu_problem():
        pytest.skip(backend.gpu_problem())
    host, device = (verdicts(notebook, {"backend": name}) for name in ("numpy", "cupy"))
    assert {id: device[id]["verdict"] for id in device} == {id: host[id]["verdict"] for id in host}
