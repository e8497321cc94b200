"""Infinitesimal gradient boosting, with confidence bands from one fit."""

from reprolib._core.stored import name_publicly
from reprolib.boosting.ensemble import Settings, softmax_splits
from reprolib.boosting.estimator import (
    InfinitesimalBoostingClassifier,
    InfinitesimalBoostingRegressor,
)
from reprolib.boosting.tuning import UnstableTangentsWarning

__all__ = [
    "InfinitesimalBoostingClassifier", "InfinitesimalBoostingRegressor", "Settings",
    "UnstableTangentsWarning", "softmax_splits",
]  # fmt: skip
name_publicly(globals())
