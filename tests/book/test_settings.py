"""Verdicts away from the defaults: a seeded sample of `python -m audit.settings`."""

import joblib
import pytest

from audit import settings

pytestmark = pytest.mark.notebooks

# Slow schedules and noisy derivatives, where a threshold that suits the default model would fail.
HARD = [
    ("ckme/recursion", {"epsilon": 0.3}),
    ("ckme/local_averaging", {"epsilon": 0.5}),
    ("ckme/input_spaces", {"epsilon": 0.5}),
    ("piks/saturation", {"derivative_noise": 20}),
]


def test_no_claim_fails_at_other_settings_and_most_are_decided():
    drawn = [(nb.name, settings.setting(nb, 0, 0)) for nb in settings.chapters()[::4]]
    parallel = joblib.Parallel(-1, prefer="threads", batch_size=1)
    trials = parallel(joblib.delayed(settings.trial)(*case) for case in HARD + drawn)
    report, passed = settings.summary([trial | {"audit_seed": 0} for trial in trials])
    assert passed, report
