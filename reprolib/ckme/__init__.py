"""Recursive estimation of conditional kernel mean embeddings (Tamás and Csáji, 2024)."""

from reprolib._core.stored import name_publicly
from reprolib.ckme.conditions import broken_conditions
from reprolib.ckme.estimator import RecursiveEmbedding
from reprolib.ckme.metrics import (
    CurveL2,
    Euclidean,
    FunctionMetric,
    GreatCircle,
    Hyperbolic,
    LogEuclidean,
    Metric,
    Poincare,
)
from reprolib.ckme.recursion import (
    advance,
    averaging_weights,
    recursive_weights,
    unconditional_embedding,
    unconditional_weights,
    update_weights,
)
from reprolib.ckme.schedules import PaperSchedule, PowerSchedule, TunedSchedule
from reprolib.ckme.smoothers import SMOOTHERS, Smoother
from reprolib.ckme.stream import EmbeddingStream

__all__ = [
    "SMOOTHERS", "CurveL2", "EmbeddingStream", "Euclidean", "FunctionMetric", "GreatCircle",
    "Hyperbolic", "LogEuclidean", "Metric", "PaperSchedule", "Poincare", "PowerSchedule",
    "RecursiveEmbedding", "Smoother", "TunedSchedule", "advance", "averaging_weights",
    "broken_conditions", "recursive_weights", "unconditional_embedding", "unconditional_weights",
    "update_weights",
]  # fmt: skip
name_publicly(globals())
