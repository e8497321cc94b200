import numpy as np
import pytest

pytest.importorskip("papermill")

from audit import faults, seeds
from reprolib import checks


@pytest.mark.parametrize("fault", faults.FAULTS, ids=lambda fault: fault["name"])
def test_each_fault_can_still_be_planted(fault):
    compile(faults.planted(fault), fault["file"], "exec")
    assert fault["new"] != fault["old"]


def simulated_runs(bias=0.0, std_error=1.0):
    """Thirty sound checks and one with the given flaw, on twenty seeds."""
    rng, runs = np.random.default_rng(0), {}
    for seed in range(20):
        found = [checks.estimate(f"sound {i}", rng.normal(), 1, 0) for i in range(30)]
        found.append(checks.estimate("suspect", bias + rng.normal(), std_error, 0, allowance=bias))
        found.append(checks.control(checks.estimate("wrong", 20 + rng.normal(), 1, 0)))
        runs[seed] = [{"id": "a", "verdict": "confirmed", "checks": [c.to_json() for c in found]}]
    return runs


def test_the_seed_audit_passes_sound_checks():
    text = seeds.summary(simulated_runs())
    assert "0 of 1 verdicts changed" in text and "0 lie outside" in text and "0 show a bias" in text


def test_the_seed_audit_names_a_changed_verdict():
    runs = simulated_runs()
    runs[7][0]["verdict"] = "failed"
    assert "**1 of 1 verdicts changed** (`a`)" in seeds.summary(runs)


def test_the_seed_audit_tells_a_bias_from_a_wrong_standard_error():
    text = seeds.summary(simulated_runs(bias=3))
    assert "`a`: suspect" in text and "0 lie outside" in text
    for std_error in (0.3, 4):
        assert "1 lie outside" in seeds.summary(simulated_runs(std_error=std_error))
