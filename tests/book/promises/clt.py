"""What "Try this" promises in the first paper's chapters."""

import numpy as np
from pytest import approx

from tests.book.promises.harness import promise


@promise(
    "clt/perturbation",
    "Release the pendulum near the top, with `angle` 3.1. Small pushes then matter far more, and "
    "the limit needs a larger $n$.",
    angle=3.1,
)
def released_near_the_top(after, before):
    assert after.sensitivity > 5 * before.sensitivity
    assert after.sizes[0] > before.sizes[0]
    assert after.verdict("clt:prop-2.1") == "confirmed"


@promise(
    "clt/perturbation",
    "Raise `horizon` to 50. The default friction brings the pendulum almost to rest, and the "
    "deviation of the angle settles near 1: the perturbation has moved the resting point.",
    horizon=50,
)
def at_rest(after):
    assert abs(after.unperturbed[-1]).max() < 0.05
    assert after.scaled[-1, -3:, after.ANGLE] == approx(1, abs=0.1)


@promise(
    "clt/kernel_flow",
    "With `length_scale` 2 the inputs almost coincide in the kernel's eyes, and the Hessian comes "
    "close to its bound.",
    length_scale=2,
)
def inputs_coincide(after, before):
    assert 0.95 < after.logistic_norms.max() / after.curvature_bound <= 1
    assert before.logistic_norms.max() / before.curvature_bound < 0.6


@promise(
    "clt/kernel_flow",
    "With `horizon` 0.1 the three predicted spreads lie almost on top of each other. The remainder "
    "still tells the sign, because it compares the equations on the same sample.",
    horizon=0.1,
    cheaper={"replicates": 100},
)
def short_horizon(after):
    for wrong, _ in (after.printed, after.undamped):
        assert wrong.sd([0.25]) == approx(after.flow.sd([0.25]), rel=0.02)
    first, *_, last = after.remainders.mean(axis=0)
    printed_first, *_, printed_last = after.printed_remainders.mean(axis=0)
    assert last < first / 5 and printed_last > printed_first / 1.5


@promise(
    "clt/least_squares",
    "With `noise` 10 the scatter of $Y$ drowns the fluctuation of $B$, and the grey curves for the "
    "spread fall almost on the limit law.",
    noise=10,
)
def loud_noise(after, before):
    assert after.no_b_sd == approx(after.sd, rel=0.02)
    assert before.no_b_sd != approx(before.sd, rel=0.2)


@promise(
    "clt/least_squares",
    r"With `kappa_squared` 1 the printed $\sigma_B^2$ becomes a valid upper bound, though it is "
    "still not the value.",
    kappa_squared=1,
)
def unit_kernel(after, before):
    assert after.sigma_b < 0.9 * after.kappa_squared
    assert before.sigma_b > before.kappa_squared


@promise(
    "clt/kernel_flow_bands",
    "With `time` 300 the bias has nearly gone and the bands are wider, so they cover the truth "
    "too.",
    time=300,
)
def long_time(after, before):
    def truth_and_variance(simulate, loss):
        result = simulate(loss, loss, 30, 400)
        return result["truth"].mean(), result["variance"].mean()

    for loss in after.populations:
        covered, variance = truth_and_variance(after.simulate, loss)
        covered_before, variance_before = truth_and_variance(before.simulate, loss)
        assert covered > 0.88 and covered_before < 0.6
        assert variance > 1.5 * variance_before


@promise(
    "clt/boosting_trees",
    "Set `beta` to 0. The tree is then totally random, and the density is that of the proposals.",
    beta=0,
)
def totally_random(after):
    assert after.density == approx(1)
    assert after.verdict("clt:prop-5.2") == "confirmed"


@promise(
    "clt/boosting_trees",
    "Raise `beta` to 50. The forest steepens around the best cut and its norm grows, but $K$ keeps "
    "the density of the cuts bounded.",
    beta=50,
    cheaper={"replicates": 100},
)
def sharper_softmax(after, before):
    assert abs(after.slope).max() > abs(before.slope).max()
    assert after.norm > before.norm
    assert after.density.max() <= after.n_candidates


@promise(
    "clt/boosting_flow",
    "Raise `beta` to 20 and `n_candidates` to 5. The trees agree more with each other, and the "
    "chains scatter less.",
    beta=20,
    n_candidates=5,
    cheaper={"replicates": 60},
)
def trees_agree(after, before):
    assert after.distance.mean() < 0.9 * before.distance.mean()


@promise(
    "clt/boosting_flow",
    "In the table's cell, set `power` to 0.1. The norm then settles without a cap, although (29) "
    "still fails: the condition is sufficient, and not necessary.",
    edits={"power, smallest = 0.4,": "power, smallest = 0.1,"},
)
def milder_singularity(after):
    rises = np.diff(after.uncapped)
    assert (rises[1:] < rises[:-1] / 2).all() and rises[-1] < 0.01 * after.uncapped[-1]


@promise(
    "clt/boosting_large_samples",
    "Set `alpha` to 0.5. Small leaves are then common. The flow still converges, but its squared "
    "error falls more slowly than $1 / n$.",
    alpha=0.5,
    cheaper={"replicates": 120},
)
def small_leaves_are_common(after):
    slope, std_error = after.checks.fit_slope(after.lengths, after.errors["the flow"])
    assert -1 + 2 * std_error < slope < -0.25


@promise(
    "clt/boosting_large_samples",
    r"Set `beta` to 0. Then $\Psi_2 = 1$ and only the leaf's own ratio is left, but the control is "
    "still rejected.",
    beta=0,
    cheaper={"replicates": 10},
)
def only_the_ratio(after):
    assert after.psi_2 == approx(1)
    assert after.verdict("clt:lem-a.2") == "confirmed"


@promise(
    "clt/boosting_fluctuations",
    "Set `p` to 0.05 in the experiment's cell. With a rare class the remainder is five times "
    "larger, so the expansion needs more data.",
    edits={"p = 0.2\n": "p = 0.05\n"},
)
def rare_class(after, before):
    assert after.remainder.mean() / before.remainder.mean() == approx(5, abs=0.5)
    assert after.verdict("clt:rem-4.10") == "confirmed"


@promise(
    "clt/boosting_fluctuations",
    "Set `alpha` to 0.25. The verdict becomes `not-applicable`, the envelope flares at both ends, "
    "and the simulation stops matching it there. [The open case](boosting_small_alpha.ipynb) "
    "explores why.",
    alpha=0.25,
    cheaper={"replicates": 100},
)
def lopsided_cuts(after):
    assert after.verdict("clt:thm-4.8") == "not-applicable"
    sd = after.limit.sd()[-1]
    ratio = after.errors[:, -1].std(axis=0) / sd
    assert (sd[[0, -1]] > 2 * sd[20]).all()
    assert (abs(ratio[[0, -1]] - 1) > 0.3).all() and ratio[20] == approx(1, abs=0.25)


@promise(
    "clt/boosting_gamma_max",
    "Lower `replicates` to 2,000. The deepest tails then rest on a handful of leaves, and the "
    "errors spread beyond the band. The allowance grows with them, so the verdict "
    "is `inconclusive`.",
    replicates=2000,
)
def few_leaves(after):
    assert abs(after.measured / after.predicted - 1).max() > 0.05
    assert after.verdict("clt:rem-4.11") == "inconclusive"


@promise(
    "clt/boosting_gamma_max",
    r"Lower `alpha` to 1.1. The range closes in on $\gamma = 1$, and the norms converge more "
    "slowly.",
    alpha=1.1,
)
def narrow_range(after, before):
    assert abs(after.inside_range - 1).max() < 0.1 < abs(before.inside_range - 1).max()
    deepest_share = after.gains[:, 0] / after.squared_norms
    assert (deepest_share > before.gains[:, 0] / before.squared_norms).all()


@promise(
    "clt/boosting_gamma_max",
    "With `alpha` 1 it is empty, and the verdict is `not-applicable`: that is "
    "[the open case](boosting_small_alpha.ipynb).",
    alpha=1,
    cheaper={"replicates": 2000},
)
def empty_range(after):
    assert after.verdict("clt:lem-5.7") == "not-applicable"


@promise(
    "clt/boosting_small_alpha",
    r"In `cases`, put `alpha + 0.99` for `alpha + 0.7`. So close to $1 + \alpha$, the integral "
    "converges too slowly for our cutoff, and misses over a third of its closed form.",
    edits={"alpha + 0.7": "alpha + 0.99"},
)
def nearly_divergent(after):
    for (alpha, gamma), ratio in zip(after.cases, after.ratios, strict=True):
        assert (ratio < 2 / 3) == (gamma > alpha + 0.9)


@promise(
    "clt/boosting_small_alpha",
    "Move `interior` to 0.01. The rate there is still ½: only the boundary itself is different.",
    interior=0.01,
    cheaper={"replicates": 100},
)
def near_the_boundary(after):
    rates, std_errors = after.inside_rates
    assert (abs(rates - 0.5) < 5 * std_errors).all()
    assert after.boundary_rates[0].min() < 0.2


@promise(
    "clt/boosting_bands",
    "Raise `points` to 1,000. A simultaneous band must then hold at more points, so it widens, "
    "while the pointwise band stays about as wide.",
    points=1000,
)
def more_points(after, before):
    many = after.one_fit(np.random.default_rng(0), "squared", 1, after.n_small)
    few = before.one_fit(np.random.default_rng(0), "squared", 1, before.n_small)
    assert many["simultaneous"].mean() > 1.1 * few["simultaneous"].mean()
    assert many["pointwise"].mean() == approx(few["pointwise"].mean(), rel=0.05)
