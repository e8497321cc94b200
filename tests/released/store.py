"""Store fitted estimators and their answers. Run it with a released reprolib on the path:

python tests/released/store.py tests/released/format-N.pickle.gz
"""

import gzip
import io
import operator
import pickle
import sys
from contextlib import suppress

import joblib
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import reprolib as rl
from reprolib.ckme import CurveL2, PaperSchedule
from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import Gradient, Identity, Laplacian
from reprolib.piks import Observations
from reprolib.piks import PaperSchedule as RidgeSchedule

rng = np.random.default_rng(0)
X = rng.random((2200, 2))
y = np.sin(4 * X[:, 0]) + 0.2 * rng.normal(size=len(X))
slopes = np.column_stack([4 * np.cos(4 * X[:, 0]), np.zeros(len(X))])
days = pd.Timestamp("2024-01-01") + pd.to_timedelta((1000 * X[:, 1]).round(), unit="D")
frame = pd.DataFrame({"size": X[:, 0], "day": days, "site": 7.0})
outputs = pd.DataFrame({"mean": y, "square": y**2})
rising = np.argsort(X[:2100, 0])
GROUPS = [
    Observations(Laplacian() + 16 * Identity(), X[30:60], 0.0),
    Observations(Gradient([0]), X[60:70], slopes[60:70, 0]),
]


def fitted():
    few, labels = (X[:30], y[:30]), (X[:30], np.where(y[:30] > 0.5, "high", "low"))
    table, unlike = (frame[:30], y[:30]), (0.2 + X[30:60, 0], np.arange(30) // 2)
    small = dict(n_draws=20, random_state=0)
    trees = dict(max_depth=2, n_trees=40, time=2, **small)
    varying = (
        operator.itemgetter((..., 0)) * Identity()
    )  # a coefficient that any Python can unpickle
    paper = PaperSchedule(0.5, 2)
    return {
        "flow": rl.KernelFlowRegressor(**small).fit(*few),
        "flow, low rank": rl.KernelFlowRegressor(Matern(), n_centers=8, **small).fit(*few),
        "flow, paper": rl.KernelFlowRegressor(Gaussian(0.3), 9, False, n_draws=0).fit(*few),
        "flow, weights and groups": rl.KernelFlowRegressor(**small).fit(*few, *unlike),
        "flow, frame": rl.KernelFlowRegressor(standardize=False, **small).fit(*table),
        "flow classifier": rl.KernelFlowClassifier(**small).fit(*labels),
        "flow classifier, groups": rl.KernelFlowClassifier(**small).fit(*labels, *unlike),
        "boosting": rl.InfinitesimalBoostingRegressor(**trees).fit(*few),
        "boosting, paper": rl.InfinitesimalBoostingRegressor(standardize=False, **trees).fit(*few),
        "boosting, frame": rl.InfinitesimalBoostingRegressor(**trees).fit(*table, *unlike),
        "boosting classifier": rl.InfinitesimalBoostingClassifier(**trees).fit(*labels, *unlike),
        "piks": rl.PIKSRegressor().fit(*few, slopes[:30]),
        "piks, paper": rl.PIKSRegressor(Matern(), None, 1e-3, 1, standardize=False).fit(*few, 0.0),
        "piks, low rank": rl.PIKSRegressor(solver="nystrom", n_centers=9).fit(*few, slopes[:30]),
        "piks, periodic": rl.PIKSRegressor(
            PeriodicMatern(4, 2), Laplacian(), schedule=RidgeSchedule(0.3, 0.5)
        ).fit(*few, 0.0),
        "piks, frame": rl.PIKSRegressor().fit(*table),
        "piks, observations": rl.PIKSRegressor().fit(*few, observations=GROUPS),
        "piks, coefficient": rl.PIKSRegressor(operator=varying).fit(*few, y[:30]),
        "embedding": rl.RecursiveEmbedding().fit(X[:300], y[:300]),
        "embedding, frame": rl.RecursiveEmbedding().fit(frame[:300], outputs[:300]),
        "paper schedule, frame": rl.RecursiveEmbedding(schedule=paper).fit(
            frame[:30], outputs[:30]
        ),
        "embedding, sorted": rl.RecursiveEmbedding().partial_fit(X[rising[::5]], y[rising[::5]]),
        "distance": rl.RecursiveEmbedding(cdist).fit(*few),
        "curves": rl.RecursiveEmbedding(CurveL2(), "box", paper).fit(*few),
        "stream, empty": rl.EmbeddingStream(X[:4]),
        "stream, young": rl.EmbeddingStream(X[:4]).update(*few),
        "stream, old": rl.EmbeddingStream(X[:4]).update(X[:2100], y[:2100]),
        "stream, sorted": rl.EmbeddingStream(X[:4]).update(X[rising], y[rising]),
        "stream, paper": rl.EmbeddingStream(X[:4], schedule=paper).update(*few),
        "stream, frame": rl.EmbeddingStream(frame[:4]).update(frame[:99], outputs[:99]),
    }


def answers(name, model):
    """All that a model can tell, before and after it takes in more data."""
    inputs, targets = (frame, outputs) if name.endswith("frame") else (X, y)
    queries, more = inputs[:4], (inputs[2100:], targets[2100:])
    if isinstance(model, rl.EmbeddingStream):
        return [model.estimate if model.n_seen else 0, model.update(*more).estimate]
    found = [getattr(model, "decision_function", model.predict)(queries)]
    if getattr(model, "n_draws", 0):
        limit = {"target": "limit"} if hasattr(rl.Band, "target") else {}  # once the only target
        found += [model.confidence_band(queries, 0.95, s, **limit).upper for s in (False, True)]
    if hasattr(model, "predict_operator"):
        found.append(model.predict_operator(queries))
        with suppress(ValueError):  # the first layout kept no data, and so stored no such answers
            found += [model.predict(queries, return_std=True)[1], model.log_marginal_likelihood()]
    if hasattr(model, "partial_fit"):
        found += [
            model.predict_quantiles(queries, [0.3]),
            model.partial_fit(*more).weights(queries),
        ]
    return found


def by_joblib(model):
    joblib.dump(model, file := io.BytesIO())
    return file.getvalue()


if __name__ == "__main__":
    models = fitted()
    others = models["flow"].confidence_band(X[:4]), models["embedding"].schedule_, GROUPS
    stored = {
        "models": {
            name: (pickle.dumps(m), by_joblib(m), answers(name, m)) for name, m in models.items()
        },
        "others": pickle.dumps(others),
    }
    with gzip.open(sys.argv[1], "wb") as file:
        pickle.dump(stored, file)
