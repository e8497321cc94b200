"""Text to models. It is parsed with :mod:`ast` and read from the tree, and is never run."""

import ast
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from reprolib.models.laws import Law, Mixture

LONGEST, DEEPEST, HIGHEST_ORDER, AXES = 1000, 100, 8, 4
MOST_INPUTS, MOST_PARTS = 10, 30
CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf}
_NUMPY = "abs sign floor ceil sqrt exp log log1p sin cos tan arctan sinh cosh tanh minimum maximum"
FUNCTIONS = {name: getattr(np, name) for name in _NUMPY.split()}
FUNCTIONS |= {"expit": special.expit, "min": np.minimum, "max": np.maximum}
_FIXED = CONSTANTS.keys() | FUNCTIONS.keys()  # the names that are not variables
_SIGNS: dict[type, np.ufunc] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.Mod: np.mod, ast.USub: np.negative, ast.UAdd: np.positive,
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
    ast.Eq: np.equal, ast.NotEq: np.not_equal,
}  # fmt: skip
Value = float | np.ndarray
Polynomial = dict[tuple[int, ...], float]


class TextError(ValueError):
    """Text that is not a model. The message points at the place."""


class _Source:
    def __init__(self, text: object) -> None:
        self.text = " ".join(str(text).replace("−", "-").split())
        if len(self.text) > LONGEST:
            raise TextError(f"it is longer than {LONGEST:,} characters")
        if stray := re.search(r"\^|[^ -~]|#", self.text):
            problem = "write a power with **" if stray[0] == "^" else "this character has no use"
            raise self.error(problem, stray.start())
        try:
            self.tree = ast.parse(self.text, mode="eval").body
        except SyntaxError as error:
            raise self.error(error.msg, (error.offset or len(self.text) + 1) - 1) from None

    def error(self, problem: str, place: ast.expr | int) -> TextError:
        start = place if isinstance(place, int) else place.col_offset
        marks = " " * start + "^" * (getattr(place, "end_col_offset", start + 1) - start)
        return TextError(f"{problem}, at character {start + 1}:\n    {self.text}\n    {marks}")

    def value(self, node: ast.expr, names: Mapping[str, Value], depth: int = 0) -> Value:
        """Arithmetic in float64, on these ``names`` and on constants."""
        known = {**names, **CONSTANTS}
        match node:
            case _ if depth > DEEPEST:
                raise self.error("this is nested too deeply", node)
            case ast.Constant(value=int(number) | float(number)):
                return np.float64(str(number + 0))  # a huge integer becomes infinite
            case ast.Name(id=name) if name in known:
                return known[name]
            case ast.Name(id=name):
                raise self.error(f"unknown name {name!r}; use {', '.join(known)}", node)
            case ast.UnaryOp(op, a) if type(op) in _SIGNS:
                function, arguments = _SIGNS[type(op)], [a]
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in _SIGNS:
                function, arguments = _SIGNS[type(op)], [a, b]
            case ast.Call(ast.Name(id=name), arguments, []) if name in FUNCTIONS:
                if len(arguments) != (function := FUNCTIONS[name]).nin:
                    raise self.error(f"{name} takes {function.nin} argument(s)", node)
            case ast.Call(func):
                raise self.error(f"the functions are {', '.join(FUNCTIONS)}", func)
            case _:
                raise self.error("this is not arithmetic", node)
        with np.errstate(all="ignore"):
            return 1.0 * function(*(self.value(each, names, depth + 1) for each in arguments))

    def call(self, node: ast.expr, example: str) -> tuple[str, list[float], dict[str, float]]:
        """A name with numbers as its arguments."""
        match node:
            case ast.Name(id=name):
                return name, [], {}
            case ast.Call(ast.Name(id=name), arguments, words):
                named = {str(word.arg): float(self.value(word.value, {})) for word in words}
                return name, [float(self.value(each, {})) for each in arguments], named
        raise self.error(f"expected a name and its arguments, such as {example}", node)

    def items(self) -> list[ast.expr]:
        return self.tree.elts if isinstance(self.tree, ast.Tuple | ast.List) else [self.tree]

    def polynomial(self, node: ast.expr, names: list[str], depth: int = 0) -> Polynomial:
        one = (0,) * len(names)
        if {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} <= _FIXED:
            return {one: float(self.value(node, {}))}

        def read(part: ast.expr) -> Polynomial:
            return self.polynomial(part, names, depth + 1)

        def times(left: Polynomial, right: Polynomial) -> Polynomial:
            terms: Polynomial = defaultdict(float)
            for a, b in product(left, right):
                terms[tuple(i + j for i, j in zip(a, b, strict=True))] += left[a] * right[b]
            if max(map(sum, terms)) > HIGHEST_ORDER:
                raise self.error(f"the order is above {HIGHEST_ORDER}", node)
            return terms

        match node:
            case _ if depth > DEEPEST:
                raise self.error("this is nested too deeply", node)
            case ast.Name(id=name) if self.value(node, dict.fromkeys(names, 1)):
                return {tuple(int(name == each) for each in names): 1.0}
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, a):
                return times({one: _SIGNS[type(op)](1.0)}, read(a))
            case ast.BinOp(a, ast.Add() | ast.Sub() as op, b):
                p, q = read(a), read(b)
                return {k: _SIGNS[type(op)](p.get(k, 0.0), q.get(k, 0.0)) for k in p | q}
            case ast.BinOp(a, ast.Mult(), b):
                return times(read(a), read(b))
            case ast.BinOp(a, ast.Div(), b) if set(q := read(b)) == {one} and q[one]:
                return times(read(a), {one: 1 / q[one]})
            case ast.BinOp(a, ast.Pow(), b) if set(q := read(b)) == {one} and q[one] in range(99):
                p, base = {one: 1.0}, read(a)
                for _ in range(int(q[one])):
                    p = times(p, base)
                return p
        raise self.error(f"this is not a polynomial in {', '.join(names)}", node)


class Formula:
    """A function of x1, x2, … such as ``"sin(2*pi*x1) + (x2 > 0.5)"``, on points (..., dim)."""

    def __init__(self, text: object, dim: int = MOST_INPUTS, names: tuple[str, ...] = ()) -> None:
        self._source, self._names = _Source(text), names or [f"x{j + 1}" for j in range(dim)]
        self(np.zeros(len(self._names)))

    def __call__(self, X: ArrayLike) -> np.ndarray:
        X = np.asarray(X, dtype=float)
        columns = dict(zip(self._names, np.moveaxis(X, -1, 0), strict=False))
        return self._source.value(self._source.tree, columns) + np.zeros(X.shape[:-1])


def _law(source: _Source, node: ast.expr) -> Law:
    named: dict[str, float] = {}
    match node:
        case ast.Call(ast.Name(id="mixture"), items, words):
            if words or not items or len(items) % 2:
                raise source.error("expected mixture(weight, law, weight, law, …)", node)
            weights = [float(source.value(each, {})) for each in items[::2]]
            if not all(0 < weight < 1e100 for weight in weights):
                raise source.error("a mixture's weights must be positive", node)
            return Mixture(weights, [_law(source, each) for each in items[1::2]])
        case ast.Constant():
            sd = float(source.value(node, {}))
            name, arguments = ("norm", [0.0, sd]) if sd else ("randint", [0, 1])
        case _:
            name, arguments, named = source.call(node, "t(5, scale=0.3)")
    family = getattr(stats, name, None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        problem = f"scipy.stats has no law {name!r}; try norm, uniform or beta"
        raise source.error(problem, node.col_offset)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return Law(family(*arguments, **named))
    except (TypeError, ValueError, IndexError, ArithmeticError, RuntimeError) as error:
        takes = [family.shapes, "loc", "scale" * isinstance(family, stats.rv_continuous)]
        usage = f"{name} takes ({', '.join(filter(None, takes))})"
        problem = str(error) if type(error) is ValueError else usage
        raise source.error(problem, node) from None


def input_laws(text: object, dim: int = 1) -> list[Law]:
    """A law for each coordinate, with commas between them. One law serves all ``dim``."""
    source = _Source(text)
    nodes = source.items() or [source.tree]
    calls = [node for node in ast.walk(source.tree) if isinstance(node, ast.Call)]
    parts = sum(len(each.args) // 2 for each in calls if getattr(each.func, "id", "") == "mixture")
    if len(nodes) > MOST_INPUTS or parts > MOST_PARTS:
        raise source.error(f"the most is {MOST_INPUTS} laws, with {MOST_PARTS} parts", source.tree)
    if dim > 1 and len(nodes) not in (1, dim):
        raise source.error(f"expected one law, or one for each of {dim} coordinates", source.tree)
    return [_law(source, node) for node in nodes] * (dim if len(nodes) == 1 else 1)


def law(text: object) -> Law:
    """A ``scipy.stats`` name with its arguments, or ``mixture(weight, law, weight, law, …)``.

    A number is the standard deviation of a centred normal law.
    """
    first, *others = input_laws(text)
    if others:
        raise (source := _Source(text)).error("expected one law", source.items()[1])
    return first


def correlation(text: object, dim: int | None = None) -> np.ndarray:
    """A correlation matrix: one number for every pair of coordinates, or a list of its rows."""
    source = _Source(text)
    rows = [getattr(node, "elts", [node]) for node in source.items()]
    values = np.array([source.value(node, {}) for row in rows for node in row])
    dim = dim or max(math.isqrt(len(values)), 2)
    if len(values) not in (1, dim**2) or not (np.abs(values) <= 1).all():
        raise source.error(f"expected a number from -1 to 1, or {dim} rows of such", source.tree)
    matrix = np.where(np.eye(dim), 1, values) if len(values) == 1 else values.reshape(dim, dim)
    symmetric = (matrix == matrix.T).all() and (matrix.diagonal() == 1).all()
    if not symmetric or np.linalg.eigvalsh(matrix)[0] < 1e-6:
        raise source.error("this is no positive definite correlation matrix", source.tree)
    return matrix


def operator(text: object, dim: int = AXES) -> list[Polynomial]:
    """A polynomial in d1, d2, …, with commas between components, as the terms of an Operator."""
    source, components = _Source(text), []
    for node in source.items() or [source.tree]:
        terms = source.polynomial(node, [f"d{j + 1}" for j in range(dim)])
        components.append({index: float(c) for index, c in terms.items() if c})
        if not components[-1] or not all(1e-12 < abs(c) < 1e12 for c in components[-1].values()):
            raise source.error("it needs a term, and coefficients from 1e-12 to 1e12", node)
    return components


def kernel(text: object) -> tuple[float, float]:
    """``"gaussian(0.2)"`` or ``"matern(2.5, 0.2)"``, as (ν, length scale). A Gaussian's ν is ∞."""
    source = _Source(text)
    name, arguments, named = source.call(source.tree, "gaussian(0.2)")
    words = {"gaussian": ["length_scale"], "matern": ["nu", "length_scale"]}.get(name.lower(), [])
    given = dict(zip(words, arguments, strict=False)) | named
    if not words or set(given) != set(words) or len(arguments) + len(named) != len(words):
        raise source.error("expected gaussian(length_scale) or matern(nu, length_scale)", 0)
    nu, length_scale = given.get("nu", math.inf), given["length_scale"]
    if nu not in (0.5, 1.5, 2.5, 3.5, 4.5, math.inf) or not 1e-9 < length_scale < 1e9:
        raise source.error("nu is 0.5, 1.5, … or 4.5, and length_scale is positive", source.tree)
    return nu, length_scale


def point(text: object, dim: int | None = None) -> np.ndarray:
    """A number, which serves for every coordinate, or a list of ``dim`` numbers."""
    source = _Source(text)
    values = np.array([source.value(node, {}) for node in source.items()])
    if not np.abs(values).max(initial=0) < 1e100 or len(values) not in (1, dim or len(values) or 1):
        raise source.error(f"expected one finite number, or {dim or 'a list of'} such", source.tree)
    return values + np.zeros(dim or 1)


def smoother(text: object) -> Callable[[ArrayLike], np.ndarray]:
    """A mother kernel K, by one of Remark 13's names or as a formula in t."""
    named = {
        "gaussian": "exp(-t*t)",
        "laplace": "exp(-t)",
        "box": "t < 1",
        "epanechnikov": "0.75 * max(1 - t*t, 0)",
    }
    formula = Formula(named.get(str(text).strip().lower(), text), names=("t",))
    return lambda t: formula(np.asarray(t)[..., None])
