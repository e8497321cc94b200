import pickle

import numpy as np
import pytest
from sklearn.base import clone

from reprolib.operators import Gradient, Heat, Helmholtz, Identity, Laplacian, Operator, order


@pytest.mark.parametrize(
    ("operator", "written_out"),
    [
        (Identity(), {(0, 0, 0): 1}),
        (Gradient(), [{(1, 0, 0): 1}, {(0, 1, 0): 1}, {(0, 0, 1): 1}]),
        (Gradient(axes=[-1, 0]), [{(0, 0, 1): 1}, {(1, 0, 0): 1}]),
        (Laplacian(), {(2, 0, 0): 1, (0, 2, 0): 1, (0, 0, 2): 1}),
        (Laplacian(axes=range(1)), {(2, 0, 0): 1}),
        (Heat(0.3), {(1, 0, 0): 1, (0, 2, 0): -0.3, (0, 0, 2): -0.3}),
        (Heat(2, time_axis=-1), {(0, 0, 1): 1, (0, 2, 0): -2, (2, 0, 0): -2}),
        (Helmholtz(3, axes=1), {(0, 2, 0): 1, (0, 0, 0): 9}),
        (Helmholtz(0, axes=1), {(0, 2, 0): 1}),
        (Gradient([0]) - np.float64(2) * Laplacian([1, 2]), Heat(2)._terms(3)),
        (-(Gradient([0, 1]) * 3) / 2, [{(1, 0, 0): -1.5}, {(0, 1, 0): -1.5}]),
        (Helmholtz(3, axes=1) - 9 * Identity(), {(0, 2, 0): 1}),
    ],
)
def test_named_operators_equal_their_written_out_forms(operator, written_out):
    assert clone(operator).components(3) == Operator(written_out).components(3)


def first(points):
    return points[:, 0]


def test_functions_multiply_and_add_as_coefficients():
    operator = first * (first * Laplacian() + 2 * Laplacian()) - Laplacian()
    [[(index, coefficient)]] = pickle.loads(pickle.dumps(clone(operator).components(1)))
    assert (index, coefficient(np.array([[0.0], [3.0]])).tolist()) == ((2,), [-1, 14])
    with pytest.raises(TypeError, match="on the right of an operator must be a number"):
        Laplacian() * first


def test_order_is_that_of_the_highest_non_zero_term():
    assert order(Operator([{(1, 0): 1, (4, 0): 0}, {(1, 2): 1}]).components(2)) == 3


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        (Operator({(1,): 1.0}), "each of the 2 inputs"),
        (Operator({1: 1.0}), "must be a tuple"),
        (Operator({(1, -1): 1.0}), "multi-index entry"),
        (Operator({(0.5, 0): 1.0}), "whole number"),
        (Operator({(1, 0): float("nan")}), "coefficient"),
        (Operator({(1, 0): 0.0}), "non-zero term"),
        (Operator([]), "non-zero term"),
        (Operator("gradient"), "terms must be a dictionary"),
        (Laplacian(axes=[2]), "axes"),
        (Laplacian(axes=[1, -1]), "none twice"),
        (Gradient(axes=[]), "at least one"),
        (Gradient(axes=[True, False]), "axes must be a number"),
        (Heat(-1.0), "diffusivity"),
        (Heat(time_axis=5), "time_axis"),
        (Gradient() + Laplacian(), r"operators with \[1, 2\] components"),
        (Laplacian() - Laplacian(), "non-zero term"),
    ],
)
def test_a_malformed_operator_is_refused_by_name(operator, message):
    with pytest.raises((ValueError, TypeError), match=message):
        operator.components(2)
