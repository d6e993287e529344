"""A generalised memory polynomial, the usual model of an amplifier, with terms chosen by orthogonal least squares."""

from itertools import product

import numpy as np

from peers.fitter import Array, Predictor

# The terms wrap round within this many samples of a record's ends, so those are neither fitted nor scored.
EDGE = 32
INSIDE = slice(EDGE, -EDGE)

# A term (lag, shift, power) is x[n-lag] |x[n-lag-shift]|^power.
Term = tuple[int, int, int]
ALIGNED = product(range(-5, 27), [0], range(7))
CROSSED = product(range(-3, 9), (-3, -2, -1, 1, 2, 3), range(1, 5))
CANDIDATES = [(lag, shift, power) for lag, shift, power in (*ALIGNED, *CROSSED) if lag + shift >= -5]


def columns(x: Array, terms: list[Term]) -> Array:
    amplitude = np.abs(x)
    undelayed = {(shift, power): x * np.roll(amplitude, shift) ** power for shift, power in {t[1:] for t in terms}}
    return np.array([np.roll(undelayed[shift, power], lag) for lag, shift, power in terms]).T


def choose_terms(x: Array, y: Array, count: int) -> list[Term]:
    a = np.column_stack([columns(x, CANDIDATES), y])[INSIDE]
    gram = a.conj().T @ a
    floor = 1e-9 * gram.diagonal().real[:-1]
    chosen = []
    for _ in range(count):
        gains = np.abs(gram[:-1, -1]) ** 2 / (gram.diagonal().real[:-1] + floor)
        best = int(np.argmax(gains))
        chosen.append(CANDIDATES[best])
        gram -= np.outer(gram[:, best], gram[best]) / gram[best, best]
    return chosen


def fit(x: Array, y: Array, count: int) -> Predictor:
    terms = choose_terms(x[:, 0], y[:, 0], count)
    a = columns(x[:, 0], terms)[INSIDE]
    gram = a.conj().T @ a
    gram += np.diag(1e-9 * gram.diagonal())
    weights = np.linalg.solve(gram, a.conj().T @ y[INSIDE])
    return lambda x: columns(x[:, 0], terms) @ weights
