"""Test problems, the clock, and the pages that the benchmarks write."""

import platform
import time
from collections.abc import Callable, Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from reprolib._core import paths
from reprolib.checks.display import markdown_table
from reprolib.kernels import Matern

PIKS_SETTINGS = {"kernel": Matern(2.5, 0.5), "ridge": 1e-4, "derivative_weight": 1.0}


def friedman(n: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Friedman's first problem with ten inputs: X, the noisy target and the true function."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, 10))
    a, b, c, d, e = X.T[:5]
    truth = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return X, truth + rng.normal(size=n), truth


def waves(n: int, seed: int = 0, noise: float = 0.1) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """sin 3a · cos 2b on the square [−1, 1]²: points, noisy values and noisy gradients."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 2))
    a, b = 3 * X[:, 0], 2 * X[:, 1]
    gradients = np.column_stack([3 * np.cos(a) * np.cos(b), -2 * np.sin(a) * np.sin(b)])
    values = np.sin(a) * np.cos(b) + noise * rng.normal(size=n)
    return X, values, gradients + noise * rng.normal(size=(n, 2))


def sine(n: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """sin 2πx on [0, 1]: X, the noisy target and the true function."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, 1))
    truth = np.sin(2 * np.pi * X[:, 0])
    return X, truth + 0.3 * rng.normal(size=n), truth


def rmse(predictions: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predictions - truth) ** 2)))


def timed(work: Callable[[], Any], runs: int = 3) -> tuple[float, Any]:
    """The shortest wall time of ``runs`` runs, and the result."""
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return min(seconds), result


def describe_machine(*packages: str) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numpy", *packages))
    return f"{next(names, platform.processor())}, Python {platform.python_version()}, {versions}"


def publish(
    name: str, header: Sequence[str], rows: Iterable[Sequence[Any]], machine: str = ""
) -> None:
    """Print each row as it is measured, then write the table that the book includes.

    Name the ``machine`` where the figures depend on it.
    """
    measured = []
    for row in rows:
        measured.append([f"{cell:.3g}" if isinstance(cell, float) else cell for cell in row])
        print(*measured[-1], sep=" | ", flush=True)
    page = paths.SOURCES / "book/measured" / f"{name}.md"
    footer = f"\nMeasured on {machine}.\n" if machine else ""
    page.write_text(f"{markdown_table(header, measured)}\n{footer}", "utf-8")
    print(f"Written to {page}")
