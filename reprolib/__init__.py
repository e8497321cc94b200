"""An executable companion to three papers on kernel methods."""

from importlib import import_module
from typing import TYPE_CHECKING

from reprolib._core import migration  # noqa: F401 (lets a pickle import the modules it names)
from reprolib._core.backend import namespace, to_device, to_host, use_backend

if TYPE_CHECKING:
    from reprolib._core.bands import Band
    from reprolib._core.integrate import gauss_legendre, rk4
    from reprolib._core.validation import ExtrapolationWarning
    from reprolib.boosting import InfinitesimalBoostingClassifier, InfinitesimalBoostingRegressor
    from reprolib.ckme import EmbeddingStream, RecursiveEmbedding
    from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor
    from reprolib.piks import PIKSRegressor

__version__ = "0.1.0"

__all__ = [
    "Band", "EmbeddingStream", "ExtrapolationWarning", "InfinitesimalBoostingClassifier",
    "InfinitesimalBoostingRegressor", "KernelFlowClassifier", "KernelFlowRegressor",
    "PIKSRegressor", "RecursiveEmbedding", "gauss_legendre", "namespace", "rk4", "to_device",
    "to_host", "use_backend",
]  # fmt: skip

# A method is imported on first use, so that nobody waits for the other three.
_HOMES = {
    "flow": ("KernelFlowRegressor", "KernelFlowClassifier"),
    "boosting": ("InfinitesimalBoostingRegressor", "InfinitesimalBoostingClassifier"),
    "piks": ("PIKSRegressor",),
    "ckme": ("RecursiveEmbedding", "EmbeddingStream"),
    "_core.bands": ("Band",),
    "_core.integrate": ("gauss_legendre", "rk4"),
    "_core.validation": ("ExtrapolationWarning",),
}


def __getattr__(name: str) -> object:
    for home in (home for home in _HOMES if name in _HOMES[home]):
        return getattr(import_module(f"reprolib.{home}"), name)
    raise AttributeError(f"module 'reprolib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
