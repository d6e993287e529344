"""REIL's last stair in NumPy: as many random nodes as make its matrix square, and one solve."""

import numpy as np

from peers.fitter import Array, Predictor, reals, with_ones


def fit(x: Array, y: Array) -> Predictor:
    rows, inputs = x.shape
    parts = 2 if np.iscomplexobj(x) else 1
    drawn = np.random.default_rng(0).uniform(-1, 1, (inputs + 1, (rows - inputs - 1) * parts))
    weights = drawn.view(x.dtype) * min(1, 3 / np.sqrt(inputs + 1))
    scale = abs(y).max() / 0.999

    def expand(x: Array) -> Array:
        return np.hstack([with_ones(x), np.tanh(with_ones(x) @ weights)])

    out = np.linalg.solve(expand(x), np.arctanh(reals(y) / scale).view(y.dtype))
    return lambda x: scale * np.tanh(reals(expand(x) @ out)).view(y.dtype)
