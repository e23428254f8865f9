"""Training in PyTorch, eager or through torch.compile."""

import ctypes
import os
import sys
from functools import partial

import problems
import torch
from measuring import Advance, Figures, Job, measure_training
from torch_losses import LOSSES


def tune_torch(threads: int) -> None:
    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
    # conda-forge's PyTorch keeps SLEEF in a library that compiled kernels do not link. The
    # compiler's test for SIMD would fail, and it would quietly emit much slower scalar code.
    ctypes.CDLL(f"{sys.prefix}/lib/libsleef.so", ctypes.RTLD_GLOBAL)
    os.environ["TORCHINDUCTOR_VEC_ISA_OK"] = "1"


def make_trainer(job: Job, draws_noise: bool) -> Advance:
    initial_weights, arrays = problems.build(job)
    weights = [torch.from_numpy(weight).requires_grad_() for weight in initial_weights]
    data = [torch.from_numpy(array) for array in arrays]
    if job.workload == "gcn":  # from each entry's row to each row's first entry
        data[2] = torch.searchsorted(data[2], torch.arange(job.sizes["nodes"] + 1))
    objective = partial(LOSSES[job.workload], job.sizes)
    if job.peer == "torch-compile":
        objective = torch.compile(objective, fullgraph=True, dynamic=False)
    means = [torch.zeros_like(weight) for weight in weights]
    squares = [torch.zeros_like(weight) for weight in weights]
    updates = torch.zeros(())

    def advance(count: int) -> float:
        for _ in range(count):
            if draws_noise:
                data[1].normal_()
            loss = objective(weights, *data)
            gradients = [part.contiguous() for part in torch.autograd.grad(loss, weights)]
            with torch.no_grad():  # the kernel of Adam(fused=True), without that class's overhead
                torch._fused_adam_(
                    weights, gradients, means, squares, [], [updates.add_(1)] * len(weights),
                    lr=1e-3, beta1=0.9, beta2=0.999, weight_decay=0.0, eps=1e-8,
                    amsgrad=False, maximize=False,
                )
        return loss.item()

    return advance


def measure(job: Job) -> Figures:
    tune_torch(job.threads)
    return measure_training(job, make_trainer)
