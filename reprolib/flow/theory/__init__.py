"""Oracles for Sections 2 and 3 of Dombry and Duchamps. They share no code with the estimators."""

from reprolib.flow.theory.field import KernelField
from reprolib.flow.theory.finite import FiniteLaw, first_size
from reprolib.flow.theory.perturbation import LinearisedPath, linearised_path
from reprolib.flow.theory.population import (
    GaussianLimit,
    Population,
    covariance,
    moment_constants,
    population_flow,
)

__all__ = [
    "FiniteLaw", "GaussianLimit", "KernelField", "LinearisedPath", "Population", "covariance",
    "first_size", "linearised_path", "moment_constants", "population_flow",
]  # fmt: skip
