"""The C-SSF paper's network of complex sigmoids, with its gradient written out in NumPy.

The weights are the constant, then each unit's output weight, bias and input weights, as pairs of real numbers.
"""

import numpy as np
from scipy.optimize import minimize

from peers.fitter import Array, Predictor, with_ones


def planes_of(x: Array) -> Array:
    """Return a row of ones, then a row for each input."""
    return with_ones(x).T.copy()


def random_start(random: np.random.Generator, planes: Array, units: int) -> Array:
    return random.uniform(-1, 1, 2 + 2 * units * (1 + len(planes)))


def loss_and_gradient(theta: Array, planes: Array, target: Array) -> tuple[float, Array]:
    weights = theta.view(np.complex128)
    units = weights[1:].reshape(-1, 1 + len(planes))
    out, hidden = units[:, 0], units[:, 1:]
    z = 1 / (1 + np.exp(-hidden @ planes))
    residual = weights[0] + out @ z - target
    conjugate = residual.conj()

    gradient = np.empty_like(weights)
    by_unit = gradient[1:].reshape(units.shape)
    gradient[0] = conjugate.sum()
    by_unit[:, 0] = z @ conjugate
    by_unit[:, 1:] = out[:, None] * ((z * (1 - z)) @ (planes * conjugate).T)
    return float((conjugate @ residual).real), (2 * gradient.conj()).view(np.float64)


def bfgs(theta: Array, planes: Array, target: Array, steps: int) -> Array:
    options = {"maxiter": steps, "gtol": 0}
    result = minimize(loss_and_gradient, theta, args=(planes, target), jac=True, method="BFGS", options=options)
    return np.asarray(result.x)


def fit_restarted(x: Array, y: Array, units: int, restarts: int, steps: int) -> Predictor:
    """Train every size from several starts, and return the best network."""
    random = np.random.default_rng(0)
    planes = planes_of(x)
    target = y[:, 0].copy()
    starts = (random_start(random, planes, size) for size in range(1, units + 1) for _ in range(restarts))
    found = (bfgs(start, planes, target, steps) for start in starts)
    weights = min(found, key=lambda theta: loss_and_gradient(theta, planes, target)[0]).view(np.complex128)
    layer = weights[1:].reshape(-1, 1 + len(planes))
    return lambda x: weights[0] + 1 / (1 + np.exp(-with_ones(x) @ layer[:, 1:].T)) @ layer[:, 0]
