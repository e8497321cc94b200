"""The paper's chain and our jackknife of it, node by node in NumPy, for small tables.

It draws the estimators' random numbers in their order, so that a fit can be replayed exactly.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from reprolib.losses import Loss

NUDGE = 1e-30j  # f(x + NUDGE · v) holds the derivative along v in its imaginary part


@dataclass(frozen=True)
class Replay:
    """The loss, and the paper's d, K, β and α. ``seed`` is an estimator's ``random_state``."""

    loss: Loss
    depth: int
    n_candidates: int
    beta: float
    alpha: float
    seed: int

    def _propose(self, rng: np.random.Generator, box: np.ndarray) -> tuple[int, np.float32]:
        """Equations (23) and (39). The median of three uniforms is Beta(2, 2)."""
        j = int(rng.random() * len(box))
        u = np.median(rng.random(3)) if self.alpha == 2 else rng.beta(self.alpha, self.alpha)
        return j, np.float32(box[j, 0] + u * (box[j, 1] - box[j, 0]))

    def _tree(
        self,
        rng: np.random.Generator,
        x: np.ndarray,
        r: np.ndarray,
        w: np.ndarray,
        beta: np.ndarray,
    ) -> list[tuple[np.ndarray, list]]:
        """Each leaf's points, and for its ancestors the mean residual and the log-chance's slope.

        Residuals ``r``, weights ``w`` (points, groups) and ``beta`` are nudged by each group.
        """

        def mean(cell: np.ndarray) -> np.ndarray:
            return r[cell].sum(axis=0) / (w[cell].sum(axis=0) if w[cell].any() else 1)

        def score(*sides: np.ndarray) -> np.ndarray:  # equation (22)
            return np.sum([w[A].sum(axis=0) * mean(A) ** 2 for A in sides], axis=0) / w.sum(axis=0)

        nodes: list = [(np.ones(len(x), bool), np.tile([0.0, 1.0], (x.shape[1], 1)), [])]
        for _ in range(2**self.depth - 1):
            cell, box, ancestors = nodes.pop(0)
            splits = [self._propose(rng, box) for _ in range(self.n_candidates)]
            sides = [(cell & (x[:, j] < cut), cell & (x[:, j] >= cut)) for j, cut in splits]
            scores = beta * np.array([score(*pair) for pair in sides])
            chance = softmax(scores[:, 0].real)
            k = int(np.searchsorted(chance.cumsum()[:-1], rng.random()))
            slope = (scores[k] - chance @ scores).imag / NUDGE.imag
            for side, child in enumerate(sides[k]):
                part = box.copy()
                part[splits[k][0], 1 - side] = splits[k][1]
                nodes.append((child, part, [*ancestors, (mean(cell)[0].real, slope)]))
        return [(cell, ancestors) for cell, _, ancestors in nodes]

    def __call__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        times: np.ndarray,
        *,
        n_groups: int = 2,
        scaled_beta: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """F after a tree for each step of ``times``, and each group's effect on it.

        Rows of ``x`` past ``len(y)`` are queries. ``scaled_beta`` says that β is a constant over
        the sample's variance. The effects are those of :mod:`reprolib.boosting.tangents`.
        """
        seeds = np.random.default_rng(self.seed).integers(2**63, size=4)
        tree_rng, group_rng = map(np.random.default_rng, seeds[2:])
        queries, x = (0, len(x) - len(y)), x.astype(np.float32)
        member = np.eye(n_groups)[group_rng.permutation(len(y)) % n_groups]
        own, other = (np.pad(rows, (queries, (0, 0))) for rows in (member, 1 - member))
        eta = group_rng.standard_normal((len(times), n_groups), np.float32)
        zeta = -np.diff(eta - eta.mean(axis=1, keepdims=True), axis=0) / np.sqrt(2 * n_groups)

        F = np.full(len(x), self.loss.link(y.mean()))
        without = other[: len(y)] / other.sum(axis=0)  # averages over the rows outside a group
        D = (y.mean() - y @ without) / self.loss.curvature(F)[:, None]
        beta = self.beta * (1 + NUDGE * scaled_beta * ((y - y.mean()) ** 2 @ without / y.var() - 1))
        for step, noise in zip(np.diff(times), zeta, strict=True):
            r = np.pad(-self.loss.gradient(F[: len(y)], y), queries)[:, None]
            U = own * r - other * self.loss.curvature(F)[:, None] * D
            nudged = r + NUDGE * U, own + other + NUDGE * own, beta
            for leaf, ancestors in self._tree(tree_rng, x, *nudged):
                m = r[leaf].sum() / max(leaf[: len(y)].sum(), 1)
                rest = other[leaf].sum(axis=0)
                m_without = (other * (r - U))[leaf].sum(axis=0) / np.maximum(rest, 1)
                choices = sum(slope * (m - mean) for mean, slope in ancestors)
                F[leaf] += step * m
                D[leaf] += step * (m - m_without + choices + m * noise)
        return F, D
