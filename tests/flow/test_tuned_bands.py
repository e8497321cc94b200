"""Coverage of the bands when every sample chooses its own kernel and time.

It must be what the table in book/estimators/flow.md says. ``pytest -s`` prints the figures.
"""

import re

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from scipy.stats import qmc

from reprolib._core import paths
from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor

PAGE = (paths.SOURCES / "book/estimators/flow.md").read_text(encoding="utf-8")
ROW = r"\| (\w+) \| ([\w ]+) \| (\d+) \| (\d+) \| (\d+) \| (\d+)% ± \d+ \| (\d+)% ± \d+ \| ([\d.]+)"
TABLE = {row[:5]: [float(figure) for figure in row[5:]] for row in re.findall(ROW, PAGE)}
SIGNALS = {
    "wave": lambda X: (
        np.sin(2 * np.pi * X[:, 0]) + (2 * X[:, 1] * X[:, 2] if X.shape[1] == 3 else 0)
    ),
    "step": lambda X: np.tanh(15 * (X[:, 0] - 0.6)),
    "saddle": lambda X: 6 * (X[:, 0] - 0.5) * (X[:, 1] - 0.5),
    "grouped root": lambda X: 2 * np.sqrt(X[:, 0]) - 1,
}


def matern(A, B, scales):
    t = np.sqrt(5) * cdist(A / scales, B / scales)
    return (1 + t + t * t / 3) * np.exp(-t)


def population_flow(regression, queries, nodes, scales, time):
    """Equation (20) from the best constant, with equal masses on the nodes."""
    rates, axes = np.linalg.eigh(matern(nodes, nodes, scales) / len(nodes))
    rates, target = np.maximum(rates, 1e-18), regression(nodes)
    amounts = -np.expm1(-time * rates) / rates * ((target - target.mean()) @ axes)
    return target.mean() + matern(queries, nodes, scales) @ (axes @ amounts) / len(nodes)


def logistic_flow(regression, queries, nodes, scales, time):
    """F = F₀ + Σ aᵢ k(·, xᵢ), where aᵢ' = (P(Y = 1 | xᵢ) − σ(F(xᵢ))) / the number of nodes."""
    gram, chance = matern(nodes, nodes, scales), expit(2 * regression(nodes))
    start = logit(chance.mean())

    def velocity(_, amounts):
        return (chance - expit(start + gram @ amounts)) / len(nodes)

    path = solve_ivp(velocity, (0, time), np.zeros(len(nodes)), rtol=1e-6, atol=1e-9)
    return start + matern(queries, nodes, scales) @ path.y[:, -1]


def fit(kind, signal, X, rng):
    """A grouped model measures each subject three times, with weights that say nothing."""
    mean, given = SIGNALS[signal](X), {}
    if kind == "classifier":
        y = rng.random(len(X)) < expit(2 * mean)
        return KernelFlowClassifier(random_state=0).fit(X, y), logistic_flow
    if signal == "wave":
        y = mean + 0.5 * rng.normal(size=len(X))
    else:
        y = mean + rng.laplace(size=len(X)) * (0.15 + 0.3 * X[:, 0])
    if signal.startswith("grouped"):
        subject = np.arange(len(X)) // 3
        X, y = X[subject], y[subject] + 0.2 * rng.normal(size=len(X))
        given = {"groups": subject, "sample_weight": rng.uniform(0.2, 2, len(X))}
    return KernelFlowRegressor(random_state=0).fit(X, y, **given), population_flow


WAVES = [("wave", 1, 50, 400), ("wave", 1, 200, 400), ("wave", 3, 200, 150)]
UNSEEN = [("step", 1, 70, 400), ("saddle", 2, 60, 400)]  # these took no part in the band's design
MODELS = [
    (kind, *model)
    for models in (WAVES, UNSEEN)
    for kind in ("regressor", "classifier")
    for model in models
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", [*MODELS, ("regressor", "grouped root", 1, 120, 400)], ids=str)
@pytest.mark.slow
def test_coverage_of_the_quadrature_flow(case):
    (kind, signal, p, n, samples), rng = case, np.random.default_rng(0)
    nodes = qmc.Sobol(p, seed=0).random(64 * 2**p)
    misses = []  # in half-widths
    for _ in range(samples):
        X = rng.uniform(size=(n, p))
        queries = np.linspace(0, 1, 21)[:, None] if p == 1 else rng.uniform(size=(21, p))
        model, oracle = fit(kind, signal, X, rng)
        scales = model.kernel_.length_scale * model._scale
        target = oracle(SIGNALS[signal], queries, nodes, scales, model.time_)
        bands = [model.confidence_band(queries, simultaneous=whole) for whole in (False, True)]
        misses.append([abs(target - b.estimate) / (b.upper - b.estimate) for b in bands])
    each, whole = np.swapaxes(misses, 0, 1)
    hits = 100 * np.array([(each <= 1).mean(axis=1), (whole <= 1).all(axis=1)])
    coverage, error = hits.mean(axis=1), hits.std(axis=1) / np.sqrt(samples)
    width = 1 / np.quantile(whole.max(axis=1), 0.95)
    shares = [f"{share:.0f}% ± {max(e, 1):.0f}" for share, e in zip(coverage, error, strict=True)]
    print("", *case, *shares, f"{width:.2f}", "", sep=" | ")
    assert coverage[1] >= 92 and width < 1.4
    # The seed is fixed, so the slack is for rounding and for one band that another processor flips.
    stated = TABLE[tuple(map(str, case))]
    assert coverage[0] == pytest.approx(stated[0], abs=1)
    assert coverage[1] == pytest.approx(stated[1], abs=0.5 + 100 / samples)
    assert width == pytest.approx(stated[2], abs=0.05)
