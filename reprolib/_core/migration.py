"""Opening the pickles of the first two layouts, which named internal classes.

Their modules are gone. While a pickle loads, each is stood in for by a module of classes that
only hold fields. :func:`upgraded` then turns the model's attributes into today's plain data.
A retired module's name must never be used again.
"""

import sys
from collections import namedtuple
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Fields: TypeAlias = dict[str, Any]

_RETIRED_BY_PACKAGE = {
    "": "bands scales",
    "flow.": "estimators features fast fast.features",
    "boosting.": "estimators chain cube trees estimator_inputs fast fast.chain fast.trees",
    "piks.": "blocks inputs scaling solvers estimator_inputs estimator_units tuning_schedule "
    "fast fast.blocks fast.posterior fast.problem fast.solvers",
    "ckme.": "rule estimator_metrics estimator_stream estimator_sums tuning_drift "
    "tuning_schedules tuning_warp fast fast.rule fast.smoothers",
}
RETIRED = {f"reprolib.{p}{m}" for p, names in _RETIRED_BY_PACKAGE.items() for m in names.split()}
_TUPLES = {
    "ColumnScales": "centre scale varies",
    "Functionals": "points components mixing",
    "Group": "functionals values known elsewhere",
    "Reservoir": "keys X values",
    "Trees": "feature threshold mean",
    "TreeTable": "feature threshold mean",
}
_OTHERS = "CubeMap FeatureMap FittedChain Forest Posterior Problem Rule Scaling Solution Sums Warp"
_RENAMED = {"Forest": "FittedChain", "Trees": "TreeTable"}


@cache
def retired_class(module: str, name: str) -> type:
    """A holder of an internal class's fields, or else the documented class of that name."""
    if name in _TUPLES:
        return namedtuple(name, _TUPLES[name], defaults=[None], module=__name__)
    if name in _OTHERS.split():
        return type(name, (), {"__module__": __name__})
    package = module.split(".")[: 2 if module.count(".") > 1 else 1]
    if name not in (home := import_module(".".join(package))).__all__:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return getattr(home, name)


class _RetiredModules:
    """The finder and the loader of the stand-ins."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in RETIRED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(retired_class, module.__name__)


sys.meta_path.append(_RetiredModules())


def upgraded(kind: type, attributes: Fields) -> Fields:
    """The attributes of a model of this class, as format 3 has them."""
    state, bases = _plain(attributes), {base.__name__ for base in kind.__mro__}
    for base, once_fitted, step in [
        ("KernelFlow", "_feature_map", _flow),
        ("_Boosting", "_forest", _boosting),
        ("PIKSRegressor", "_solution", _piks),
        ("RecursiveEmbedding", "rule_", _embedding),
        ("EmbeddingStream", "n_seen", _stream),
    ]:
        if base in bases and once_fitted in state:
            step(state)
    return state


def _record(name: str, /, **fields: object) -> Fields:
    return {"__record__": name, **fields}


def _plain(value: Any) -> Any:
    kind = type(value)
    if kind.__module__ == __name__:
        fields = _plain(value._asdict() if kind.__name__ in _TUPLES else vars(value))
        name = _RENAMED.get(kind.__name__, kind.__name__)
        return _rule(fields) if name == "Rule" else _record(name, **fields)
    if kind is dict:
        return {key: _plain(item) for key, item in value.items()}
    return kind(map(_plain, value)) if kind in (list, tuple) else value


def _constants(columns: Fields | None) -> np.ndarray | float:
    return np.where(columns["varies"], np.nan, columns["centre"]) if columns else np.nan


def _flow(state: Fields) -> None:
    centre, scale, columns = state.pop("_location"), state.pop("_scale"), state.pop("_columns", {})
    state["_inputs"] = _record(
        "InputMap", centre=centre, scale=scale, constants=_constants(columns), farthest=np.inf
    )
    units, rarer = state.pop("_n_samples"), state.pop("_rarer", np.inf)
    state["_size"] = _record("SampleSize", units=units, rarer=rarer)
    state |= {"_pooled": state.get("_pooled", np.empty((0, 0))), "_bias": None}
    state["_held"] = -np.inf, np.inf


def _boosting(state: Fields) -> None:
    cube, units, rarer = (
        state.pop("_cube"),
        state.pop("_units", np.inf),
        state.pop("_rarer", np.inf),
    )
    state["_inputs"] = _record("InputMap", scale=cube["size"], bends=cube["knots"])
    state["_doubt"], state["chances_"] = None, np.ones(state["n_features_in_"], int)
    state["_near"], state["_size"] = cube["near"], _record("SampleSize", units=units, rarer=rarer)


def _piks(state: Fields) -> None:
    scaling, constants = state["_scaling"], _constants(state.pop("_columns", {}))
    units = {name: scaling.pop(name) for name in ("centre", "scale")}
    scaling["inputs"] = _record("InputMap", **units, constants=constants, farthest=1e150)
    for name in ("_posterior", "_for_likelihood"):
        if posterior := state.setdefault(name, None):  # the first layout kept no data
            problem, weights = posterior["problem"], posterior.pop("weights")
            problem["ridge"] = posterior.pop("ridge")
            for group, weight in zip(problem["groups"], weights, strict=True):
                group["weight"] = weight
    state.setdefault("observation_weights_", ())
    state.setdefault("_log_unit", 0.0)


def _rule(old: Fields) -> Fields:
    inputs = _record("InputMap", farthest=np.inf)
    if old["scaling"] is not None:
        centre, scale = old["scaling"]
        constant, dropped = np.isin(np.arange(len(scale)), old.get("constant", ())), np.isinf(scale)
        inputs = _record("InputMap", centre=centre, scale=np.where(dropped, 1.0, scale))
        inputs |= {"constants": np.where(constant, centre, np.nan), "holds": bool(dropped.any())}
    if warp := old["warp"]:
        inputs["bends"] = list(zip(warp["knots"], warp["images"], strict=True))
        inputs["tilt"] = 0.0 if warp.get("open_ended") else 0.05
    kept = {name: old[name] for name in ("metric", "smoother", "schedule", "unit", "reach")}
    return _record("Rule", inputs=inputs, **kept)


def _embedding(state: Fields) -> None:
    names = list(state.pop("_output_names", ()))
    state["_layout"] = _record("Layout", shape=state["y_fit_"].shape[1:], names=names)
    state.pop("_drifted", None)


def _stream(state: Fields) -> None:
    n, sums, held = state["n_seen"], state.pop("_sums", None), state["_held"]
    options = state["_options"] = _record(
        "Options",
        metric=state.pop("_metric"),
        smoother=state.pop("_smoother"),
        schedule=state["schedule"] if callable(state["schedule"]) else None,
        standardize=state["standardize"],
        check_conditions=state["check_conditions"],
    )
    state.pop("_adapts", None)
    shape, names = state.pop("_value_shape"), list(state.pop("_value_names", ()))
    steps = _record("Steps", queries=state["queries"], n=n, rule=state.pop("rule"))
    steps |= {"means": state["_state"], "far": state.pop("_far")}
    state["_layout"] = _record("Layout", shape=shape, names=names) if n else None
    state["_state"] = steps if n else None
    if sums:  # all its queries had one bandwidth, and no sample is like an empty pilot
        rule, sample = sums["rule"], np.hstack([sums["sample"][name] for name in ("X", "values")])
        (_, r, h), far = rule["schedule"](2048), sums["later"][-1] == 0
        kept = dict(options=options, queries=sums["queries"], n=n, sample=sample, pilot=sample[:0])
        kept |= dict(rule=rule, since=n, widths=np.full(len(far), (rule["unit"] * h) ** 2))
        state["_state"] = _record("Sums", sums=r * (sums["base"] + sums["later"]), far=far, **kept)
        held = [sample] if n < 2048 else None  # the sample has every row
    state["_held"] = held and np.hstack(held)
