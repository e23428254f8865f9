"""The losses of the training workloads in PyTorch."""

from collections.abc import Callable
from typing import Any

import torch
from measuring import Sizes
from problems import VISCOSITY
from torch import Tensor
from torch.nn import functional

Weights = list[Tensor]
Derivatives = tuple[Tensor, Tensor, Tensor, Tensor]  # u, u_t, u_x and u_xx


def network(
    weights: Weights, x: Tensor, activation: Callable[[Tensor], Tensor] = torch.relu_
) -> Tensor:
    for matrix, bias in zip(weights[:-2:2], weights[1:-2:2]):
        x = activation(torch.addmm(bias, x, matrix))
    return torch.addmm(weights[-1], x, weights[-2])


def derivatives_by_autograd(weights: Weights, points: Tensor) -> Derivatives:
    points = points.detach().requires_grad_()
    u = network(weights, points, torch.tanh)[:, 0]
    u_t, u_x = torch.autograd.grad(u.sum(), points, create_graph=True)[0].unbind(1)
    return u, u_t, u_x, torch.autograd.grad(u_x.sum(), points, create_graph=True)[0][:, 1]


def derivatives_by_streams(weights: Weights, points: Tensor) -> Derivatives:
    """Carries them through the layers by hand, because torch.compile cannot nest autograd."""
    u = torch.addmm(weights[1][:, None], weights[0].T, points.T)
    u_t, u_x, u_xx = weights[0][0][:, None], weights[0][1][:, None], 0.0
    for matrix, bias in zip(weights[2::2], weights[3::2]):
        hidden = torch.tanh(u)
        slope = 1 - hidden * hidden
        streams = hidden, slope * u_t, slope * u_x, slope * (u_xx - 2 * hidden * u_x * u_x)
        u, u_t, u_x, u_xx = [matrix.T @ stream for stream in streams]
        u = u + bias[:, None]
    return u, u_t, u_x, u_xx


def pinn(sizes: Sizes, weights: Weights, inside: Tensor, edge: Tensor, target: Tensor) -> Tensor:
    compiling = torch.compiler.is_compiling()
    derivatives = derivatives_by_streams if compiling else derivatives_by_autograd
    u, u_t, u_x, u_xx = derivatives(weights, inside)
    interior = (u_t + u * u_x - VISCOSITY * u_xx).square().mean()
    return interior + functional.mse_loss(network(weights, edge, torch.tanh)[:, 0], target)


def mlp(sizes: Sizes, weights: Weights, x: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(network(weights, x), labels)


def cnn(sizes: Sizes, weights: Weights, x: Tensor, labels: Tensor) -> Tensor:
    x = x.permute(0, 3, 1, 2)  # the channels stay last in memory
    for matrix, bias in (weights[0:2], weights[2:4]):
        kernel = matrix.T.contiguous().view(len(bias), 3, 3, -1).permute(0, 3, 1, 2)
        x = functional.max_pool2d(functional.conv2d(x, kernel, bias, padding=1), 2).relu()
    return functional.cross_entropy(network(weights[4:], x.permute(0, 2, 3, 1).flatten(1)), labels)


class Spread(torch.autograd.Function):
    """A product with a symmetric CSR matrix, by embedding_bag: PyTorch's fastest CPU kernel."""

    @staticmethod
    def forward(context: Any, x: Tensor, starts: Tensor, columns: Tensor, values: Tensor) -> Tensor:
        context.save_for_backward(starts, columns, values)
        return functional.embedding_bag(
            columns, x.detach(), starts,
            mode="sum", per_sample_weights=values, include_last_offset=True,
        )

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return Spread.apply(gradient.contiguous(), *context.saved_tensors), None, None, None


def gcn(sizes: Sizes, weights: Weights, x: Tensor, labels: Tensor, *adjacency: Tensor) -> Tensor:
    hidden = (Spread.apply(x @ weights[0], *adjacency) + weights[1]).relu_()
    logits = Spread.apply(hidden @ weights[2], *adjacency) + weights[3]
    return functional.cross_entropy(logits.T[None], labels[None])  # to vectorise over the nodes


def vae(sizes: Sizes, weights: Weights, x: Tensor, noise: Tensor) -> Tensor:
    mean, log_variance = network(weights[:4], x).chunk(2, 1)
    output = network(weights[4:], torch.addcmul(mean, torch.exp(0.5 * log_variance), noise))
    error = functional.mse_loss(output, x, reduction="sum")
    divergence = (mean * mean + log_variance.exp() - 1 - log_variance).sum()
    return (error + divergence) * (0.5 / len(x))


def runge_kutta(weights: Weights, y: Tensor, step: float) -> Tensor:
    k1 = network(weights, y, torch.tanh)
    k2 = network(weights, y.add(k1, alpha=step / 2), torch.tanh)
    k3 = network(weights, y.add(k2, alpha=step / 2), torch.tanh)
    k4 = network(weights, y.add(k3, alpha=step), torch.tanh)
    return y.add((k1 + k4).add(k2 + k3, alpha=2), alpha=step / 6)


def node(sizes: Sizes, weights: Weights, y: Tensor, target: Tensor) -> Tensor:
    for _ in range(sizes["steps"]):
        y = runge_kutta(weights, y, 1 / sizes["steps"])
    return functional.mse_loss(y, target)


def attention(sizes: Sizes, weights: Weights, x: Tensor, target: Tensor) -> Tensor:
    batch, length, width = x.shape
    x = x.view(-1, width)
    projected = network(weights[0:2], functional.layer_norm(x, (width,), *weights[8:10]))
    heads = projected.view(batch, length, 3, sizes["heads"], -1)
    queries, keys, values = heads.permute(2, 0, 3, 1, 4).unbind()
    mixed = functional.scaled_dot_product_attention(queries, keys, values)
    x = x + network(weights[2:4], mixed.transpose(1, 2).reshape(-1, width))
    x = x + network(weights[4:8], functional.layer_norm(x, (width,), *weights[10:12]))
    return functional.mse_loss(x, target.view(-1, width))


LOSSES: dict[str, Callable[..., Tensor]] = {
    "pinn": pinn, "mlp": mlp, "cnn": cnn, "gcn": gcn, "vae": vae, "node": node,
    "attention": attention,
}
