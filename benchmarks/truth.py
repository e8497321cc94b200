"""The default estimators against the true function: error beside a peer's, and the bands' coverage.

The defaults were developed on other seeds than 110, which the book reports. Each result is
kept under _build/truth. A run of some methods pools them with the kept results of the others.
"""

import argparse
import json
import time
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import reprolib
from benchmarks.common import publish, rmse
from benchmarks.problems import COUNT, Data, Problem, draw, problems

REPORTED_SEED = 110
KEPT = Path("_build/truth")
METHODS = {  # the regressor, and the classifier if there is one
    "flow": ("KernelFlowRegressor", "KernelFlowClassifier"),
    "boosting": ("InfinitesimalBoostingRegressor", "InfinitesimalBoostingClassifier"),
    "piks": ("PIKSRegressor", None),
    "embedding": ("RecursiveEmbedding", None),
}


def tuned_neighbours(data: Data) -> np.ndarray:
    """k-NN on standardised inputs, with the k up to 100 whose leave-one-out error is least."""
    scaler, most = StandardScaler().fit(data.X), min(100, len(data.X) - 1)
    index = NearestNeighbors(n_neighbors=most).fit(scaler.transform(data.X))
    left_out = data.y[index.kneighbors()[1]].cumsum(axis=1) / np.arange(1, most + 1)
    k = 1 + np.argmin(((left_out - data.y[:, None]) ** 2).mean(axis=0))
    return data.y[index.kneighbors(scaler.transform(data.queries), k)[1]].mean(axis=1)


@cache
def peer_error(problem: Problem, neighbours: bool) -> float:
    data = draw(problem)
    if neighbours:
        predictions = tuned_neighbours(data)
    elif problem.noise == "two classes":
        peer = HistGradientBoostingClassifier(random_state=0).fit(data.X, data.y)
        predictions = peer.predict_proba(data.queries)[:, 1]
    else:
        peer = HistGradientBoostingRegressor(random_state=0).fit(data.X, data.y)
        predictions = peer.predict(data.queries)
    return rmse(predictions, data.truth)


def measure(method: str, problem: Problem) -> dict[str, float]:
    """The RMSE over the peer's. With a 95% band, also the share of new rows where it holds the
    truth, and its width over the multiple of it that would hold the truth at just 95% of them.
    """
    X, y, queries, truth = draw(problem)
    regressor, classifier = METHODS[method]
    classify = problem.noise == "two classes" and classifier is not None
    began = time.process_time()
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = getattr(reprolib, classifier if classify else regressor)(random_state=0).fit(X, y)
        predictions = model.predict_proba(queries)[:, 1] if classify else model.predict(queries)
        if method == "piks":
            misses = np.abs(predictions - truth) / model.predict(queries, return_std=True)[1] / 1.96
        elif method != "embedding":
            band = model.confidence_band(queries)
            gap = (logit(truth) if classify else truth) - band.estimate
            misses = gap / (np.where(gap > 0, band.upper, band.lower) - band.estimate)
    found = {"seconds": time.process_time() - began}
    found["error"] = rmse(predictions, truth) / peer_error(problem, method == "embedding")
    if method != "embedding":
        with np.errstate(divide="ignore"):
            found |= {"coverage": np.mean(misses <= 1), "width": 1 / np.quantile(misses, 0.95)}
    return found


def summary(method: str, results: dict[str, dict[str, float]]) -> list[object]:
    def column(key: str) -> dict[str, float]:
        return {name: found[key] for name, found in results.items() if key in found}

    errors, shares = column("error"), column("coverage")
    worst = max(errors, key=errors.__getitem__)
    row = [METHODS[method][0].removesuffix("Regressor")]
    row += [f"{np.exp(np.log([*errors.values()]).mean()):.2f}", f"{errors[worst]:.2f} ({worst})"]
    if not shares:
        return [*row, "", "", ""]
    worst = min(shares, key=shares.__getitem__)
    row += [f"{np.mean([*shares.values()]):.1%}", f"{shares[worst]:.0%} ({worst})"]
    return [*row, f"{np.median([*column('width').values()]):.2f}"]


def measured(method: str, chosen: Sequence[Problem]) -> Iterator[tuple[str, dict[str, float]]]:
    for problem in chosen:
        found = measure(method, problem)
        figures = " ".join(f"{key} {value:.2f}" for key, value in found.items())
        print(f"{method} {problem.entropy[1]:3} {problem}: {figures}", flush=True)
        yield f"no. {problem.entropy[1]}: {problem}", found


def main(*arguments: str) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks truth", description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    parser.add_argument("--count", type=int, default=COUNT, help="only the first so many")
    parser.add_argument("--max-rows", type=int, default=5000)
    call = parser.parse_args(arguments)
    chosen = [p for p in problems(call.seed) if p.rows <= call.max_rows][: call.count]
    files = {method: KEPT / f"{method}-{call.seed}-{len(chosen)}.json" for method in METHODS}
    KEPT.mkdir(parents=True, exist_ok=True)
    for method in call.methods:
        results = dict(measured(method, chosen))
        files[method].write_text(json.dumps(results), "utf-8")
        print(*summary(method, results), sep=" | ")
    whole = (call.seed, len(chosen)) == (REPORTED_SEED, COUNT)
    if whole and all(file.exists() for file in files.values()):
        header = ["Method", "Error", "Worst error", "Coverage", "Worst coverage", "Width"]
        kept = {method: json.loads(file.read_text("utf-8")) for method, file in files.items()}
        publish("truth", header, (summary(*each) for each in kept.items()))
