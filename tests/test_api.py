"""The declared interface: book/api.md agrees with each ``__all__``, and signatures are pinned.

After a deliberate change, refresh the pins with ``pytest tests/test_api.py --force-regen``.
"""

import importlib
import inspect
import pkgutil
import re

import pytest

import reprolib
from reprolib._core import paths

PAGE = (paths.SOURCES / "book/api.md").read_text(encoding="utf-8")
DIRECTIVES = re.findall(r"^\.\. auto(\w+):: (\S+)(?:\n +:members: (.+))?", PAGE, re.MULTILINE)
LISTED = [
    name
    for kind, target, members in DIRECTIVES
    for name in ([f"{target}.{m}" for m in members.split(", ")] if kind == "module" else [target])
]
METHODS = {target: members.split(", ") for kind, target, members in DIRECTIVES if kind == "class"}
PACKAGES = [
    "reprolib",
    *(found.name for found in pkgutil.walk_packages(reprolib.__path__, "reprolib.") if found.ispkg),
]


def own_methods(kind):
    """The public methods and properties that this library gives a class."""
    bases = [base for base in kind.__mro__ if base.__module__.startswith("reprolib")]
    members = {name: inspect.getattr_static(kind, name) for base in bases for name in vars(base)}
    return {
        name: member
        for name, member in sorted(members.items())
        if isinstance(member, property | classmethod) or inspect.isfunction(member)
        if not name.startswith("_") or name == "__call__"
    }


@pytest.mark.parametrize("package", PACKAGES)
def test_the_page_and_all_agree(package):
    module = importlib.import_module(package)
    declared = {f"{package}.{name}" for name in getattr(module, "__all__", ())}
    assert {name for name in LISTED if name.rpartition(".")[0] == package} <= declared
    for name in declared - set(LISTED):  # the estimators are listed at the top level
        short = f"reprolib.{name.rpartition('.')[2]}"
        assert short in LISTED and pkgutil.resolve_name(short) is pkgutil.resolve_name(name)


@pytest.mark.parametrize("name", [name for name in METHODS if METHODS[name] != [""]])
def test_the_page_has_every_method_of_an_estimator(name):
    assert set(METHODS[name]) == set(own_methods(pkgutil.resolve_name(name)))


def signature(thing):
    if not callable(thing) or inspect.isclass(thing) and issubclass(thing, Exception):
        return ""
    found = inspect.signature(thing)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values()]
    return re.sub(r" at 0x\w+", "", str(inspect.Signature(bare)))


def test_signatures(file_regression):
    lines = []
    for name in LISTED:
        thing = pkgutil.resolve_name(name)
        lines.append(name + signature(thing))
        if inspect.isclass(thing):
            lines += [f"    {m}{signature(getattr(thing, m))}" for m in own_methods(thing)]
    file_regression.check("\n".join(lines) + "\n", basename="signatures", encoding="utf-8")
