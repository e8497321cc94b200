"""Coverage of the regressor's bands when every sample chooses its own kernel and time.

With ``pytest -s`` this prints the table of book/estimators/flow.md.
"""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from reprolib.flow import KernelFlowRegressor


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


@pytest.mark.filterwarnings("ignore::reprolib.validation.ExtrapolationWarning")
@pytest.mark.parametrize(("p", "n", "samples"), [(1, 50, 200), (1, 200, 100), (3, 200, 60)])
def test_coverage_of_the_quadrature_flow(p, n, samples):
    rng = np.random.default_rng(0)
    nodes = qmc.Sobol(p, seed=0).random(128 if p == 1 else 512)
    queries = np.linspace(0, 1, 21)[:, None] if p == 1 else rng.uniform(size=(21, p))
    hits = []
    for _ in range(samples):
        X = rng.uniform(size=(n, p))
        y = regression(X) + 0.5 * rng.normal(size=n)
        model = KernelFlowRegressor(random_state=0).fit(X, y)
        scales = model.kernel_.length_scale * X.std(axis=0)
        target = population_flow(queries, nodes, scales, model.time_)
        bands = [model.confidence_band(queries, simultaneous=whole) for whole in (False, True)]
        each, whole = ((band.lower <= target) & (target <= band.upper) for band in bands)
        hits.append([each.mean(), whole.all()])
    coverage, error = np.mean(hits, axis=0), np.std(hits, axis=0) / np.sqrt(samples)
    print(f"p={p} n={n}: pointwise, simultaneous {coverage.round(3)} ± {error.round(3)}")
    # Floors against a regression. They are below 95%, which small samples fall short of.
    assert 0.88 < coverage[0] < 0.98
    assert coverage[1] > 0.65
