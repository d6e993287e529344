"""Ridge regression on random tanh units in NumPy, tuned much as the method instant is.

Small pilot layers choose the units' steepness and turn them towards the fit's slopes. Held-out rows choose the ridge.
Here x starts with a column of ones, and a ridge is 10^(level/2).
"""

from dataclasses import dataclass, replace

import numpy as np

from peers.fitter import Array, Predictor, with_ones

PILOT_UNITS, PILOT_ROWS, PILOT_HELD, HELD, CHUNK = 192, 3072, 1024, 4096, 4096


@dataclass(frozen=True)
class Recipe:
    scale: float = 1.0
    slopes: Array | None = None

    def draw(self, x: Array, units: int) -> Array:
        """Return a column of weights for each unit."""
        random = np.random.default_rng(0)
        inputs = x.shape[1] - 1
        w = random.standard_normal((units, inputs)) / np.sqrt(inputs)
        if self.slopes is not None:
            picked = self.slopes[random.integers(len(self.slopes), size=(units, 3))]
            w = 0.5 * w + np.einsum("uk,uki->ui", random.standard_normal((units, 3)), picked)
        spread = np.exp(0.3 * random.standard_normal(units))
        w *= (self.scale * spread / (x[:128, 1:] @ w.T).std(axis=0))[:, None]
        centres = x[random.integers(len(x), size=units), 1:]
        bias = 0.5 * random.standard_normal(units) - (w * centres).sum(axis=1)
        return np.vstack([bias, w.T])


@dataclass(frozen=True)
class Pilot:
    recipe: Recipe
    weights: Array
    loss: float
    level: int
    out: Array


def expand(x: Array, y: Array, weights: Array) -> Array:
    """Return the constant, the inputs, the units and the targets, a row for each."""
    inputs, targets = x.shape[1], y.shape[1]
    planes = np.empty((inputs + weights.shape[1] + targets, len(x)))
    planes[:inputs] = x.T
    planes[-targets:] = y.T
    units = planes[inputs:-targets]
    np.matmul(weights.T, x.T, out=units)
    np.tanh(units, out=units)
    return planes


def gram_of(x: Array, y: Array, weights: Array) -> Array:
    total = np.zeros((x.shape[1] + weights.shape[1] + y.shape[1],) * 2)
    for at in range(0, len(x), CHUNK):
        planes = expand(x[at : at + CHUNK], y[at : at + CHUNK], weights)
        total += planes @ planes.T
    return total


def solve(gram: Array, targets: int, level: int) -> Array:
    size = len(gram) - targets
    penalty = np.full(size, 10 ** (level / 2))
    penalty[0] = 0
    return np.asarray(np.linalg.solve(gram[:size, :size] + np.diag(penalty), gram[:size, size:]))


def tune_ridge(gram: Array, held: Array, targets: int, first: list[int]) -> tuple[float, int]:
    """Walk downhill from the best of the first levels, and return the held-out loss and the level."""
    losses: dict[int, float] = {}

    def best_with(*levels: int) -> int:
        for level in {min(max(level, -19), 12) for level in levels} - losses.keys():
            out = solve(gram, targets, level)
            losses[level] = float(np.mean((out.T @ held[:-targets] - held[-targets:]) ** 2))
        return min(losses, key=lambda level: losses[level])

    at = best_with(*first)
    while (moved := best_with(at - 2, at + 2)) != at:
        at = moved
    at = best_with(at - 1, at + 1)
    return losses[at], at


def best_pilot(x: Array, y: Array, held_x: Array, held_y: Array) -> Pilot:
    def pilot(recipe: Recipe, *levels: int) -> Pilot:
        weights = recipe.draw(x, PILOT_UNITS)
        gram = gram_of(x, y, weights)
        loss, level = tune_ridge(gram, expand(held_x, held_y, weights), 1, list(levels))
        return Pilot(recipe, weights, loss, level, solve(gram, 1, level)[:, 0])

    def rescale(start: Pilot) -> Pilot:
        best = start
        for factor in (2**0.5, 2**-0.5):
            while 0.1 <= best.recipe.scale * factor <= 64:
                tried = pilot(replace(best.recipe, scale=best.recipe.scale * factor), best.level)
                if tried.loss >= 0.99 * best.loss:
                    break
                best = tried
            if best is not start:
                break
        return best

    best = rescale(pilot(Recipe(), -18, -12, -6, 0, 6))
    inputs = x.shape[1]
    for _ in range(4):
        steepness = 1 - np.tanh(x[:256] @ best.weights) ** 2
        slopes = (steepness * best.out[inputs:]) @ best.weights[1:].T + best.out[1:inputs]
        slopes /= np.sqrt((slopes**2).sum(axis=1).mean())
        turned = pilot(replace(best.recipe, slopes=slopes), best.level)
        if turned.loss >= 0.98 * best.loss:
            break
        best = rescale(turned)
    return best


def fit(x: Array, y: Array, units: int) -> Predictor:
    """With several targets, the first one tunes the layer."""
    x = with_ones(x)
    targets = y.shape[1]
    held, rest = np.split(np.random.default_rng(0).permutation(len(x)), [min(HELD, len(x) // 2)])
    train, check = rest[:PILOT_ROWS], held[:PILOT_HELD]
    pilot = best_pilot(x[train], y[train, :1], x[check], y[check, :1])
    weights = pilot.recipe.draw(x[train], units)
    gram = gram_of(x, y, weights)
    planes = expand(x[held], y[held], weights)
    _, level = tune_ridge(gram - planes @ planes.T, planes, targets, [pilot.level, pilot.level + 2])
    out = solve(gram, targets, level)
    return lambda x: np.hstack([with_ones(x), np.tanh(with_ones(x) @ weights)]) @ out
