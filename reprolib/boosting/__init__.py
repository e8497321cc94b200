"""Infinitesimal gradient boosting, with confidence bands from one fit."""

from reprolib._released import submodules
from reprolib.boosting.estimator import (
    InfinitesimalBoostingClassifier,
    InfinitesimalBoostingRegressor,
)
from reprolib.boosting.tuning import UnstableTangentsWarning

__all__ = [
    "InfinitesimalBoostingClassifier", "InfinitesimalBoostingRegressor", "UnstableTangentsWarning",
]  # fmt: skip
__getattr__ = submodules(__name__)
