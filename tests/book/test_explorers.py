"""The explorers on the chapters' models, outside the hypotheses, and on text that is no model."""

import numpy as np
import pytest

pytest.importorskip("papermill")

from audit import models, script
from reprolib._core.integrate import gauss_legendre
from reprolib.ckme import theory as ckme
from reprolib.piks import theory as piks
from reprolib.suite.cli import main

pytestmark = pytest.mark.notebooks


def explore(name, **parameters):
    run = script.execute(f"explore/{name}", parameters | {"backend": "numpy"}, "--no-figures")
    assert not run.error, run.error
    values = {k: x for record in run.records for k, x in record.get("values", {}).items()}
    return values | run.decided[0]


@pytest.mark.parametrize(
    ("case", "time", "model"),
    [
        ("kernel_squared", 10, {}),
        ("kernel_logistic", 1, {"loss": "logistic", "target": "2*sin(2*pi*x1)"}),
        ("igb", 3, {"method": "boosting"}),
    ],
)
def test_fluctuations_give_the_reference_limits(case, time, model, reference):
    found = explore("fluctuations", **model, noise=0.5, time=time, query=0.1, n=10, replicates=200)
    expected = reference("clt")[case][f"t={time}"]
    assert found["verdict"] == "confirmed"
    assert found["resolution"] < 0.1 or case == "igb"  # random trees are resolved more coarsely
    assert found["limit_mean"] == pytest.approx(expected["F"][0], rel=1e-3)
    assert found["limit_sd"] == pytest.approx(expected["sd"][0], rel=1e-3)


@pytest.mark.parametrize("noise", ["bernoulli(0.5, loc=-0.5)", "binom(4, 0.5)"])
def test_fluctuations_take_discrete_noise(noise):
    assert explore("fluctuations", noise=noise, n=10, replicates=200)["verdict"] == "confirmed"


def test_a_table_is_the_population(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.random((40, 5)), rng.normal(size=40)
    np.savetxt(tmp_path / "a b.csv", np.c_[y, X], delimiter=",", header="y,a,b,c,d,f", comments="")
    model = dict(data=str(tmp_path / "a b.csv"), column="y", kernel="gaussian(1)", query=0.5)
    found = explore("fluctuations", **model, n=10, replicates=200)
    gram = np.exp(-((np.r_[X, [[0.5] * 5]][:, None] - X) ** 2).sum(axis=-1) / 2) / 40
    rates, axes = np.linalg.eigh(gram[:40])
    expected = gram[40] @ axes @ (-np.expm1(-3 * rates) / rates * (y @ axes))
    assert found["verdict"] == "confirmed"
    assert found["limit_mean"] == pytest.approx(expected, abs=1e-5)


def test_consistency_gives_the_chapters_exact_errors():
    found = explore("consistency", inputs="uniform", noise=0.3, epsilon=0.5, replicates=100)
    nodes, masses = gauss_legendre(24)
    model = ckme.Interval(lambda x: np.sin(2 * np.pi * x)), [0.25, *nodes], lambda t: np.exp(-t * t)
    exact = ckme.expected_error(*model, ckme.corollary_schedule(0.5, 1), [1000], noise=0.3)[:, 0]
    assert found["verdict"] == "confirmed"
    assert found["resolution"] < 0.1
    assert found["mse"] == pytest.approx(exact[0], rel=0.005)
    assert found["integrated_mse"] == pytest.approx(masses @ exact[1:], rel=0.01)


def test_consistency_takes_a_jump_of_many_kernel_widths():
    """To the output kernel, all jumps beyond a few widths are alike."""
    model = dict(inputs="uniform", target="100*(x1 > 0.5)", noise=0.3)
    found = explore("consistency", **model, n=100, replicates=100)
    nodes, masses = gauss_legendre(24)
    step = ckme.Interval(lambda x: 7.0 * (x > 0.5) - 3.5, jumps=(0.5,))
    rule = lambda t: np.exp(-t * t), ckme.corollary_schedule(0.2, 1), [100]
    exact = ckme.expected_error(step, nodes, *rule, noise=0.3, terms=60)[:, 0]
    assert found["verdict"] == "confirmed"
    assert found["integrated_mse"] == pytest.approx(masses @ exact, rel=0.03)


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
        ("fluctuations", {"noise": "cauchy", "n": 10, "replicates": 200}, "finite variance"),
        ("gamma_max", {"inputs": "beta(2, 2)", "alpha": 2}, "γ_max = 1: raise alpha to 2.05"),
        ("saturation", {"smoothness": 2, "replicates": 100}, "(A2)"),
        ("consistency", {"smoother": "(1 + t)**-0.5", "replicates": 100}, "(ii)"),
    ],
)
def test_a_broken_hypothesis_is_named(name, model, reason):
    found = explore(name, **model)
    assert found["verdict"] == "not-applicable" and reason in found["reason"]
    assert found["checks"] or found["band_coverage"] > 0, "the model is still simulated"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (["gamma_max", "inputs", "beta(2,, 5)"], "at character 8"),
        (["consistency", "target", "x1 + x3"], "unknown name 'x3'"),
        (["fluctuations", "data", "missing.csv"], "missing.csv"),
        (["fluctuations", "dim", "50"], "from 1 to 3"),
    ],
)
def test_a_wrong_model_exits_with_2(call, message, tmp_path, capsys):
    assert main(["run", f"explore/{call[0]}", "-p", *call[1:], "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "results.json").exists()


def test_a_sample_of_the_atlas_has_no_failure():
    trials = [models.trial(name, 0, 0) for name in ("gamma_max", "consistency")]
    assert "0 `failed`" in models.summary(trials, 0)
