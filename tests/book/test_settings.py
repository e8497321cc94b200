"""Verdicts away from the defaults: a seeded sample of `python -m audit.settings`."""

import pytest

from audit.settings import chapters
from reprolib.suite import audits, catalogue

pytestmark = pytest.mark.notebooks

# Slow schedules and noisy derivatives, where a threshold that suits the default model would fail.
HARD = [
    ("ckme/recursion", {"epsilon": 0.3}),
    ("ckme/local_averaging", {"epsilon": 0.5}),
    ("ckme/input_spaces", {"epsilon": 0.5}),
    ("piks/saturation", {"derivative_noise": 20}),
]


def test_no_claim_fails_at_other_settings_and_most_are_decided():
    hard = [(*catalogue.select([name]), parameters) for name, parameters in HARD]
    drawn = [(nb, audits.setting(nb, 0, 0)) for nb in chapters()[::4]]
    trials = audits.trials(hard + drawn, {"backend": "numpy"})
    report, passed = audits.settings_summary(trials, [0])
    assert len(trials) == len(hard + drawn)
    assert passed, report
