"""The initial weights and the data of each training workload."""

from itertools import pairwise

import numpy as np
from generator import choices, fractions, uniform
from measuring import Job, Sizes

Arrays = list[np.ndarray]
Problem = tuple[Arrays, Arrays]  # the weights and the data

VISCOSITY = 0.01 / np.pi


def layers(*shapes: tuple[int, int]) -> Arrays:
    """[W0, b0, W1, b1, ...], where a matrix has the shape (inputs, outputs)."""
    weights = []
    for number, (inputs, outputs) in enumerate(shapes):
        weights.append(uniform(100 + number, inputs, outputs) * np.sqrt(6 / (inputs + outputs)))
        weights.append(0.1 * uniform(200 + number, outputs))
    return weights


def pinn(sizes: Sizes) -> Problem:
    inside = np.stack([fractions(1, sizes["points"]), uniform(2, sizes["points"])], 1)
    along, number = uniform(3, sizes["edge"]), np.arange(sizes["edge"])
    initial, wall = number < sizes["edge"] // 2, 2.0 * (number % 2) - 1
    edge = np.stack([np.where(initial, 0, (along + 1) / 2), np.where(initial, along, wall)], 1)
    target = np.where(initial, -np.sin(np.pi * along), 0)
    weights = layers(*pairwise([2] + [sizes["width"]] * sizes["depth"] + [1]))
    weights[0] *= 8  # sharp features, so that the check feels u_xx
    return weights, [inside, edge, target]


def mlp(sizes: Sizes) -> Problem:
    batch, inputs, classes = sizes["batch"], sizes["inputs"], sizes["classes"]
    weights = layers(*pairwise([inputs] + [sizes["width"]] * sizes["depth"] + [classes]))
    return weights, [uniform(1, batch, inputs), choices(2, batch, classes)]


def cnn(sizes: Sizes) -> Problem:
    batch, side, classes = sizes["batch"], sizes["side"], sizes["classes"]
    features = (side // 4) ** 2 * sizes["c2"]
    weights = layers((9, sizes["c1"]), (9 * sizes["c1"], sizes["c2"]), (features, classes))
    return weights, [uniform(1, batch, side, side, 1), choices(2, batch, classes)]


def gcn(sizes: Sizes) -> Problem:
    """The adjacency comes as rows, columns and values, sorted by row and then by column."""
    count, features, classes = sizes["nodes"], sizes["features"], sizes["classes"]
    nodes = np.arange(count)
    starts = np.repeat(nodes, sizes["degree"] // 2)
    ends = choices(3, starts.size, count)
    places = np.concatenate([starts * count + ends, ends * count + starts, nodes * count + nodes])
    rows, columns = np.divmod(np.unique(places), count)
    degrees = np.bincount(rows)
    values = 1 / np.sqrt(degrees[rows] * degrees[columns])
    weights = layers((features, sizes["hidden"]), (sizes["hidden"], classes))
    return weights, [uniform(1, count, features), choices(2, count, classes), rows, columns, values]


def vae(sizes: Sizes) -> Problem:
    batch, inputs, hidden, latent = (sizes[key] for key in ("batch", "inputs", "hidden", "latent"))
    weights = layers((inputs, hidden), (hidden, 2 * latent), (latent, hidden), (hidden, inputs))
    return weights, [uniform(1, batch, inputs), np.sqrt(3) * uniform(2, batch, latent)]


def node(sizes: Sizes) -> Problem:
    weights = layers((sizes["dim"], sizes["hidden"]), (sizes["hidden"], sizes["dim"]))
    return weights, [uniform(stream, sizes["batch"], sizes["dim"]) for stream in (1, 2)]


def attention(sizes: Sizes) -> Problem:
    width = sizes["dim"]
    weights = layers((width, 3 * width), (width, width), (width, 4 * width), (4 * width, width))
    norms = [np.ones(width), np.zeros(width), np.ones(width), np.zeros(width)]
    data = [uniform(stream, sizes["batch"], sizes["length"], width) for stream in (1, 2)]
    return weights + norms, data


PROBLEMS = {make.__name__: make for make in (pinn, mlp, cnn, gcn, vae, node, attention)}


def in_float32(arrays: Arrays) -> Arrays:
    return [array.astype(np.float32) if array.dtype.kind == "f" else array for array in arrays]


def build(job: Job) -> Problem:
    weights, data = PROBLEMS[job.workload](job.sizes)
    return in_float32(weights), in_float32(data)
