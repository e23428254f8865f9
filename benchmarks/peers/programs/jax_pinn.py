"""The PINN's loss and gradient in JAX: by nested jvp, or with the derivatives carried by hand."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax_losses import Weights, network
from measuring import Job
from problems import VISCOSITY

LossAndGradient = tuple[Array, Weights]
Function = Callable[[Array], Array]

NUMBERS_IN_A_TILE = 12000  # of one layer's output, so that a tile's work stays in cache


def residual_by_jvp(weights: Weights, points: Array) -> Array:
    def along(function: Function, axis: int) -> Function:
        return lambda at: jax.jvp(function, (at,), (jnp.zeros_like(at).at[:, axis].set(1),))

    field = partial(network, weights, activation=jnp.tanh)
    (u, u_x), (_, u_xx) = along(along(field, 1), 1)(points)
    _, u_t = along(field, 0)(points)
    return u_t + u * u_x - VISCOSITY * u_xx


def residual_by_streams(weights: Weights, points: Array) -> Array:
    """Carries u, u_t, u_x and u_xx through the layers, with the points along the fast axis."""
    u = weights[0].T @ points.T + weights[1][:, None]
    u_t, u_x, u_xx = weights[0][0][:, None], weights[0][1][:, None], 0.0
    for matrix, bias in zip(weights[2::2], weights[3::2]):
        hidden = jnp.tanh(u)
        slope = 1 - hidden * hidden
        streams = hidden, slope * u_t, slope * u_x, slope * (u_xx - 2 * hidden * u_x * u_x)
        u, u_t, u_x, u_xx = (matrix.T @ stream for stream in streams)
        u += bias[:, None]
    return u_t + u * u_x - VISCOSITY * u_xx


def points_in_a_tile(job: Job, count: int) -> int:
    if job.peer != "jax-streams-tiled":
        return count
    divisors = (size for size in range(1, count + 1) if count % size == 0)
    best = NUMBERS_IN_A_TILE / job.sizes["width"]
    return min(divisors, key=lambda size: abs(np.log(size / best)))


def loss_and_gradient(
    job: Job, weights: Weights, inside: Array, edge: Array, target: Array
) -> LossAndGradient:
    residual = residual_by_jvp if job.peer == "jax-jvp" else residual_by_streams

    @jax.value_and_grad
    def on_edge(at: Weights) -> Array:
        return jnp.mean((network(at, edge, jnp.tanh)[:, 0] - target) ** 2)

    @jax.value_and_grad
    def on_tile(at: Weights, points: Array) -> Array:
        return jnp.sum(residual(at, points) ** 2) / len(inside)

    def add_tile(total: LossAndGradient, points: Array) -> tuple[LossAndGradient, None]:
        return jax.tree.map(jnp.add, total, on_tile(weights, points)), None

    total = on_edge(weights)
    tiles = inside.reshape(-1, points_in_a_tile(job, len(inside)), 2)
    return lax.scan(add_tile, total, tiles)[0]
