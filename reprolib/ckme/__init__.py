"""Recursive estimation of conditional kernel mean embeddings (Tamás and Csáji, 2024)."""

from reprolib._released import submodules
from reprolib.ckme.estimator import RecursiveEmbedding
from reprolib.ckme.estimator_metrics import (
    CurveL2,
    Euclidean,
    GreatCircle,
    Hyperbolic,
    LogEuclidean,
    Metric,
    Poincare,
)
from reprolib.ckme.estimator_stream import EmbeddingStream
from reprolib.ckme.fast.recursion import (
    advance,
    averaging_weights,
    recursive_weights,
    unconditional_embedding,
    unconditional_weights,
    update_weights,
)
from reprolib.ckme.fast.smoothers import SMOOTHERS, Smoother
from reprolib.ckme.tuning_conditions import broken_conditions
from reprolib.ckme.tuning_schedules import PaperSchedule, PowerSchedule, TunedSchedule

__all__ = [
    "SMOOTHERS", "CurveL2", "EmbeddingStream", "Euclidean", "GreatCircle", "Hyperbolic",
    "LogEuclidean", "Metric", "PaperSchedule", "Poincare", "PowerSchedule", "RecursiveEmbedding",
    "Smoother", "TunedSchedule", "advance", "averaging_weights", "broken_conditions",
    "recursive_weights", "unconditional_embedding", "unconditional_weights", "update_weights",
]  # fmt: skip
__getattr__ = submodules(__name__)
