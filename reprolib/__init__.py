"""An executable companion to three papers on kernel methods."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reprolib.backend import use_backend

if TYPE_CHECKING:
    from reprolib.boosting import InfinitesimalBoostingClassifier, InfinitesimalBoostingRegressor
    from reprolib.ckme import EmbeddingStream, RecursiveEmbedding
    from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor
    from reprolib.piks import PIKSRegressor

__version__ = "0.1.0"

__all__ = [
    "EmbeddingStream",
    "InfinitesimalBoostingClassifier",
    "InfinitesimalBoostingRegressor",
    "KernelFlowClassifier",
    "KernelFlowRegressor",
    "PIKSRegressor",
    "RecursiveEmbedding",
    "use_backend",
]

# A method is imported on first use, so that nobody waits for the other three.
_METHOD_OF = {
    "KernelFlowRegressor": "flow",
    "KernelFlowClassifier": "flow",
    "InfinitesimalBoostingRegressor": "boosting",
    "InfinitesimalBoostingClassifier": "boosting",
    "PIKSRegressor": "piks",
    "RecursiveEmbedding": "ckme",
    "EmbeddingStream": "ckme",
}


def __getattr__(name: str) -> Any:
    if name not in _METHOD_OF:
        raise AttributeError(f"module 'reprolib' has no attribute {name!r}")
    return getattr(import_module(f"reprolib.{_METHOD_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
