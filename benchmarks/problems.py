"""Regression and classification problems with a known truth: signals × inputs × noises × sizes."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

COUNT = 210  # every combination once, and thirty of them again
QUERIES = 600
SIZES = {100: 53, 200: 53, 400: 53, 1000: 35, 2000: 10, 5000: 6}  # rows: problems

# Each is a function of three uniform columns, with a spread near 1.
SIGNALS: dict[str, Callable[..., np.ndarray]] = {
    "smooth": lambda a, b, c: np.sin(2 * np.pi * a) + 2 * b**2 + c - 1.2,
    "steps": lambda a, b, c: 1.6 * (a > 0.4) + 1.2 * (b > 0.7) - 1.3,
    "season": lambda a, b, c: 1.3 * np.sin(20 * np.pi * a) + b - 0.5,
    "interaction": lambda a, b, c: 10 * (a - 0.5) * (b - 0.5) + 2 * (a - 0.5) * (c > 0.5),
    "rare flag": lambda a, b, c: 2 * a - 1 + 5 * c,
    "difference": lambda a, b, c: 23 * (b - a),
}
INPUTS = ("uniform", "skewed", "mixed scales", "irrelevant", "near copies", "wild rows")
NOISES = ("normal", "heteroscedastic", "heavy-tailed", "zero-inflated", "two classes")


class Problem(NamedTuple):
    signal: str
    inputs: str
    noise: str
    rows: int
    entropy: tuple[int, int]

    def __str__(self) -> str:
        return f"{self.signal}, {self.inputs}, {self.noise}, {self.rows:,} rows"


class Data(NamedTuple):
    """A sample, and new rows with E[y | row] at each. Two classes are 0 and 1."""

    X: np.ndarray
    y: np.ndarray
    queries: np.ndarray
    truth: np.ndarray


def problems(seed: int) -> list[Problem]:
    """The problems in a random order, so that the first few are a sample of them all."""
    rng = np.random.default_rng(seed)
    kinds = list(itertools.product(SIGNALS, INPUTS, NOISES))
    order = np.resize(rng.permutation(len(kinds)), COUNT)
    sizes = rng.permutation(np.repeat(list(SIZES), list(SIZES.values())))
    return [Problem(*kinds[k], int(sizes[i]), (seed, i)) for i, k in enumerate(order)]


def _uniform_columns(problem: Problem, n: int, width: int, rng: np.random.Generator) -> np.ndarray:
    Z = rng.normal(size=(n, width))
    if problem.signal == "difference":
        Z[:, 1] = 0.99 * Z[:, 0] + np.sqrt(1 - 0.99**2) * Z[:, 1]
    U = ndtr(Z)
    if problem.signal == "rare flag":  # set in 8 rows of the sample, or in 0.5% if that is more
        U[:, 2] = rng.permutation(n) < n * max(8 / problem.rows, 0.005)
    return U


def _observed(problem: Problem, U: np.ndarray, units: np.ndarray) -> np.ndarray:
    if problem.inputs == "skewed":
        flag = (U == 0) | (U == 1)
        return np.where(flag, U, np.exp(1.5 * ndtri(U)))
    return units * (U + 3) if problem.inputs == "mixed scales" else U


def _mean(problem: Problem, U: np.ndarray) -> np.ndarray:
    signal = SIGNALS[problem.signal](*U.T[:3])
    if problem.noise == "zero-inflated":
        return np.logaddexp(0, 1 + signal)
    return expit(1.5 * signal) if problem.noise == "two classes" else signal


def _noisy(problem: Problem, U: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    mean, n, size = _mean(problem, U), len(U), np.exp(rng.uniform(np.log(0.15), 0))
    match problem.noise:
        case "normal":
            return mean + size * rng.normal(size=n)
        case "heteroscedastic":
            return mean + size * (0.1 + 2.2 * U[:, 0] ** 2) * rng.normal(size=n)
        case "heavy-tailed":
            return mean + size * rng.standard_t(3, n) / np.sqrt(3)
        case "zero-inflated":
            return mean * (rng.random(n) < 0.3) / 0.3 * rng.lognormal(-0.125, 0.5, n)
    return (rng.random(n) < mean).astype(float)


def draw(problem: Problem) -> Data:
    rng = np.random.default_rng(problem.entropy)
    width = 3 + (rng.choice([5, 10, 20]) if problem.inputs == "irrelevant" else 0)
    units = 10.0 ** rng.uniform(-4, 5, width)
    copies = 2 if problem.inputs == "near copies" else 1
    U = _uniform_columns(problem, problem.rows // copies, width, rng)
    X, y = _observed(problem, U, units), _noisy(problem, U, rng)
    if copies > 1:
        X, y = np.r_[X, X + 1e-6 * rng.normal(size=X.shape)], np.r_[y, y]
    if problem.inputs == "wild rows":  # one row in a hundred has a misplaced decimal point
        wild = rng.choice(len(X), max(2, len(X) // 100), replace=False)
        X[wild, rng.integers(2, size=len(wild))] *= 100
    new = _uniform_columns(problem, QUERIES, width, rng)
    columns = rng.permutation(width)
    return Data(X[:, columns], y, _observed(problem, new, units)[:, columns], _mean(problem, new))
