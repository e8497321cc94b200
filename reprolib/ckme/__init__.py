"""Recursive estimation of conditional kernel mean embeddings (Tamás and Csáji, 2024)."""

from reprolib.ckme.conditions import broken_conditions
from reprolib.ckme.metrics import (
    CurveL2,
    Euclidean,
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
from reprolib.ckme.schedules import PaperSchedule, PowerSchedule
from reprolib.ckme.smoothers import SMOOTHERS, Smoother

__all__ = [
    "SMOOTHERS",
    "CurveL2",
    "Euclidean",
    "GreatCircle",
    "Hyperbolic",
    "LogEuclidean",
    "Metric",
    "PaperSchedule",
    "Poincare",
    "PowerSchedule",
    "Smoother",
    "advance",
    "averaging_weights",
    "broken_conditions",
    "recursive_weights",
    "unconditional_embedding",
    "unconditional_weights",
    "update_weights",
]
