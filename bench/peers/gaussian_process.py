"""A Gaussian process with a Matérn 5/2 kernel, a length for each input and white noise, in scikit-learn and in NumPy.

Both maximise the evidence by L-BFGS-B from one start, with exact gradients. A step costs the cube of the rows,
so they are tuned on at most TUNED_ROWS, and solved on at most SOLVED_ROWS.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from peers.fitter import Array, Fitter, Predictor

TUNED_ROWS, SOLVED_ROWS = 1000, 5000
# Each is a start and its bounds, for standardised data.
VARIANCE, LENGTH, NOISE = (1.0, (1e-3, 1e6)), (2.0, (1e-2, 1e4)), (1e-3, (1e-10, 1.0))


def prepared(fit: Fitter) -> Fitter:
    """Give a fitter shuffled rows with standardised inputs, and a vector of targets."""

    def fitter(x: Array, y: Array) -> Predictor:
        centre, scale = x.mean(axis=0), np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
        rows = np.random.default_rng(0).permutation(len(x))[:SOLVED_ROWS]
        predict = fit((x[rows] - centre) / scale, y.ravel()[rows])
        return lambda x: predict((x - centre) / scale)

    return fitter


@prepared
def in_scikit_learn(x: Array, y: Array) -> Predictor:
    lengths = Matern(np.full(x.shape[1], LENGTH[0]), LENGTH[1], nu=2.5)
    kernel = ConstantKernel(*VARIANCE) * lengths + WhiteKernel(*NOISE)
    model = GaussianProcessRegressor(kernel, normalize_y=True).fit(x[:TUNED_ROWS], y[:TUNED_ROWS])
    if len(x) > TUNED_ROWS:
        model = GaussianProcessRegressor(model.kernel_, optimizer=None, normalize_y=True).fit(x, y)
    predict: Predictor = model.predict
    return predict


def matern(u: Array, v: Array) -> tuple[Array, Array]:
    """Return the kernel between two sets of rows, and the factor that its derivatives by the log lengths share."""
    a = cdist(np.sqrt(5) * u, np.sqrt(5) * v)
    fade = np.exp(-a)
    shared = 1 + a
    shared *= fade
    a *= a
    a *= fade
    a /= 3
    a += shared
    return a, shared


def factorise(correlation: Array, ratio: float) -> tuple[Array, bool]:
    """Return the Cholesky factor of a matrix with a ratio of noise on its diagonal."""
    noisy = correlation.copy().T  # LAPACK's order
    noisy[np.diag_indices_from(noisy)] += ratio
    factor: tuple[Array, bool] = cho_factor(noisy, lower=True, overwrite_a=True, check_finite=False)
    return factor


def loss_and_gradient(logs: Array, x: Array, y: Array) -> tuple[float, Array]:
    """Return minus the log evidence, and its derivatives by the logarithms of the variance, noise and lengths."""
    variance, noise = np.exp(logs[:2])
    u = x / np.exp(logs[2:])
    correlation, shared = matern(u, u)
    try:
        factor = factorise(correlation, noise / variance)
    except np.linalg.LinAlgError:
        return np.inf, np.zeros_like(logs)
    alpha = cho_solve(factor, y, check_finite=False)
    loss = (y @ alpha / variance + len(y) * logs[0]) / 2 + np.log(np.diag(factor[0])).sum()

    triangle = np.tril(lapack.dpotri(factor[0], lower=True, overwrite_c=True)[0])
    w = triangle + triangle.T
    w[np.diag_indices_from(w)] /= 2
    w -= np.outer(alpha / variance, alpha)
    by_variance, by_noise = np.vdot(w, correlation) / 2, np.trace(w) * noise / variance / 2
    # One product sums w·(uᵢ - uⱼ)² over the pairs, for every input.
    w *= shared
    by_lengths = 5 / 3 * (w.sum(axis=1) @ u**2 - np.sum(u * (w @ u), axis=0))
    return float(loss), np.array([by_variance, by_noise, *by_lengths])


@prepared
def in_numpy(x: Array, y: Array) -> Predictor:
    mean = y.mean()
    starts, bounds = zip(VARIANCE, NOISE, *[LENGTH] * x.shape[1], strict=True)
    tuned = x[:TUNED_ROWS], (y[:TUNED_ROWS] - mean) / y.std()
    found = minimize(loss_and_gradient, np.log(starts), tuned, "L-BFGS-B", jac=True, bounds=np.log(bounds))
    variance, noise, *lengths = np.exp(found.x)
    u = x / lengths
    alpha = cho_solve(factorise(matern(u, u)[0], noise / variance), y - mean, check_finite=False)
    return lambda x: mean + matern(x / lengths, u)[0] @ alpha
