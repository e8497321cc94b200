"""Oracles for the recursive embedding. They share no code with the estimator."""

from reprolib.ckme.theory.averaging import (
    nadaraya_watson_weights,
    nearest_neighbour_weights,
    partition_weights,
    window_error,
)
from reprolib.ckme.theory.gaussian import embedding, inner_product, noise_variance, path_errors
from reprolib.ckme.theory.inputs import Atoms, Interval, Isotropic
from reprolib.ckme.theory.moments import (
    corollary_schedule,
    expected_error,
    marginal_error,
    rate_exponents,
)

__all__ = [
    "Atoms",
    "Interval",
    "Isotropic",
    "corollary_schedule",
    "embedding",
    "expected_error",
    "inner_product",
    "marginal_error",
    "nadaraya_watson_weights",
    "nearest_neighbour_weights",
    "noise_variance",
    "partition_weights",
    "path_errors",
    "rate_exponents",
    "window_error",
]
