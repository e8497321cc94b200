"""Text that is a model, and text that is not."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from reprolib import models
from reprolib.checks import ParameterError, Parsed
from reprolib.checks.parameters import read_parameters
from reprolib.operators import Gradient, Heat, Operator

KINDS = ("Formula", "law", "input_laws", "correlation", "operator", "kernel", "point", "smoother")


def test_a_formula_equals_its_numpy():
    X = np.random.default_rng(0).normal(size=(4, 5, 2))
    a, b = X[..., 0], X[..., 1]
    found = models.Formula(" sin(2*pi*x1) − x2**2/3 + -(x2 > 0.5) * max(x1, 0)\n")(
        X[..., [0, 1, 1, 1]]
    )
    assert_allclose(found, np.sin(2 * np.pi * a) - b**2 / 3 - (b > 0.5) * np.maximum(a, 0))
    assert models.Formula(3, dim=2)(X).shape == (4, 5)


def test_equality_picks_out_a_value_of_a_discrete_input():
    x = models.law("poisson(3)").quantile([0.01, 0.1, 0.3, 0.5])
    assert list(models.Formula("(x1 == 2) + 10*(x1 != 0)", 1)(x[:, None])) == [0, 10, 11, 10]


def test_operators_are_expanded():
    def components(text):
        return Operator(models.operator(text, 2)).components(2)

    assert components("d1 - 0.1*d2**2") == Heat(0.1).components(2)
    assert components("d1, d2") == Gradient().components(2)
    assert components("(d1 - sqrt(4)*d2) * -(d1 + 2*d2) / 2") == components("2*d2**2 - 0.5*d1**2")


def test_laws_kernels_points_and_smoothers():
    assert models.law("t(5, scale=3/10)").sd == pytest.approx(0.3 * (5 / 3) ** 0.5, rel=1e-5)
    found = [models.law(text).sd for text in (0.5, "0", "cauchy", "t(2)", "t(2.2)")]
    assert found == pytest.approx([0.5, 0, np.inf, np.inf, 11**0.5], rel=1e-5)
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
        ("law", "irwinhall(20000)", "irwinhall(20000)", "at most 30"),
        ("law", "betabinom(1e9, 2, 2)", "betabinom(1e9, 2, 2)", "at most 1,000,000"),
        ("law", "betabinom(1e6, 2, 2)", "betabinom(1e6, 2, 2)", "more than 20,000 values"),
        ("law", "mixture(1, norm, 2, beta(2))", "beta(2)", "takes"),
        ("law", "mixture(-1, norm)", "mixture(-1, norm)", "must be positive"),
        ("law", "mixture(1, norm, 2)", "mixture(1, norm, 2)", "expected mixture"),
        ("law", "norm, expon", "expon", "one law"),
        ("correlation", "[[1, 0.5], [0.4, 1]]", "[[1, 0.5], [0.4, 1]]", "positive definite"),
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
    for kind in KINDS:
        with pytest.raises(models.TextError):
            getattr(models, kind)(f"__import__('pathlib').Path({str(tmp_path / 'f')!r}).touch()")
    assert not list(tmp_path.iterdir())


WORDS = "x1 d1 d2 t norm poisson mixture gaussian sin 0 1 2.5 1e999 9**9**9 True"
PIECES = [*WORDS.split(), *"()[],=+-*/<", "**"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join) | st.text(max_size=5))
def test_any_text_is_read_or_refused_with_a_message(text):
    for kind in KINDS:
        try:
            assert getattr(models, kind)(text) is not None
        except models.TextError as error:
            assert "character" in str(error)


FAMILIES = sorted(
    name
    for name, family in vars(stats).items()
    if isinstance(family, stats.rv_continuous | stats.rv_discrete)
)
NUMBERS = "-1e9 -2 0 1e-300 1e-4 0.3 0.5 1 2 7 30 1e3 20000 1e6 1e9 1e300 inf 0/0".split()  # noqa: SIM905


@st.composite
def families(draw):
    """A family with as many arguments as it takes, or with one too many."""
    name = draw(st.sampled_from(FAMILIES))
    size = getattr(stats, name).numargs + draw(st.sampled_from([0, 0, 0, 1, 2, 3]))
    return f"{name}({', '.join(draw(st.sampled_from(NUMBERS)) for _ in range(size))})"


@pytest.mark.slow
@settings(max_examples=200, derandomize=True, deadline=None)
@given(families() | st.builds("mixture(1, {}, 0.01, {})".format, families(), families()))
def test_any_law_is_tabulated_or_refused_in_bounded_memory(text):
    tracemalloc.start()
    try:
        law = models.law(text)
        x = law.quantile(np.linspace(0, 1, 101))
        assert np.isfinite([*x, law.centre]).all() and (np.diff(x) >= 0).all() and law.sd >= 0
    except models.TextError as error:
        assert "character" in str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1e8


@pytest.mark.parametrize(
    "text", ["-" * 900 + "d1", "(" * 400 + "d1", "d1+" * 330 + "d1", "9" * 2000]
)
def test_huge_text_is_refused(text):
    for parse in (models.Formula, models.operator):
        with pytest.raises(models.TextError):
            parse(text)
