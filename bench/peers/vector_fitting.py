"""scikit-rf's vector fitting, which chooses its own order. It is in the environment "skrf" of scripts/python-env."""

import math

import numpy as np
from skrf import Network
from skrf.vectorFitting import VectorFitting

from peers.fitter import Array, Predictor


def fit(x: Array, y: Array) -> Predictor:
    """Fit the entries of an S-matrix, row by row, at frequencies in Hz."""
    ports = math.isqrt(y.shape[1])
    model = VectorFitting(Network(f=x[:, 0].real, f_unit="Hz", s=y.reshape(-1, ports, ports)))
    model.auto_fit()
    entries = list(np.ndindex(ports, ports))
    return lambda x: np.column_stack([model.get_model_response(i, j, x[:, 0].real) for i, j in entries])
