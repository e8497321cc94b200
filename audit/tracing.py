"""Which lines of the library's functions a notebook executes."""

import inspect
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType, FunctionType

CALLS_TRACED = 2000  # of each function; tracing every call of a hot one would be slow


def _compiled_functions() -> set[FunctionType]:
    """The functions that numba has run, with those that they call. No tracer sees inside them."""
    modules = [module for name, module in sys.modules.items() if name.startswith("reprolib")]
    members = [member for module in modules for member in vars(module).values()]
    waiting = [each.py_func for each in members if hasattr(each, "py_func") and each.signatures]
    found = set()
    while waiting:
        found.add(function := waiting.pop())
        called = (function.__globals__.get(name) for name in function.__code__.co_names)
        waiting += {each.py_func for each in called if hasattr(each, "py_func")} - found
    return found


@contextmanager
def executed_lines(root: Path) -> Iterator[dict[str, dict[int, float]]]:
    """For each file, its executed lines, and the processor seconds at which each first ran."""
    lines: dict[str, dict[int, float]] = defaultdict(dict)
    library, calls = str(root / "reprolib"), Counter[CodeType]()

    def note(file: str, line: int) -> None:
        if line not in (seen := lines[file[len(str(root)) + 1 :]]):
            seen[line] = time.process_time()

    def on_line(frame: FrameType, *_: object) -> Callable:
        note(frame.f_code.co_filename, frame.f_lineno)
        return on_line

    def on_call(frame: FrameType, *_: object) -> Callable | None:
        code = frame.f_code
        if not (code.co_filename.startswith(library) and code.co_flags & inspect.CO_OPTIMIZED):
            return None  # not a function of the library
        calls[code] += 1
        return on_line if calls[code] <= CALLS_TRACED else None

    sys.settrace(on_call)
    try:
        yield lines
    finally:
        sys.settrace(None)
    for function in _compiled_functions():
        for *_, line in function.__code__.co_lines():
            if line is not None:
                note(function.__code__.co_filename, line)
