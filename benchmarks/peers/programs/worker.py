"""Runs one peer in this process and prints its result. The argument is a Job, as JSON."""

import importlib
import json
import sys

from measuring import Job, peak_megabytes
from threadpoolctl import threadpool_info

MODULES = {
    "eager": "torch_eager",
    "gp": "gaussian_process",
    "kmeans": "sklearn_fits",
    "nuts": "nuts",
    "pca": "sklearn_fits",
}


def blas_in_use() -> str:
    names = {
        f"{library['internal_api']} {library.get('architecture', library['version'])}"
        for library in threadpool_info()
        if library["user_api"] == "blas"
    }
    return ", ".join(sorted(names))


def main() -> None:
    job = Job(**json.loads(sys.argv[1]))
    # Only one engine is imported, so that no other counts towards its memory.
    module = MODULES.get(job.workload) or job.peer.split("-")[0] + "_training"
    result = importlib.import_module(module).measure(job)
    print(json.dumps({"peak_rss_mb": peak_megabytes(), "blas": blas_in_use()} | result))


if __name__ == "__main__":
    main()
