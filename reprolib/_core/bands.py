"""Confidence bands from draws of an estimator's linearised error."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from reprolib._core.backend import Array, Numbers, like, namespace
from reprolib._core.sample import Sample
from reprolib._core.stored import record
from reprolib._core.validation import check_choice, check_flag, check_number, warn_at_caller

FEWEST_UNITS = 20
FEWEST_IN_A_CLASS = 10


class SmallSampleWarning(UserWarning):
    """The sample is too small for a simultaneous band to be trusted at its level."""


@dataclass(frozen=True)
class Band:
    """A confidence band for the true function, or for the flow on unlimited data.

    ``target`` says which: "truth" or "limit". Neither is a band for new observations. Each array
    has one entry for each query row. ``std_error`` is the root mean square error about the target.
    """

    __module__ = "reprolib"  # as a pickle names it

    estimate: Array
    std_error: Array
    lower: Array
    upper: Array
    level: float
    simultaneous: bool
    target: str = "limit"

    @classmethod
    def around(
        cls,
        estimate: Array,
        std_error: Array,
        quantile: Numbers,
        level: float,
        simultaneous: bool,
        target: str,
        template: object,
    ) -> Self:
        """estimate ± quantile · std_error, on the host unless ``template`` is a CuPy array."""
        half_width = quantile * std_error
        arrays = estimate, std_error, estimate - half_width, estimate + half_width
        estimate, std_error, lower, upper = (like(array, template) for array in arrays)
        return cls(estimate, std_error, lower, upper, level, simultaneous, target)


def check_request(level: float, simultaneous: bool, target: str, n_draws: int) -> None:
    """Refuse a band that ``n_draws`` draws cannot give."""
    check_number("level", level, above=0, below=1)
    check_flag("simultaneous", simultaneous)
    check_choice("target", target, ("truth", "limit"))
    if n_draws == 0:
        raise ValueError("the model was fitted with n_draws=0; refit with draws to get a band")
    needed = int(np.ceil(level / (1 - level) - 1e-9)) if simultaneous else 1
    if n_draws < max(needed, 2):
        raise ValueError(
            f"this band at level={level} needs n_draws of at least {max(needed, 2)}; "
            f"the model was fitted with {n_draws}"
        )


def target_given(target: str, knows_its_bias: bool) -> str:
    """A model that an earlier release stored answers as it did then, with the limit's band."""
    if target == "truth" and not knows_its_bias:
        message = "this stored model has only the limit's band; refit it for the truth's"
        warn_at_caller(message, UserWarning)
        return "limit"
    return target


def studentised_maxima(draws: Array) -> Array:
    """For each column of ``draws`` (points, draws), its largest value in standard errors.

    A column is measured by the other columns' root mean square, as the real error is.
    """
    xp = namespace(draws)
    squares = draws**2
    others = (squares.sum(axis=1, keepdims=True) - squares) / (draws.shape[1] - 1)
    return xp.sqrt((squares / xp.maximum(others, 1e-300)).max(axis=0))


def simultaneous_quantile(maxima: Array, level: float) -> float:
    """The order statistic that one more exchangeable draw stays under with probability level."""
    rank = int(np.ceil(level * (maxima.shape[0] + 1) - 1e-9))
    return float(namespace(maxima).sort(maxima)[rank - 1])


@record
class SampleSize(NamedTuple):
    """The effective numbers of independent units: in all, and in a classifier's rarer class."""

    units: float
    rarer: float

    @classmethod
    def of(cls, sample: Sample, classes: bool) -> Self:
        parts = [sample[sample.y == label] for label in (0, 1)] if classes else []
        rarer = min((part.effective_units for part in parts), default=math.inf)
        return cls(sample.effective_units, rarer)

    def degrees_of_freedom(self, simultaneous: bool, most_units: float = math.inf) -> float:
        """One less than the units. A band needs two, and a simultaneous one warns of too few."""
        if (units := min(self.units, most_units)) < 1.5:
            raise ValueError(
                "a band needs at least two training rows, or groups, that carry weight; the model "
                "was in effect fitted on one"
            )
        limits = {"the fit": FEWEST_UNITS, "the rarer class": FEWEST_IN_A_CLASS}
        for count, (what, fewest) in zip(self, limits.items(), strict=True):
            if simultaneous and count < fewest - 0.5:
                message = (
                    f"{what} rests on about {count:.0f} independent rows or groups; with fewer "
                    f"than {fewest}, a simultaneous band can cover less often than its level says"
                )
                warn_at_caller(message, SmallSampleWarning)
                break
        return units - 1


def band_quantile(level: float, dof: float, simultaneous: float) -> float:
    """The half-width in standard errors: Student's quantile, or a larger ``simultaneous`` one."""
    return max(simultaneous, float(stdtrit(dof, (1 + level) / 2)))
