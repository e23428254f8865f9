"""A Gaussian process's log marginal likelihood and its gradient, in four engines.

The parameters are the logarithms of the variance, of each length and of the noise. Each function
imports its own engine, so that no other counts towards its memory.
"""

from collections.abc import Callable

import numpy as np
from generator import uniform
from measuring import Figures, Job, measure_call

ValueAndGradient = tuple[float, np.ndarray]
Likelihood = Callable[[np.ndarray], ValueAndGradient]

ROWS_IN_A_BLOCK = 48  # so that a block's intermediate arrays stay in cache


def with_sklearn(x: np.ndarray, y: np.ndarray) -> Likelihood:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    matern = kernels.Matern(np.ones(x.shape[1]), nu=2.5)
    kernel = kernels.ConstantKernel() * matern + kernels.WhiteKernel()
    model = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, y)
    return lambda logs: model.log_marginal_likelihood(logs, eval_gradient=True, clone_kernel=False)


def with_gpytorch(x: np.ndarray, y: np.ndarray) -> Likelihood:
    import gpytorch
    import torch
    from gpytorch import settings
    from gpytorch.distributions import MultivariateNormal

    inputs, targets = torch.from_numpy(x), torch.from_numpy(y)
    matern = gpytorch.kernels.MaternKernel(2.5).double()
    matern.requires_grad_(False).lengthscale = torch.ones(1, dtype=torch.float64)

    def likelihood(logs: np.ndarray) -> ValueAndGradient:
        watched = torch.tensor(logs, requires_grad=True)
        scales = watched.exp()
        with settings.fast_computations(False, False, False), settings.debug(False):
            covariance = (matern(inputs / scales[1:-1]) * scales[0]).add_diagonal(scales[-1])
            value = MultivariateNormal(torch.zeros_like(targets), covariance).log_prob(targets)
            return value.item(), torch.autograd.grad(value, watched)[0].numpy()

    return likelihood


def with_jax(x: np.ndarray, y: np.ndarray) -> Likelihood:
    """The gradient is in closed form: trace((a a' - inverse(K)) dK) / 2, where K a = y."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    @jax.jit
    def likelihood(x: jax.Array, y: jax.Array, logs: jax.Array) -> tuple[jax.Array, jax.Array]:
        z, noise, identity = x * 5**0.5 / jnp.exp(logs[1:-1]), jnp.exp(logs[-1]), jnp.eye(len(y))
        r = jnp.sqrt(sum((column[:, None] - column) ** 2 for column in z.T))
        decay = jnp.exp(logs[0] - r)
        covariance = (1 + r + r * r / 3) * decay + noise * identity
        factor = jax.lax.linalg.cholesky(covariance, symmetrize_input=False)
        inverse = jax.scipy.linalg.cho_solve((factor, True), identity).T
        a = inverse @ y
        weights = (jnp.outer(a, a) - inverse) * (1 + r) * decay / 3
        by_noise = noise * (a @ a - jnp.trace(inverse)) / 2
        by_variance = (y @ a - len(y)) / 2 - by_noise
        by_lengths = weights.sum(1) @ z**2 - (z * (weights @ z)).sum(0)
        gradient = jnp.hstack([by_variance, by_lengths, by_noise])
        value = -y @ a / 2 - jnp.log(jnp.diag(factor)).sum() - len(y) / 2 * np.log(2 * np.pi)
        return value, gradient

    data = jax.device_put((x, y))
    return lambda logs: jax.device_get(likelihood(*data, logs))


def with_scipy(x: np.ndarray, y: np.ndarray) -> Likelihood:
    """The same closed form on LAPACK's potrf and potri, for one triangle only, block by block."""
    from scipy.linalg import lapack

    count, width = x.shape
    covariance, slope = np.zeros((count, count)), np.zeros((count, count))
    starts = range(0, count, ROWS_IN_A_BLOCK)
    blocks = [slice(start, min(start + ROWS_IN_A_BLOCK, count)) for start in starts]

    def likelihood(logs: np.ndarray) -> ValueAndGradient:
        z, noise = x * 5**0.5 / np.exp(logs[1:-1]), np.exp(logs[-1])
        norms, ones = (z * z).sum(1), np.ones(count)
        left, right = np.column_stack([-2 * z, norms, ones]), np.column_stack([z, ones, norms])
        for rows in blocks:
            squares = np.abs(left[rows] @ right[:rows.stop].T)
            r = np.sqrt(squares)
            decay = np.exp(logs[0] - r)
            linear_part = np.multiply(1 + r, decay, out=slope[rows, :rows.stop])
            np.add(linear_part, squares * decay * (1 / 3), out=covariance[rows, :rows.stop])
        covariance.flat[::count + 1] += noise

        factor = lapack.dpotrf(covariance.T, clean=False, overwrite_a=True)[0]
        a = lapack.dpotrs(factor, y)[0]
        value = -y @ a / 2 - np.log(factor.diagonal()).sum() - count / 2 * np.log(2 * np.pi)
        inverse = lapack.dpotri(factor, overwrite_c=True)[0].T

        # The sum over pairs of weight (z_i - z_j)^2, from the weighted sums of z_j, z_j^2 and 1.
        powers, pairs = np.column_stack([z, z * z, ones]), np.zeros(width)
        for rows in blocks:
            part = rows, slice(rows.stop)
            weights = (np.outer(a[rows], a[:rows.stop]) - inverse[part]) * slope[part]
            weights[:, rows] = np.tril(weights[:, rows], -1)
            sums, own = weights @ powers[:rows.stop], z[rows]
            pairs += (sums[:, -1:] * own**2 - 2 * own * sums[:, :width] + sums[:, width:-1]).sum(0)
        by_noise = noise * (a @ a - inverse.trace()) / 2
        return value, np.hstack([(y @ a - count) / 2 - by_noise, pairs / 3, by_noise])

    return likelihood


PEERS = {
    "sklearn": with_sklearn,
    "gpytorch": with_gpytorch,
    "jax-jit": with_jax,
    "scipy-lapack": with_scipy,
}


def measure(job: Job) -> Figures:
    count, width = job.sizes["n"], job.sizes["dims"]
    x = uniform(1, count, width)
    likelihood = PEERS[job.peer](x, np.sin(x.sum(1)) + 0.1 * uniform(2, count))
    logs = np.log([1.5, *(1 + 0.1 * np.arange(width)), 0.05])

    def weighted_results() -> float:
        value, gradient = likelihood(logs)
        return value + gradient @ np.arange(1, len(logs) + 1)

    return measure_call(job, weighted_results)
