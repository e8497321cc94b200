"""Types and limits of notebook parameters.

papermill only warns of a misspelt name, and hands over ``1e3`` as a float and ``false`` as a
string. So a notebook declares its parameters, and they are read or refused here.
"""

import difflib
import math
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import yaml

from reprolib._core.backend import BACKENDS


class ParameterError(ValueError):
    """A notebook parameter is unknown, of the wrong type or out of range."""


class Parameter(Protocol):
    def read(self, value: object) -> object:
        """The value that was meant. Raises ``ValueError`` with what is wanted: ``str(self)``."""


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan


@dataclass(frozen=True)
class Count:
    """A whole number from ``low`` to ``high``."""

    low: int
    high: int

    def __str__(self) -> str:
        return f"a whole number from {self.low:,} to {self.high:,}"

    def read(self, value: object) -> int:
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

    def read(self, value: object) -> float:
        if not self.low <= (number := _number(value)) <= self.high:
            raise ValueError(self)
        return number


class Choice:
    """One of the given words."""

    def __init__(self, *words: str) -> None:
        self.words = words

    def __str__(self) -> str:
        return f"one of {', '.join(self.words)}"

    def read(self, value: object) -> str:
        if value not in self.words:
            raise ValueError(self)
        return str(value)


class Flag:
    """True or false, in any letter case."""

    def __str__(self) -> str:
        return "true or false"

    def read(self, value: object) -> bool:
        if str(value).lower() not in ("true", "false"):
            raise ValueError(self)
        return str(value).lower() == "true"


@dataclass(frozen=True)
class ListOf:
    """One or more values of the type ``item``: a list, or text such as ``[1, 2]`` or ``1,2``."""

    item: Parameter

    def __str__(self) -> str:
        return f"a list in which each item is {self.item}"

    def read(self, value: object) -> list[object]:
        text = f"[{str(value).strip().removeprefix('[').removesuffix(']')}]"
        try:  # this loader leaves every item as text, for its type to read
            items = value if isinstance(value, list | tuple) else yaml.load(text, yaml.BaseLoader)
            return [self.item.read(item) for item in items or [None]]
        except (ValueError, yaml.YAMLError):
            raise ValueError(self) from None


class TextFromNumber(str):
    """Text that came as a number, and so has lost its spelling: ``1.1`` may have been ``1.10``."""

    def could_be(self, text: str) -> bool:
        return text == self or _number(text) == _number(self)


class Text:
    """Any text. papermill turns a column named ``2020`` into a number, so one is turned back."""

    def __str__(self) -> str:
        return "text"

    def read(self, value: object) -> str:
        if not isinstance(value, str | int | float):
            raise ValueError(self)
        return value if isinstance(value, str) else TextFromNumber(value)


class Parsed:
    """Text that the parser ``kind`` can read, or one of the ``words``.

    The parser is a function that raises ``ValueError``, or its name in :mod:`reprolib.models`.
    """

    def __init__(self, kind: Callable[..., object] | str, *words: str) -> None:
        self.parse = kind if callable(kind) else pkgutil.resolve_name(f"reprolib.models:{kind}")
        self.kind, self.words = getattr(kind, "__name__", kind), words

    def __str__(self) -> str:
        noun = str(self.kind).lower().replace("_", " ")
        article = "" if noun.endswith("s") else "an " if noun[0] in "aeiou" else "a "
        return ", or ".join([f"{article}{noun} as text", *self.words])

    def read(self, value: object) -> str:
        if value not in self.words:
            try:
                self.parse(value)
            except ValueError as error:
                raise ParameterError(error) from None
        return str(value)


def require(holds: object, message: str) -> None:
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


def read_parameters(
    given: Mapping[str, object], declared: Mapping[str, Parameter]
) -> dict[str, Any]:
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
        except ParameterError as error:
            raise ParameterError(f"parameter {name!r} cannot be read: {error}") from None
        except ValueError as wanted:
            raise ParameterError(f"parameter {name!r} must be {wanted}; got {value!r}") from None
    return values
