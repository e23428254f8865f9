"""NumPyro's NUTS, with whole chains inside one compiled call, so that no tracing is timed."""

import math
import os
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax import Array
from measuring import Job, Sizes, timed
from numpyro.distributions import HalfCauchy, Normal
from numpyro.infer.hmc import HMCState, hmc
from numpyro.infer.util import potential_energy
from nuts_problems import Run, observations


def schools(y: np.ndarray, sigma: np.ndarray) -> None:
    mu = numpyro.sample("mu", Normal(0, 5))
    tau = numpyro.sample("tau", HalfCauchy(5))
    eta = numpyro.sample("eta", Normal().expand([8]))
    numpyro.sample("y", Normal(mu + tau * eta, sigma), obs=y)


def logistic(x: np.ndarray, y: np.ndarray) -> None:
    logits = numpyro.sample("beta", Normal().expand([x.shape[1]])) @ x.T.copy()
    terms = y * logits - jnp.maximum(logits, 0) - jnp.log(1 + jnp.exp(-abs(logits)))
    numpyro.factor("y", jnp.sum(terms))


def run_chain(sizes: Sizes, data: dict[str, np.ndarray], key: Array) -> tuple[Array, Array]:
    """Returns the draws, and the number of leapfrog steps."""
    is_schools, warmup = sizes["model"] == "schools", sizes["warmup"]

    def potential(free: Array) -> Array:
        sites = {"mu": free[0], "tau": free[1], "eta": free[2:]} if is_schools else {"beta": free}
        return potential_energy(schools if is_schools else logistic, (), data, sites)

    initialize, sample = hmc(potential, algo="NUTS")

    def transition(state: HMCState, _: None) -> tuple[HMCState, tuple[Array, Array]]:
        state = sample(state)
        return state, (state.z, state.num_steps)

    start_key, key = jax.random.split(key)
    shape = (10 if is_schools else sizes["cols"],)
    start = jax.random.uniform(start_key, shape, minval=-2, maxval=2)
    state = initialize(start, warmup, target_accept_prob=0.8, trajectory_length=None, rng_key=key)
    _, (draws, steps) = jax.lax.scan(transition, state, length=warmup + sizes["draws"])
    if is_schools:
        draws = draws.at[:, 1].set(jnp.exp(draws[:, 1]))  # tau was sampled as its logarithm
    return draws[warmup:], steps.sum()


def make_sampler(job: Job) -> Callable[[int], Run]:
    # Lets XLA emit the loop that builds a tree as one function: 5 times as fast on the schools.
    os.environ["XLA_FLAGS"] += (
        " --xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
    )
    jax.config.update("jax_num_cpu_devices", job.threads)
    jax.config.update("jax_enable_x64", True)
    numpyro.enable_validation(False)
    chain, chains = partial(run_chain, job.sizes, observations(job.sizes)), job.sizes["chains"]
    groups = math.gcd(job.threads, chains) if job.peer == "numpyro-parallel" else 1
    group = jax.vmap(chain) if job.peer == "numpyro-vectorized" else partial(jax.lax.map, chain)
    compiled = jax.pmap(group)

    def run(seed: int) -> Run:
        keys = jax.random.split(jax.random.PRNGKey(seed), (groups, chains // groups))
        seconds, (draws, steps) = timed(lambda: jax.device_get(compiled(keys)))
        return Run(seconds, draws.reshape(chains, job.sizes["draws"], -1), int(steps.sum()))

    return run
