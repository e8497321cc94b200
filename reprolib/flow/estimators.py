"""Kernel gradient flow for regression and for two classes."""

from collections import deque
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from reprolib.backend import Array, like, namespace, to_host
from reprolib.callers import HostScoreMixin
from reprolib.flow import closed_form, leave_one_out, ode
from reprolib.flow.base import KernelFlow, Sample
from reprolib.flow.uncertainty import Linearisation
from reprolib.losses import Logistic, Squared
from reprolib.memory import require_memory
from reprolib.validation import (
    binary_data,
    check_flag,
    location_and_scale,
    regression_data,
)


class KernelFlowRegressor(HostScoreMixin, RegressorMixin, KernelFlow):
    """Gradient flow of the squared loss in a kernel's Hilbert space, with confidence bands.

    The fit solves dF/dt = mean of (yᵢ − F(xᵢ)) k(xᵢ, ·) in closed form, and stops at ``time``.
    Stopping early is its only regularisation.

    Parameters
    ----------
    kernel : Kernel or "auto", default="auto"
        A Gaussian or Matérn kernel. It acts on the standardised inputs if ``standardize`` is
        set. "auto" is Matérn 5/2, with one length scale for each input chosen from the data.
    time : float or "auto", default="auto"
        When to stop. "auto" minimises an approximate leave-one-out error, in which exact
        copies of a row count once.
    standardize : bool, default=True
        Scale each input to unit variance, and start from the target's mean. Otherwise the flow
        starts from zero on the raw inputs, as in the paper.
    random_state : int, Generator or None, default=None
        Seeds the draws. Only simultaneous bands depend on it.
    n_draws : int, default=500
        Draws of the linearised error, for simultaneous bands. 0 fits without any band.
    solver : {"auto", "exact", "nystrom"}, default="auto"
        "nystrom" confines the flow to the span of ``n_centers`` rows. With ``n_centers="auto"``,
        "auto" is exact up to 1,200 rows, or up to 2,000 if the kernel and the time are given
        and ``standardize`` is off.
    n_centers : int or "auto", default="auto"
        "auto" is 800.

    Attributes
    ----------
    kernel_ : Kernel
    time_ : float
    solver_ : {"exact", "nystrom"}
    rank_ : int
        The number of centres left once those that add nothing to the span are dropped.

    Notes
    -----
    With m centres (m = n for the exact solver), a fit takes time of order n m² and about
    8 (n m + 8 m²) bytes. It is refused past 20,000 centres, or past the free memory.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(size=(200, 1))
    >>> y = np.sin(2 * np.pi * X[:, 0]) + 0.1 * rng.normal(size=200)
    >>> model = KernelFlowRegressor(random_state=0).fit(X, y)
    >>> model.predict([[0.25], [0.75]]).round(1).tolist()
    [1.0, -1.0]
    >>> model.confidence_band([[0.25]]).std_error.round(2).tolist()
    [0.02]
    """

    _loss = Squared()
    _default_centers = 800
    _scale_spread = 1.0

    def fit(self, X: Any, y: Any) -> Self:
        """Run the flow on inputs ``X`` (n, p) and targets ``y`` (n,)."""
        X, y = regression_data(self, X, y)
        location, unit = map(float, location_and_scale(y))
        origin = location if check_flag("standardize", self.standardize) else 0.0
        self._fit(X, (y - origin) / unit, origin, unit)  # the flow is linear in y
        return self

    def _best_time(self, sample: Sample, rate: float) -> float:
        features, spectrum, y, offset = sample
        return leave_one_out.squared_time(features, spectrum, y - offset, rate)

    def _solve(
        self, sample: Sample, time: float, rate: float, bands: bool
    ) -> tuple[Array, Linearisation | None]:
        problem = sample.features, sample.spectrum, sample.y - sample.offset
        weights = closed_form.solve(*problem, time)
        if not bands:
            return weights, None
        shift = leave_one_out.squared_shift(*problem, time)
        return weights, closed_form.linearise(*problem, time, shift)

    def predict(self, X: Any) -> Array:
        """The flow's values (q,) at the rows of ``X`` (q, p)."""
        return like(self._scores(X), X)


class KernelFlowClassifier(HostScoreMixin, ClassifierMixin, KernelFlow):
    """Gradient flow of the logistic loss in a kernel's Hilbert space, with confidence bands.

    The log-odds F solve dF/dt = mean of (yᵢ − sigmoid(F(xᵢ))) k(xᵢ, ·), up to ``time``.

    Parameters
    ----------
    kernel : Kernel or "auto", default="auto"
        As in :class:`KernelFlowRegressor`.
    time : float or "auto", default="auto"
        When to stop. "auto" is a quarter of the time with the least approximate leave-one-out
        log loss.
    standardize : bool, default=True
        Scale each input to unit variance, and start from the classes' overall log-odds.
        Otherwise the flow starts from zero on the raw inputs, as in the paper.
    random_state : int, Generator or None, default=None
        Seeds the draws. Only simultaneous bands depend on it.
    n_draws : int, default=500
        Draws of the linearised error, for simultaneous bands. 0 fits without any band.
    solver : {"auto", "exact", "nystrom"}, default="auto"
        As in :class:`KernelFlowRegressor`, with 600 rows in place of 1,200.
    n_centers : int or "auto", default="auto"
        "auto" is 400.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        Scores and bands are the log-odds of the second.
    kernel_ : Kernel
    time_ : float
    solver_ : {"exact", "nystrom"}
    rank_ : int

    Notes
    -----
    With m centres, each of a few dozen steps takes time of order n m², and keeps 8 m² bytes for
    the bands. A fit is refused past 20,000 centres, or past the free memory.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 1))
    >>> y = np.where(2 * X[:, 0] + rng.logistic(size=100) > 0, "yes", "no")
    >>> model = KernelFlowClassifier(random_state=0).fit(X, y)
    >>> model.predict([[-1.0], [1.0]]).tolist()
    ['no', 'yes']
    >>> bool(model.confidence_band([[1.0]]).lower[0] > 0)
    True
    """

    _loss = Logistic()
    _default_centers = 400
    _scale_spread = 0.5  # labels say less about each input than measurements do

    def fit(self, X: Any, y: Any) -> Self:
        """Run the flow on inputs ``X`` (n, p) and labels ``y`` (n,) of two classes."""
        X, codes, classes = binary_data(self, X, y)
        self._fit(X, codes)
        self.classes_ = classes
        return self

    def _best_time(self, sample: Sample, rate: float) -> float:
        return leave_one_out.logistic_time(sample.features, sample.y, sample.offset, rate)

    def _solve(
        self, sample: Sample, time: float, rate: float, bands: bool
    ) -> tuple[Array, Linearisation | None]:
        features, _, y, offset = sample
        times = ode.time_grid(time, rate)
        path = ode.path(features, y, self._loss, times, offset)
        if not bands:
            return self._final_weights(deque(path, maxlen=1)[0], y, offset), None
        n, rank = features.shape
        require_memory(
            (len(times) + 3 * ode.RESIDUAL_SHAPES) * (rank**2 + 3 * n),
            f"a band over {len(times)} steps with {rank:,} centres",
            "use solver='nystrom' with a smaller n_centers, or n_draws=0",
        )
        states = list(path)
        weights = self._final_weights(states[-1], y, offset)
        shift = leave_one_out.logistic_shift(features, y, offset, weights, time)
        return weights, ode.linearise(features, y, self._loss, times, states, shift)

    def _final_weights(self, state: ode.State, y: Array, offset: float) -> Array:
        """The risk never rises along the flow. If it has, huge steps have amplified rounding."""
        start = namespace(y).zeros_like(state.scores) + offset
        rise = (self._loss.value(state.scores, y) - self._loss.value(start, y)).mean()
        if not float(rise) <= 1e-9:
            raise ValueError(
                "the flow was lost to rounding error, which happens at very long times when "
                "near-equal rows have different labels; lower time"
            )
        return state.weights

    def decision_function(self, X: Any) -> Array:
        """The log-odds (q,) of ``classes_[1]`` at the rows of ``X`` (q, p)."""
        return like(self._scores(X), X)

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (q, 2) of the two classes."""
        scores = self._scores(X)
        return like(self._loss.mean(namespace(scores).stack([-scores, scores], axis=1)), X)

    def predict(self, X: Any) -> Array:
        """The more probable class (q,). Labels that are not numbers stay on the host."""
        second = to_host(self._scores(X)) > 0
        labels = self.classes_[second.astype(np.intp)]
        return like(labels, X) if labels.dtype.kind in "biuf" else labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
