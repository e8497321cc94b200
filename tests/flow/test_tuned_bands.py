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

from reprolib import paths
from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor

PAGE = (paths.SOURCES / "book/estimators/flow.md").read_text(encoding="utf-8")
ROWS = re.findall(r"\| (\w+) \| (\d+) \| (\d+) \| (\d+) \| (\d+)% ± \d+ \| (\d+)%", PAGE)
TABLE = {row[:4]: [int(share) / 100 for share in row[4:]] for row in ROWS}


def regression(X):
    return np.sin(2 * np.pi * X[:, 0]) + (2 * X[:, 1] * X[:, 2] if X.shape[1] == 3 else 0)


def matern(A, B, scales):
    t = np.sqrt(5) * cdist(A / scales, B / scales)
    return (1 + t + t * t / 3) * np.exp(-t)


def population_flow(queries, nodes, scales, time):
    """Equation (20) from the best constant, with equal masses on the nodes."""
    rates, axes = np.linalg.eigh(matern(nodes, nodes, scales) / len(nodes))
    rates, target = np.maximum(rates, 1e-18), regression(nodes)
    amounts = -np.expm1(-time * rates) / rates * ((target - target.mean()) @ axes)
    return target.mean() + matern(queries, nodes, scales) @ (axes @ amounts) / len(nodes)


def logistic_flow(queries, nodes, scales, time):
    """F = F₀ + Σ aᵢ k(·, xᵢ), where aᵢ' = (P(Y = 1 | xᵢ) − σ(F(xᵢ))) / the number of nodes."""
    gram, chance = matern(nodes, nodes, scales), expit(2 * regression(nodes))
    start = logit(chance.mean())

    def velocity(_, amounts):
        return (chance - expit(start + gram @ amounts)) / len(nodes)

    path = solve_ivp(velocity, (0, time), np.zeros(len(nodes)), rtol=1e-6, atol=1e-9)
    return start + matern(queries, nodes, scales) @ path.y[:, -1]


def fit_regressor(X, rng):
    y = regression(X) + 0.5 * rng.normal(size=len(X))
    return KernelFlowRegressor(random_state=0).fit(X, y), population_flow


def fit_classifier(X, rng):
    y = rng.random(len(X)) < expit(2 * regression(X))
    return KernelFlowClassifier(random_state=0).fit(X, y), logistic_flow


@pytest.mark.filterwarnings("ignore::reprolib.validation.ExtrapolationWarning")
@pytest.mark.parametrize(("p", "n", "samples"), [(1, 50, 200), (1, 200, 100), (3, 200, 60)])
@pytest.mark.parametrize("fit", [fit_regressor, fit_classifier])
@pytest.mark.slow
def test_coverage_of_the_quadrature_flow(fit, p, n, samples):
    rng = np.random.default_rng(0)
    nodes = qmc.Sobol(p, seed=0).random(128 if p == 1 else 512)
    queries = np.linspace(0, 1, 21)[:, None] if p == 1 else rng.uniform(size=(21, p))
    hits = []
    for _ in range(samples):
        X = rng.uniform(size=(n, p))
        model, oracle = fit(X, rng)
        scales = model.kernel_.length_scale * X.std(axis=0)
        target = oracle(queries, nodes, scales, model.time_)
        bands = [model.confidence_band(queries, simultaneous=whole) for whole in (False, True)]
        each, whole = ((band.lower <= target) & (target <= band.upper) for band in bands)
        hits.append([each.mean(), whole.all()])
    coverage, error = np.mean(hits, axis=0), np.std(hits, axis=0) / np.sqrt(samples)
    print(f"{fit.__name__} {p=} {n=}: pointwise, whole {coverage.round(3)} ± {error.round(3)}")
    # The seed is fixed, so the slack is for rounding and for one band that another processor flips.
    stated = TABLE[fit.__name__.removeprefix("fit_"), str(p), str(n), str(samples)]
    assert coverage[0] == pytest.approx(stated[0], abs=0.01)
    assert coverage[1] == pytest.approx(stated[1], abs=0.005 + 1 / samples)
