"""The explorers on the chapters' models, outside the hypotheses, and on text that is no model."""

import numpy as np
import pytest
from scipy.signal import lfilter

pytest.importorskip("papermill")

from audit import models, random_models
from reprolib import KernelFlowRegressor
from reprolib._core.integrate import gauss_legendre
from reprolib.ckme import theory as ckme
from reprolib.piks import theory as piks
from reprolib.suite.cli import main

pytestmark = pytest.mark.notebooks


def explore(name, **parameters):
    run = models.Explorer(name, parameters)
    return run.values | run.finding


def saved(folder, X, y):
    header = ",".join(["y", *"abcdf"[: X.shape[1]]])
    np.savetxt(folder / "a b.csv", np.c_[y, X], delimiter=",", header=header, comments="")
    return dict(data=str(folder / "a b.csv"), column="y")


@pytest.mark.parametrize(
    ("case", "time", "model"),
    [
        ("kernel_squared", 10, {}),
        ("kernel_logistic", 1, {"loss": "logistic", "target": "2*sin(2*pi*x1)"}),
        ("igb", 3, {"method": "boosting"}),
    ],
)
def test_fluctuations_give_the_reference_limits(case, time, model, reference):
    found = explore("fluctuations", **model, noise=0.5, time=time, query=0.1, replicates=20)
    expected = reference("clt")[case][f"t={time}"]
    assert found["verdict"] == "confirmed"
    assert found["resolution"] < (0.1 if case == "igb" else 0.02)
    within = found["resolution"] * expected["sd"][0]
    assert found["limit_mean"] == pytest.approx(expected["F"][0], abs=within)
    assert found["limit_sd"] == pytest.approx(expected["sd"][0], abs=within)


def test_fluctuations_see_a_tall_narrow_bump():
    model = dict(target="sin(2*pi*x1) + 30*(abs(x1 - 0.5) < 0.0001)", kernel="gaussian(0.2)")
    found = explore("fluctuations", **model, noise=0.5, query=0.4, replicates=20)
    assert found["limit_sd"] == pytest.approx(0.9635, rel=found["resolution"])


@pytest.mark.parametrize("noise", ["bernoulli(0.5, loc=-0.5)", "binom(4, 0.5)"])
def test_fluctuations_take_discrete_noise(noise):
    assert explore("fluctuations", noise=noise, replicates=20)["verdict"] == "confirmed"


def test_no_coverage_is_reported_under_the_least_size_tried():
    """At n = 10 these bands cover 88% of the time, and at n = 16 about 93%."""
    model = dict(inputs="bernoulli(0.3), poisson(2)", correlation=0.5, target="x1 + sqrt(x2)")
    model |= dict(noise="mixture(0.9, norm(0, 0.3), 0.1, norm(2, 1))", kernel="gaussian(1)")
    found = explore("fluctuations", **model, query="[1, 2]", n=10)
    assert found["verdict"] == "confirmed" and found["n_band"] is not None
    assert found["band_coverage"] is None


def test_a_table_is_the_population(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.random((40, 5)), rng.normal(size=40)
    model = dict(saved(tmp_path, X, y), kernel="gaussian(1)", query=0.5, time=3)
    found = explore("fluctuations", **model, replicates=20)
    gram = np.exp(-((np.r_[X, [[0.5] * 5]][:, None] - X) ** 2).sum(axis=-1) / 2) / 40
    rates, axes = np.linalg.eigh(gram[:40])
    expected = gram[40] @ axes @ (-np.expm1(-3 * rates) / rates * (y @ axes))
    assert found["verdict"] == "confirmed"
    assert found["limit_mean"] == pytest.approx(expected, abs=1e-5)


def test_a_table_gets_the_fit_that_the_estimator_would_choose(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.random((100, 2)) * [1, 1000]
    y = 50 + np.sin(4 * X[:, 0]) + X[:, 1] / 1000 + 0.05 * rng.normal(size=100)
    found = explore("fluctuations", **saved(tmp_path, X, y), query="[0.4, 300]", replicates=20)
    tuned = KernelFlowRegressor(n_draws=0).fit(X, y)
    assert found["verdict"] == "confirmed" and tuned.time_ > 300
    within = found["resolution"] * found["limit_sd"]
    assert found["limit_mean"] == pytest.approx(tuned.predict([[0.4, 300]])[0], abs=within)


@pytest.mark.parametrize(("rho", "verdict"), [(0, "confirmed"), (0.9, "not-applicable")])
def test_dependent_rows_break_a_hypothesis_and_sorted_ones_do_not(rho, verdict, tmp_path):
    rng = np.random.default_rng(0)
    x, errors = np.sort(rng.random(300)), lfilter([1 - rho / 2], [1, -rho], rng.normal(size=300))
    table = saved(tmp_path, x[:, None], np.sin(2 * np.pi * x) + errors / 2)
    found = explore("fluctuations", **table, kernel="gaussian(0.2)", time=3, replicates=20)
    assert found["verdict"] == verdict and (found["limit_sd"] is None) == bool(rho)


def test_consistency_on_a_table_is_that_of_its_discrete_law(tmp_path):
    x, noise = np.repeat([0.0, 1, 1, 2], 6), np.tile([-0.5, 0.5], 12)
    order, sizes = np.random.default_rng(0).permutation(24), dict(query=1, n=50, replicates=100)
    table = explore("consistency", **saved(tmp_path, x[order, None], (x + noise)[order]), **sizes)
    law = explore(
        "consistency", inputs="binom(2, 0.5)", target="x1", noise="bernoulli(0.5)", **sizes
    )
    for name in ("mse", "integrated_mse"):
        assert table[name] == pytest.approx(law[name], rel=0.01)


def test_consistency_gives_the_chapters_exact_errors():
    found = explore("consistency", inputs="uniform", noise=0.3, epsilon=0.5, replicates=100)
    nodes, masses = gauss_legendre(24)
    model = ckme.Interval(lambda x: np.sin(2 * np.pi * x)), [0.25, *nodes], lambda t: np.exp(-t * t)
    exact = ckme.expected_error(*model, ckme.corollary_schedule(0.5, 1), [1000], noise=0.3)[:, 0]
    assert found["verdict"] == "confirmed"
    assert found["resolution"] < 0.15
    assert found["mse"] == pytest.approx(exact[0], rel=0.01)
    assert found["integrated_mse"] == pytest.approx(masses @ exact[1:], rel=0.03)


def test_consistency_takes_a_jump_of_many_kernel_widths():
    """To the output kernel, all jumps beyond a few widths are alike."""
    model = dict(inputs="uniform", target="100*(x1 > 0.5)", noise=0.3)
    found = explore("consistency", **model, n=100)
    nodes, masses = gauss_legendre(24, 0, 0.5)  # the two halves are alike
    step = ckme.Interval(lambda x: 7.0 * (x > 0.5) - 3.5, jumps=(0.5,))
    rule = lambda t: np.exp(-t * t), ckme.corollary_schedule(0.2, 1), [100]
    exact = ckme.expected_error(step, nodes, *rule, noise=0.3, terms=60)[:, 0]
    assert found["verdict"] == "confirmed"
    assert found["integrated_mse"] == pytest.approx(2 * masses @ exact, rel=0.03)


@pytest.mark.parametrize("n", [10**7, 10**12])
def test_consistency_near_a_dip_in_the_noise_has_the_limits_error_or_none(n):
    """With a flat target, the error tends to v ∫K² / (2∫K − 0.6) / n^0.6."""
    model = dict(inputs="uniform", target=0, noise=0.3, noise_scale="0.1 + 5*abs(x1 - 0.3)")
    found = explore("consistency", **model, query=0.31, n=n, replicates=100)
    v = 1 - (1 + 2 * (0.3 * 0.15) ** 2) ** -0.5
    limit = v * np.sqrt(np.pi / 2) / (2 * np.sqrt(np.pi) - 0.6) / n**0.6
    assert found["verdict"] == "confirmed"
    assert found["mse"] == (pytest.approx(limit, rel=0.05) if limit > 1e-8 else None)


def test_saturation_gives_the_chapters_threshold():
    found = explore("saturation", operator="d1**2", replicates=100)
    chapter = piks.torus_spectrum(2, 4, axes=1)
    assert found["verdict"] == "confirmed"
    assert [found["alpha"], found["r"]] == pytest.approx([1 / 8, 1 / 8], abs=0.002)
    expected = piks.saturation_threshold(chapter, 1e4, (0.1, 1.0))
    assert found["m_saturation"] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("name", "model", "reason"),
    [
        ("fluctuations", {"noise": "cauchy", "replicates": 20}, "finite variance"),
        ("gamma_max", {"inputs": "beta(2, 2)", "alpha": 2}, "γ_max = 1: raise alpha to 2.05"),
        ("saturation", {"smoothness": 2, "replicates": 100}, "(A2)"),
        ("consistency", {"smoother": "(1 + t)**-0.5", "replicates": 100}, "(ii)"),
    ],
)
def test_a_broken_hypothesis_is_named(name, model, reason):
    found = explore(name, **model)
    assert found["verdict"] == "not-applicable" and reason in found["reason"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (["gamma_max", "inputs", "beta(2,, 5)"], "at character 8"),
        (["consistency", "target", "x1 + x3"], "unknown name 'x3'"),
        (["fluctuations", "data", "missing.csv"], "missing.csv"),
        (["fluctuations", "dim", "50"], "from 1 to 10"),
    ],
)
def test_a_wrong_model_exits_with_2(call, message, tmp_path, capsys):
    assert main(["run", f"explore/{call[0]}", "-p", *call[1:], "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "results.json").exists()


def test_a_sample_of_the_atlas_has_no_failure_and_meets_its_references(tmp_path):
    deal = random_models.Dealer(np.random.default_rng(0), iter([]), tmp_path)
    kinds = random_models.gamma_max_with_reference, random_models.consistency_with_reference
    text = models.summary([models.trial(kind(deal)) for kind in kinds], 0)
    assert "0 `failed`" in text and "For 2 models" in text and "0 are outside" in text
