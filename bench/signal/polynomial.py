"""Memory polynomials, the usual models of an amplifier."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from records import EDGE, Signal

# A term (m, l, k) is x[n-m] |x[n-m-l]|^k.
Term = tuple[int, int, int]


def columns(x: Signal, terms: list[Term]) -> Signal:
    """The terms' values. They wrap round at the edges, which are never scored."""
    size = np.abs(x)
    shapes = {(l, k): x * np.roll(size, l) ** k for l, k in {t[1:] for t in terms}}
    return np.array([np.roll(shapes[l, k], m) for m, l, k in terms]).T


@dataclass
class Polynomial:
    terms: list[Term]
    weights: Signal

    def __call__(self, x: Signal) -> Signal:
        return columns(x, self.terms) @ self.weights


def fit(x: Signal, y: Signal, terms: list[Term], stiffness: float = 0) -> Polynomial:
    """Stiffness is a ridge on the terms with memory, which tames the response outside the input's band."""
    a = columns(x, terms)[EDGE:-EDGE]
    gram = a.conj().T @ a
    gram += np.diag(np.diag(gram) * [1e-9 + stiffness * any(term[:2]) for term in terms])
    weights = np.linalg.solve(gram, a.conj().T @ y[EDGE:-EDGE])
    return Polynomial(terms, np.asarray(weights))


def memory_shapes(count: int) -> list[list[Term]]:
    """Memory polynomials of at most `count` terms, with various orders and look-aheads."""
    shapes = []
    for powers in (range(3), range(5), range(7), range(0, 7, 2)):
        depth = min(count // len(powers), EDGE)
        for ahead in {min(5, depth // 4), min(5, depth // 2)}:
            lags = range(-ahead, depth - ahead)
            shapes.append([(m, 0, k) for m, k in product(lags, powers)])
    return shapes


def greedy_terms(x: Signal, y: Signal, count: int) -> list[Term]:
    """Terms of a generalised memory polynomial, by orthogonal least squares."""
    terms = [(m, 0, k) for m, k in product(range(-5, 27), range(7))]
    crossed = product(range(-3, 9), (-3, -2, -1, 1, 2, 3), range(1, 5))
    terms += [(m, l, k) for m, l, k in crossed if m + l >= -5]
    a = np.column_stack([columns(x, terms), y])[EDGE:-EDGE]
    left = a.conj().T @ a
    floor = 1e-9 * left.diagonal().real[:-1]
    chosen = []
    for _ in range(count):
        gains = np.abs(left[:-1, -1]) ** 2 / (left.diagonal().real[:-1] + floor)
        j = int(np.argmax(gains))
        chosen.append(terms[j])
        left -= np.outer(left[:, j], left[j]) / left[j, j]
    return chosen
