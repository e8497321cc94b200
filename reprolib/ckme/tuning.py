"""The rules behind ``"auto"`` and ``standardize``, from a sample of the rows, on the host."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from reprolib._core.copies import originals
from reprolib._core.inputs import InputMap
from reprolib._core.migration import retired_class
from reprolib._core.stored import record
from reprolib._core.validation import check_flag, is_auto, location_and_scale
from reprolib.ckme.adaptive import AdaptiveRule, pulled_in
from reprolib.ckme.conditions import require_conditions
from reprolib.ckme.loops import survey
from reprolib.ckme.metrics import Euclidean, FunctionMetric, Metric
from reprolib.ckme.reservoir import pilot_size
from reprolib.ckme.schedules import Schedule, ScheduleLike, TunedSchedule, evaluate
from reprolib.ckme.smoothers import Smoother, SmootherLike
from reprolib.ckme.update import Rule, along_widest

_CENTRES = 128  # of the sample's points, from which distances are surveyed
_HOLDOUTS = 1024, 256  # the second for a metric that costs a Python call for each pair
_COMPONENTS = 4  # of a vector output, that take part in the tuning
_TRIMMED = 2  # outputs at either end take the next one's value, so that no scale is shaped to them
_STEPS, _FINEST = 16, 0.3  # the search ends after so many steps, or once they are all this short
_COUNTS, _LEAST = 1.0, -1.0  # θ where a column starts to count, and where it is all but ignored
_CORES = 2.0, 16.0  # for a model, and for a stream, where sorted rows run far past the sample
_WIDEST = 0.95  # the share of a sample's windows that a stream's widest one matches
Warp = retired_class(__name__, "Warp")  # pickles of the first layout look for it here


@record
@dataclass(frozen=True, eq=False)
class Options:
    """The checked arguments that decide a rule."""

    metric: Metric
    smoother: Smoother
    schedule: Schedule | None  # None if it is left to the data
    standardize: bool
    check_conditions: bool

    @classmethod
    def of(
        cls, metric: Metric, K: SmootherLike, schedule: ScheduleLike, standardize: bool, check: bool
    ) -> Self:
        """From the user's arguments, where the smoother K and the schedule may be ``"auto"``."""
        flags = check_flag("standardize", standardize), check_flag("check_conditions", check)
        if isinstance(schedule, str) and schedule == "auto":
            return cls(metric, Smoother("epanechnikov" if is_auto(K) else K), None, *flags)
        smoother = Smoother("gaussian" if is_auto(K) else K)
        evaluate(schedule, np.ones(1))
        if check:
            require_conditions(smoother, schedule)
        return cls(metric, smoother, schedule, *flags)

    @property
    def by_column(self) -> bool:
        return self.standardize and type(self.metric) is Euclidean


def fix_rule(options: Options, schedule: Schedule, X: np.ndarray) -> Rule:
    """The rule for a schedule of the user's, in units that the first rows of X set."""
    X, inputs = X[: pilot_size(len(X))], InputMap(farthest=np.inf)
    if options.by_column:
        inputs = replace(InputMap.standardising(X), holds=False)
    spread, reach = _spread_and_reach(options.metric, inputs(X))
    unit = spread / np.sqrt(2) if options.standardize and not options.by_column else 1.0
    return Rule(options.metric, options.smoother, schedule, inputs, unit or 1.0, reach)


def _spread_and_reach(metric: Metric, X: np.ndarray) -> tuple[float, float]:
    """The root mean square distance, and the greater of that and twice the widest gap.

    A gap runs from a centre to its nearest other point. A repeated point is one centre. Distances
    over ten times the usual ones belong to outliers, and do not count.
    """
    firsts = {row.tobytes(): i for i, row in reversed(list(enumerate(X)))}
    points = metric.coordinates(X)
    d2 = metric.squared(points[sorted(firsts.values())[:_CENTRES]], points)
    if not np.isfinite(d2.mean()):
        raise ValueError("the distances between rows of X overflow; rescale X")
    if not d2.any():
        return 0.0, 0.0
    limit = 100 * np.quantile(d2[d2 > 0], 0.8)
    nearest = d2.min(axis=1, where=d2 > 0, initial=np.inf)
    square, gap = d2.mean(where=d2 <= limit), nearest.max(where=nearest <= limit, initial=0)
    return float(np.sqrt(square)), float(np.sqrt(max(square, 4 * gap)))


def tune(options: Options, X: np.ndarray, values: np.ndarray, stream: bool) -> AdaptiveRule:
    """The rule that best predicts a sample's ``values`` (m, k), for a model or a ``stream``.

    Column c has the squared scale exp(θ_c) / m. θ minimises ½ log(error) for each held-out row,
    plus a price on its size. A row is held out together with its near copies. In any other metric
    there is one θ, for the distance.
    """
    m, metric, by_column = len(X), options.metric, options.by_column
    rows = np.random.default_rng(0).permutation(m)  # so that the first are a sample too
    X, values = X[rows], values[rows]
    groups, targets = originals(X, values), _targets(values, law=not stream)
    jitter = abs(X - X[groups]).max(axis=0)
    inputs = InputMap.standardising(X, jitter) if by_column else InputMap()
    spread, reach = _spread_and_reach(metric, inputs(X[:_CENTRES]))
    distinct = np.flatnonzero(groups == np.arange(m))
    held = distinct[: _HOLDOUTS[isinstance(metric, FunctionMetric) and not metric.pairwise]]
    own = groups[held] if len(distinct) > 1 else -np.ones(1, int)
    # Among more columns, more will seem to help by chance.
    price, core = 3 - 2.5 / (X.shape[1] if by_column else 1), _CORES[stream]
    if by_column:
        points, known, spread = pulled_in(inputs(X), core), np.empty((0, 0)), 1.0
        theta = np.array([_first_guess(z, targets[distinct], price) for z in points[distinct].T])
        # Once a column's few levels are told apart, a larger scale is no more flexible.
        levels = 1 + (np.diff(np.sort(X, axis=0), axis=0) > jitter).sum(axis=0)
        free = _COUNTS + 1 + 3 * np.log(levels)
    else:
        points, spread, free = metric.coordinates(inputs(X)), spread or 1.0, np.full(1, np.inf)
        known, points = metric.squared(points[held], points) / spread**2, np.zeros((m, 1))
        eighth = np.sort(np.where(known > 1e-9, known, 1e9), axis=1)[:, min(8, m - 1) // 2]
        theta = np.log(m / 4 / np.median(eighth, keepdims=True).clip(None, 1))

    # Steps follow the gradient's sign alone, so that a rare flag moves as fast as any column.
    theta, steps, before = np.maximum(theta, _LEAST), np.ones(len(theta)), np.zeros(len(theta))
    for _ in range(_STEPS):
        squares = np.exp(theta) / m
        scaled = points * np.sqrt(squares)
        order, columns, both = along_widest(scaled, scaled[held])
        distances = squares[0] * known.take(order, axis=1) if len(known) else known
        sides = groups[order], own, targets.T.take(order, axis=1), targets[held]
        h2, counts, error, gradient = survey(*both, distances, *sides)
        slope = len(held) / 2 * gradient[columns.argsort()] / (error + 1e-12)
        signs = np.sign((slope + price * expit(theta - _COUNTS) * (theta < free)).round(6))
        steps *= np.where(signs * before < 0, 0.5, np.where(signs * before > 0, 1.2, 1))
        steps = np.minimum(steps, theta - _LEAST + 1)  # they must not grow against the floor
        move = np.maximum(-signs * steps, _LEAST - theta)
        theta, before = theta + move, signs
        if abs(move).max() < _FINEST:
            break

    # A window's weights sum to 1 / h², and in p dimensions their mean is 2 / (p + 2).
    dimension = metric.dimension(X.shape[1])
    dim = float(np.clip(np.median(2 * counts * h2 - 2), 1, dimension))
    unit = 1.0 if by_column else spread / np.sqrt(np.exp(theta[0]) / m)
    stretch, (usual, widest) = _stretch(options.smoother, dim), np.quantile(h2, [0.5, _WIDEST])
    # r ∝ h^dim for three decades below the sample's share. Then the full dimension secures (v).
    log_r = np.array([-207, -7, 0, 14]) - np.log(m * usual)
    log_h = np.array([-7 / dim - 200 / dimension, -7 / dim, 0, 14 / dim])
    log_h += np.log(unit * np.sqrt(stretch * usual))
    schedule = TunedSchedule(1.0, 1.0, 0.0, dim, options.smoother.peak(), log_r, log_h)
    schedule = replace(schedule, share=float(m ** (schedule.exponent - 1) / usual))
    if options.check_conditions and options.smoother.name is None:
        require_conditions(options.smoother, schedule)
    scales = np.sqrt(np.exp(theta) / m) if by_column else None
    shared = metric, options.smoother, schedule, inputs, float(unit), reach
    return AdaptiveRule(*shared, scales, core, stretch, float(stretch * unit**2 * widest))


def _first_guess(column: np.ndarray, targets: np.ndarray, price: float) -> float:
    """θ for a column on its own, from the running mean along it that predicts best."""
    m, order = len(column), column.argsort()
    column, targets, i = column[order], targets[order].T, np.arange(m)
    usual_gap = np.median(np.r_[np.diff(np.unique(column)[::16]), 1]) / 16  # past any replicates
    h = 2.1 / 2.0 ** np.arange(np.clip(-np.log2(usual_gap), 6, 40).round(), -1, -1)[:, None]
    low = np.minimum(column.searchsorted(column - h), np.maximum(i - 1, 0))
    high = np.maximum(column.searchsorted(column + h), np.minimum(i + 2, m))
    totals, counts = np.insert(targets.cumsum(axis=1), 0, 0, axis=1), high - low
    others = totals.take(high, axis=1) - totals.take(low, axis=1) - targets[:, None]
    errors = ((others / np.maximum(counts - 1, 1) - targets[:, None]) ** 2).sum(axis=(0, 2))
    freedom = (1 / counts).sum(axis=1)  # it grows as exp(θ / 3)
    best = np.argmin(m / 2 * np.log(errors + 1e-12) + 3 * price * np.log(freedom))
    sparsity = np.average(1 / counts[best], weights=(targets**2).sum(axis=0) + 1e-9)
    return float(np.log(0.75 * m * sparsity / h[best, 0] ** 2))


def _stretch(smoother: Smoother, dim: float) -> float:
    """The factor in h² at which K covers the share that Epanechnikov's does, and reaches as far."""
    t = 2 ** np.linspace(-20, 20, 641)
    if (heights := smoother(t)).max() <= 0:
        raise ValueError("smoother must be positive somewhere")
    dim = min(dim, 20)
    volumes = (1 - t**2).clip(0) @ t**dim, abs(heights) @ t**dim / heights.max()
    support = t[heights > 0][-1] * t[1] / t[0]
    return float(max((volumes[0] / volumes[1]) ** (1 / dim), 1 / support) ** 2)


def _targets(values: np.ndarray, law: bool) -> np.ndarray:
    """The outputs' leading components and, for their ``law``, their Gaussian feature at the mean.

    That feature responds to a change of spread, which leaves the conditional mean alone.
    """
    ends = min(_TRIMMED, len(values) // 50)
    values = values.clip(*np.sort(values, axis=0)[[ends, -1 - ends]])
    centre, scale = location_and_scale(values)
    z = (values - centre) / scale
    spread = 3 * np.exp(-0.5 * (z * z).mean(axis=1))
    if z.shape[1] > _COMPONENTS:
        left, sizes, _ = np.linalg.svd(z, full_matrices=False)
        z = left[:, :_COMPONENTS] * sizes[:_COMPONENTS]
    return np.ascontiguousarray(np.column_stack([z, spread]) if law else z)
