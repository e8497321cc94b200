"""Refuse work that cannot fit in memory, before anything large is allocated."""

from pathlib import Path

import psutil

from reprolib.backend import active_backend, namespace

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_host_bytes() -> float:
    """What this process may still allocate, under the machine's, ulimit's and cgroup's caps."""
    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available]
    if psutil.LINUX:
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            free.append(address_space - used.vms)
        if _CONTAINER_LIMIT.exists() and (cap := _CONTAINER_LIMIT.read_text().strip()).isdigit():
            free.append(int(cap) - used.rss)
    return max(0, min(free))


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
        cupy = namespace()
        free = cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes()
        memory = "GPU memory"
    if needed > free:
        raise ValueError(
            f"{what} needs about {needed / 1e9:,.2f} GB of {memory}, "
            f"and {free / 1e9:,.2f} GB is free; {alternative}"
        )
