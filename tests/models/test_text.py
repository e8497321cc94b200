"""Text that is a model, and text that is not."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from reprolib import models
from reprolib.checks import ParameterError, Parsed
from reprolib.checks.parameters import read_parameters
from reprolib.operators import Gradient, Heat, Operator


def test_a_formula_equals_its_numpy():
    X = np.random.default_rng(0).normal(size=(4, 5, 2))
    a, b = X[..., 0], X[..., 1]
    found = models.Formula(" sin(2*pi*x1) − x2**2/3 + -(x2 > 0.5) * max(x1, 0)\n")(
        X[..., [0, 1, 1, 1]]
    )
    assert_allclose(found, np.sin(2 * np.pi * a) - b**2 / 3 - (b > 0.5) * np.maximum(a, 0))
    assert models.Formula(3, dim=2)(X).shape == (4, 5)


def test_operators_are_expanded():
    def components(text):
        return Operator(models.operator(text, 2)).components(2)

    assert components("d1 - 0.1*d2**2") == Heat(0.1).components(2)
    assert components("d1, d2") == Gradient().components(2)
    assert components("(d1 - sqrt(4)*d2) * -(d1 + 2*d2) / 2") == components("2*d2**2 - 0.5*d1**2")


def test_laws_kernels_points_and_smoothers():
    assert models.law("t(5, scale=3/10)").sd == pytest.approx(0.3 * (5 / 3) ** 0.5)
    assert [models.law(text).sd for text in (0.5, "0", "cauchy", "t(2)")] == [
        0.5,
        0,
        np.inf,
        np.inf,
    ]
    assert models.kernel("Gaussian(0.2)") == (np.inf, 0.2)
    assert models.kernel("matern(length_scale=2, nu=1.5)") == (1.5, 2)
    assert models.point(0.5, 2).tolist() == models.point([0.5, 0.5], 2).tolist() == [0.5, 0.5]
    assert models.smoother("box")([0.5, 2]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("kind", "text", "place", "message"),
    [
        ("Formula", "sin(2*pi*y)", "y", "unknown name 'y'"),
        ("Formula", "x1^2", "^", r"with \*\*"),
        ("Formula", "sin(x1", "(", "never closed"),
        ("Formula", "x1 + open('f')", "open", "the functions are"),
        ("Formula", "x1.real", "x1.real", "not arithmetic"),
        ("Formula", "sin(x1, x2)", "sin(x1, x2)", "takes 1"),
        ("Formula", "2*π", "π", "no use"),
        ("law", "normal(0, 1)", "n", "no law 'normal'"),
        ("law", "describe(3)", "d", "no law 'describe'"),
        ("law", "beta(2)", "beta(2)", r"takes \(a, b, loc, scale\)"),
        ("law", "beta(-1, 2)", "beta(-1, 2)", "no law"),
        ("law", "poisson(-1)", "poisson(-1)", "no law"),
        ("law", "levy_stable(1.5, 0)", "levy_stable(1.5, 0)", "too slow"),
        ("operator", "d1 + sin(d2)", "sin(d2)", "not a polynomial"),
        ("operator", "d1 / d2", "d1 / d2", "not a polynomial"),
        ("operator", "d1, d2 - d2", "d2 - d2", "needs a term"),
        ("operator", "(d1 + d2)**50", "(d1 + d2)**50", "order is above"),
        ("kernel", "matern(2, 1)", "matern(2, 1)", "nu is"),
        ("point", "[1, x1]", "x1", "unknown name"),
    ],
)
def test_a_message_points_at_the_place(kind, text, place, message):
    with pytest.raises(
        ParameterError, match=f"parameter 'own' cannot be read: .*{message}"
    ) as error:
        read_parameters({"own": text}, {"own": Parsed(kind)})
    shown, marks = str(error.value).splitlines()[-2:]
    assert shown[marks.index("^") : len(marks)] == place


def test_text_is_never_run(tmp_path):
    for kind in ("Formula", "law", "operator", "kernel", "point", "smoother"):
        with pytest.raises(models.TextError):
            getattr(models, kind)(f"__import__('pathlib').Path({str(tmp_path / 'f')!r}).touch()")
    assert not list(tmp_path.iterdir())


WORDS = "x1 d1 d2 t norm poisson gaussian sin 0 1 2.5 1e999 9**9**9 True"
PIECES = [*WORDS.split(), *"()[],=+-*/<", "**"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join) | st.text(max_size=5))
def test_any_text_is_read_or_refused_with_a_message(text):
    for kind in ("Formula", "law", "operator", "kernel", "point", "smoother"):
        try:
            assert getattr(models, kind)(text) is not None
        except models.TextError as error:
            assert "character" in str(error)


@pytest.mark.parametrize(
    "text", ["-" * 900 + "d1", "(" * 400 + "d1", "d1+" * 330 + "d1", "9" * 2000]
)
def test_huge_text_is_refused(text):
    for parse in (models.Formula, models.operator):
        with pytest.raises(models.TextError):
            parse(text)
