"""Refuse work that cannot fit in memory, before anything large is allocated."""

from collections.abc import Iterator
from pathlib import Path

import psutil

from reprolib._core.backend import active_backend, namespace

_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For cgroups v2 and v1: the folder, the limit, the usage, and the part of it that can be evicted.
_CONTROLLERS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_host_bytes() -> float:
    """What this process may still allocate, under the machine's, ulimit's and cgroups' caps."""
    free = [psutil.virtual_memory().available]
    if psutil.LINUX:
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            free.append(address_space - process.memory_info().vms)
        free.extend(_free_in_containers())
    return max(0, min(free))


def _free_in_containers() -> Iterator[int]:
    """What is left, after all their processes, in this process's cgroup and in each above it."""
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        for controller in _CONTROLLERS.keys() & controllers.split(","):
            root, *names, cache = _CONTROLLERS[controller]
            own = Path(group.lstrip("/"))
            for folder in (_GROUPS / root / path for path in (own, *own.parents)):
                limit, usage = (_read(folder / name).strip() for name in names)
                if limit.isdigit():
                    stats = dict(map(str.split, _read(folder / "memory.stat").splitlines()))
                    yield int(limit) - int(usage or 0) + int(stats.get(cache, 0))


def _read(path: Path) -> str:
    """A file's text. A container shows only some of these files."""
    try:
        return path.read_text()
    except OSError:
        return ""


def _free_device_bytes() -> float:
    """What the GPU has free, with the blocks that CuPy's pool holds, within the pool's limit."""
    cupy = namespace()
    pool = cupy.get_default_memory_pool()
    free = cupy.cuda.runtime.memGetInfo()[0] + pool.free_bytes()
    return min(free, pool.get_limit() - pool.used_bytes()) if pool.get_limit() else free


def require_memory(numbers: float, what: str, alternative: str, *, host: bool = False) -> None:
    """Raise ``ValueError`` unless this many float64 numbers fit on the active backend.

    ``what`` names the work and ``alternative`` says what to do instead. ``host`` is for arrays
    that stay on the CPU whatever the backend.
    """
    needed = 8.0 * numbers
    if needed < 2**24:  # not worth asking the system
        return
    if host or active_backend() == "numpy":
        free, memory = free_host_bytes(), "memory"
    else:
        free, memory = _free_device_bytes(), "GPU memory"
    if needed > free:
        raise ValueError(
            f"{what} needs about {needed / 1e9:,.2f} GB of {memory}, "
            f"and {free / 1e9:,.2f} GB is free; {alternative}"
        )
