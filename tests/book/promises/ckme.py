"""What "Try this" promises in the third paper's chapters."""

import numpy as np
from scipy.special import beta

from tests.book.promises.harness import promise


@promise(
    "ckme/embeddings",
    r"Change the exponent in `slow` from 0.7 to 0.4. Then $\sum a_n^2$ is infinite, so the "
    "ceiling no longer vanishes and that check fails. The mean squared error still falls, like "
    "$a_n$: convergence in the mean does not need the second sum.",
    edits={"return n**-0.7": "return n**-0.4"},
    cheaper={"replicates": 100},
)
def squared_steps_without_a_finite_sum(after):
    assert not after.vanishes("n^−0.7").passed
    early, late = after.curves["n^−0.7"].at([1e3, 1e5]).mean
    assert abs(np.log(late / early) / np.log(100) + 0.4) < 0.02


@promise(
    "ckme/embeddings",
    "Lower `noise` to 0.1. The feature of the mean then approaches the mean of the feature, and "
    "the control's miss shrinks more than tenfold. So does its sampling error, and it is "
    "still rejected.",
    noise=0.1,
    cheaper={"replicates": 200},
)
def the_feature_of_the_mean(after, before):
    feature = after.embedding(after.means)
    assert np.abs(feature - after.truth).max() < np.abs(feature - before.truth).max() / 4
    name = "split at the mean's feature, the two terms add up to the error"
    quiet, loud = after.check("ckme:lem-4", name), before.check("ckme:lem-4", name)
    assert abs(quiet.measured) < abs(loud.measured) / 10
    assert quiet.tolerance < loud.tolerance / 10 and not quiet.passed


@promise(
    "ckme/local_averaging",
    "Raise `epsilon` to 0.8. The recursion's bandwidth then shrinks so slowly that condition 3 "
    "is nowhere near its limit at the simulated sizes. Only the exact curve shows it vanishing.",
    epsilon=0.8,
)
def a_slow_bandwidth(after):
    *simulated, _, last = after.exact["recursion", "far weight"]
    assert min(simulated) > 0.5 and last < 1e-6


@promise(
    "ckme/local_averaging",
    r"Give `radon` the density $\lvert x\rvert^{-1/4}$. It is unbounded, yet the measure is "
    "Radon, and the distance vanishes.",
    edits={"best_tent(lambda t: 1),": "best_tent(lambda t: t**-0.25),"},
)
def an_unbounded_radon_density(after):
    cost = 2 * beta(3 / 4, 3) * after.widths ** (3 / 4)  # the integral of the squared tent
    np.testing.assert_allclose(after.radon, cost / (1 + cost), rtol=1e-6)
    assert after.verdict("ckme:thm-21") == "confirmed"


@promise(
    "ckme/recursion",
    "Set `x` to 0.1, the first input. Then $w_1 = 1$, and the two formulas agree. The verdict "
    "becomes `inconclusive`, since that query cannot tell them apart.",
    edits={"x = 0.8": "x = 0.1"},
)
def a_query_at_the_first_input(after):
    assert after.w[0] == 1
    np.testing.assert_allclose(after.printed, after.corrected)
    assert after.verdict("ckme:eq-49") == "inconclusive"


@promise(
    "ckme/recursion",
    "In `valid`, take $h_n = n^{-0.45}$, which is smaller than $r_n$. Condition (v) then fails, "
    "yet the error still vanishes: the steps are larger than $1/n$ by just enough to make up the "
    "lost mass.",
    edits={"n**-0.35": "n**-0.45"},
    cheaper={"replicates": 5},
)
def larger_steps_make_up_for_small_balls(after):
    a, r, h = after.valid(1e20)
    assert h / r < 0.11 and np.isclose(a * h / r, 1e-20, rtol=1e-9, atol=0)
    assert after.vanishes("valid").passed


@promise(
    "ckme/input_spaces",
    "Widen the hyperbolic disc, with a `reach` of 6. The constant grows exponentially, to over "
    "30, and is still attained. That is why Corollary 14 uses the lemma only near a point.",
    edits={"reach = 2": "reach = 6"},
)
def a_wider_hyperbolic_disc(after):
    assert after.C > 30 and np.isclose(after.short_on_rim, after.C, rtol=1e-4)
    assert after.verdict("ckme:lem-32") == "confirmed"


@promise(
    "ckme/input_spaces",
    "In `on_a_surface`, change the dimension 2 to 3. The sphere's density is low, so there the "
    "wider bandwidth helps at these sizes.",
    edits={"(name, 2)": "(name, 3)"},
    cheaper={"replicates": 10},
)
def the_spheres_ambient_dimension(after, before):
    assert after.sphere.curvature == 1
    wider, own = (exact["sphere"].at(after.LONG).mean for exact in (after.exact, before.exact))
    assert (wider < own).all()


@promise(
    "ckme/rates",
    "Raise `mass` to 0.5. The start-up region leaves the map, because the variance exponent is "
    "always below 1.",
    mass=0.5,
)
def no_start_up_region(after):
    start_up, variance, bias = after.theory.rate_exponents(*np.transpose(after.cells), after.mass)
    assert (variance < start_up).all()
    others = np.minimum(variance, bias)
    assert np.abs(after.map_slopes - others)[after.clear].max() < 0.02


@promise(
    "ckme/rates",
    "Set `length` to 3. Then $2c$ is above the variance exponent, the stall is gone, and the "
    "finding no longer applies.",
    length=3,
    cheaper={"replicates": 120},
)
def no_stall_on_a_short_interval(after):
    early, late = after.printed_error(after.length, [1e20, 1e22])
    assert abs(np.log10(early / late) / 2 - (1 + 0.2) / 2) < 0.01
    assert after.verdict("ckme:units") == "not-applicable"
