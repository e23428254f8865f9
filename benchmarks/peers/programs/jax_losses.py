"""The losses of the training workloads in JAX. The PINN's is in jax_pinn.py."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from measuring import Sizes

Weights = list[Array]


def network(
    weights: Weights, x: Array, activation: Callable[[Array], Array] = jax.nn.relu
) -> Array:
    for matrix, bias in zip(weights[:-2:2], weights[1:-2:2]):
        x = activation(x @ matrix + bias)
    return x @ weights[-2] + weights[-1]


def cross_entropy(logits: Array, labels: Array) -> Array:
    chosen = jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, logits.shape[1])
    return -jnp.sum(chosen) / len(labels)


def mlp(sizes: Sizes, weights: Weights, x: Array, labels: Array) -> Array:
    return cross_entropy(network(weights, x), labels)


def cnn(sizes: Sizes, weights: Weights, x: Array, labels: Array) -> Array:
    layouts = "NHWC", "HWIO", "NHWC"
    for matrix, bias in (weights[0:2], weights[2:4]):
        batch, side, _, channels = x.shape
        kernel = matrix.reshape(3, 3, channels, -1)
        x = lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layouts)
        # Pooling first leaves a quarter of the work for the bias and the ReLU.
        x = jax.nn.relu(x.reshape(batch, side // 2, 2, side // 2, 2, -1).max((2, 4)) + bias)
    return cross_entropy(x.reshape(batch, -1) @ weights[4] + weights[5], labels)


def gcn(sizes: Sizes, weights: Weights, x: Array, labels: Array, *adjacency: Array) -> Array:
    rows, columns, values = adjacency

    def product(dense: Array) -> Array:
        terms = values[:, None] * dense[columns]
        return jax.ops.segment_sum(
            terms, rows, len(dense), indices_are_sorted=True, mode="promise_in_bounds"
        )

    spread = jax.custom_vjp(product)  # the adjacency is its own transpose
    spread.defvjp(lambda dense: (product(dense), None), lambda _, gradient: (product(gradient),))
    hidden = jax.nn.relu(spread(x @ weights[0]) + weights[1])
    return cross_entropy(spread(hidden @ weights[2]) + weights[3], labels)


def vae(sizes: Sizes, weights: Weights, x: Array, noise: Array) -> Array:
    mean, log_variance = jnp.split(network(weights[:4], x), 2, 1)
    output = network(weights[4:], mean + jnp.exp(0.5 * log_variance) * noise)
    error = jnp.sum((output - x) ** 2)
    divergence = jnp.sum(mean**2 + jnp.exp(log_variance) - 1 - log_variance)
    return 0.5 * (error + divergence) / len(x)


def node(sizes: Sizes, weights: Weights, start: Array, target: Array) -> Array:
    field, step = partial(network, weights, activation=jnp.tanh), 1 / sizes["steps"]

    def runge_kutta(y: Array, _: None) -> tuple[Array, None]:
        k1 = field(y)
        k2 = field(y + step / 2 * k1)
        k3 = field(y + step / 2 * k2)
        return y + step / 6 * (k1 + 2 * k2 + 2 * k3 + field(y + step * k3)), None

    end, _ = lax.scan(runge_kutta, start, length=sizes["steps"])
    return jnp.mean((end - target) ** 2)


def layer_norm(x: Array, gain: Array, shift: Array) -> Array:
    return jax.nn.standardize(x, epsilon=1e-5) * gain + shift


def attention(sizes: Sizes, weights: Weights, x: Array, target: Array) -> Array:
    batch, length, width = x.shape
    x = x.reshape(-1, width)
    projected = layer_norm(x, *weights[8:10]) @ weights[0] + weights[1]
    heads = projected.reshape(batch, length, 3, sizes["heads"], -1)
    queries, keys, values = heads.transpose(2, 0, 3, 1, 4)
    mixed = jax.nn.softmax(queries @ keys.mT * queries.shape[-1] ** -0.5) @ values
    x += mixed.transpose(0, 2, 1, 3).reshape(-1, width) @ weights[2] + weights[3]
    x += network(weights[4:8], layer_norm(x, *weights[10:12]))
    return jnp.mean((x - target.reshape(-1, width)) ** 2)


LOSSES: dict[str, Callable[..., Array]] = {
    "mlp": mlp, "cnn": cnn, "gcn": gcn, "vae": vae, "node": node, "attention": attention
}
