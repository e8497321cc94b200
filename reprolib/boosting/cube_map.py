"""The map from a table's columns to the unit cube, where the paper's trees live."""

import numpy as np

from reprolib._core.extrapolation import far_from, report_far, within


class CubeMap:
    """Each column's mid-ranks, joined by straight lines; or, without ``ranks``, the identity."""

    def __init__(self, X: np.ndarray, *, ranks: bool, mass: np.ndarray | None = None) -> None:
        if not ranks and not 0 <= X.min() <= X.max() <= 1:
            raise ValueError(
                f"with standardize=False, X must lie in [0, 1]; it runs from {X.min():g} to "
                f"{X.max():g}. Rescale it, or use standardize=True"
            )
        self.knots = []
        self.size = np.ones(X.shape[1])
        if ranks:
            self.size = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)  # keeps slopes in range
            for column in (X / self.size).T:
                values, places = np.unique(column, return_inverse=True)
                counts = np.bincount(places, mass)
                self.knots.append((values, (counts.cumsum() - counts / 2) / len(X)))
        low, high = (X / self.size).min(axis=0), (X / self.size).max(axis=0)
        margin = (high - low) / 2 + 1e-6
        self.near = low - margin, high + margin

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Rows in the cube, as float32. Beyond the data, a tree is constant."""
        with np.errstate(over="ignore"):
            X = X / self.size
        low, high = self.near
        report_far(
            far_from((low + high)[None] / 2, X, within((high - low) / 2)),
            "rows of X lie far outside the range of the training data; they get the value and the "
            "band of the data's edge",
        )
        for j, (values, ranks) in enumerate(self.knots):
            X[:, j] = np.interp(X[:, j], values, ranks)
        return X.clip(0, 1).astype(np.float32, order="C")
