"""Oracles for the recursive embedding. They share no code with the estimator."""

from reprolib.ckme.theory.averaging import (
    nadaraya_watson_weights,
    nearest_neighbour_weights,
    neighbour_error,
    partition_weights,
    window_error,
)
from reprolib.ckme.theory.gaussian import (
    Outputs,
    embedding,
    inner_product,
    noise_variance,
    path_errors,
)
from reprolib.ckme.theory.inputs import Atoms, Bump, Interval, Isotropic, Nearby
from reprolib.ckme.theory.moments import (
    corollary_schedule,
    error_moments,
    expected_error,
    marginal_error,
    rate_exponents,
)
from reprolib.ckme.theory.risk import integrated_risk

__all__ = [
    "Atoms", "Bump", "Interval", "Isotropic", "Nearby", "Outputs", "corollary_schedule",
    "embedding", "error_moments", "expected_error", "inner_product", "integrated_risk",
    "marginal_error", "nadaraya_watson_weights", "nearest_neighbour_weights", "neighbour_error",
    "noise_variance", "partition_weights", "path_errors", "rate_exponents", "window_error",
]  # fmt: skip
