"""Tree kernels and their norms, against closed forms."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from reprolib.boosting.theory import (
    StumpKernel,
    Trees,
    leaf_kernel_diagonal,
    rkhs_norm,
    tree_kernel,
)

Z = np.array([0, 0.1, 0.45, 0.8, 1])


@pytest.mark.parametrize("alpha, K", [(0.5, 1), (1, 3), (4, 2)])
def test_unweighted_kernel_is_one_minus_the_chance_of_a_cut_between(alpha, K):
    G = stats.beta(alpha, alpha).cdf(Z)
    np.testing.assert_allclose(StumpKernel(alpha, 0, K)(Z), 1 - abs(G - G[:, None]), atol=1e-7)


def test_weighted_kernel_matches_a_double_integral_for_uniform_cuts():
    # With two candidates the mean weight given m is 2(2√m) + (1 − 2m)/√m.
    def weight(u):
        m = min(u, 1 - u)
        return 2 * np.sqrt(m) + 1 / np.sqrt(m)

    total = 2 * integrate.quad(weight, 0, 0.5)[0]
    expected = total - integrate.quad(weight, 0.1, 0.8, points=[0.5])[0]
    assert StumpKernel(1, 0.5, 2)(Z)[1, 3] == pytest.approx(expected, rel=1e-8)


def test_kernel_with_no_cutoff_is_exact_next_to_the_critical_exponent():
    # For two uniform cuts the weighted density is 2m^(1 − γ)/(1 − γ) + (1 − 2m)m^(−γ).
    gamma, m = 0.99, np.array([0, 1e-60, 1e-20, 0.3, 0.5])
    expected = (m ** (1 - gamma) + 2 * gamma * m ** (2 - gamma) / (2 - gamma)) / (1 - gamma)
    np.testing.assert_allclose(StumpKernel(1, gamma, 2, 0).cumulative(m), expected, rtol=1e-8)


def test_sampled_kernel_at_a_corner_matches_the_law_of_a_product_of_uniforms():
    z = np.array([[0, 0], [0.2, 0.4]])
    gram = tree_kernel(Trees(3, 1, alpha=1).propose(np.random.default_rng(0), 50_000, 2), z)

    def survives(cuts, x):
        return special.gammainc(cuts, -np.log(x)) if cuts else 1

    expected = sum(
        stats.binom.pmf(k, 3, 0.5) * survives(k, 0.2) * survives(3 - k, 0.4) for k in range(4)
    )
    np.testing.assert_allclose(gram.diagonal(), 1)
    assert abs(gram[0, 1] - expected) < 5 * np.sqrt(expected * (1 - expected) / 50_000)


def test_leaf_weights_give_two_to_the_depth_on_average():
    # Weighted by one over its volume, each leaf adds 1 to the integral of the diagonal.
    schemes = Trees(2, 1, alpha=20).propose(np.random.default_rng(0), 20)
    leaves, z = schemes.leaves(), (np.arange(500) + 0.5) / 500
    gram = tree_kernel(schemes, z, 1 / (leaves.upper - leaves.lower)[..., 0])
    assert gram.diagonal().mean() == pytest.approx(4, rel=0.01)


def test_norm_matches_the_sobolev_formula():
    z = np.linspace(0, 1, 401)
    norms = rkhs_norm([z**2, np.ones(401)], StumpKernel(1)(z))
    np.testing.assert_allclose(norms**2, [4 / 3 / 2 + 1 / 2, 2], rtol=1e-5)


def test_leaf_kernel_matches_closed_forms():
    z = np.array([1e-30, 1e-3, 0.3, 0.5, 0.9])
    np.testing.assert_allclose(leaf_kernel_diagonal(z, 1, 1), -np.log(z * (1 - z)), rtol=1e-8)
    np.testing.assert_allclose(leaf_kernel_diagonal(z, 2, 1), 3 * (1 - z) ** 2 + 3 * z**2, 1e-7)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="gamma"):
        StumpKernel(1, gamma=-1)
    with pytest.raises(ValueError, match="below alpha"):
        StumpKernel(1, gamma=1, cutoff=0)
    with pytest.raises(ValueError, match="unit cube"):
        StumpKernel(1)([2.0])
    with pytest.raises(ValueError, match="strictly between"):
        leaf_kernel_diagonal([0.0], 1, 1)
