"""An executable companion to three papers on kernel methods."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from reprolib._released import Importer
from reprolib.backend import use_backend

if TYPE_CHECKING:
    from reprolib.bands import Band
    from reprolib.boosting import InfinitesimalBoostingClassifier, InfinitesimalBoostingRegressor
    from reprolib.ckme import EmbeddingStream, RecursiveEmbedding
    from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor
    from reprolib.piks import PIKSRegressor
    from reprolib.validation import ExtrapolationWarning

sys.meta_path.append(Importer())

__version__ = "0.1.0"

__all__ = [
    "Band", "EmbeddingStream", "ExtrapolationWarning", "InfinitesimalBoostingClassifier",
    "InfinitesimalBoostingRegressor", "KernelFlowClassifier", "KernelFlowRegressor",
    "PIKSRegressor", "RecursiveEmbedding", "use_backend",
]  # fmt: skip

# A method is imported on first use, so that nobody waits for the other three.
_HOMES = {
    "flow": ("KernelFlowRegressor", "KernelFlowClassifier"),
    "boosting": ("InfinitesimalBoostingRegressor", "InfinitesimalBoostingClassifier"),
    "piks": ("PIKSRegressor",),
    "ckme": ("RecursiveEmbedding", "EmbeddingStream"),
    "bands": ("Band",),
    "validation": ("ExtrapolationWarning",),
}


def __getattr__(name: str) -> Any:
    for home in (home for home in _HOMES if name in _HOMES[home]):
        return getattr(import_module(f"reprolib.{home}"), name)
    raise AttributeError(f"module 'reprolib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
