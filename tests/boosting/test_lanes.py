"""The loops written in vector registers, against their ordinary twins, which also stand in."""

import importlib.util
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reprolib.boosting import growth as trees
from reprolib.boosting import lanes, loops, tangents
from reprolib.boosting.loops import LANES, LEVELS, aligned_zeros


def both(name, *arguments):
    """Each twin's result, and its arguments afterwards."""
    for module in (lanes, loops):
        copies = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
        yield getattr(module, name)(*copies), copies


@pytest.mark.parametrize("size", [0, 1, 31, 32, 100])
def test_the_twins_agree_on_a_nodes_rows(size):
    rng = np.random.default_rng(size)
    x, r = rng.random((3, 128), np.float32), rng.random((2, 128), np.float32)
    x[:, size:], r[:, size:] = 2, 0
    cuts, jumps = (rng.integers(3, size=5), rng.random(5, np.float32)), rng.random((6, 2), "f4")
    fast, ordinary = both("left_sums", x, r, size, *cuts, np.zeros((6, 2), np.float32))
    assert_allclose(fast[1][-1], ordinary[1][-1], rtol=1e-5)
    fast, ordinary = both("sum_jumps", x, size, *cuts, jumps, np.zeros_like(x[:2]))
    assert_allclose(fast[1][-1][:, :size], ordinary[1][-1][:, :size], atol=1e-5)


def test_the_twins_agree_on_the_sums_over_leaves():
    rng = np.random.default_rng(0)
    D, moves, f = (rng.random(s, np.float32) for s in [(50, LANES), (5, LANES), (50, 1 + LEVELS)])
    rows = np.uint32(rng.integers(5, size=50)), np.uint32(rng.permutation(50))
    edges, out = np.array([0, 20, 20, 21, 50]), np.ones((4, 1 + LEVELS, LANES), np.float32)
    (_, fast), (_, ordinary) = both("sum_leaves", D, moves, *rows, edges, f, out)
    for written in (0, -1):
        assert_allclose(fast[written], ordinary[written], rtol=1e-5)


@pytest.mark.parametrize(("module", "name"), [(trees, "left_sums"), (tangents, "sum_leaves")])
def test_the_ordinary_twin_takes_over_if_the_lanes_cannot_be_loaded(module, name, monkeypatch):
    assert getattr(module, name) is getattr(lanes, name)
    monkeypatch.setitem(sys.modules, lanes.__name__, None)
    again = importlib.util.module_from_spec(module.__spec__)
    module.__spec__.loader.exec_module(again)
    assert getattr(again, name) is getattr(loops, name)


def test_arrays_start_on_a_cache_line():
    assert all(aligned_zeros(n, 3).ctypes.data % 64 == 0 for n in range(1, 20))
