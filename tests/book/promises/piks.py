"""What "Try this" promises in the second paper's chapters."""

import numpy as np

from tests.book.promises.harness import promise


@promise(
    "piks/closed_forms",
    "Raise `m` to 200. The Gram system is then larger than the 81 features, and the two forms "
    "still agree. The fit comes closer to the target, apart from the constant, which the "
    "Laplacian cannot see.",
    m=200,
)
def more_derivatives(after, before):
    assert len(after.K_ZZ) > len(after.w_star) == 81
    assert after.verdict("piks:lem-a.2") == "confirmed"
    seen = after.torus.spectrum.tau > 0
    assert seen.sum() == 80
    visible_error = after.torus.spectrum.mu * seen
    closer = visible_error @ (after.w_hat - after.w_star) ** 2
    assert closer < visible_error @ (before.w_hat - before.w_star) ** 2 / 2


@promise(
    "piks/error_bound",
    r"Set `small_variance` to 1. In the test of Lemma A.7, neither $\Delta_V$ nor the corrected "
    "bound moves, although the kernel is a hundred million times larger.",
    small_variance=1,
    cheaper={"replicates": 30},
)
def the_kernels_scale_does_not_matter(after, before):
    assert after.small_variance / before.small_variance == 1e8
    np.testing.assert_allclose(after.response, before.response, rtol=1e-6)
    np.testing.assert_allclose(after.response_limit, before.response_limit, rtol=1e-9)


@promise(
    "piks/capacity",
    "Set `dimension` to 6. The visible trace of the full Laplacian then grows as a power, "
    "because $d > 2q$.",
    dimension=6,
)
def the_visible_trace_grows_as_a_power(after, before):
    def exponent(ridges, traces):
        return np.polyfit(-np.log(ridges[-5:]), np.log(traces[-1, -5:]), 1)[0]

    assert abs(exponent(after.ridges, after.visible) - (6 - 4) / (2 * (after.s - 2))) < 0.002
    assert exponent(before.ridges, before.visible) < 0.015  # a logarithm


@promise(
    "piks/learning_rates",
    "Raise `smoothness` to 6. The Sobolev and saturated exponents draw together, so derivatives "
    "gain less.",
    smoothness=6,
)
def a_smoother_kernel_gains_less(after):
    plain, saturated = after.predict(after.plain_ridge)[0], after.predict(after.critical)[0]
    gain = np.diff(np.log(plain / saturated)) / np.diff(np.log(after.huge)) / 2
    at_four = 1 / (2 * (1 + 1 / 8)) - 1 / (2 * (1 + 1 / 4))
    assert abs(gain - (after.sobolev_rate - after.saturated_rate)) < at_four / 10
    assert 0 < gain < 0.8 * at_four


@promise(
    "piks/learning_rates",
    "Raise `derivative_noise` to 100 instead: the error curves move, but no limiting exponent "
    "does.",
    derivative_noise=100,
)
def noise_moves_no_exponent(after, before):
    for path in (after.limited, after.critical):
        noisy = after.predict(path, after.sizes, after.torus.spectrum)[0]
        assert noisy[0] > 1.1 * before.predict(path, after.sizes, after.torus.spectrum)[0][0]
        ratio = after.predict(path)[0] / before.predict(path)[0]
        assert abs(np.diff(np.log(ratio)) / np.diff(np.log(after.huge)) / 2) < 0.002


@promise(
    "piks/saturation",
    "Raise `derivative_noise` to 4, which doubles it. Every star moves to the right by a factor "
    "of up to four, and the main example's exponent stays at 1.",
    derivative_noise=4,
)
def the_stars_move_right(after, before):
    moved = after.measured / before.measured
    assert (moved > 1).all() and (moved < 4.05).all() and moved.max() > 3.5
    lattice = after.theory.torus_spectrum(2, 4, axes=1)
    early, late = (
        after.theory.saturation_threshold(lattice, n, after.noises, after.excess)
        for n in (1e14, 1e18)
    )
    assert abs(np.log10(late / early) / 4 - 1) < 0.02


@promise(
    "piks/saturation",
    "Set `derivative_noise` to 20, and the diamond for $n = 100$ lies to the left of its star: "
    "the paper's threshold is an order of growth, without its constant.",
    derivative_noise=20,
)
def the_papers_threshold_comes_first(after):
    assert after.sizes[0] == 100 and after.critical[0] < after.measured[0]


@promise(
    "piks/experiments",
    "Raise `gradient_noise` to 0.3. The curves of Figure 2 then need many more gradients to "
    "level off, which is why the authors kept that noise low.",
    gradient_noise=0.3,
    cheaper={"replicates": 60},
)
def noisy_gradients_level_off_later(after, before):
    def levels_off(curves, oracle, counts):
        """The first m that comes within a fifth of σ²/n of the oracle, for the largest n."""
        excess = (curves - oracle).mean(axis=0)[-1]
        return counts[excess < 0.2 * after.noise**2 / after.sizes[-1]][0]

    noisy = levels_off(after.curves, after.oracle, after.counts)
    assert noisy >= 10 * levels_off(before.curves, before.oracle, before.counts)


@promise(
    "piks/solvers",
    "Lower `m` to 100. The gradients then gain less, and the exact solver's line rises. Fewer "
    "centres are enough to reach it.",
    m=100,
    cheaper={"replicates": 30, "many": 1000},
)
def fewer_gradients_need_fewer_centres(after, before):
    def enough(errors):
        near = errors["nystrom"].mean(axis=0) < 1.1 * errors["exact"].mean()
        return after.centres[near][0]

    assert after.gain < before.gain
    assert after.errors["exact"].mean() > 1.5 * before.errors["exact"].mean()
    assert enough(after.errors) < enough(before.errors)
