"""Released names that live elsewhere. Programs import them, and pickles name them."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_FAST = {
    "flow": "closed_form features leave_one_out ode uncertainty",
    "boosting": "chain jackknife lanes tangents trees",
    "piks": "blocks iterative loops solvers terms",
    "ckme": "loops recursion rule smoothers",
}
MODULES = {f"{m}.{name}": f"{m}.fast.{name}" for m in _FAST for name in _FAST[m].split()} | {
    "flow.base": "flow.estimator",
    "flow.estimators": "flow.estimator",
    "flow.kernel_choice": "flow.tuning",
    "boosting.cube": "boosting.estimator_inputs",
    "boosting.estimators": "boosting.estimator",
    "piks.criteria": "piks.tuning_criteria",
    "piks.grid": "piks.tuning_grid",
    "piks.inputs": "piks.estimator_inputs",
    "piks.scaling": "piks.estimator_units",
    "piks.schedule": "piks.tuning_schedule",
    "ckme.conditions": "ckme.tuning_conditions",
    "ckme.metrics": "ckme.estimator_metrics",
    "ckme.schedules": "ckme.tuning_schedules",
    "ckme.stream": "ckme.estimator_stream",
}
NAMES = {  # those that did not move with their module, or were renamed
    "flow.base:Sample": "flow.fast.features:Sample",
    "flow.leave_one_out:logistic_time": "flow.tuning:logistic_time",
    "flow.leave_one_out:squared_time": "flow.tuning:squared_time",
    "boosting.chain:Forest": "boosting.fast.chain:FittedChain",
    "boosting.lanes:aligned_zeros": "boosting.fast.loops:aligned_zeros",
    "boosting.trees:Trees": "boosting.fast.trees:TreeTable",
    "ckme.rule:check_options": "ckme.tuning:check_options",
    "ckme.rule:fix_rule": "ckme.tuning:fix_rule",
    "ckme.rule:pilot_size": "ckme.tuning:pilot_size",
}


class Importer:
    """Makes importing a released module give the module that took its place."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        moved = name.startswith("reprolib.") and name.removeprefix("reprolib.") in MODULES
        return ModuleSpec(name, self) if moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        old = placeholder.__name__.removeprefix("reprolib.")
        module = sys.modules[placeholder.__name__] = import_module(f"reprolib.{MODULES[old]}")
        for key in (key for key in NAMES if key.startswith(f"{old}:")):
            home, name = NAMES[key].split(":")
            setattr(module, key.split(":")[1], getattr(import_module(f"reprolib.{home}"), name))


def submodules(package: str) -> Callable[[str], ModuleType]:
    """A package's ``__getattr__``, which finds its released modules without an import."""

    def find(name: str) -> ModuleType:
        if f"{package.removeprefix('reprolib.')}.{name}" not in MODULES:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return import_module(f"{package}.{name}")

    return find
