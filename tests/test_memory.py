import types

import psutil
import pytest

from reprolib import use_backend
from reprolib._core import memory

V1 = {
    "memory/memory.limit_in_bytes": "5000",
    "memory/memory.usage_in_bytes": "3000",
    "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 500\n",
}
V2 = {"memory.max": "5000\n", "memory.current": "3000\n", "memory.stat": "inactive_file 500\n"}
NESTED = {f"pod/{name}": text for name, text in V2.items()} | {"pod/job/memory.max": "max\n"}


@pytest.mark.skipif(not psutil.LINUX, reason="cgroups are Linux's")
@pytest.mark.parametrize(
    ("membership", "files"),
    [("4:memory:/docker/abc\n0::/\n", V1), ("0::/\n", V2), ("0::/pod/job\n", NESTED)],
    ids=["v1", "v2", "a parent's limit"],
)
def test_a_container_has_its_limit_less_what_it_cannot_evict(
    tmp_path, monkeypatch, membership, files
):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    assert memory.free_host_bytes() == 2500


def test_the_limit_of_cupys_pool_counts(standin, monkeypatch):
    pool = types.SimpleNamespace(
        free_bytes=lambda: 1e8, used_bytes=lambda: 4e8, get_limit=lambda: 1e9
    )
    monkeypatch.setattr(standin, "get_default_memory_pool", lambda: pool)
    with use_backend("cupy"):
        memory.require_memory(7e7, "work", "do less")
        with pytest.raises(ValueError, match="0.64 GB of GPU memory, and 0.60 GB is free; do less"):
            memory.require_memory(8e7, "work", "do less")
