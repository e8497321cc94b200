"""Oracles for physics-informed kernel regression. They share no code with the estimator."""

from reprolib.piks.theory.arithmetic import exponents
from reprolib.piks.theory.concentration import (
    Deviations,
    bernstein,
    capacities,
    covariance_bound,
    deviations,
    least_ridge,
    response_bound,
)
from reprolib.piks.theory.disk import (
    MaternBasis,
    disk_quadrature,
    disk_target,
    sunflower,
    uniform_on_disk,
)
from reprolib.piks.theory.features import (
    Channel,
    Moments,
    empirical_moments,
    errors_given_inputs,
    fit_both_ways,
    large_sample_law,
    solve,
)
from reprolib.piks.theory.lattice import Lattice
from reprolib.piks.theory.rates import least_log_bound
from reprolib.piks.theory.risk import crowding, expected_errors, saturation_threshold, tune
from reprolib.piks.theory.spectrum import Spectrum, torus_spectrum
from reprolib.piks.theory.torus import TorusModel

__all__ = [
    "Channel", "Deviations", "Lattice", "MaternBasis", "Moments", "Spectrum", "TorusModel",
    "bernstein", "capacities", "covariance_bound", "crowding", "deviations", "disk_quadrature",
    "disk_target", "empirical_moments", "errors_given_inputs", "expected_errors", "exponents",
    "fit_both_ways", "large_sample_law", "least_log_bound", "least_ridge", "response_bound",
    "saturation_threshold", "solve", "sunflower", "torus_spectrum", "tune", "uniform_on_disk",
]  # fmt: skip
