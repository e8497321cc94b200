"""On a seeded sample of the generated problems, the defaults beat their peers and bands hold."""

import numpy as np
import pytest

from benchmarks.problems import COUNT, INPUTS, NOISES, SIGNALS, problems
from benchmarks.truth import measure

ERROR_GOALS = {"flow": 0.7, "piks": 0.7, "boosting": 0.9, "embedding": 0.8}


def test_the_problems_cross_every_signal_input_and_noise():
    assert len(problems(7)) == COUNT
    assert len({p[:3] for p in problems(7)}) == len(SIGNALS) * len(INPUTS) * len(NOISES)


@pytest.mark.slow
@pytest.mark.parametrize("method", ERROR_GOALS)
def test_the_defaults_meet_the_mean_goals(method):
    found = [measure(method, p) for p in [p for p in problems(7) if p.rows <= 200][:24]]
    assert np.exp(np.mean([np.log(each["error"]) for each in found])) < ERROR_GOALS[method]
    if method != "embedding":
        assert np.mean([each["coverage"] for each in found]) > 0.93
