"""The peers of Newel's methods. Each takes inputs and targets, with a row for each example, and returns a predictor."""

from collections.abc import Callable
from importlib import import_module

import numpy as np
import scipy.linalg
from files import Array
from scipy.optimize import minimize
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neural_network import MLPRegressor

Predictor = Callable[[Array], Array]
Fitter = Callable[[Array, Array], Predictor]

accuracy = import_module("bench.accuracy.peers")
loss_and_gradient = import_module("bench.cssf.numpy_peer").loss_and_gradient
instant = import_module("bench.instant.peers")
polynomial = import_module("bench.signal.polynomial")


def with_ones(x: Array) -> Array:
    return np.column_stack([np.ones(len(x)), x])


def reals(z: Array) -> Array:
    return np.ascontiguousarray(z).view(np.float64)


def in_parts(fit: Fitter) -> Fitter:
    """Let a fitter of real data take complex columns, as two real ones each."""

    def fitter(x: Array, y: Array) -> Predictor:
        predict = fit(reals(x), reals(y))
        return lambda x: reals(predict(reals(x)).reshape(len(x), -1)).view(y.dtype)

    return fitter


def tuned_perceptron(x: Array, y: Array) -> Predictor:
    search = GridSearchCV(
        MLPRegressor(hidden_layer_sizes=[50], activation="tanh", solver="lbfgs", max_iter=1000, random_state=0),
        {"alpha": accuracy.DECAYS},
        cv=ShuffleSplit(1, test_size=0.2, random_state=0),
    )
    predict: Predictor = search.fit(x, y.squeeze()).predict
    return predict


def restarted_perceptron(x: Array, y: Array, units: int, restarts: int, steps: int) -> Predictor:
    """Train every size from several starts, and return the best network."""
    networks = (
        MLPRegressor(
            hidden_layer_sizes=[size],
            activation="tanh",
            solver="lbfgs",
            alpha=0,
            tol=0,
            max_iter=steps,
            random_state=start,
        )
        for size in range(1, units + 1)
        for start in range(restarts)
    )
    predict: Predictor = min((n.fit(x, y.squeeze()) for n in networks), key=lambda n: n.loss_).predict
    return predict


def bfgs(theta: Array, x: Array, y: Array, steps: int) -> Array:
    options = {"maxiter": steps, "gtol": 0}
    return np.asarray(minimize(loss_and_gradient, theta, args=(x, y), jac=True, method="BFGS", options=options).x)


def steepest_descent(theta: Array, x: Array, y: Array, steps: int) -> Array:
    """Back-propagation, with a step that doubles after a gain and halves until there is one."""
    (loss, gradient), rate = loss_and_gradient(theta, x, y), 1 / len(y)
    for _ in range(steps):
        while not (tried := loss_and_gradient(theta - rate * gradient, x, y))[0] <= loss:
            rate /= 2
        theta, (loss, gradient), rate = theta - rate * gradient, tried, 2 * rate
    return theta


def restarted_complex(
    x: Array, y: Array, units: int, restarts: int, steps: int, descend: Callable[[Array, Array, Array, int], Array]
) -> Predictor:
    random, planes, target = np.random.default_rng(0), with_ones(x).T.copy(), y[:, 0].copy()
    found = (
        descend(random.uniform(-1, 1, 2 + 2 * size * (1 + len(planes))), planes, target, steps)
        for size in range(1, units + 1)
        for _ in range(restarts)
    )
    weights = min(found, key=lambda theta: loss_and_gradient(theta, planes, target)[0]).view(np.complex128)
    layer = weights[1:].reshape(-1, 1 + len(planes))
    return lambda x: weights[0] + 1 / (1 + np.exp(-with_ones(x) @ layer[:, 1:].T)) @ layer[:, 0]


def random_features(x: Array, y: Array, units: int) -> Predictor:
    """The NumPy peer of method instant. With several targets, the first one tunes the layer and the ridge."""
    x = with_ones(x)
    if y.shape[1] == 1:
        weights, out = instant.fit_numpy(x, y[:, 0], units)
    else:
        held, train = np.split(np.arange(instant.PILOT_HELD + instant.PILOT_ROWS), [instant.PILOT_HELD])
        pilot = instant.design(x, y[:, 0], train, held)
        weights = pilot.recipe.draw(x[train], units)
        out = solve(gram(x, y, weights), y.shape[1], 10 ** (pilot.notch / 2))
    return lambda x: np.hstack([with_ones(x), np.tanh(with_ones(x) @ weights)]) @ out


def gram(x: Array, y: Array, weights: Array) -> Array:
    total = np.zeros((x.shape[1] + weights.shape[1] + y.shape[1],) * 2)
    for at in range(0, len(x), instant.CHUNK):
        rows = slice(at, at + instant.CHUNK)
        planes = instant.expand(x[rows], y[rows, 0], weights)
        if y.shape[1] > 1:
            planes = np.vstack([planes, y[rows, 1:].T])
        total += planes @ planes.T
    return total


def solve(gram: Array, targets: int, ridge: float) -> Array:
    size = len(gram) - targets
    factor = scipy.linalg.cho_factor(gram[:size, :size] + ridge * np.eye(size))
    return np.asarray(scipy.linalg.cho_solve(factor, gram[:size, size:]))


def every_stair(a: Array, b: Array) -> Array:
    """Solve on each of REIL's stairs, by one QR factorisation, and return the weights with the least error."""
    r, sizes = scipy.linalg.qr(np.hstack([a, b]), mode="r", check_finite=False)[0], [1]
    while sizes[-1] < len(a):
        sizes.append(min(len(a), sizes[-1] + max(1, sizes[-1] // 8)))
    stairs = [scipy.linalg.solve_triangular(r[:n, :n], r[:n, len(a) :], check_finite=False) for n in sizes]
    return np.asarray(min(stairs, key=lambda out: np.linalg.norm(a[:, : len(out)] @ out - b)))


def square_solve(x: Array, y: Array, solve: Callable[[Array, Array], Array] = np.linalg.solve) -> Predictor:
    """As many random nodes as make REIL's matrix square and, by default, one solve for the last stair alone."""
    random, scale = np.random.default_rng(0), abs(y).max() / 0.999
    weights = random.uniform(-1, 1, (x.shape[1] + 1, (len(x) - x.shape[1] - 1) * (1 + np.iscomplexobj(x))))
    weights = weights.view(x.dtype) * min(1, 3 / np.sqrt(len(weights)))

    def expand(x: Array) -> Array:
        return np.hstack([with_ones(x), np.tanh(with_ones(x) @ weights)])

    out = solve(expand(x), np.arctanh(reals(y) / scale).view(y.dtype))
    return lambda x: scale * np.tanh(reals(expand(x) @ out)).view(y.dtype)


def greedy_polynomial(x: Array, y: Array, terms: int) -> Predictor:
    model = polynomial.fit(x[:, 0], y[:, 0], polynomial.greedy_terms(x[:, 0], y[:, 0], terms))
    return lambda x: model(x[:, 0])
