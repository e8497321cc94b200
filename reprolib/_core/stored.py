"""How a fitted model is pickled: a format number and plain data, under a documented class name.

Plain data are numbers, text, arrays, lists, tuples and dictionaries, with the documented objects
and the functions that a user passed in. No internal module is named, so any of them may move.
A change to a record's name or fields, or to a model's attributes, needs a new ``FORMAT`` and a
step in :mod:`reprolib._core.migration`.
"""

from typing import Any, TypeVar

import reprolib
from reprolib._core.migration import upgraded

FORMAT = 3
_Class = TypeVar("_Class", bound=type)
_RECORDS: dict[str, type] = {}


def record(kind: _Class) -> _Class:
    """Decorate an internal dataclass or named tuple that a model keeps, to store it by fields."""
    _RECORDS[kind.__name__] = kind
    return kind


def _plain(value: Any) -> Any:
    kind = type(value)
    if kind.__name__ in _RECORDS and kind.__module__.startswith("reprolib."):
        names = getattr(kind, "_fields", None) or kind.__dataclass_fields__
        return {"__record__": kind.__name__} | {n: _plain(getattr(value, n)) for n in names}
    if kind is dict:
        return {key: _plain(item) for key, item in value.items()}
    return kind(map(_plain, value)) if kind in (list, tuple) else value


def _rebuilt(value: Any) -> Any:
    if type(value) is dict:
        fields = {key: _rebuilt(item) for key, item in value.items()}
        return _RECORDS[fields.pop("__record__")](**fields) if "__record__" in fields else fields
    return type(value)(map(_rebuilt, value)) if type(value) in (list, tuple) else value


class Stored:
    """The base of every model. It goes before scikit-learn's classes among the bases."""

    def __getstate__(self) -> dict[str, object]:
        return {**_plain(vars(self)), "__format__": FORMAT}  # flat, as a subclass expects it

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state) if "__format__" in state else upgraded(type(self), state)
        if (found := state.pop("__format__", FORMAT)) > FORMAT:
            raise ValueError(
                f"this model was stored in format {found}, and this reprolib reads up to format "
                f"{FORMAT}: upgrade reprolib"
            )
        vars(self).update(_rebuilt(state))


def name_publicly(package: dict[str, Any]) -> None:
    """Give the classes in a package's ``globals()`` the names that the manual has for them."""
    for name in package["__all__"]:
        if isinstance(package[name], type):
            home = "reprolib" if name in reprolib.__all__ else package["__name__"]
            package[name].__module__ = home
