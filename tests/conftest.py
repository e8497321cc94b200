"""Fixtures that choose the backend. Nothing here needs Jupyter."""

import importlib
import json
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import scipy.linalg  # noqa: F401 (loads SciPy's own BLAS, for the limit below)
from threadpoolctl import threadpool_limits

from reprolib._core import backend

TESTS = Path(__file__).parent

threadpool_limits(1)  # tests run side by side, and many BLAS threads then slow each other tenfold
with suppress(ImportError):  # the GPU tests run without it
    from hypothesis import settings

    settings.register_profile(
        "seeded", derandomize=True, deadline=None, max_examples=25, database=None
    )
    settings.load_profile("seeded")


def _take_cupy_modules():
    names = [name for name in sys.modules if name.split(".")[0] in ("cupy", "cupyx")]
    return {name: sys.modules.pop(name) for name in names}


@pytest.fixture(autouse=True)
def numpy_by_default():
    with backend.use_backend("numpy"):
        yield


@pytest.fixture
def standin(monkeypatch):
    """The stand-in device, imported as ``cupy``. Its ``transfers`` counts copies."""
    real = _take_cupy_modules()
    monkeypatch.syspath_prepend(TESTS / "standin")
    backend.gpu_problem.cache_clear()
    yield importlib.import_module("cupy")
    _take_cupy_modules()
    sys.modules.update(real)
    backend.gpu_problem.cache_clear()


@pytest.fixture(params=["standin", pytest.param("gpu", marks=pytest.mark.gpu)])
def cupy(request):
    """The stand-in, and then real CuPy. Compute on it with ``use_backend("cupy")``."""
    if request.param == "standin":
        return request.getfixturevalue("standin")
    if backend.gpu_problem():
        pytest.skip(backend.gpu_problem())
    return importlib.import_module("cupy")


@pytest.fixture(params=["numpy", "standin", pytest.param("gpu", marks=pytest.mark.gpu)])
def each_backend(request, numpy_by_default):
    """Runs a test on NumPy, on the stand-in, and on a GPU if there is one."""
    if request.param == "standin":
        request.getfixturevalue("standin")
    if request.param == "gpu" and backend.gpu_problem():
        pytest.skip(backend.gpu_problem())
    with backend.use_backend("numpy" if request.param == "numpy" else "cupy"):
        yield


@pytest.fixture(scope="session")
def reference():
    """``reference("clt")`` gives values that were computed independently of this library."""
    return lambda paper: json.loads((TESTS / "reference" / f"{paper}.json").read_text())
