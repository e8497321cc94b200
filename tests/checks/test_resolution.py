"""A resolution is the error that a check rejects, and a verdict is no finer than it says."""

import json

import numpy as np
import pytest
import sympy
from scipy import stats

from reprolib import checks
from reprolib.checks import control, supporting, verdict
from reprolib.checks.display import checks_table, verdict_words
from reprolib.checks.verdicts import judge

NORMAL = np.random.default_rng(0).normal(size=60_000)
EXACT = checks.exactly("exact", True)
WRONG = control(checks.identity("wrong", 1, 2, tolerance=0))
COARSE = checks.mean("coarse", 1 + NORMAL[:2000], 1)
SIZES = np.array([10, 100, 1000])
Z = stats.norm.isf(checks.LEVEL / 2)


@pytest.mark.parametrize(
    ("check", "terms", "resolution"),
    [
        (checks.mean("", 4 + NORMAL, 4), "relative", Z / 4 / 60_000**0.5),
        (checks.mean("", 7 * NORMAL, 0), "spread", Z / 60_000**0.5),
        (checks.mean("", NORMAL, 1e-3, unit="spread"), "spread", Z / 60_000**0.5),
        (checks.mean("", NORMAL, 0, unit=10, allowance=1), "relative", 0.1 + Z / 10 / 60_000**0.5),
        (checks.mean("", np.c_[NORMAL, NORMAL], [100, 1]), "relative", 5.03 / 60_000**0.5),
        (checks.variance("", NORMAL, 1, allowance=0.01), "relative", 0.01 + Z / 30_000**0.5),
        (checks.rate("", NORMAL**2, 1), "relative", Z / 30_000**0.5),
        (checks.coverage("", NORMAL < 0, 0.5), "probability", Z / 2 / 60_000**0.5),
        (checks.normality("", NORMAL), "probability", 0.0665 * 5.03 / 100),
        (checks.estimate("", -1, 0.01, -1, unit="exponent"), "exponent", Z / 100),
        (checks.exponent("", SIZES, 1 / SIZES, -1, tolerance=0.1), "exponent", 0.1),
        (checks.identity("", [1, 4], [1, 4], tolerance=1), "relative", 0.25),
        (checks.identity("", 0.1, 0, tolerance=0.5), "absolute", 0.5),
        (checks.at_most("", [1, 2], [2, 8], tolerance=0.3), "relative", 0.3),
        (checks.Check("", "rate", 2, 2, 0.5, True), "relative", 0.25),
    ],
)
def test_a_resolution_is_the_tolerance_in_the_readers_terms(check, terms, resolution):
    assert (check.terms, check.resolution) == (terms, pytest.approx(resolution, rel=0.06))


@pytest.mark.parametrize("law", [stats.chi2(1), stats.norm(), stats.uniform(), stats.cauchy()])
def test_a_laws_resolution_is_the_stretch_that_uses_up_the_tolerance(law):
    quantiles = law.ppf((np.arange(20_000) + 0.5) / 20_000)
    centre = law.median() * (law.dist.name == "uniform")
    resolution = checks.distribution("", quantiles, law.cdf).resolution
    for share, passes in ((0.85, True), (1.15, False)):
        stretched = centre + (quantiles - centre) * (1 + share * resolution)
        check = checks.distribution("", stretched, law.cdf)
        assert check.passed == passes and check.resolution == pytest.approx(resolution)


def test_a_distant_origin_does_not_sharpen_a_law():
    near, far = (checks.distribution("", NORMAL + at, stats.norm(at).cdf) for at in (0, 100))
    assert far.resolution == pytest.approx(near.resolution, rel=1e-3)


def test_a_resolution_does_not_depend_on_the_miss():
    for check in (
        lambda k: checks.mean("", k + NORMAL, 1),
        lambda k: checks.rate("", k * NORMAL**2, 1),
    ):
        assert check(3).resolution == pytest.approx(check(1).resolution)


@pytest.mark.parametrize(
    "check",
    [
        COARSE,
        checks.mean("", NORMAL[:4], 10),
        checks.mean("", NORMAL[:2000] / NORMAL[-2000:], 0.5),
        checks.mean("", NORMAL, 0, allowance=3),
        checks.mean("", NORMAL, 0, allowance=3, side="at_most"),
        checks.mean("", np.zeros(100), 0.001),
        checks.rate("", NORMAL**2, 9, allowance=10, side="at_least"),
        checks.estimate("", 1, 1, 0),
        checks.coverage("", NORMAL[:100] < 1.2, 0.9, side="at_least"),
        checks.distribution("", NORMAL[:2000] ** 2, stats.chi2(1, scale=1.1).cdf),
        checks.distribution("", NORMAL, stats.norm(1).cdf, allowance=1),
        checks.quantile("", NORMAL[:100], 0.99, 50),
        checks.identity("", 1e-9, 2e-9, tolerance=1e-8),
        checks.at_most("", 2, 1, tolerance=5),
    ],
)
def test_a_blunt_check_confirms_nothing(check):
    assert verdict([check, WRONG]) == "inconclusive"
    json.dumps(judge([check, WRONG]), allow_nan=False)


def test_the_replicates_that_would_do_do():
    claim = judge([COARSE, WRONG])
    assert "“coarse” resolves ±12%, where ±5% is asked: about 12,000 replicates" in claim["reason"]
    for factor, outcome in ((1, "confirmed"), (0.6, "inconclusive")):
        more = NORMAL[: int(2000 * factor * claim["repeats_factor"])]
        assert verdict([checks.mean("", 1 + more, 1), WRONG]) == outcome
    claim = judge([checks.mean("", 1 + NORMAL, 1, allowance=0.06), WRONG])
    assert claim["repeats_factor"] is None and "allowance alone" in claim["reason"]


def test_a_precision_asks_half_of_an_exponent_and_a_fifth_of_a_probability():
    for unit, width in (("correlation", 0.1), ("exponent", 0.05), ("probability", 0.02)):
        evidence = [checks.identity("", 0, 0, tolerance=width, unit=unit), WRONG]
        assert [verdict(evidence, p) for p in (0.1, 0.099)] == ["confirmed", "inconclusive"]
    with pytest.raises(ValueError, match="precision must be"):
        verdict(evidence, np.nan)


def test_a_supporting_check_can_fail_a_claim_but_not_blunt_or_carry_it():
    assert (
        verdict([EXACT, supporting(COARSE), control(checks.mean("", NORMAL[:99], 3))])
        == "confirmed"
    )
    assert verdict([EXACT, supporting(checks.exactly("", False)), WRONG]) == "failed"
    with pytest.raises(ValueError, match="at least one check"):
        verdict([supporting(EXACT), WRONG])


@pytest.mark.parametrize("expected", [0, 1e9])
def test_unsuited_samples_neither_pass_nor_fail_nor_reject(expected):
    check = checks.mean("spiky", np.r_[NORMAL[:999], 1e4], expected)
    for evidence in ([check, WRONG], [EXACT, control(check)]):
        assert verdict(evidence) == "inconclusive"
        assert "the samples do not suit “spiky”" in judge(evidence)["reason"]
    assert "not judged" in checks_table([check.to_json()])


def test_an_unsuited_column_hides_no_failure_in_another():
    samples = np.c_[np.r_[NORMAL[:999], 1e4], NORMAL[:1000]]
    assert verdict([checks.mean("", samples, [0, 1]), WRONG]) == "failed"


@pytest.mark.parametrize(
    ("evidence", "precision", "words"),
    [
        ([EXACT], 0.05, "confirmed exactly"),
        ([checks.identity("", 1, 1, tolerance=1e-9)], 0.05, "confirmed to rounding"),
        ([checks.identity("", 1, 1, tolerance=0.0131)], 0.05, "confirmed to ±1.4%"),
        ([COARSE], 0.05, "inconclusive at ±12%"),
        (
            [COARSE, checks.exponent("", SIZES, SIZES, 1, tolerance=0.01)],
            0.2,
            "confirmed to ±12% and ±0.01 in an exponent (precision 20%)",
        ),
        (
            [checks.at_most("", [1, 2], 2000)],
            0.05,
            "confirmed exactly; the bound holds with a factor 1,000 to spare",
        ),
    ],
)
def test_a_verdict_states_its_resolution(evidence, precision, words):
    assert verdict_words(json.loads(json.dumps(judge([evidence, WRONG], precision)))) == words


def test_a_record_without_a_resolution_is_still_worded():
    assert verdict_words({"verdict": "corrected", "checks": []}) == "corrected"


def test_a_bound_without_tolerance_is_worded_plainly():
    rows = [checks.at_most("", 1, 1, tolerance=t).to_json() for t in (0, 1e-9)]
    assert "a ceiling of 1." in checks_table(rows) and "-0" not in checks_table(rows)


def test_the_environment_sets_the_precision_and_scales_the_replicates(monkeypatch):
    monkeypatch.setattr("reprolib.checks.run.set_backend", lambda name: None)
    monkeypatch.setenv("REPROLIB_PRECISION", "0.2")
    monkeypatch.setenv("REPROLIB_REPEATS", "2.5")
    run = checks.start({"seed": 0, "profile": "full", "backend": "numpy"})
    run.decide("p:thm-1", "", COARSE, WRONG, precision=0.01)
    assert run.repeats(100) == 2000 and run.verdicts == {"p:thm-1": "confirmed"}
    monkeypatch.setenv("REPROLIB_REPEATS", "many")
    with pytest.raises(checks.ParameterError, match="REPROLIB_REPEATS"):
        checks.start({"seed": 0, "profile": "full", "backend": "numpy"})


def test_pairing_sharpens_a_second_moment_and_a_mean_of_zero():
    linear = NORMAL[:2000]
    error = linear + 0.02 * (linear**2 - 1)
    options = {"companion": linear**2, "known": 1}
    assert verdict([checks.paired("", error**2, 1.0008, **options), WRONG], 0.02) == "confirmed"
    assert not checks.paired("", error**2, 1.04, **options)
    assert checks.paired("", error, 0, companion=linear, known=0).resolution < 0.005


def test_a_limit_counts_the_error_of_its_own_fit():
    n = 10.0 * 2 ** np.arange(6)
    assert (
        verdict([checks.limit("", n, (1 + 1 / n) ** n, np.e, order=1), WRONG], 0.01) == "confirmed"
    )
    assert not checks.limit("", n, (1 + 1 / n) ** n, 1.01 * np.e, order=1)
    assert verdict([checks.limit("", n, 1 + 3 / np.log(n), 1.2, order=0.1), WRONG]) != "confirmed"


def test_an_exact_curve_gives_its_exponent_long_before_its_slope_does():
    """The exact risk of a Gaussian kernel estimate of a normal density (Marron and Wand 1992)."""
    n = 100.0 * 4 ** np.arange(5)
    h = 1.06 * n**-0.2
    risk = 1 / (n * h) + (1 - 1 / n) / np.sqrt(1 + h**2) - 2**1.5 / np.sqrt(2 + h**2) + 1
    assert not checks.exponent("", n, risk, -0.8, tolerance=0.025)
    for power, outcome in ((-0.8, "confirmed"), (-0.75, "failed"), (-0.85, "failed")):
        assert verdict([checks.limit("", n, risk, power, order=0.2, of="slope"), WRONG]) == outcome


@pytest.mark.slow
def test_a_density_estimates_rate_is_found_by_extrapolation():
    """The integrated squared error of a Gaussian kernel estimate, from binned normal samples."""
    rng, sizes = np.random.default_rng(1), 100 * 10 ** np.arange(8)
    x = np.linspace(-6, 6, 800)
    step, density, errors = x[1] - x[0], stats.norm.pdf(x), []
    for n in sizes:
        smoother = stats.norm.pdf(x[:, None] - x, scale=1.06 * n**-0.2)
        estimates = rng.multinomial(n, density / density.sum(), size=4000) / n @ smoother
        errors.append(step * ((estimates - density) ** 2).sum(axis=1))
    errors = np.transpose(errors)
    assert checks.fit_slope(sizes[:2], errors[:, :2])[0] > -0.76
    outcomes = [
        verdict([checks.limit("", sizes, errors, power, order=0.2, of="slope"), WRONG])
        for power in (-0.8, -0.75, -0.85)
    ]
    assert outcomes == ["confirmed", "failed", "failed"]


def test_evidence_is_read_at_any_depth_or_refused():
    false = checks.exactly("", False)
    assert verdict([EXACT, [(false,)], WRONG]) == "failed"
    assert (
        verdict([EXACT, checks.hypothesis([True, False], "").guard(EXACT), WRONG])
        == "not-applicable"
    )
    for stray in (False, np.True_, None, "text", [1.0], np.ones(2)):
        with pytest.raises(ValueError, match="evidence must be checks and premises"):
            verdict([EXACT, stray, WRONG])


def test_exactly_takes_only_truth_values():
    x = sympy.Symbol("x")
    for true in (True, np.True_, sympy.Eq(x, x), [True, sympy.true], np.ones(3) > 0):
        assert checks.exactly("", true).passed
    for false in ([False, False], [True, False], sympy.false):
        assert not checks.exactly("", false).passed
    for neither in (1, None, "no", x, 2 * x + 1, sympy.Eq(x, 1), x > 0, (v for v in [True])):
        with pytest.raises(TypeError, match="true or false"):
            checks.exactly("", neither)


def test_imaginary_parts_are_compared_or_refused():
    assert checks.identity("", [1j, 2], [1j, 2], tolerance=0).passed
    assert not checks.identity("", 1 + 1j, 1, tolerance=0.1).passed
    with pytest.raises(TypeError, match="complex"):
        checks.mean("", [1j, 2j], 0)


@pytest.mark.parametrize("value", [0, 0.1, 1, -1 / 3])
def test_a_constant_sample_confirms_its_value(value):
    assert verdict([checks.mean("", np.full(99, value), value), WRONG]) == "confirmed"
    assert not checks.mean("", np.full(99, value), value + 0.5)


@pytest.mark.parametrize(
    "rows", [lambda k: np.ones(k - 1), lambda k: 1.0, lambda k: (np.ones(k), [1])]
)
def test_a_batch_must_have_a_row_for_each_replicate(rows):
    with pytest.raises(ValueError, match="must return 5 rows"):
        checks.replicate(lambda rngs: rows(len(rngs)), 10, seed=0, experiment="", batch=5)


def test_a_parser_may_be_a_function():
    assert checks.Parsed(complex).read("1+2j") == "1+2j"
    with pytest.raises(checks.ParameterError, match="malformed"):
        checks.Parsed(complex).read("one")
