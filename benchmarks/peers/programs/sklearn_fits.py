"""PCA and k-means in scikit-learn."""

import numpy as np
import sklearn
from generator import uniform
from measuring import Figures, Job, measure_call
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA


def kmeans(job: Job) -> Figures:
    x, clusters = uniform(1, job.sizes["rows"], job.sizes["cols"]), job.sizes["k"]
    model = KMeans(
        clusters, init=x[:clusters].copy(), n_init=1,
        max_iter=job.sizes["iterations"], tol=0, algorithm="lloyd",
    )
    return measure_call(job, lambda: model.fit(x).inertia_) | {"iterations": model.n_iter_}


def pca(job: Job) -> Figures:
    x = np.cumsum(uniform(1, job.sizes["rows"], job.sizes["cols"]), 1) + 1
    model = PCA(job.sizes["components"])

    def fit() -> float:
        model.fit(x)
        return np.sqrt(model.explained_variance_) @ np.abs(model.components_).sum(1)

    return measure_call(job, fit) | {"solver": model._fit_svd_solver}


def measure(job: Job) -> Figures:
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    return kmeans(job) if job.workload == "kmeans" else pca(job)
