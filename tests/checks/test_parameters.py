import pytest

from reprolib import checks
from reprolib._core import backend
from reprolib.checks import Choice, Count, Flag, ParameterError, Real, Text

DECLARED = {
    "n": Count(1, 10_000),
    "ridge": Real(0, 1),
    "centre": Flag(),
    "loss": Choice("squared", "logistic"),
    "target": Text(),
}


@pytest.fixture
def namespace(monkeypatch):
    monkeypatch.setattr(backend, "_default", "auto")  # start() sets it for the process
    common = {"seed": 0, "profile": "quick", "backend": "numpy", "In": [], "_": "", "np": pytest}
    return common | {"n": 5, "ridge": 0.1, "centre": True, "loss": "squared", "target": "y"}


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("n", 1e3, 1000),
        ("n", "1e3", 1000),
        ("ridge", "1e-3", 0.001),
        ("ridge", 1, 1.0),
        ("centre", "false", False),
        ("target", 2020, "2020"),
    ],
)
def test_a_value_is_read_as_it_was_meant(namespace, name, given, meant):
    namespace[name] = given
    checks.start(namespace, **DECLARED)
    assert namespace[name] == meant and isinstance(namespace[name], type(meant))


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("n", 2.5),
        ("n", True),
        ("n", 1e12),
        ("n", "[1,2]"),
        ("ridge", "nan"),
        ("ridge", None),
        ("centre", "maybe"),
        ("loss", "hinge"),
        ("seed", -1),
        ("profile", "fast"),
    ],
)
def test_a_wrong_value_is_refused_by_name(namespace, name, given):
    with pytest.raises(ParameterError, match=f"parameter '{name}' must be"):
        checks.start(namespace | {name: given}, **DECLARED)


def test_a_misspelt_name_is_refused_with_the_nearest(namespace):
    with pytest.raises(ParameterError, match="'rigde'. Did you mean 'ridge'"):
        checks.start(namespace | {"rigde": 0.5}, **DECLARED)


def test_the_cell_can_be_run_again_after_later_cells(namespace):
    checks.start(namespace, **DECLARED)
    namespace.update(later_variable=3.0, profile="full")
    assert checks.start(namespace, **DECLARED).repeats(10) == 80


@pytest.mark.parametrize("given", [[10, 1e3], (10, "1e3"), "[10, 1e3]", "10,1000"])
def test_a_list_is_read_item_by_item(given):
    assert checks.ListOf(Count(1, 10_000)).read(given) == [10, 1000]


@pytest.mark.parametrize("given", [[], "", "[1, 0]", "[[1], 2]", "1; 2", "[1, 'a", None])
def test_a_wrong_list_is_refused(given):
    with pytest.raises(ValueError, match="a list in which each item is a whole number"):
        checks.ListOf(Count(1, 10_000)).read(given)
