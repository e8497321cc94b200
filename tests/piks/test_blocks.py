import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib import use_backend
from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import Gradient, Heat, Helmholtz, Laplacian, Operator
from reprolib.piks import derivative_block

SCALES = [0.7, 1.3]
CASES = [
    (Matern(1.5, SCALES), Gradient()),
    (Matern(2.5, SCALES, 2.0), Heat(0.3)),
    (Matern(3.5, SCALES), Operator([{(1, 2): 1.0, (0, 0): -2.0}, {(1, 0): 0.5}])),
    (Matern(4.5, SCALES), Operator({(3, 1): 1.0})),
    (Gaussian(SCALES), Helmholtz(2.0)),
]


def mpmath_block(kernel, operator, x, z):
    """Differentiate the Bessel function's series numerically, in 40 digits."""

    def k(h0, h1):
        r = mpmath.hypot(h0 / SCALES[0], h1 / SCALES[1])
        if isinstance(kernel, Gaussian):
            return mpmath.exp(-(r**2) / 2)
        nu = mpmath.mpf(kernel.nu)
        t = mpmath.sqrt(2 * nu) * r
        return 2 ** (1 - nu) / mpmath.gamma(nu) * t**nu * mpmath.besselk(nu, t) if t else 1

    def entry(first, second):
        return sum(
            c * d * (-1) ** sum(b) * mpmath.diff(k, tuple(x - z), np.add(a, b).tolist())
            for a, c in first
            for b, d in second
        )

    components = operator.components(2)
    with mpmath.workdps(20):
        return kernel.variance * np.array(
            [[float(entry(first, second)) for second in components] for first in components]
        )


@pytest.mark.parametrize(("kernel", "operator"), CASES)
@pytest.mark.parametrize("offset", [(0.4, -0.9), (1e-8, 2e-8), (0.0, 0.0)])
def test_blocks_equal_mpmath_derivatives(kernel, operator, offset):
    x, z = np.array(offset), np.zeros(2)
    expected = mpmath_block(kernel, operator, x, z)
    block = derivative_block(kernel, [x], [z], operator, operator)
    np.testing.assert_allclose(block, expected, atol=1e-13 * np.abs(expected).max())


@pytest.mark.parametrize("gap", [0.0, 1e-300, 1e-16, 1e-8, 1e-4])
def test_mixed_derivative_is_continuous_at_its_known_value(gap):
    block = derivative_block(Matern(2.5, 0.8), [[gap]], [[0.0]], Gradient(), Gradient())
    assert block[0, 0] == pytest.approx(5 / (3 * 0.8**2), rel=1e-15 + 12 * gap**2)


@pytest.mark.parametrize("kernel", [Matern(0.5), Matern(4.5), Gaussian()])
def test_compiled_exponential_equals_numpys_over_its_range(kernel):
    X = np.geomspace(1e-3, 1e3, 700)[:, None]
    block, expected = derivative_block(kernel, [[0.0]], X - X[0]), kernel(X[:1], X)
    np.testing.assert_allclose(block, expected, rtol=2e-13, atol=1e-290)


@pytest.mark.parametrize(("kernel", "operator"), CASES)
def test_blocks_vanish_at_any_far_distance(kernel, operator):
    assert not derivative_block(kernel, [[1e200, -1e200]], [[0.0, 0.0]], operator, operator).any()


def test_a_rough_kernel_is_refused_with_the_smoothness_needed():
    with pytest.raises(ValueError, match="order 2 needs a Matérn kernel with nu > 2.*nu=2.5"):
        derivative_block(Matern(1.5), [[0.0]], [[1.0]], Laplacian())


@given(st.sampled_from(CASES), st.integers(0, 2**32), st.floats(-9, 1))
def test_derivative_gram_matrices_are_positive_semidefinite(case, seed, log_spread):
    kernel, operator = case
    X = 10**log_spread * np.random.default_rng(seed).normal(size=(8, 2))
    matrix = derivative_block(kernel, X, X, operator, operator)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-14 * matrix.max())
    assert np.linalg.eigvalsh(matrix)[0] > -1e-13 * matrix.max()


@pytest.mark.parametrize(("kernel", "operator"), [*CASES, (PeriodicMatern(4, 2), Heat())])
def test_fused_device_blocks_equal_the_compiled_loops(kernel, operator, cupy):
    Z = np.random.default_rng(0).normal(size=(300, 2))
    X = np.vstack([Z[:3], Z[:2] + 1e-8, [[50.0, -1e4]]])
    for left in (None, operator):
        expected = derivative_block(kernel, X, Z, left, operator)
        with use_backend("cupy"):
            block = derivative_block(kernel, cupy.asarray(X), Z, left, operator)
        np.testing.assert_allclose(block.get(), expected, atol=1e-9 * np.abs(expected).max())
