"""What users stored with an earlier release opens and answers as it did, and stays plain data."""

import gzip
import importlib.machinery
import io
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose

import reprolib
from reprolib._core import migration, paths, stored

HERE = Path(__file__).parent
FIRST, SECOND = (
    pickle.loads(gzip.decompress((HERE / f"format-{layout}.pickle.gz").read_bytes()))
    for layout in (1, 2)
)
STORED = {
    **{f"first layout: {name}": (pickle.load, *entry) for name, entry in FIRST.items()},
    **{f"by pickle: {name}": (pickle.load, p, a) for name, (p, _, a) in SECOND["models"].items()},
    **{f"by joblib: {name}": (joblib.load, j, a) for name, (_, j, a) in SECOND["models"].items()},
}
EMBEDDINGS = reprolib.RecursiveEmbedding, reprolib.EmbeddingStream
STORE = runpy.run_path(str(HERE / "store.py"))
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the stored fits are tiny


def library_names(pickled):
    """The library's classes and functions that a pickle names."""
    names = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Noting(io.BytesIO(pickled)).load()
    return {name for name in names if name.startswith("reprolib")}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_opens_and_answers_as_it_did(name):
    load, data, expected = STORED[name]
    again = pickle.dumps(load(io.BytesIO(data)))
    for model in (load(io.BytesIO(data)), pickle.loads(again)):
        pairs = list(zip(STORE["answers"](name, model), expected, strict=True))
        if isinstance(model, EMBEDDINGS) and model.schedule == "auto":
            # More rows bring today's rule, which must find the truth within the noise of one row.
            found = pairs.pop()[0]
            if hasattr(model, "y_fit_"):
                found = found @ model.y_fit_[model.order_.argsort()]
            assert_allclose(found.reshape(4, -1)[:, 0], np.sin(4 * STORE["X"][:4, 0]), atol=0.2)
        for found, answer in pairs:
            assert_allclose(found, answer, rtol=1e-6, atol=1e-9)


def test_a_stored_model_gives_the_band_that_it_had_and_says_so():
    models = [load(io.BytesIO(data)) for load, data, _ in STORED.values()]
    banded = {type(m): m for m in reversed(models) if hasattr(m, "confidence_band") and m.n_draws}
    assert len(banded) == 4
    for model in banded.values():
        X = np.full((1, model.n_features_in_), 0.5)
        with pytest.warns(UserWarning, match="only the limit's band"):
            band = model.confidence_band(X)
        assert band.target == "limit"
        assert band.upper == model.confidence_band(X, target="limit").upper


@pytest.mark.slow
def test_a_migrated_model_has_a_new_ones_attributes_and_both_name_only_documented_classes():
    documented = (HERE.parent / "test_api/signatures.txt").read_text(encoding="utf-8")
    for name, new in STORE["fitted"]().items():
        old = pickle.loads(SECOND["models"][name][0])
        assert vars(old).keys() == vars(new).keys(), name
        for each in library_names(pickle.dumps((old, new))):
            assert f"{each}(" in documented, name


@pytest.mark.parametrize("name", ["flow", "piks", "embedding", "stream, young"])
def test_a_users_own_attributes_survive_even_if_another_method_has_their_names(name, monkeypatch):
    data, _, expected = SECOND["models"][name]
    names = {"n_seen", "rule_", "_forest", "_solution"} - vars(pickle.loads(data)).keys()
    own, restore = dict.fromkeys(names, 7), stored.Stored.__setstate__
    monkeypatch.setattr(stored.Stored, "__setstate__", lambda self, old: restore(self, old | own))
    model = pickle.loads(data)
    assert {name: getattr(model, name) for name in own} == own
    assert_allclose(STORE["answers"](name, model)[0], expected[0], rtol=1e-6)


def test_a_stored_band_schedule_and_observations_open():
    band, schedule, groups = pickle.loads(SECOND["others"])
    assert type(band) is reprolib.Band
    assert_allclose(band.upper, SECOND["models"]["flow"][2][1])
    assert_allclose(schedule(9), pickle.loads(SECOND["models"]["embedding"][0]).schedule_(9))
    assert groups[0].operator.components(2) == STORE["GROUPS"][0].operator.components(2)


@pytest.mark.slow
def test_a_pickle_opens_in_a_program_that_has_not_imported_the_library():
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).predict([[0.5, 0.5]]).shape)"
    for data in FIRST["flow"][0], SECOND["models"]["piks"][0]:
        assert (
            subprocess.check_output([sys.executable, "-c", script], input=data).strip() == b"(1,)"
        )


def test_no_retired_module_has_come_back():
    for name in migration.RETIRED:
        folder = paths.PACKAGE.joinpath(*name.split(".")[1:-1])
        spec = importlib.machinery.PathFinder.find_spec(name, [str(folder)])
        assert spec is None or spec.origin is None, name


def test_a_model_from_a_later_release_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(stored, "FORMAT", stored.FORMAT + 1)
        data = pickle.dumps(reprolib.PIKSRegressor())
    with pytest.raises(ValueError, match="upgrade reprolib"):
        pickle.loads(data)
