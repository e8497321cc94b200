"""What every estimator does for its caller: scikit-learn's methods, and warnings at their line."""

import inspect
import traceback
import warnings
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from reprolib._core.backend import Array, like, namespace, to_host
from reprolib._core.validation import ExtrapolationWarning, only_numbers, unmasked
from reprolib.losses import Logistic


class HostScoreMixin:
    """Lets ``score`` take CuPy arrays. It goes before scikit-learn's mixin among the bases."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² for a regressor, or accuracy for a classifier, on inputs ``X`` and targets ``y``."""
        y = (unmasked if isinstance(self, ClassifierMixin) else only_numbers)("y", y)
        weights = only_numbers("sample_weight", sample_weight)
        return super().score(to_host(X), y, weights)  # type: ignore[misc]


class TwoClassMixin(HostScoreMixin, ClassifierMixin):
    """A classifier whose ``_scores`` are the log-odds of ``classes_[1]``."""

    classes_: np.ndarray
    _scores: Any

    def decision_function(self, X: Any) -> Array:
        """The log-odds (q,) of ``classes_[1]`` at the rows of ``X`` (q, p)."""
        return like(self._scores(X), X)

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (q, 2) of the two classes."""
        return self._probabilities(self._scores(X), X)

    def predict(self, X: Any) -> Array:
        """The likelier class (q,). Labels that are not numbers stay on the host."""
        return self._labels(self._scores(X), X)

    def _probabilities(self, scores: Array, X: Any) -> Array:
        return like(Logistic().mean(namespace(scores).stack([-scores, scores], axis=1)), X)

    def _labels(self, scores: Array, X: Any) -> Array:
        labels = self.classes_[(to_host(scores) > 0).astype(np.intp)]
        return like(labels, X) if labels.dtype.kind in "biuf" else labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def warn_at_caller(message: str, category: type[Warning]) -> None:
    """Warn at the nearest line outside this library and scikit-learn."""
    for level, (frame, _) in enumerate(traceback.walk_stack(inspect.currentframe()), start=1):
        if frame.f_globals.get("__name__", "").split(".")[0] not in ("reprolib", "sklearn"):
            return warnings.warn(message, category, stacklevel=level)


def warn_of_extrapolation(message: str) -> None:
    warn_at_caller(message, ExtrapolationWarning)
