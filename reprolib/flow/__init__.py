"""Kernel gradient flow, with confidence bands from one fit (Dombry and Duchamps, Section 3)."""

from reprolib._core.bands import SmallSampleWarning
from reprolib.flow.estimator import KernelFlowClassifier, KernelFlowRegressor

__all__ = ["KernelFlowClassifier", "KernelFlowRegressor", "SmallSampleWarning"]
