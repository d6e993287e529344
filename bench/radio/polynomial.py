"""The peer: a generalised memory polynomial of 20 complex terms, fitted by indirect learning."""

from collections.abc import Callable, Iterator
from itertools import count, product

import numpy as np

from peers.polynomial import columns
from radio.lab import Predistorter, aligned
from radio.waves import Wave

# As (lag, shift, power): four taps, six powers, two powers at each neighbour, and two terms for slow memory.
TERMS = [
    *product(range(-1, 3), [0], [0]),
    *product([0], [0], range(1, 7)),
    *product([0], (-1, 1), (2, 4)),
    *product((-1, 1), [0], (2, 4)),
    *product([0], (4, 12), [2]),
]


def predistorter(weights: Wave) -> Predistorter:
    return lambda x: np.asarray(columns(x, TERMS) @ weights)


def passes(x: Wave, play: Callable[[Wave, int], Wave]) -> Iterator[Predistorter]:
    """Yields the predistorter after each capture, whose drive is that of the one before."""
    drive, gain = x, 0.0
    for number in count():
        y = aligned(x, play(drive, number))
        gain = gain or np.abs(y).max() / np.abs(x).max()
        a = columns(y / gain, TERMS)
        gram = a.conj().T @ a
        predistort = predistorter(np.linalg.solve(gram + 1e-7 * np.diag(gram.diagonal()), a.conj().T @ drive))
        yield predistort
        drive = predistort(x)
