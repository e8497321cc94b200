"""scikit-learn's methods that the estimators share."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from reprolib._core.backend import Array, like, namespace, to_host
from reprolib._core.validation import only_numbers, unmasked


class HostScoreMixin:
    """Lets ``score`` take CuPy arrays. It goes before scikit-learn's mixin among the bases."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² for a regressor, or accuracy for a classifier, on inputs ``X`` and targets ``y``."""
        y = (unmasked if isinstance(self, ClassifierMixin) else only_numbers)("y", y)
        weights = only_numbers("sample_weight", sample_weight)
        return super().score(to_host(X), y, weights)  # type: ignore[misc]


class TwoClassMixin(HostScoreMixin, ClassifierMixin):
    """A classifier whose ``_scores`` are the log-odds of ``classes_[1]``."""

    classes_: np.ndarray
    _loss: ClassVar[Any]
    _scores: Callable[[ArrayLike], Array]

    def decision_function(self, X: ArrayLike) -> Array:
        """The log-odds (q,) of ``classes_[1]`` at the rows of ``X`` (q, p)."""
        return like(self._scores(X), X)

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probabilities (q, 2) of the two classes."""
        return self._probabilities(self._scores(X), X)

    def predict(self, X: ArrayLike) -> Array:
        """The likelier class (q,). Labels that are not numbers stay on the host."""
        return self._labels(self._scores(X), X)

    def _probabilities(self, scores: Array, X: ArrayLike) -> Array:
        return like(self._loss.mean(namespace(scores).stack([-scores, scores], axis=1)), X)

    def _labels(self, scores: Array, X: ArrayLike) -> Array:
        labels = self.classes_[(to_host(scores) > 0).astype(np.intp)]
        return like(labels, X) if labels.dtype.kind in "biuf" else labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
