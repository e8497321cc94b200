import pytest

pytest.importorskip("papermill")

from audit import faults


@pytest.mark.parametrize("fault", faults.FAULTS, ids=lambda fault: fault["name"])
def test_each_fault_can_still_be_planted(fault):
    compile(faults.planted(fault), fault["file"], "exec")
    assert fault["new"] != fault["old"]
