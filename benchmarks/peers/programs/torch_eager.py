"""The cost of one op in PyTorch, forward and backward."""

import torch
from generator import uniform
from measuring import Figures, Job, measure_call
from torch_training import tune_torch


def measure(job: Job) -> Figures:
    tune_torch(job.threads)
    arrays = (uniform(stream, job.sizes["size"]) for stream in (1, 2, 3))
    x, a, b = (torch.from_numpy(array).float().requires_grad_() for array in arrays)
    rounds = max(job.sizes["ops"] // 4, 1)

    def chain() -> float:
        y = x
        for _ in range(rounds):
            y = torch.tanh(y * a + b) - x
        total = y.sum()
        gradients = torch.autograd.grad(total, (x, a, b))
        return total.item() + sum(gradient.sum().item() for gradient in gradients)

    figures = measure_call(job, chain)
    return figures | {"seconds": figures["seconds"] / (4 * rounds)}
