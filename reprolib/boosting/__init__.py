"""Infinitesimal gradient boosting, with confidence bands from one fit."""

from reprolib.boosting.estimator import (
    InfinitesimalBoostingClassifier,
    InfinitesimalBoostingRegressor,
)
from reprolib.boosting.tuning import UnstableTangentsWarning

__all__ = [
    "InfinitesimalBoostingClassifier", "InfinitesimalBoostingRegressor", "UnstableTangentsWarning",
]  # fmt: skip
