"""What was released keeps working: its names and arguments, and what users stored with it."""

import functools
import gzip
import importlib
import inspect
import json
import pickle
import runpy
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

HERE = Path(__file__).parent
NAMES = json.loads((HERE / "names.json").read_text(encoding="utf-8"))
STORED = pickle.loads(gzip.decompress((HERE / "format-1.pickle.gz").read_bytes()))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(released, function):
    """The arguments whose released use would now fail, or mean something else."""
    now = inspect.signature(function).parameters
    for place, (name, kind, optional) in enumerate(released):
        if kind.startswith("VAR_"):
            kept = any(p.kind.name == kind for p in now.values())
        else:
            kept = name in now and (now[name].default is not now[name].empty or not optional)
            kept &= kind not in POSITIONAL or list(now)[place : place + 1] == [name]
            kept = kept and now[name].kind.name in (kind, "POSITIONAL_OR_KEYWORD")
        if not kept:
            yield name
    for name, p in now.items():
        required = p.default is p.empty and not p.kind.name.startswith("VAR_")
        if required and name not in [each[0] for each in released]:
            yield name


def test_every_released_name_takes_its_released_arguments():
    pytest.importorskip("papermill")
    broken = {}
    for key, released in NAMES.items():
        module, path = key.split(":")
        try:
            found = functools.reduce(getattr, path.split("."), importlib.import_module(module))
        except (ImportError, AttributeError):
            broken[key] = "missing"
        else:
            if released is not None and (arguments := list(breaks(released, found))):
                broken[key] = arguments
    assert not broken


@pytest.mark.parametrize("name", STORED)
def test_a_pickled_estimator_opens_and_answers_as_it_did(name):
    answers = runpy.run_path(str(HERE / "store.py"))["answers"]
    pickled, expected = STORED[name]
    again = pickle.dumps(pickle.loads(pickled))
    for model in map(pickle.loads, (pickled, again)):
        for found, stored in zip(answers(model), expected, strict=True):
            assert_allclose(found, stored, rtol=1e-6, atol=1e-9)
