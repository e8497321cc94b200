"""Types and limits of notebook parameters.

papermill only warns of a misspelt name, and hands over ``1e3`` as a float and ``false`` as a
string. So a notebook declares its parameters, and they are read or refused here.
"""

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from reprolib import models
from reprolib._core.backend import BACKENDS


class ParameterError(ValueError):
    """A notebook parameter is unknown, of the wrong type or out of range."""


class Parameter(Protocol):
    def read(self, value: Any) -> Any:
        """The value that was meant. Raises ``ValueError`` with what is wanted: ``str(self)``."""


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


@dataclass(frozen=True)
class Count:
    """A whole number from ``low`` to ``high``."""

    low: int
    high: int

    def __str__(self) -> str:
        return f"a whole number from {self.low:,} to {self.high:,}"

    def read(self, value: Any) -> int:
        number = _number(value)
        if not (number.is_integer() and self.low <= number <= self.high):
            raise ValueError(self)
        return int(number)


@dataclass(frozen=True)
class Real:
    """A number from ``low`` to ``high``."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"

    def read(self, value: Any) -> float:
        if not self.low <= (number := _number(value)) <= self.high:
            raise ValueError(self)
        return number


class Choice:
    """One of the given words."""

    def __init__(self, *words: str) -> None:
        self.words = words

    def __str__(self) -> str:
        return f"one of {', '.join(self.words)}"

    def read(self, value: Any) -> str:
        if value not in self.words:
            raise ValueError(self)
        return value


class Flag:
    """True or false, in any letter case."""

    def __str__(self) -> str:
        return "true or false"

    def read(self, value: Any) -> bool:
        if str(value).lower() not in ("true", "false"):
            raise ValueError(self)
        return str(value).lower() == "true"


class TextFromNumber(str):
    """Text that came as a number, and so has lost its spelling: ``1.1`` may have been ``1.10``."""

    def could_be(self, text: str) -> bool:
        return text == self or _number(text) == _number(self)


class Text:
    """Any text. papermill turns a column named ``2020`` into a number, so one is turned back."""

    def __str__(self) -> str:
        return "text"

    def read(self, value: Any) -> str:
        if not isinstance(value, str | int | float):
            raise ValueError(self)
        return value if isinstance(value, str) else TextFromNumber(value)


class Parsed:
    """Text that :mod:`reprolib.models` can read as this ``kind``, or one of the ``words``."""

    def __init__(self, kind: str, *words: str) -> None:
        self.kind, self.parse, self.words = kind, getattr(models, kind), words

    def __str__(self) -> str:
        return ", or ".join([f"text for the {self.kind}", *self.words])

    def read(self, value: Any) -> str:
        if value not in self.words:
            self.parse(value)
        return str(value)


def require(holds: Any, message: str) -> None:
    """Refuse parameters that do not go together. The command then exits with status 2."""
    if not holds:
        raise ParameterError(message)


COMMON: dict[str, Parameter] = {
    "seed": Count(0, 2**53 - 1),
    "profile": Choice("quick", "full"),
    "backend": Choice(*BACKENDS),
}


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that offers the known name nearest to a misspelt one."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0)
    return f"Did you mean {nearest[0]!r}?" if nearest else ""


def read_parameters(given: Mapping[str, Any], declared: Mapping[str, Parameter]) -> dict[str, Any]:
    """Read each given value as its declared type, or raise :class:`ParameterError` naming it."""
    values = {}
    for name, value in given.items():
        if name not in declared:
            raise ParameterError(
                f"unknown parameter {name!r}. {suggest(name, declared)} "
                f"The parameters are those given limits in checks.start: {', '.join(declared)}."
            )
        try:
            values[name] = declared[name].read(value)
        except models.TextError as error:
            raise ParameterError(f"parameter {name!r} cannot be read: {error}") from None
        except ValueError as wanted:
            raise ParameterError(f"parameter {name!r} must be {wanted}; got {value!r}") from None
    return values
