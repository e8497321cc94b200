"""The disk cache of compiled loops is used, and goes stale with anything that a loop uses."""

import importlib
import subprocess
import sys

import pytest

FILES = {
    "toy_loop": """
import toy_sizes
from reprolib._core.compiled import compiled
from toy_callee import scaled
from toy_table import TABLE

@compiled()
def total(x):
    return scaled(x) + toy_sizes.OFFSET + TABLE[1]
""",
    "toy_callee": """
from reprolib._core.compiled import compiled
from toy_factor import FACTOR

@compiled()
def scaled(x):
    return x * FACTOR
""",
    "toy_factor": "FACTOR = 2",
    "toy_sizes": "OFFSET = 100",
    "toy_table": "import numpy; TABLE = numpy.array([0, 1000])",
}


@pytest.mark.slow
def test_an_edit_to_a_callee_or_a_constant_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, source in FILES.items():
        (tmp_path / f"{name}.py").write_text(source)

    def afresh():
        """The result after a new import, and whether it came from the cache."""
        total = importlib.import_module("toy_loop").total
        try:
            return total(5), bool(total.stats.cache_hits)
        finally:
            for name in FILES:
                del sys.modules[name]

    assert [afresh(), afresh()] == [(1110, False), (1110, True)]
    for name, old, new, result in [
        ("toy_factor", "2", "3", 1115),
        ("toy_callee", "x * FACTOR", "x + FACTOR", 1108),
        ("toy_sizes", "100", "200", 1208),
        ("toy_table", "1000", "4000", 4208),
    ]:
        (tmp_path / f"{name}.py").write_text(FILES[name].replace(old, new))
        assert [afresh(), afresh()] == [(result, False), (result, True)]


def test_code_compiled_for_one_vector_width_is_not_loaded_for_another(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "toy_machine.py").write_text("import os\nLANES = int(os.environ['TOY_LANES'])")
    (tmp_path / "toy_wide.py").write_text(
        "from reprolib._core.compiled import compiled\nfrom toy_machine import LANES\n"
        "width = compiled()(lambda: LANES)"
    )
    for lanes, cached in [(32, False), (32, True), (16, False)]:
        monkeypatch.setenv("TOY_LANES", str(lanes))
        width = importlib.import_module("toy_wide").width
        assert (width(), bool(width.stats.cache_hits)) == (lanes, cached)
        del sys.modules["toy_wide"], sys.modules["toy_machine"]


@pytest.mark.slow
def test_a_cache_that_names_a_module_which_has_moved_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "toy_first.py").write_text(
        "from reprolib._core.compiled import compiled\nfirst = compiled()(lambda pair: pair[0])"
    )
    for home in ("toy_old", "toy_new"):
        file = tmp_path / f"{home}.py"
        file.write_text("from collections import namedtuple\nPair = namedtuple('Pair', 'a b')")
        importlib.invalidate_caches()
        pair = importlib.import_module(home).Pair(3, 4)
        assert importlib.import_module("toy_first").first(pair) == 3
        file.unlink()
        del sys.modules[home], sys.modules["toy_first"]


@pytest.mark.slow
def test_a_second_process_compiles_none_of_the_librarys_loops():
    script = """
import numba.core.event, numpy as np, reprolib
X = np.random.default_rng(0).random((40, 2))
with numba.core.event.install_recorder("numba:run_pass") as passes:
    for name in "PIKSRegressor", "RecursiveEmbedding", "InfinitesimalBoostingRegressor":
        getattr(reprolib, name)().fit(X, X[:, 0]).predict(X)
print(len(passes.buffer))
"""
    counts = [int(subprocess.check_output([sys.executable, "-c", script])) for _ in range(2)]
    assert counts[1] == 0
