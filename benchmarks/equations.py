"""Default PIKS on linear differential equations with known solutions: its error and its bars.

Each equation is posed twice. First its boundary values are known. Then they are not, and the fit
has noisy sensors in their place. The seed draws the sensors, their noise and the queries.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.common import publish, rmse
from reprolib import PIKSRegressor
from reprolib.operators import Gradient, Heat, Helmholtz, Identity, Laplacian, Operator
from reprolib.piks import Observations, ResidualWarning

REPORTED_SEED = 2
SENSORS, NOISE, QUERIES = 60, 0.02, 600  # the noise is a share of the solution's range
Formula = Callable[..., np.ndarray]  # of the coordinates, one argument each


class Domain(NamedTuple):
    """A part of the unit cube, with the points that carry the equation and the boundary values."""

    inside: np.ndarray
    boundary: np.ndarray
    holds: Callable[[np.ndarray], np.ndarray] = lambda points: np.ones(len(points), dtype=bool)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        points = rng.random((2 * count, self.inside.shape[1]))
        return points[self.holds(points)][:count]


def _cells(side: int, dimension: int) -> np.ndarray:
    return (np.indices((side,) * dimension).reshape(dimension, -1).T + 0.5) / side


def _path(*corners: tuple[float, float], density: int = 20) -> np.ndarray:
    ends = np.array(corners, dtype=float)
    sides = [
        np.linspace(a, b, 1 + round(density * np.abs(b - a).sum()))
        for a, b in zip(ends, ends[1:], strict=False)
    ]
    return np.unique(np.vstack(sides).round(12), axis=0)


def _in_the_l(points: np.ndarray) -> np.ndarray:
    return (points[:, 0] < 0.5) | (points[:, 1] > 0.5)


INTERVAL = Domain(_cells(80, 1), np.array([[0.0], [1.0]]))
FROM_ZERO = Domain(_cells(80, 1), np.array([[0.0]]))
SQUARE = Domain(_cells(16, 2), _path((0, 0), (1, 0), (1, 1), (0, 1), (0, 0)))
ROD = Domain(_cells(16, 2), _path((1, 0), (0, 0), (0, 1), (1, 1)))  # time, then place
INFLOW = Domain(_cells(16, 2), _path((1, 0), (0, 0), (0, 1)))
L_SHAPE = Domain(
    _cells(20, 2)[_in_the_l(_cells(20, 2))],
    _path((0.5, 0.5), (1, 0.5), (1, 1), (0, 1), (0, 0), (0.5, 0), (0.5, 0.5), density=24),
    _in_the_l,
)


class Equation(NamedTuple):
    """operator · solution = source."""

    operator: Operator
    domain: Domain
    solution: Formula
    source: Formula = lambda x, *others: 0 * x


def _jump(points: np.ndarray) -> np.ndarray:
    return np.where(points[:, 0] < 0.4, 1.0, 10.0)


def _wedge(x: np.ndarray, y: np.ndarray, power: float) -> np.ndarray:
    return np.hypot(x, y) ** power * np.sin(power * (np.arctan2(y, x) % (2 * np.pi)))


def _modes(t: np.ndarray, x: np.ndarray) -> np.ndarray:
    return sum(np.exp(-0.1 * (k * np.pi) ** 2 * t) * np.sin(k * np.pi * x) / k for k in (1, 3))


EQUATIONS = {
    "Oscillator, three periods": Equation(Helmholtz(20), INTERVAL, lambda x: np.sin(20 * x + 1)),
    "Growth by a factor of e⁵": Equation(
        Gradient() - 5 * Identity(), FROM_ZERO, lambda x: np.exp(5 * x)
    ),
    "Boundary layer of width 1/30": Equation(
        Laplacian() - 30 * Gradient(), INTERVAL, lambda x: np.exp(30 * x - 30)
    ),
    "Inner layer of width 1/20": Equation(
        Laplacian() + (lambda points: 40 * np.tanh(20 * points[:, 0] - 12)) * Gradient(),
        INTERVAL,
        lambda x: np.tanh(20 * x - 12),
    ),
    "Flux through a tenfold jump in conductivity": Equation(
        _jump * Gradient(), FROM_ZERO, lambda x: np.minimum(x, 0.36 + x / 10), lambda x: 1 + 0 * x
    ),
    "Poisson on a square": Equation(
        Laplacian(),
        SQUARE,
        lambda x, y: np.sin(np.pi * x) * np.sin(2 * np.pi * y) + x * y,
        lambda x, y: -5 * np.pi**2 * np.sin(np.pi * x) * np.sin(2 * np.pi * y),
    ),
    "Helmholtz on a square": Equation(Helmholtz(10), SQUARE, lambda x, y: np.cos(6 * x + 8 * y)),
    "Heat in a rod": Equation(Heat(0.1), ROD, _modes),
    "Transport of a front": Equation(
        Operator({(1, 0): 1.0, (0, 1): 0.5}), INFLOW, lambda t, x: np.tanh(10 * x - 5 * t - 3)
    ),
    "Laplace on an L, singular at its corner": Equation(
        Laplacian(), L_SHAPE, lambda x, y: _wedge(x - 0.5, y - 0.5, 2 / 3)
    ),
    "Laplace on a square, singular on a side": Equation(
        Laplacian(), SQUARE, lambda x, y: _wedge(x - 0.5, y, 1 / 2)
    ),
    "Diffusion with a tenfold jump in its coefficient": Equation(
        _jump * Laplacian(),
        SQUARE,
        lambda x, y: (x - 0.4) ** 2 * np.where(x < 0.4, 1, 0.1) + 0.1 * x * y,
        lambda x, y: 2 + 0 * x,
    ),
}


class Result(NamedTuple):
    error: float  # the RMSE over the solution's range
    coverage: float  # of ±1.96 standard deviations
    width: float  # over the multiple of it that would hold the solution at just 95% of the queries
    warned: bool


def measure(equation: Equation, with_sensors: bool, seed: int) -> Result:
    (operator, domain, solution, source), rng = equation, np.random.default_rng(seed)
    queries, X = domain.draw(QUERIES, rng), domain.boundary
    truth, y = solution(*queries.T), solution(*X.T)
    if with_sensors:
        X = domain.draw(SENSORS, rng)
        y = solution(*X.T) + NOISE * np.ptp(truth) * rng.normal(size=SENSORS)
    known = Observations(operator, domain.inside, lambda points: source(*points.T))
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = PIKSRegressor().fit(X, y, observations=known)
        mean, std = model.predict(queries, return_std=True)
    misses = np.abs(mean - truth) / (1.96 * std)
    warned = any(each.category is ResidualWarning for each in caught)
    error, width = rmse(mean, truth) / np.ptp(truth), 1 / np.quantile(misses, 0.95)
    return Result(error, float(np.mean(misses <= 1)), width, warned)


def rows(seed: int) -> Iterator[list[str]]:
    for name, equation in EQUATIONS.items():
        row = [name]
        for with_sensors in (False, True):
            error, coverage, width, warned = measure(equation, with_sensors, seed)
            row += [f"{error:.0e}{' (warned)' * warned}", f"{coverage:.0%}", f"{width:.1f}"]
        yield row


def main(*arguments: str) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks equations", description=__doc__)
    parser.parse_args(arguments)
    header = ["Equation", "Error", "Coverage", "Width", "Error, sensors", "Coverage", "Width"]
    publish("equations", header, rows(REPORTED_SEED))
