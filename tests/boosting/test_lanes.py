import numba
import numpy as np

from reprolib.boosting.lanes import LANES, add_up, aligned_zeros, fill, load, store


def test_vector_arithmetic_matches_numpy():
    @numba.njit
    def formula(rows):
        a, b = load(rows, (0, 3)), load(rows, (1, 0))
        c = fill(2)
        c += (a < b) * (1 - a) / b + a * 0.5
        store(rows, (2, 1), c)
        return add_up(c)

    rows = np.random.default_rng(0).uniform(1, 2, (3, LANES + 3)).astype(np.float32)
    a, b, after = rows[0, 3:], rows[1, :LANES], rows.copy()
    expected = 2 + (a < b) * (1 - a) / b + a / 2
    after[2, 1 : LANES + 1] = expected
    np.testing.assert_allclose(formula(rows), expected.sum(), rtol=1e-5)
    np.testing.assert_allclose(rows, after, rtol=1e-6)


def test_arrays_start_on_a_cache_line():
    assert all(aligned_zeros(n, 3).ctypes.data % 64 == 0 for n in range(1, 20))
