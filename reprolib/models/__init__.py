"""A reader's model, typed as text: laws, formulas, operators, kernels and points."""

from reprolib.models.laws import Law, upper_quantiles
from reprolib.models.text import Formula, TextError, kernel, law, operator, point, smoother

__all__ = [
    "Formula", "Law", "TextError", "kernel", "law", "operator", "point", "smoother",
    "upper_quantiles",
]  # fmt: skip
