"""The rules behind ``"auto"``: the scaling and the schedule, from a pilot sample on the host."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from scipy.special import softmax

from reprolib._core.inputs import InputMap
from reprolib._core.migration import retired_class
from reprolib._core.sample import Sample
from reprolib._core.stored import record
from reprolib._core.validation import check_flag, is_auto, location_and_scale
from reprolib.ckme.conditions import require_conditions
from reprolib.ckme.drift import pilot_size
from reprolib.ckme.loops import fold_candidates
from reprolib.ckme.metrics import Euclidean, FunctionMetric, Metric
from reprolib.ckme.schedules import Schedule, ScheduleLike, TunedSchedule, evaluate
from reprolib.ckme.smoothers import Smoother, SmootherLike
from reprolib.ckme.update import Rule
from reprolib.ckme.warp import evened

_FADE_IN = 6  # the first sixth of a pilot has the widest windows, and counts less in a stream
_CENTRES = 128  # of the pilot's points, from which distances are surveyed
START_UP = 2.0  # observations within the bandwidth at small n
MEMORIES = (1.2, 3.5, 10.0, 40.0)
_TEMPERING = 0.3  # widens the average over candidates, since a leave-one-out minimum is noisy
_SPREAD_WEIGHT = 0.25  # of the error in the outputs' spread, beside that in their mean
_COMPONENTS = 4  # of a vector output, that take part in the tuning
_SLOW_HOLDOUTS = 256  # for a metric that costs a Python call for each pair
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
    summed: bool = False  # whether to tune for a stream's sums, and not for the recursion's steps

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


def pilot_weights(r: np.ndarray) -> np.ndarray:
    """The weights of a pilot's rows in a stream's sums: 1 / rₙ, less for the first wide windows."""
    m = r.shape[-1]
    return np.minimum(_FADE_IN * np.arange(1, m + 1) / m, 1) ** 2 / r


def fix_rule(options: Options, X: np.ndarray, values: np.ndarray) -> Rule:
    """The rule from the first rows of X and of ``values`` (n, k)."""
    metric, schedule, m = options.metric, options.schedule, pilot_size(len(X))
    X, values, inputs, unit = X[:m], values[:m], InputMap(farthest=np.inf), 1.0
    if by_column := options.standardize and type(metric) is Euclidean:
        # An automatic rule is fixed anew if a constant column starts to vary, so it can drop it.
        inputs = replace(InputMap.standardising(X), holds=schedule is None)
    # A repeated point counts as one centre, so that an atom does not set everyone's bandwidth.
    firsts = {row.tobytes(): i for i, row in reversed(list(enumerate(X)))}
    centres, points = sorted(firsts.values())[:_CENTRES], metric.coordinates(inputs(X))
    d2 = metric.squared(points[centres], points)
    spread, widest_gap = _spread_and_widest_gap(d2)

    if schedule is None:
        if by_column:
            inputs = evened(inputs, X, open_ended=options.summed)
            points = inputs(X)
            d2 = metric.squared(points[centres], points)
        profile = np.sqrt(np.median(np.sort(d2, axis=1)[:, 1:], axis=0))
        schedule = tune(options, Sample.of(points, values), profile, metric.dimension(X.shape[1]))
        if options.check_conditions and options.smoother.name is None:
            require_conditions(options.smoother, schedule)
    elif options.standardize and not by_column and spread > 0:
        unit = spread / np.sqrt(2)
    return Rule(metric, options.smoother, schedule, inputs, unit, max(spread, 2 * widest_gap))


def _spread_and_widest_gap(d2: np.ndarray) -> tuple[float, float]:
    """The root mean square distance, and the largest from a centre to its nearest other point.

    Distances over ten times the usual ones belong to outliers, and count in neither.
    """
    if not np.isfinite(d2.mean()):
        raise ValueError("the distances between rows of X overflow; rescale X")
    if not d2.any():
        return 0.0, 0.0
    limit = 100 * np.quantile(d2[d2 > 0], 0.8)
    nearest = d2.min(axis=1, where=d2 > 0, initial=np.inf)
    squares = d2.mean(where=d2 <= limit), nearest.max(where=nearest <= limit, initial=0)
    return float(np.sqrt(squares[0])), float(np.sqrt(squares[1]))


def tune(options: Options, pilot: Sample, profile: np.ndarray, dimension: int) -> TunedSchedule:
    """Choose a schedule's share and memory by leave-one-out error on the pilot.

    ``profile`` holds the distances from a typical point to all the others, in increasing order,
    and ``dimension`` is the full dimension of the space. A stream's sums forget nothing, so their
    memory is 1.
    """
    m, metric = len(pilot.X), options.metric
    dim = intrinsic_dimension(profile, dimension)
    # The search uses the cheapest smoother. A share of the inputs means the same for any other.
    search = _schedule(profile, Smoother("epanechnikov"), dim, dimension)
    unit = m ** (search.exponent - 1)  # the share that leaves one neighbour in reach at the end
    slow = isinstance(metric, FunctionMetric) and not metric.pairwise
    most = min(m, _SLOW_HOLDOUTS) if slow else m

    def average(neighbours: np.ndarray, holdouts: int) -> np.ndarray:
        """The mean of (neighbours, memory) by likelihood. Unlike the best, it is continuous."""
        grid = np.array(list(product(neighbours, [1.0] if options.summed else MEMORIES)))
        score = -0.5 * (np.log(grid[:, 0] / np.sqrt(m)) / 2) ** 2  # a prior, for small pilots
        if m > 2:
            candidates = [replace(search, share=unit * k, memory=memory) for k, memory in grid]
            score += _log_likelihoods(options, pilot, candidates, holdouts)
        return np.exp(softmax(score) @ np.log(grid))

    rough, _ = average(np.geomspace(0.5, m, 9), min(most, max(most // 4, 128)))
    neighbours, memory = average(rough * 1.5 ** np.arange(-3, 4), most).tolist()
    schedule = _schedule(profile, options.smoother, dim, dimension)
    return replace(schedule, share=unit * neighbours, memory=memory)


def intrinsic_dimension(profile: np.ndarray, dimension: int) -> float:
    """The p for which the k-th nearest point lies at a distance like k^(1/p)."""
    ranks = np.arange(1, len(profile) + 1)
    used = (ranks >= len(profile) ** 0.25) & (ranks <= len(profile) / 4) & (profile > 0)
    if used.sum() < 3:
        return float(dimension)
    slope = np.polyfit(np.log(ranks[used]), np.log(profile[used]), 1)[0]
    return float(1 / np.clip(slope, 1 / dimension, 1))


def _schedule(profile: np.ndarray, smoother: Smoother, dim: float, dimension: int) -> TunedSchedule:
    """A schedule whose table gives the share of the inputs that each bandwidth covers."""
    if not (profile > 0).any():
        profile = np.ones(1)
    h = np.geomspace(0.23 * profile[profile > 0][0], 7 * profile[-1], 96)
    peak = smoother.peak()
    if peak <= 0:
        raise ValueError("smoother must be positive somewhere")
    shares = np.maximum.accumulate(smoother(profile / h[:, None]).mean(axis=1) / peak)
    resolved = shares >= min(0.49 / len(profile), shares[-1])
    log_r, log_h = np.log(np.maximum(shares[resolved], 1e-300)), np.log(h[resolved])
    # Below what the pilot resolves, r ∝ h^dim for three decades. From there on it follows the
    # full dimension, which secures condition (v) even if the estimate is too low.
    for drop, power in (np.log(1e3), dim), (200, dimension):
        log_r, log_h = np.r_[log_r[0] - drop, log_r], np.r_[log_h[0] - drop / power, log_h]
    return TunedSchedule(1.0, 1.0, START_UP, dim, peak, log_r, log_h)


def _targets(values: np.ndarray) -> np.ndarray:
    """The outputs' leading components, and last their Gaussian feature at the mean.

    That feature responds to a change of spread, which leaves the conditional mean alone.
    """
    centre, scale = location_and_scale(values)
    z = (values - centre) / scale
    spread = np.exp(-0.5 * (z * z).mean(axis=1))
    if z.shape[1] > _COMPONENTS:
        left, sizes, _ = np.linalg.svd(z, full_matrices=False)
        z = left[:, :_COMPONENTS] * sizes[:_COMPONENTS]
    return np.ascontiguousarray(np.column_stack([z, spread]))


def _log_likelihoods(
    options: Options, pilot: Sample, candidates: list[TunedSchedule], count: int
) -> np.ndarray:
    """Gaussian scores of the errors at the first points, each left out with its copies."""
    m, targets, source, summed = len(pilot.X), _targets(pilot.y), pilot.originals, options.summed
    a, r, h = np.stack([schedule(np.arange(1, m + 1)) for schedule in candidates], axis=1)
    height = pilot_weights(r) if summed else candidates[0].peak * a / r
    slope = height / (h * h)
    holdouts = np.arange(1, count)  # the very first cannot be skipped
    if summed:  # a stream gives only means, so the denominator takes the place of the spread
        targets[:, -1] = 1.0
    first = 1e-12 * targets.mean(axis=0) if summed else targets[0]
    errors = np.zeros((len(candidates), targets.shape[1]))
    for block in np.split(holdouts, range(64, len(holdouts), 64)):
        d2 = options.metric.squared(pilot.X, pilot.X[block])
        d2[source[:, None] == source[block]] = np.inf
        estimates = np.tile(first[:, None], (len(candidates), 1, len(block)))
        fold_candidates(estimates, d2, targets, height, slope, float(not summed))
        if summed:
            estimates /= estimates[:, -1:]
        errors += ((estimates - targets[block].T) ** 2).sum(axis=2)
    errors = errors / len(holdouts) + 1e-12  # a constant output has no error at all
    log_error = np.log(errors[:, :-1].sum(axis=1)) + _SPREAD_WEIGHT * np.log(errors[:, -1])
    return -0.5 * _TEMPERING * len(holdouts) * log_error
