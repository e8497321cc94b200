import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import reprolib
from benchmarks.gpu import resume
from reprolib import use_backend
from reprolib._core import backend, linalg
from reprolib._core.memory import require_memory
from reprolib.kernels import Gaussian, PeriodicMatern


def test_importing_the_estimators_loads_nothing_heavy():
    heavy = ("IPython", "cupy", "matplotlib", "nbformat", "sphinx", "reprolib.checks")
    code = f"import sys; from reprolib import *; print([m for m in {heavy} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_auto_takes_a_working_device_and_blocks_nest(cupy):
    with use_backend("auto"):
        assert backend.namespace() is cupy
        with use_backend("numpy"):
            assert backend.namespace() is np
        assert isinstance(backend.to_device([1, 2]), cupy.ndarray)


def test_real_cupy_without_a_gpu_falls_back_or_explains():
    cupy = pytest.importorskip("cupy")
    if cupy.cuda.is_available():
        pytest.skip("there is a GPU")
    assert backend.resolve("auto") == "numpy"
    with pytest.raises(ValueError, match="CuPy is installed but finds no working GPU"):
        backend.resolve("cupy")


def test_an_unknown_backend_is_refused():
    with pytest.raises(ValueError, match="backend must be one of"), use_backend("cuda"):
        pass


def test_the_device_refuses_to_mix_with_the_host(cupy):
    device, host = cupy.ones(3), np.ones(3)
    for mix in (lambda: device + host, lambda: host * device, lambda: np.asarray(device)):
        with pytest.raises(TypeError):
            mix()


def test_a_fused_formula_equals_numpy(cupy):
    @backend.fused
    def formula(xp, x, y, scale):
        return xp.exp(-scale * (x - y) ** 2)

    x = np.linspace(0, 1, 7)
    on_device = formula(cupy.asarray(x[:, None]), cupy.asarray(x), 0.3)
    assert_allclose(on_device.get(), np.exp(-0.3 * np.subtract.outer(x, x) ** 2), rtol=1e-14)


def test_cholesky_solves_equal_lu(cupy):
    root = np.random.default_rng(0).normal(size=(6, 6))
    matrix, right = root @ root.T + np.eye(6), root[:, :2]
    for put in (np.array, cupy.asarray):
        solution = linalg.cholesky_solve(linalg.cholesky(put(matrix), overwrite=True), put(right))
        assert_allclose(backend.to_host(solution), np.linalg.solve(matrix, right), atol=1e-12)


@pytest.mark.parametrize("corner", [-1.0, np.nan])
def test_an_indefinite_matrix_raises_the_same_on_both_backends(cupy, corner):
    for put in (np.array, cupy.asarray):
        with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
            linalg.cholesky(put(np.diag([1.0, corner])))


def test_the_devices_own_solve_is_silent_and_does_not_broadcast(cupy):
    matrices = cupy.asarray(np.stack([2 * np.eye(2), np.ones((2, 2))]))
    for result in cupy.linalg.inv(matrices), cupy.linalg.solve(matrices, matrices):
        assert np.isfinite(result.get()).all(axis=(1, 2)).tolist() == [True, False]
    with pytest.raises(ValueError):
        cupy.linalg.solve(matrices[0], matrices)


def test_solve_and_inverse_broadcast_and_refuse_the_same_on_both_backends(cupy):
    rng = np.random.default_rng(0)
    matrices, right = rng.normal(size=(3, 1, 4, 4)), rng.normal(size=(5, 4, 2))
    for put in (np.array, cupy.asarray):
        solution = backend.to_host(linalg.solve(put(matrices), put(right)))
        assert_allclose(matrices @ solution, np.broadcast_to(right, (3, 5, 4, 2)), atol=1e-10)
        assert_allclose(backend.to_host(linalg.inverse(put(matrices))), np.linalg.inv(matrices))
        with pytest.raises(np.linalg.LinAlgError, match="Singular|getrf"):
            linalg.inverse(put(np.stack([np.eye(2), np.ones((2, 2))])))


def test_array_code_solves_only_through_the_guarded_functions():
    root = Path(linalg.__file__).parent
    unguarded = re.compile(r"xp\.linalg\.(solve|inv|cholesky)\b")
    callers = [
        path.name for path in root.rglob("*.py") if unguarded.search(path.read_text("utf-8"))
    ]
    assert callers == ["linalg.py"]


def test_work_beyond_the_memory_is_refused_on_both_backends(cupy):
    for name, memory in (("numpy", "memory"), ("cupy", "GPU memory")):
        with use_backend(name), pytest.raises(ValueError, match=f"8,000.00 GB of {memory}.*less"):
            require_memory(1e12, "this", "ask for less")


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_a_memory_cap_is_respected():
    code = """
import resource, psutil
from reprolib._core.memory import require_memory
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**28,) * 2)
require_memory(2**23, "a little", "", host=True)
require_memory(2**26, "too much", "", host=True)
"""
    finished = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ValueError: too much needs about 0.54 GB" in finished.stderr


@pytest.mark.parametrize("name", ["KernelFlowRegressor", "PIKSRegressor", "RecursiveEmbedding"])
def test_auto_keeps_small_work_on_the_host_and_sends_large_work_to_the_device(standin, name):
    X = np.random.default_rng(0).random((1100, 1))
    own = {"smoother": "gaussian"} if name == "RecursiveEmbedding" else {"kernel": Gaussian(0.3)}

    def calls(backend_name, rows):
        with use_backend(backend_name):
            standin.work.clear()
            getattr(reprolib, name)(**own).fit(X[:rows], np.sin(X[:rows, 0])).predict(X[:rows])
        return standin.work["calls"]

    assert calls("cupy", 50) > 0 == calls("auto", 50) < calls("auto", 1100)


def test_auto_sizes_a_periodic_kernel_by_its_features(standin):
    X = np.random.default_rng(0).random((1100, 1))
    with use_backend("auto"):
        assert backend.active_backend() == "cupy"
        standin.work.clear()
        reprolib.PIKSRegressor(PeriodicMatern(cutoff=3)).fit(X, np.sin(2 * np.pi * X[:, 0]))
    assert not standin.work["calls"]


def test_the_gpu_benchmark_goes_on_where_it_stopped_and_tries_a_failure_again(tmp_path):
    done, file = [], tmp_path / "kept.json"

    def part(name):
        done.append(name)
        return [name, f"{1 / (done != ['a', 'b'])}"]  # the first try of b raises

    parts = {name: partial(part, name) for name in "abc"}
    assert resume(parts, file, minutes=0) == []
    assert ["FAILS" in row[-1] for row in resume(parts, file, minutes=1)] == [False, True, False]
    assert resume(parts, file, minutes=1) == [[name, "1.0"] for name in "abc"]
    assert done == [*"abcb"]
