"""File to model in Python, as two peers of `newel fit --method instant --units J`.

    python peers.py numpy|ridgecv TRAIN.csv UNITS MODEL.npz

`numpy` tunes much as instant does: pilots of 192 units choose the scale and
turn the units towards the fit's slopes, and held-out rows choose the ridge.
`ridgecv` draws one layer at a fixed scale, and leaves the ridge to scikit-learn.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
PILOT_UNITS, PILOT_ROWS, PILOT_HELD, HELD, CHUNK = 192, 3072, 1024, 4096, 4096


@dataclass(frozen=True)
class Recipe:
    scale: float = 1.0
    slopes: Array | None = None

    def draw(self, x: Array, units: int) -> Array:
        """Return a column of weights for each unit. Column 0 of x is the constant."""
        random, inputs = np.random.default_rng(0), x.shape[1] - 1
        w = random.standard_normal((units, inputs)) / np.sqrt(inputs)
        if self.slopes is not None:
            picked = self.slopes[random.integers(len(self.slopes), size=(units, 3))]
            w = 0.5 * w + np.einsum("uk,uki->ui", random.standard_normal((units, 3)), picked)
        spread = np.exp(0.3 * random.standard_normal(units))
        w *= (self.scale * spread / (x[:128, 1:] @ w.T).std(axis=0))[:, None]
        centres = x[random.integers(len(x), size=units), 1:]
        bias = 0.5 * random.standard_normal(units) - (w * centres).sum(axis=1)
        return np.vstack([bias, w.T])


def expand(x: Array, y: Array, weights: Array) -> Array:
    """Return the constant, the inputs, the units and the target, a row for each."""
    planes = np.empty((x.shape[1] + weights.shape[1] + 1, len(x)))
    planes[: x.shape[1]], planes[-1] = x.T, y
    units = planes[x.shape[1] : -1]
    np.tanh(np.matmul(weights.T, x.T, out=units), out=units)
    return planes


def solve(gram: Array, ridge: float) -> Array:
    penalty = np.full(len(gram) - 1, ridge)
    penalty[0] = 0
    return np.asarray(np.linalg.solve(gram[:-1, :-1] + np.diag(penalty), gram[:-1, -1]))


def tune(gram: Array, held: Array, first: list[int]) -> tuple[float, int]:
    """Walk downhill on a grid of ridges, and return the loss and the place on the grid."""
    losses: dict[int, float] = {}

    def best(*notches: int) -> int:
        for notch in {min(max(n, -19), 12) for n in notches} - losses.keys():
            out = solve(gram, 10 ** (notch / 2))
            losses[notch] = float(np.mean((out @ held[:-1] - held[-1]) ** 2))
        return min(losses, key=lambda n: losses[n])

    at = best(*first)
    while (moved := best(at - 2, at + 2)) != at:
        at = moved
    at = best(at - 1, at + 1)
    return losses[at], at


@dataclass(frozen=True)
class Pilot:
    recipe: Recipe
    loss: float
    notch: int
    weights: Array
    gram: Array


def design(x: Array, y: Array, train: NDArray[np.int64], held: NDArray[np.int64]) -> Pilot:
    xt, yt, xh, yh = x[train], y[train], x[held], y[held]

    def pilot(recipe: Recipe, *notches: int) -> Pilot:
        weights = recipe.draw(xt, PILOT_UNITS)
        planes = expand(xt, yt, weights)
        gram = planes @ planes.T
        return Pilot(recipe, *tune(gram, expand(xh, yh, weights), list(notches)), weights, gram)

    def rescale(start: Pilot) -> Pilot:
        best = start
        for factor in (2**0.5, 2**-0.5):
            while 0.1 <= (scale := best.recipe.scale * factor) <= 64:
                tried = pilot(replace(best.recipe, scale=scale), best.notch)
                if tried.loss >= 0.99 * best.loss:
                    break
                best = tried
            if best is not start:
                break
        return best

    best = rescale(pilot(Recipe(), -18, -12, -6, 0, 6))
    for _ in range(4):
        out, inputs = solve(best.gram, 10 ** (best.notch / 2)), x.shape[1]
        steepness = 1 - np.tanh(xt[:256] @ best.weights) ** 2
        slopes = (steepness * out[inputs:]) @ best.weights[1:].T + out[1:inputs]
        slopes /= np.sqrt((slopes**2).sum(axis=1).mean())
        turned = pilot(replace(best.recipe, slopes=slopes), best.notch)
        if turned.loss >= 0.98 * best.loss:
            break
        best = rescale(turned)
    return best


def fit_numpy(x: Array, y: Array, units: int) -> tuple[Array, Array]:
    order = np.random.default_rng(0).permutation(len(x))
    held, train = order[:HELD], order[HELD : HELD + PILOT_ROWS]
    pilot = design(x, y, train, held[:PILOT_HELD])
    weights = pilot.recipe.draw(x[train], units)
    gram = np.zeros((x.shape[1] + units + 1,) * 2)
    for at in range(0, len(x), CHUNK):
        planes = expand(x[at : at + CHUNK], y[at : at + CHUNK], weights)
        gram += planes @ planes.T
    planes = expand(x[held], y[held], weights)
    _, notch = tune(gram - planes @ planes.T, planes, [pilot.notch, pilot.notch + 2])
    return weights, solve(gram, 10 ** (notch / 2))


def fit_ridgecv(x: Array, y: Array, units: int) -> tuple[Array, Array]:
    # Only this peer pays for the import.
    from sklearn.linear_model import RidgeCV

    weights = Recipe().draw(x, units)
    model = RidgeCV(alphas=np.logspace(-6, 2, 9)).fit(expand(x, y, weights)[1:-1].T, y)
    return weights, np.concatenate([[model.intercept_], model.coef_])


def main() -> None:
    peer, path, units, saved = sys.argv[1:]
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    mean, deviation = table.mean(axis=0), table.std(axis=0)
    table = (table - mean) / deviation
    x = np.column_stack([np.ones(len(table)), table[:, :-1]])
    weights, out = {"numpy": fit_numpy, "ridgecv": fit_ridgecv}[peer](x, table[:, -1], int(units))
    np.savez(saved, mean=mean, deviation=deviation, weights=weights, out=out)


if __name__ == "__main__":
    main()
