"""Reads and writes records, runs Newel on them, and measures signals."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import welch

Signal = NDArray[np.complex128]
EDGE = 32


def read(path: Path) -> Signal:
    pairs = np.loadtxt(path, delimiter=",", skiprows=1)
    return np.asarray(pairs[:, 0] + 1j * pairs[:, 1])


def read_pair(folder: Path, part: str) -> tuple[Signal, Signal]:
    """One part of an OpenDPD data set: train, val or test."""
    return read(folder / f"{part}_input.csv"), read(folder / f"{part}_output.csv")


def nmse(predicted: Signal, actual: Signal) -> float:
    error = np.sum(np.abs(predicted - actual) ** 2)
    return float(10 * np.log10(error / np.sum(np.abs(actual) ** 2)))


def inside_nmse(predicted: Signal, actual: Signal) -> float:
    return nmse(predicted[EDGE:-EDGE], actual[EDGE:-EDGE])


def aclr(y: Signal, width: float) -> float:
    """The worse side's leakage in dB, for channels of `width` cycles a sample."""
    f, power = welch(y[EDGE:-EDGE], nperseg=2048, return_onesided=False, detrend=False)
    lower, main, upper = (power[np.abs(f - side * width) < width / 2].sum() for side in (-1, 0, 1))
    return float(10 * np.log10(max(lower, upper) / main))


@dataclass
class Newel:
    """The command, and a folder for its files."""

    command: str
    folder: Path

    def run(self, *arguments: object) -> str:
        words = [self.command, *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def write(self, name: str, x: Signal) -> Path:
        path = self.folder / f"{name}.csv"
        pairs = np.column_stack([x.real, x.imag])
        np.savetxt(path, pairs, delimiter=",", header="I,Q", comments="")
        return path

    def fit(self, name: str, x: Signal, y: Signal, *flags: object) -> dict[str, Any]:
        files = self.write("input", x), self.write("output", y)
        model = self.folder / f"{name}.json"
        summary = self.run("fit", *files, "--signal", "--json", "-o", model, *flags)
        return dict(json.loads(summary))

    def predict(self, name: str, x: Signal) -> Signal:
        model, result = self.folder / f"{name}.json", self.folder / "predicted.csv"
        self.run("predict", model, self.write("input", x), "-o", result)
        return read(result)
