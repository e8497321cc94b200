"""Other ways to compute the physics-informed estimator, for timing beside reprolib's.

Each fits a Matérn-5/2 kernel to values y at X (n, p) and gradients d (m, p) at Z, in float64,
and returns what the exact ``PIKSRegressor(standardize=False)`` would. JAX compiles on the first
call for each shape, so call once before timing.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

NUGGET = 1e-12  # keeps autodiff away from the square root's pole, as the paper describes


@functools.cache
def _compiled_jax() -> Callable[..., Any]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    @jax.jit
    def fit_predict(
        X: Any, y: Any, Z: Any, d: Any, T: Any, length_scale: float, ridge: float, weight: float
    ) -> Any:
        def kernel(x: Any, z: Any) -> Any:
            t = math.sqrt(5) * jnp.sqrt(jnp.sum((x - z) ** 2) + NUGGET) / length_scale
            return (1 + t + t * t / 3) * jnp.exp(-t)

        def pairs(function: Any, rows: Any, columns: Any) -> Any:
            return jax.vmap(jax.vmap(function, (None, 0)), (0, None))(rows, columns)

        slope = jax.grad(kernel, argnums=1)
        n, (m, p) = len(X), Z.shape
        mixed = pairs(slope, X, Z).reshape(n, m * p)
        second = pairs(jax.jacfwd(slope), Z, Z).transpose(0, 3, 1, 2).reshape(m * p, m * p)
        system = jnp.block([[pairs(kernel, X, X), mixed], [mixed.T, second]])
        noise = jnp.concatenate([jnp.full(n, n * ridge), jnp.full(m * p, m * ridge / weight)])
        factor = jax.scipy.linalg.cho_factor(system + jnp.diag(noise), lower=True)
        c = jax.scipy.linalg.cho_solve(factor, jnp.concatenate([y, d.ravel()]))
        return pairs(kernel, T, X) @ c[:n] + pairs(slope, T, Z).reshape(len(T), m * p) @ c[n:]

    return fit_predict


def jax_fit_predict(
    X: np.ndarray,
    y: np.ndarray,
    Z: np.ndarray,
    d: np.ndarray,
    T: np.ndarray,
    length_scale: float,
    ridge: float,
    derivative_weight: float,
) -> np.ndarray:
    """Predictions at T, with the Gram blocks by autodiff and everything in one compiled call."""
    numbers = map(float, (length_scale, ridge, derivative_weight))
    return np.asarray(_compiled_jax()(X, y, Z, d, T, *numbers))


def jax_grid(
    X: np.ndarray,
    y: np.ndarray,
    Z: np.ndarray,
    d: np.ndarray,
    T: np.ndarray,
    truth: np.ndarray,
    length_scale: float,
    ridges: np.ndarray,
    derivative_weights: np.ndarray,
) -> np.ndarray:
    """The RMSE at T for ridges (L,) and weights (G,) or (L, G), refitting in each cell."""

    def error(ridge: float, weight: float) -> float:
        predictions = jax_fit_predict(X, y, Z, d, T, length_scale, ridge, weight)
        return math.sqrt(np.mean((predictions - truth) ** 2))

    cells = np.broadcast(ridges[:, None], derivative_weights)
    return np.reshape([error(*cell) for cell in cells], cells.shape)


def gpytorch_fit_predict(
    X: np.ndarray,
    y: np.ndarray,
    d: np.ndarray,
    T: np.ndarray,
    length_scale: float,
    ridge: float,
    derivative_weight: float,
) -> np.ndarray:
    """Predictions at T from ``Matern52KernelGrad``, which needs the gradients at X itself.

    It solves by Cholesky and skips the posterior variance. The model has no way to predict
    values without their gradients. Queries go in batches, as its test covariance is dense.
    """
    import gpytorch
    import torch

    n, p = X.shape

    class Model(gpytorch.models.ExactGP):
        def __init__(self, inputs: Any, targets: Any, likelihood: Any) -> None:
            super().__init__(inputs, targets, likelihood)
            self.kernel = gpytorch.kernels.Matern52KernelGrad()

        def forward(self, x: Any) -> Any:
            mean = x.new_zeros(len(x), p + 1)
            return gpytorch.distributions.MultitaskMultivariateNormal(mean, self.kernel(x))

    likelihood = gpytorch.likelihoods.MultitaskGaussianLikelihood(
        p + 1, has_global_noise=False, noise_constraint=gpytorch.constraints.Positive()
    )
    model = Model(torch.tensor(X), torch.tensor(np.column_stack([y, d])), likelihood).double()
    model.kernel.lengthscale = torch.tensor(length_scale, dtype=torch.float64)
    noises = [n * ridge] + [n * ridge / derivative_weight] * p
    likelihood.task_noises = torch.tensor(noises, dtype=torch.float64)
    model.eval()
    settings = gpytorch.settings
    with (
        torch.no_grad(),
        settings.fast_computations(False, False, False),
        settings.skip_posterior_variances(),
        settings.debug(False),
    ):
        return torch.cat([model(part).mean[:, 0] for part in torch.tensor(T).split(250)]).numpy()
