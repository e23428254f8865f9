"""The workloads and their peers. The sizes are reel-bench's, and README.md defines the work."""

from dataclasses import dataclass

VARIANTS = ("default", "large")

# A name that ends in -mkl is the same program in the environment that has MKL.
PEER_TITLES = {
    "jax-jit": "JAX",
    "jax-scan": "JAX, scanned",
    "jax-sharded": "JAX, sharded",
    "jax-jvp": "JAX, nested `jvp`",
    "jax-streams": "JAX, derivatives by hand",
    "jax-streams-tiled": "JAX, derivatives and tiles by hand",
    "torch-eager": "PyTorch",
    "torch-eager-mkl": "PyTorch, MKL",
    "torch-compile": "torch.compile",
    "numpyro-parallel": "NumPyro",
    "numpyro-sequential": "NumPyro, one chain at a time",
    "numpyro-vectorized": "NumPyro, vectorised",
    "cmdstan": "CmdStan",
    "scipy-lapack": "SciPy and LAPACK by hand",
    "gpytorch": "GPyTorch",
    "sklearn": "scikit-learn",
}


@dataclass(frozen=True)
class Workload:
    unit: str
    fastest: str  # the peers that have been fastest at the default sizes
    fastest_large: str = ""  # if they are not the same
    others: str = ""
    tolerance: float = 1e-4  # of the check value, relative

    def fastest_peers(self, variant: str) -> list[str]:
        return (variant == "large" and self.fastest_large or self.fastest).split()

    def all_peers(self) -> list[str]:
        return list(dict.fromkeys(f"{self.fastest} {self.fastest_large} {self.others}".split()))


WORKLOADS = {
    "pinn": Workload(
        "An Adam step on the Burgers residual",
        fastest="jax-streams-tiled",
        others="jax-streams jax-jvp torch-compile torch-eager",
    ),
    "mlp": Workload(
        "An Adam step of a ReLU classifier",
        fastest="jax-scan",
        fastest_large="jax-scan torch-eager",
        others="torch-compile",
        tolerance=1e-3,
    ),
    "eager": Workload(
        "One op, forward and backward, not compiled",
        fastest="torch-eager",
        others="torch-eager-mkl",
    ),
    "gp": Workload(
        "A marginal likelihood and its gradient",
        fastest="scipy-lapack",
        others="jax-jit gpytorch sklearn",
        tolerance=1e-8,
    ),
    "pca": Workload("One fit", fastest="sklearn", tolerance=1e-8),
    "kmeans": Workload("One fit by Lloyd's iterations", fastest="sklearn", tolerance=1e-7),
    "cnn": Workload(
        "An Adam step of a convolutional classifier",
        fastest="torch-eager-mkl",
        others="torch-eager jax-jit",
        tolerance=1e-3,
    ),
    "gcn": Workload(
        "An Adam step of a graph network",
        fastest="torch-eager",
        fastest_large="torch-compile",
        others="jax-scan",
    ),
    "attention": Workload(
        "An Adam step of a transformer block",
        fastest="jax-scan torch-compile",
        fastest_large="torch-compile",
        others="torch-eager",
    ),
    "vae": Workload("An Adam step of an autoencoder", fastest="jax-scan", others="torch-eager"),
    "node": Workload(
        "An Adam step through an RK4 solve",
        fastest="jax-scan",
        fastest_large="jax-sharded",
        others="torch-eager",
    ),
    "nuts": Workload(
        "1,000 effective samples",
        fastest="numpyro-parallel",
        others="numpyro-sequential numpyro-vectorized cmdstan",
        tolerance=0.04,
    ),
}
