"""Scores the memory polynomial on one of OpenDPD's amplifiers, at each of some numbers of real parameters.

bench/peers/run amplifier DIR PARAMS...
"""

import sys
from pathlib import Path

import numpy as np

from peers import polynomial
from peers.fitter import Array, rmse


def read(folder: str, name: str) -> Array:
    return np.loadtxt(Path(folder, f"{name}.csv"), delimiter=",", skiprows=1).view(np.complex128)


def main(folder: str, *limits: str) -> None:
    actual = read(folder, "test_output")[polynomial.INSIDE]
    for params in map(int, limits):
        predict = polynomial.fit(read(folder, "train_input"), read(folder, "train_output"), params // 2)
        predicted = predict(read(folder, "test_input"))[polynomial.INSIDE]
        nmse = 20 * np.log10(rmse(predicted, actual) / rmse(np.zeros_like(actual), actual))
        print(f"{params} parameters: NMSE {nmse:.2f} dB inside the test record")


if __name__ == "__main__":
    main(*sys.argv[1:])
