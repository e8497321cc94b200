"""Oracles for Sections 2 and 3 of Dombry and Duchamps. They share no code with the estimators."""

from reprolib.flow.theory.field import KernelField
from reprolib.flow.theory.finite import Terms, first_size, linear_terms, normal_gaps
from reprolib.flow.theory.perturbation import LinearisedPath, linearised_path
from reprolib.flow.theory.population import (
    GaussianLimit,
    Population,
    covariance,
    moment_constants,
    population_flow,
)

__all__ = [
    "GaussianLimit", "KernelField", "LinearisedPath", "Population", "Terms", "covariance",
    "first_size", "linear_terms", "linearised_path", "moment_constants", "normal_gaps",
    "population_flow",
]  # fmt: skip
