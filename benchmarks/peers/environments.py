"""Installs the peers with micromamba, when they are first needed."""

import filecmp
import os
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

PROGRAMS = Path(__file__).resolve().with_name("programs")
ROOT = Path(os.environ.get("REEL_PEERS") or Path.home() / ".cache/reel-peers").absolute()

# PyTorch 2.14 cannot be installed beside JAX 0.10, and neither build of it is always the faster.
PACKAGES = {
    "openblas": "python=3.12 libblas=*=*openblas pytorch-cpu=2.10 jax=0.10.2 jaxlib=*=cpu* "
    "numpyro=0.21 optax scikit-learn=1.9 gpytorch scipy arviz cmdstan=2.39 threadpoolctl",
    "mkl": "python=3.13 libblas=*=*mkl pytorch-cpu=2.14.1 threadpoolctl",
}

# The packaged main.o was built without -march=native, which changes Eigen's alignment.
STAN_SETTINGS = (
    "STAN_CPP_OPTIMS=true STAN_NO_RANGE_CHECKS=true STANCFLAGS=--O1 CXXFLAGS_FLTO= "
    "CMDSTAN_MAIN_O=src/cmdstan/main_native.o"
)


def environment_of(peer: str) -> str:
    return "mkl" if peer.endswith("-mkl") else "openblas"


def python_in(environment: str) -> Path:
    return ROOT / environment / "bin/python"


def micromamba(purpose: str, *arguments: str | Path) -> None:
    if not shutil.which("micromamba"):
        sys.exit(
            f"micromamba is needed to {purpose}, and it is not on the PATH. It is a single "
            "program: get it as the Mamba project's manual says under \"Micromamba Installation\", "
            "or with `conda install -c conda-forge micromamba`. Then run this command again."
        )
    print(f"Running micromamba to {purpose}. This takes a few minutes, once.", file=sys.stderr)
    if subprocess.run(["micromamba", *arguments], stdout=sys.stderr).returncode != 0:
        sys.exit(f"micromamba could not {purpose}.")


def create(environment: str) -> None:
    folder = ROOT / environment
    is_new = not folder.exists()
    try:
        micromamba(
            f"install the peers in {folder}",
            *("create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge"),
            *PACKAGES[environment].split(),
        )
    except BaseException:
        if is_new:  # half an environment would pass for a whole one next time
            shutil.rmtree(folder, ignore_errors=True)
        raise


def build_stan_model(source: Path) -> None:
    copy = ROOT / "stan" / source.name
    program = copy.with_suffix("")
    if program.exists() and copy.exists() and filecmp.cmp(source, copy, shallow=False):
        return
    copy.parent.mkdir(exist_ok=True)
    for stale in (program, copy):
        stale.unlink(missing_ok=True)
    shutil.copyfile(source, copy)
    micromamba(
        f"compile {source.name}",
        *("run", "--prefix", ROOT / "openblas", "env", "CXXFLAGS=-march=native"),
        *("make", "--silent", "--jobs=2", "-C", ROOT / "openblas/bin/cmdstan"),
        *STAN_SETTINGS.split(),
        program,
    )


def set_up(peers: Collection[str]) -> None:
    for environment in sorted({environment_of(peer) for peer in peers}):
        if not python_in(environment).exists():
            create(environment)
    if "cmdstan" in peers:
        for source in sorted(PROGRAMS.glob("*.stan")):
            build_stan_model(source)
