"""Kernel gradient flow, with confidence bands from one fit (Dombry and Duchamps, Section 3)."""

from reprolib.flow.estimators import KernelFlowClassifier, KernelFlowRegressor

__all__ = ["KernelFlowClassifier", "KernelFlowRegressor"]
