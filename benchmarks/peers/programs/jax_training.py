"""Training in JAX.

jax-jit calls one compiled step at a time. The other peers loop inside XLA, and two of them give
each core a shard of the batch.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax_pinn
import numpy as np
import optax
import problems
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jax_losses import LOSSES, Weights
from measuring import Advance, Figures, Job, measure_training

State = tuple[Weights, Any, Array]  # the weights, Adam's state and the last loss
Data = list[Array]

ADAM = optax.adam(1e-3)


def make_step(job: Job, draws_noise: bool, shards: int) -> Callable[[State, Data], State]:
    if job.workload == "pinn":
        loss_and_gradient = partial(jax_pinn.loss_and_gradient, job)
    else:
        loss_and_gradient = jax.value_and_grad(partial(LOSSES[job.workload], job.sizes))

    def step(state: State, data: Data) -> State:
        weights, moments, _ = state
        if draws_noise:
            data = [data[0], jax.random.normal(jax.random.key(moments[0].count), data[1].shape)]
        loss, gradient = loss_and_gradient(weights, *data)
        if shards > 1:
            loss, gradient = lax.pmean((loss, gradient), "core")
        updates, moments = ADAM.update(gradient, moments)
        return optax.apply_updates(weights, updates), moments, loss

    return step


def make_trainer(job: Job, draws_noise: bool) -> Advance:
    weights, data = problems.build(job)
    is_sharded = job.peer in ("jax-sharded", "jax-streams-tiled")
    shards = np.gcd.reduce([jax.device_count(), *map(len, data)]) if is_sharded else 1
    step = make_step(job, draws_noise, shards)

    def loop(state: State, data: Data, count: int) -> State:
        return lax.fori_loop(0, count, lambda _, state: step(state, data), state)

    function, places = step if job.peer == "jax-jit" else loop, (jax.devices()[0],) * 2
    if shards > 1:
        mesh = Mesh(jax.devices()[:shards], ("core",))
        whole, split = PartitionSpec(), PartitionSpec("core")
        function = jax.shard_map(
            loop, mesh=mesh, in_specs=(whole, split, whole), out_specs=whole, check_vma=False
        )
        places = NamedSharding(mesh, whole), NamedSharding(mesh, split)
    state, data = jax.device_put(((weights, ADAM.init(weights), np.float32(0)), data), places)
    compiled = jax.jit(function, donate_argnums=0)

    def advance(count: int) -> float:
        nonlocal state
        if job.peer == "jax-jit":
            for _ in range(count):
                state = compiled(state, data)
        else:
            state = compiled(state, data, count)
        return float(state[2])

    return advance


def measure(job: Job) -> Figures:
    jax.config.update("jax_num_cpu_devices", job.threads)
    return measure_training(job, make_trainer)
