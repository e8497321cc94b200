"""Meeting an estimator's caller through scikit-learn's own methods and wrappers."""

import inspect
import warnings
from typing import Any

from reprolib.backend import to_host
from reprolib.validation import ExtrapolationWarning


class HostScoreMixin:
    """Lets ``score`` take CuPy arrays. It goes before scikit-learn's mixin among the bases."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² for a regressor, or accuracy for a classifier, on inputs ``X`` and targets ``y``."""
        return super().score(*map(to_host, (X, y, sample_weight)))  # type: ignore[misc]


def warn_of_extrapolation(message: str) -> None:
    """Warn at the nearest line outside this library and scikit-learn."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("reprolib", "sklearn"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ExtrapolationWarning, stacklevel=level)
