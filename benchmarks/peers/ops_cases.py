"""The operands and cases of benchmarks/ops, for NumPy with SciPy and scikit-learn, and PyTorch."""

import operator
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import fft, signal, special
from sklearn import cluster, decomposition, gaussian_process, linear_model, mixture

sys.path.append(str(Path(__file__).with_name("programs")))
from generator import choices, uniform  # noqa: E402

Cases = dict[str, Callable[..., Any]]
Shape = tuple[int, ...]

# These start or search differently in each library, so their results differ.
UNCHECKED = {"mixture", "gaussian_process", "ridge_search", "bayesian_linear"}


@lru_cache(maxsize=16)
def operand(name: str, stream: int, shape: Shape, dtype: str) -> Any:
    rows, width = shape[0], shape[-1]
    scale = width**-0.5

    def draw(*own: int) -> Any:
        return uniform(stream, *(own or shape)).astype(dtype)

    makers: Cases = {
        "x": draw,
        "wide": lambda: 4 * draw(),
        "fraction": lambda: 0.5 + 0.499 * draw(),
        "positive": lambda: 6.1 + 6 * draw(),
        "above_one": lambda: 7 + 6 * draw(),
        "near_one": lambda: 1 + draw() / 1024,
        "flags": lambda: draw() > 0,
        "turned": lambda: draw(width, rows).T,
        "gapped": lambda: draw(rows, 2 * width)[:, ::2],
        "row": lambda: draw(width),
        "column": lambda: draw(rows, 1),
        "weight": lambda: scale * draw(width, width),
        "taps": lambda: scale * draw(5, width, width),
        "kernel": lambda: scale * draw(3, 3, width, width),
        "order": lambda: choices(stream, rows, rows),
        "labels": lambda: choices(stream, rows, width),
        "picks": lambda: choices(stream, rows * width, width).reshape(shape),
        "seed": lambda: np.array([stream]),
        "general": lambda: scale * draw() + 2 * np.eye(width, dtype=dtype),
        "definite": lambda: makers["general"]() @ makers["general"]().mT,
        "factor": lambda: np.linalg.cholesky(makers["definite"]()),
        "sides": lambda: draw(rows, width, 3),
        "tall": lambda: draw(rows, 3 * width, width),
        "tall_sides": lambda: draw(rows, 3 * width, 3),
        "target": lambda: uniform(1, *shape).astype(dtype) @ draw(width) + draw(rows),
        "classes": lambda: (makers["target"]() > 0).astype(np.int64),
    }
    return makers[name]()


def common_cases(xp: Any) -> Cases:
    """Those that are spelled alike in NumPy and PyTorch. A name ends with its axis."""
    alike = """subtract multiply divide square abs maximum minimum where sqrt pow exp expm1 log
        log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh sign floor ceil
        round less sum""".split()
    along = {"sum": xp.sum, "max": xp.amax, "min": xp.amin, "prod": xp.prod, "any": xp.any,
             "all": xp.all, "cumsum": xp.cumsum, "argmax": xp.argmax, "argmin": xp.argmin,
             "norm": xp.linalg.norm, "sum_gapped": xp.sum, "mean_turned": xp.mean,
             "argsort": partial(xp.argsort, stable=True)}
    adds = "add", "add_row", "add_column", "add_turned", "add_gapped"
    return {
        **{name: getattr(xp, name) for name in alike},
        **{f"{name}_{axis}": partial(op, axis=axis) for name, op in along.items()
           for axis in (0, 1)},
        **dict.fromkeys(adds, operator.add),
        **dict.fromkeys(("matmul", "matmul_vector", "matmul_batch"), operator.matmul),
        "negate": operator.neg,
        "and": operator.and_,
        "not": operator.invert,
        "is_nan": xp.isnan,
        "is_finite": xp.isfinite,
        "exp_turned": xp.exp,
        "norm": xp.linalg.norm,
        "clamp": lambda x: x.clip(-1, 1),
        "pow_number": lambda x: x**1.7,
        "cube": lambda x: x**3,
        "equal_number": lambda x: x == 0,
        "add_number": lambda x: x + 2,
        "variance_0": lambda x: xp.var(x, axis=0, correction=0),
        "deviation_1": lambda x: xp.std(x, axis=1, correction=0),
        "concat_0": lambda a, b: xp.concat((a, b), 0),
        "concat_1": lambda a, b: xp.concat((a, b), 1),
        "stack_2": lambda a, b: xp.stack((a, b), 2),
        "outer": lambda a, b: a * b,
        "dot": lambda a, b: a.ravel() @ b.ravel(),
        "matmul_gram": lambda a, b: a.T @ b,
        "arange": lambda x: xp.arange(x.shape[0] * x.shape[1], dtype=x.dtype),
        "linspace": lambda x: xp.linspace(0, 1, x.shape[0] * x.shape[1], dtype=x.dtype),
        "eye": lambda x: xp.eye(x.shape[1], dtype=x.dtype),
        "cholesky": xp.linalg.cholesky,
        "solve": xp.linalg.solve,
        "inverse": xp.linalg.inv,
        "log_determinant": lambda a: xp.linalg.slogdet(a)[1],
        "qr": lambda a: xp.linalg.qr(a)[0] ** 2,
        "pseudo_inverse": xp.linalg.pinv,
        "eigenvalues": xp.linalg.eigvalsh,
        "eigh": lambda a: xp.linalg.eigh(a)[1][..., -1] ** 2,
        "singular_values": xp.linalg.svdvals,
        "svd": lambda a: xp.linalg.svd(a)[2][:, 0] ** 2,
        "trace": lambda a: a.diagonal(0, 1, 2).sum(1),
        "lower_triangle": xp.tril,
        "symmetric_part": lambda a: (a + a.mT) / 2,
    }


def predictor(make: Callable[[], Any], method: str = "predict") -> Callable[..., Any]:
    return lambda x, *y: getattr(make().fit(x, *y), method)(x)


def process() -> Any:
    kernel = gaussian_process.kernels.Matern(nu=2.5)
    return gaussian_process.GaussianProcessRegressor(kernel, alpha=0.1, optimizer=None)


GENERATOR = np.random.default_rng(1)

NUMPY: Cases = common_cases(np) | {
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": special.expit,
    "softplus": special.softplus,
    "erf": special.erf,
    "erfc": special.erfc,
    "erfinv": special.erfinv,
    "normal_cdf": special.ndtr,
    "normal_quantile": special.ndtri,
    "lgamma": special.gammaln,
    "digamma": special.digamma,
    "step": lambda x: (x > 0).astype(x.dtype),
    "cast": lambda x: x.astype(np.int64),
    "uniform": lambda _, x: GENERATOR.random(x.shape, x.dtype),
    "normal": lambda _, x: GENERATOR.standard_normal(x.shape, x.dtype),
    "bernoulli": lambda _, x: GENERATOR.random(x.shape, x.dtype) < 0.3,
    "integers": lambda _, x: GENERATOR.integers(1000, size=x.shape),
    "permutation": lambda _, x: GENERATOR.permutation(x.size),
    "softmax_0": partial(special.softmax, axis=0),
    "softmax_1": partial(special.softmax, axis=1),
    "recurrence_0": lambda x: signal.lfilter([1], [1, -0.9], x, axis=0),
    "sort_0": partial(np.sort, axis=0),
    "sort_1": partial(np.sort, axis=1),
    "transpose": lambda x: np.ascontiguousarray(x.T),
    "flip_0": lambda x: x[::-1].copy(),
    "flip_1": lambda x: x[:, ::-1].copy(),
    "gather_0": lambda x, order: x.take(order, 0),
    "gather_along_1": lambda x, picks: np.take_along_axis(x, picks, 1),
    "one_hot": lambda labels, like: np.eye(like.shape[1]).take(labels, 0),
    "rfft": lambda x: fft.rfft(x).view(x.dtype),
    "irfft_of_rfft": lambda x: fft.irfft(fft.rfft(x, axis=1), x.shape[1], axis=1),
    "linear_regression": predictor(linear_model.LinearRegression),
    "ridge": predictor(linear_model.Ridge),
    "ridge_search": predictor(lambda: linear_model.RidgeCV(np.logspace(-4, 4, 20))),
    "lasso": predictor(lambda: linear_model.Lasso(0.01)),
    "bayesian_linear": lambda x, y: linear_model.BayesianRidge().fit(x, y).predict(x, True)[1],
    "logistic": lambda x, y: linear_model.LogisticRegression().fit(x, y).predict_proba(x) ** 2,
    "pca": predictor(lambda: decomposition.PCA(3, svd_solver="covariance_eigh"), "transform"),
    "ppca": predictor(lambda: decomposition.PCA(3, svd_solver="covariance_eigh"), "score_samples"),
    "kmeans": lambda x: cluster.KMeans(5, init=x[:5], max_iter=10, tol=0).fit(x).predict(x),
    "mixture": predictor(lambda: mixture.GaussianMixture(3, max_iter=5, tol=1e-6), "score_samples"),
    "kernel_pca": predictor(lambda: decomposition.KernelPCA(2, kernel="rbf", gamma=1 / 8),
                            "transform"),
    "gaussian_process": lambda x, y: process().fit(x, y).predict(x, True)[1],
}


def attend(x: Any, *weights: Any, causal: bool = False) -> Any:
    heads = [(x @ weight).unflatten(2, (3, -1)).transpose(1, 2) for weight in weights[:3]]
    mixed = F.scaled_dot_product_attention(*heads, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2) @ weights[3]


def planes(images: Any) -> Any:
    """A view with the axes in PyTorch's order. The channels stay last in memory."""
    return images.permute(0, 3, 1, 2)


TORCH: Cases = common_cases(torch) | {
    **{name: getattr(torch, name)
       for name in "relu sigmoid erf erfc erfinv lgamma digamma".split()},
    "softplus": F.softplus,
    "normal_cdf": torch.special.ndtr,
    "normal_quantile": torch.special.ndtri,
    "polygamma": partial(torch.polygamma, 2),
    "cast": lambda x: x.long(),
    "uniform": lambda _, x: torch.rand_like(x),
    "normal": lambda _, x: torch.randn_like(x),
    "permutation": lambda _, x: torch.randperm(x.numel()),
    "logsumexp_1": lambda x: x.logsumexp(1),
    "softmax_0": lambda x: x.softmax(0),
    "softmax_1": lambda x: x.softmax(1),
    "log_softmax_1": lambda x: x.log_softmax(1),
    "argsort_0": lambda x: x.argsort(dim=0, stable=True),
    "argsort_1": lambda x: x.argsort(dim=1, stable=True),
    "sort_0": lambda x: x.sort(0).values,
    "sort_1": lambda x: x.sort(1).values,
    "transpose": lambda x: x.T.contiguous(),
    "pad_1": lambda x: F.pad(x, (1, 1)),
    "flip_0": lambda x: x.flip(0),
    "flip_1": lambda x: x.flip(1),
    "gather_0": lambda x, order: x.index_select(0, order),
    "gather_along_1": lambda x, picks: x.gather(1, picks),
    "scatter_add_0": lambda x, order: torch.zeros_like(x).index_add_(0, order, x),
    "one_hot": lambda labels, like: F.one_hot(labels, like.shape[1]),
    "cholesky_solve": lambda factor, b: torch.cholesky_solve(b, factor),
    "cholesky_inverse": torch.cholesky_inverse,
    "solve_triangular": partial(torch.linalg.solve_triangular, upper=False),
    "least_squares": lambda a, b: torch.linalg.lstsq(a, b, driver="gelsd").solution,
    "rfft": lambda x: torch.view_as_real(torch.fft.rfft(x)),
    "irfft_of_rfft": lambda x: torch.fft.irfft(torch.fft.rfft(x, dim=1), x.shape[1], dim=1),
    "linear": lambda x, w, b: torch.addmm(b, x, w),
    "layer_norm": lambda x, w, b: F.layer_norm(x, w.shape, w, b),
    "batch_norm": lambda x, w, b: F.batch_norm(x, None, None, w, b, training=True),
    "dropout": lambda x, _: F.dropout(x, 0.25),
    "embedding": lambda table, tokens: F.embedding(tokens, table),
    "leaky_relu": F.leaky_relu,
    "gelu": F.gelu,
    "silu": F.silu,
    "mse": F.mse_loss,
    "cross_entropy": F.cross_entropy,
    "binary_cross_entropy": F.binary_cross_entropy_with_logits,
    "gaussian_nll": lambda mean, log, y: F.gaussian_nll_loss(mean, y, log.exp(), full=True),
    "attention": attend,
    "causal_attention": partial(attend, causal=True),
    "convolve_signal": lambda x, w, b: F.conv1d(x.mT, w.permute(2, 1, 0), b),
    "convolve": lambda x, w, b: F.conv2d(planes(x), w.permute(3, 2, 0, 1), b, padding=1),
    "convolve_strided": lambda x, w, b: F.conv2d(planes(x), w.permute(3, 2, 0, 1), b, stride=2),
    "convolve_transposed":
        lambda x, w, b: F.conv_transpose2d(planes(x), w.permute(2, 3, 0, 1), b, stride=2),
    "max_pool": lambda x: F.max_pool2d(planes(x), 2),
    "mean_pool": lambda x: F.avg_pool2d(planes(x), 3),
    "global_mean_pool": lambda x: x.mean((1, 2)),
    "upsample_nearest": lambda x: F.interpolate(planes(x), scale_factor=2),
    "upsample_linear": lambda x: F.interpolate(planes(x), scale_factor=2, mode="bilinear"),
}
