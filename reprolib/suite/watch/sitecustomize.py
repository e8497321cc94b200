"""Log what a kernel reads, writes and starts, for :mod:`reprolib.suite.inputs`.

Python imports a module of this name as it starts, so the kernel's workers add to the same log.
It imports nothing but the standard library.
"""

import contextlib
import json
import os
import stat
import sys
from functools import partial
from glob import escape, glob
from importlib import machinery, util
from types import SimpleNamespace

LOG = "REPROLIB_READS"
_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
# Programs that numerical libraries run to learn about the machine.
_HARMLESS = ("fc-list", "ldconfig", "lscpu", "nvidia-smi", "sysctl", "system_profiler", "uname")
_stat = os.stat


def state(action: str, path: str) -> str | None:
    """A folder's names, or whether a file exists, or else what changes whenever a file does."""
    try:
        if action == "list":
            return "/".join(sorted(n for n in os.listdir(path) if not n.startswith((".", "__pyc"))))
        info = _stat(path)
    except (OSError, ValueError):
        return None
    dates = f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns}"
    return "there" if action == "exists" or stat.S_ISDIR(info.st_mode) else dates


def absolute(path: str) -> str:
    """Unlike ``abspath``, it knows that ``link/..`` is not the folder that holds the link."""
    with contextlib.suppress(OSError):  # the current folder has been deleted
        path = os.path.join(os.getcwd(), path)
    head, up, tail = path.rpartition(f"{os.sep}..{os.sep}")
    return os.path.normpath(os.path.join(os.path.realpath(head + up), tail) if up else tail)


def watch(log: str) -> None:
    """From now on, add a line [action, subject, state] to the file ``log`` for each access."""
    os.environ[LOG], seen = log, set()

    def append(action: str, subject: str, is_path: bool = False) -> None:
        if (action, subject) not in seen:
            seen.add((action, subject))
            line = json.dumps([action, subject, state(action, subject) if is_path else None])
            try:
                with open(os.open(log, os.O_WRONLY | os.O_APPEND), "w") as file:
                    file.write(line + "\n")
            except OSError:  # the disk is full: no log is safer than a part of one
                with contextlib.suppress(OSError):
                    os.remove(log)

    def note(action: str, target: object) -> None:
        if isinstance(target, str | bytes | os.PathLike):
            path = absolute(os.fsdecode(target))
            if action == "read" and path.endswith(".pyc"):
                with contextlib.suppress(ValueError):  # it has no source
                    path = util.source_from_cache(path)
            is_cache = "__pycache__" in path or path.endswith((".nbi", ".nbc", "entry_points.txt"))
            if not (path == log or is_cache or path.startswith(("/dev/", "/proc/", "/sys/"))):
                append(action, path, True)

    def hook(event: str, arguments: tuple) -> None:
        if event == "open":
            path, _, flags = arguments
            if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                note("read", path)
            if flags & (os.O_WRONLY | os.O_RDWR):
                note("write" if flags & (os.O_TRUNC | os.O_EXCL) else "edit", path)
        elif event == "import":
            note("read", arguments[1])  # a compiled module
        elif event in ("os.listdir", "os.scandir"):
            if "importlib" not in sys._getframe(1).f_code.co_filename:
                note("list", arguments[0] or ".")
        elif event == "os.rename":
            note("write", arguments[1])
        elif event == "os.mkdir" and state("probe", arguments[0]) is None:
            note("write", arguments[0])
        elif event == "ctypes.dlopen":
            note("read", arguments[0])
        elif event in _STARTS and os.path.basename(str(arguments[0])) not in _HARMLESS:
            append("unseen", "starts another program")
        elif event == "socket.connect":
            append("unseen", "uses a cluster or the network")
        elif event == "sqlite3.connect" and arguments[0] != ":memory:":
            append("unseen", "opens a database")

    def find_spec(name: str, inside: list[str] | None = None, target: object = None) -> None:
        """Find nothing, but note each place where a module of this name could appear."""
        if name.partition(".")[0] not in sys.stdlib_module_names:
            for folder in sys.path if inside is None else inside:
                if inside is None or "-packages" not in str(folder):
                    note("probe", stem := os.path.join(folder, name.rpartition(".")[2]))
                    note("probe", f"{stem}.py")

    def probe(path: str, *, call: object = _stat, **options: object) -> os.stat_result:
        note("probe", path)
        return call(path, **options)  # type: ignore[operator]

    for file in (file for folder in sys.path for file in glob(f"{escape(folder)}/*.pth")):
        note("read", file)  # says where an editable package is
    sys.addaudithook(hook)
    sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
    # These raise no audit event, and are behind exists(), is_file() and glob().
    os.stat, os.lstat = probe, partial(probe, call=os.lstat)  # type: ignore[assignment]
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if _stat in able:  # shutil asks
            able.add(probe)
    for module in list(sys.modules.values()):
        note("read", getattr(module, "__dict__", {}).get("__file__"))


if __name__ == "sitecustomize":
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    if (shadowed := machinery.PathFinder.find_spec(__name__, others)) and shadowed.loader:
        shadowed.loader.exec_module(util.module_from_spec(shadowed))
    if LOG in os.environ:
        watch(os.environ[LOG])
