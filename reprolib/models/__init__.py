"""A reader's model, typed as text or read from a table, as one population."""

from reprolib.models.laws import Law
from reprolib.models.population import Model, Points, Population, Rows
from reprolib.models.text import (
    Formula,
    TextError,
    correlation,
    input_laws,
    kernel,
    law,
    operator,
    point,
    smoother,
)

__all__ = [
    "Formula", "Law", "Model", "Points", "Population", "Rows", "TextError", "correlation",
    "input_laws", "kernel", "law", "operator", "point", "smoother",
]  # fmt: skip
