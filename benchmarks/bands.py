"""Coverage of the kernel flow's bands when every sample chooses its own kernel and time."""

import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.integrate import solve_ivp
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from scipy.stats import qmc

from benchmarks.common import publish
from reprolib import KernelFlowClassifier, KernelFlowRegressor

Signal: TypeAlias = Callable[[np.ndarray], np.ndarray]


class Case(NamedTuple):
    estimator: str
    signal: str
    inputs: int
    rows: int
    samples: int


MODELS = [
    ("wave", 1, 50, 120),
    ("wave", 1, 200, 60),
    ("wave", 3, 200, 30),
    ("step", 1, 70, 120),
    ("saddle", 2, 60, 120),
]
CASES = [
    *(Case("regressor", *model) for model in MODELS),
    Case("regressor", "grouped root", 1, 120, 120),
    *(Case("classifier", *model) for model in MODELS),
]
SIGNALS: dict[str, Signal] = {
    "wave": lambda X: (
        np.sin(2 * np.pi * X[:, 0]) + (2 * X[:, 1] * X[:, 2] if X.shape[1] == 3 else 0)
    ),
    "step": lambda X: np.tanh(15 * (X[:, 0] - 0.6)),
    "saddle": lambda X: 6 * (X[:, 0] - 0.5) * (X[:, 1] - 0.5),
    "grouped root": lambda X: 2 * np.sqrt(X[:, 0]) - 1,
}


def matern(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    t = np.sqrt(5) * cdist(A, B)
    return (1 + t + t * t / 3) * np.exp(-t)


def population_flow(
    target: np.ndarray, queries: np.ndarray, nodes: np.ndarray, time: float
) -> np.ndarray:
    """Equation (20) from the best constant, with equal masses on the nodes."""
    rates, axes = np.linalg.eigh(matern(nodes, nodes) / len(nodes))
    rates = np.maximum(rates, 1e-18)
    amounts = -np.expm1(-time * rates) / rates * ((target - target.mean()) @ axes)
    return target.mean() + matern(queries, nodes) @ (axes @ amounts) / len(nodes)


def logistic_flow(
    target: np.ndarray, queries: np.ndarray, nodes: np.ndarray, time: float
) -> np.ndarray:
    """F = F₀ + Σ aᵢ k(·, xᵢ), where aᵢ' = (P(Y = 1 | xᵢ) − σ(F(xᵢ))) / the number of nodes."""
    gram, chance = matern(nodes, nodes), expit(2 * target)
    start = logit(chance.mean())

    def velocity(_: float, amounts: np.ndarray) -> np.ndarray:
        return (chance - expit(start + gram @ amounts)) / len(nodes)

    def jacobian(_: float, amounts: np.ndarray) -> np.ndarray:
        fitted = expit(start + gram @ amounts)
        return -(fitted * (1 - fitted))[:, None] * gram / len(nodes)

    zero = np.zeros(len(nodes))
    path = solve_ivp(velocity, (0, time), zero, "LSODA", jac=jacobian, rtol=1e-5, atol=1e-7)
    return start + matern(queries, nodes) @ path.y[:, -1]


def draw(case: Case, X: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The arguments of ``fit``. A grouped model measures each subject three times."""
    mean = SIGNALS[case.signal](X)
    if case.estimator == "classifier":
        return {"X": X, "y": rng.random(len(X)) < expit(2 * mean)}
    if case.signal == "wave":
        y = mean + 0.5 * rng.normal(size=len(X))
    else:
        y = mean + rng.laplace(size=len(X)) * (0.15 + 0.3 * X[:, 0])
    if not case.signal.startswith("grouped"):
        return {"X": X, "y": y}
    subject = np.arange(len(X)) // 3
    y = y[subject] + 0.2 * rng.normal(size=len(X))
    return {
        "X": X[subject],
        "y": y,
        "groups": subject,
        "sample_weight": rng.uniform(0.2, 2, len(X)),
    }


def misses(case: Case) -> np.ndarray:
    """The distance from each band's centre to its target, in the band's half-widths.

    The shape is (4, samples, 21 queries): the pointwise and the simultaneous band for the
    population flow, and then both for the truth.
    """
    rng, p, found = np.random.default_rng(0), case.inputs, []
    nodes = qmc.Sobol(p, seed=0).random(64 * 2**p)
    estimator = KernelFlowRegressor if case.estimator == "regressor" else KernelFlowClassifier
    oracle = population_flow if case.estimator == "regressor" else logistic_flow
    for _ in range(case.samples):
        X = rng.uniform(size=(case.rows, p))
        queries = np.linspace(0, 1, 21)[:, None] if p == 1 else rng.uniform(size=(21, p))
        data = draw(case, X, rng)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = estimator(random_state=0).fit(**data)
            bands = [
                model.confidence_band(queries, 0.95, whole, target)
                for target in ("limit", "truth")
                for whole in (False, True)
            ]
        places = (
            model.coordinates(points) / model.kernel_.length_scale for points in (queries, nodes)
        )
        limit = oracle(SIGNALS[case.signal](nodes), *places, model.time_)
        truth = SIGNALS[case.signal](queries) * (2 if case.estimator == "classifier" else 1)
        targets = {"limit": limit, "truth": truth}
        found.append([abs(targets[b.target] - b.estimate) / (b.upper - b.estimate) for b in bands])
    return np.swapaxes(found, 0, 1)


def coverage(missed: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Pointwise and simultaneous coverage in per cent, their standard errors, and the width.

    The width is the simultaneous band's, over the one that would cover exactly 95%.
    """
    each, whole = missed
    hits = 100 * np.array([(each <= 1).mean(axis=1), (whole <= 1).all(axis=1)])
    width = 1 / float(np.quantile(whole.max(axis=1), 0.95))
    return hits.mean(axis=1), hits.std(axis=1) / np.sqrt(len(each)), width


def rows() -> Iterator[list[object]]:
    for case in CASES:
        for target, missed in zip(("limit", "truth"), np.split(misses(case), 2), strict=True):
            shares, errors, width = coverage(missed)
            cells = [f"{s:.0f}% ± {max(e, 1):.0f}" for s, e in zip(shares, errors, strict=True)]
            yield [*case, target, *cells, f"{width:.2f}"]


def main() -> None:
    header = [*map(str.title, Case._fields), "Target", "Pointwise", "Simultaneous", "Width"]
    publish("bands", header, sorted(rows(), key=lambda row: row[5] == "limit"))
