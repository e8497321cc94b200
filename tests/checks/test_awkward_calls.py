"""An awkward call gets the right verdict, or an error that names its fault."""

import numpy as np
import pytest
from scipy import stats

from reprolib import checks
from reprolib.checks import control, verdict

NORMAL, OTHER = np.random.default_rng(11).normal(size=(2, 60_000))
FEW = np.linspace(-2, 2, 300)
EXACT = checks.exactly("exact", True)
WRONG = control(checks.exactly("wrong", False))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: checks.mean("", np.c_[NORMAL, OTHER + 1], [[0], [1]]), "do not match"),
        (lambda: checks.at_most("", [[1], [2]], [1, 2]), "do not match"),
        (lambda: checks.bound("", FEW, FEW[:, None], probability=0), "do not match"),
        (lambda: checks.estimate("", 1, -0.1, 1), "not be negative"),
        (lambda: checks.mean("", NORMAL, 1, side="at_most", level=0.5), "level must"),
        (lambda: checks.frequencies("", 0.5, 20_000, 0.05, side="at_most"), "whole numbers"),
        (lambda: checks.coverage("", NORMAL < 1.645, 95), "nominal at most 1"),
        (lambda: checks.covariance("", np.c_[NORMAL, OTHER], [[1, 0], [0.9, 1]]), "symmetric"),
        (lambda: control([EXACT]), "take one check"),
        (lambda: checks.supporting(checks.hypothesis(False, "")), "take one check"),
    ],
)
def test_a_call_that_would_mislead_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize(
    "evidence",
    [
        checks.mean("", NORMAL, 0, allowance=np.inf),
        checks.mean("", np.ones(20, dtype=bool), 1),
        checks.at_most("", [3, 1], [0, np.inf], tolerance=5),
        checks.Check("", "rate", 2, 1, 0, True),
        checks.paired("", FEW > 1.644, 0.0501, companion=FEW > 1.645, known=0.05),
        [EXACT, control(checks.mean("", NORMAL, 0, allowance=np.nan))],
        [EXACT, control(checks.identity("", 1, 1, tolerance=np.inf))],
    ],
)
def test_evidence_that_shows_nothing_decides_nothing(evidence):
    assert verdict([evidence, WRONG]) == "inconclusive"


def test_a_negative_allowance_is_a_margin_on_one_side_and_nothing_on_two():
    assert checks.mean("", NORMAL, 0, allowance=-0.1) == checks.mean("", NORMAL, 0)
    assert checks.identity("", 1, 1, tolerance=-1e-9)
    assert not checks.at_most("", 1, 1, tolerance=-1e-9)


def test_a_supporting_check_may_be_judged_on_one_side_but_not_on_neither():
    squares, spiky = FEW[::10] ** 2, np.r_[NORMAL[:999] ** 2, 1e4]
    assert verdict([EXACT, checks.rate("", squares, 1.3), WRONG]) == "inconclusive"
    for samples, oracle, outcome in (
        (squares, 1.3, "confirmed"),
        (squares, 1e-3, "failed"),
        (spiky, 1, "inconclusive"),
    ):
        check = checks.supporting(checks.rate("", samples, oracle))
        assert verdict([EXACT, check, WRONG]) == outcome


def test_an_impossible_correlation_fails():
    twins = np.c_[NORMAL, NORMAL]
    assert checks.covariance("", twins, [[1, 1], [1, 1]])
    assert verdict([checks.covariance("", twins, [[1, 5], [5, 1]]), WRONG]) == "failed"


def test_a_constant_has_no_variance():
    assert verdict([checks.variance("", np.ones(500), 0), WRONG]) == "confirmed"


def test_a_perfect_companion_leaves_only_rounding():
    for expected, outcome in ((0, "confirmed"), (1e-6, "failed")):
        check = checks.paired("", 0.1 * NORMAL**2 - 0.1, expected, companion=NORMAL**2, known=1)
        assert verdict([check, WRONG]) == outcome


def test_a_law_far_from_zero_is_tested_as_sharply():
    assert checks.distribution("", 1e12 + NORMAL, stats.norm(1e12).cdf)
    assert not checks.distribution("", 1e12 + 1.1 * NORMAL, stats.norm(1e12).cdf)


def test_a_premise_reads_a_generator():
    assert checks.hypothesis((x > 0 for x in [1, 2]), "")
    assert not checks.hypothesis((x > 0 for x in [1, -1]), "")
