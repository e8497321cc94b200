import numpy as np
import pytest
from numpy.testing import assert_allclose

from reprolib._core.integrate import gauss_legendre, rk4


def test_gauss_legendre_integrates_monomials_on_many_intervals():
    low, high = np.array([0.0, -1.0]), np.array([2.0, 3.0])
    nodes, weights = gauss_legendre(4, low, high)
    for power in range(8):
        exact = (high ** (power + 1) - low ** (power + 1)) / (power + 1)
        assert_allclose((weights * nodes**power).sum(axis=-1), exact, rtol=1e-13)


def test_rk4_has_order_four_on_the_logistic_equation():
    exact = 1 / (1 + 9 * np.exp(-3))
    coarse, fine = (
        rk4(lambda x: x * (1 - x), np.array(0.1), [3], step=step)[0] - exact for step in (0.1, 0.05)
    )
    assert coarse / fine == pytest.approx(16, rel=0.05)


def test_rk4_solves_an_oscillator_held_in_a_tuple_without_transfers(cupy):
    start, times = (cupy.ones(2), cupy.zeros(2)), [0, 0.33, 2]
    before = dict(getattr(cupy, "transfers", {}))
    position, speed = rk4(lambda state: (state[1], -state[0]), start, times, step=0.01)
    assert dict(getattr(cupy, "transfers", {})) == before
    assert_allclose(position.get()[:, 0], np.cos(times), atol=1e-9)
    assert_allclose(speed.get()[:, 1], -np.sin(times), atol=1e-9)


def test_rk4_refuses_times_that_go_back():
    with pytest.raises(ValueError, match="times must increase"):
        rk4(lambda x: x, np.ones(1), [1, 0.5], step=0.1)
