"""The estimators against the chain written out node by node."""

import numpy as np
import pytest

from reprolib import InfinitesimalBoostingClassifier, InfinitesimalBoostingRegressor
from reprolib.boosting.plain import Replay
from reprolib.losses import Logistic, Squared


@pytest.mark.parametrize("alpha", [2.0, 0.7])
@pytest.mark.parametrize(
    ("kind", "loss"),
    [(InfinitesimalBoostingRegressor, Squared()), (InfinitesimalBoostingClassifier, Logistic())],
)
def test_a_replay_gives_the_fit_and_its_standard_error(kind, loss, alpha):
    rng = np.random.default_rng(0)
    X = rng.random((45, 3))
    y = 1.0 * (X[:40, 0] + 0.3 * rng.normal(size=40) > 0.5)
    shape = dict(max_depth=2, n_candidates=3, beta=4, alpha=alpha, n_trees=20, n_draws=8)
    model = kind(time=1, standardize=False, random_state=5, **shape).fit(X[:40], y)
    F, D = Replay(loss, 2, 3, 4, alpha, 5)(X, y, np.linspace(0, 1, 21), n_groups=8)
    band = model.confidence_band(X)
    np.testing.assert_allclose(band.estimate, F, atol=1e-6)
    by_hand = np.sqrt(7 * D.var(axis=1) + (7 * D.mean(axis=1)) ** 2)
    np.testing.assert_allclose(band.std_error, by_hand, rtol=1e-4)
