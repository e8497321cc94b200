"""Store fitted estimators and their answers. Run it with a released reprolib on the path:

python tests/released/store.py tests/released/format-1.pickle.gz
"""

import gzip
import pickle
import sys

import numpy as np

import reprolib as rl
from reprolib.ckme import CurveL2, PaperSchedule
from reprolib.kernels import Matern, PeriodicMatern
from reprolib.operators import Laplacian
from reprolib.piks import PaperSchedule as RidgeSchedule

rng = np.random.default_rng(0)
X = rng.random((2200, 2))
y = np.sin(4 * X[:, 0]) + 0.2 * rng.normal(size=len(X))
slopes = np.column_stack([4 * np.cos(4 * X[:, 0]), np.zeros(len(X))])


def fitted():
    few, labels = (X[:30], y[:30]), (X[:30], np.where(y[:30] > 0.5, "high", "low"))
    small = dict(n_draws=20, random_state=0)
    trees = dict(max_depth=2, n_trees=40, time=2, **small)
    return {
        "flow": rl.KernelFlowRegressor(**small).fit(*few),
        "flow, low rank": rl.KernelFlowRegressor(Matern(), n_centers=8, **small).fit(*few),
        "flow classifier": rl.KernelFlowClassifier(**small).fit(*labels),
        "boosting": rl.InfinitesimalBoostingRegressor(**trees).fit(*few),
        "boosting classifier": rl.InfinitesimalBoostingClassifier(**trees).fit(*labels),
        "piks": rl.PIKSRegressor().fit(*few, slopes[:30]),
        "piks, low rank": rl.PIKSRegressor(solver="nystrom", n_centers=9).fit(*few, slopes[:30]),
        "piks, periodic": rl.PIKSRegressor(
            PeriodicMatern(4, 2), Laplacian(), schedule=RidgeSchedule(0.3, 0.5)
        ).fit(*few, 0.0),
        "embedding": rl.RecursiveEmbedding().fit(X[:300], y[:300]),
        "curves": rl.RecursiveEmbedding(CurveL2(), "box", PaperSchedule(0.5, 2)).fit(*few),
        "stream, young": rl.EmbeddingStream(X[:4]).update(*few),
        "stream, old": rl.EmbeddingStream(X[:4]).update(X[:2100], y[:2100]),
    }


def answers(model):
    """All that a model can tell, before and after it takes in more data."""
    queries, more = X[:4], (X[2100:], y[2100:])
    if isinstance(model, rl.EmbeddingStream):
        return [model.estimate, model.update(*more).estimate]
    found = [getattr(model, "decision_function", model.predict)(queries)]
    if hasattr(model, "confidence_band"):
        found += [model.confidence_band(queries, simultaneous=s).upper for s in (False, True)]
    if hasattr(model, "predict_operator"):
        found.append(model.predict_operator(queries))
    if hasattr(model, "partial_fit"):
        found += [
            model.predict_quantiles(queries, [0.3]),
            model.partial_fit(*more).weights(queries),
        ]
    return found


if __name__ == "__main__":
    stored = {name: (pickle.dumps(model), answers(model)) for name, model in fitted().items()}
    with gzip.open(sys.argv[1], "wb") as file:
        pickle.dump(stored, file)
