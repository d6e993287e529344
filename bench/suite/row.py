"""What the rows of the table have in common."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from files import FOLDER, Array, Shape
from measure import Cost, apart, function

NEWEL, READERS, SUITE = (FOLDER / "bin" / name for name in ("newel", "readers", "suite"))
# Outputs, and whatever else depends on the version of Newel, last for one run.
SCRATCH = FOLDER / f"scratch-{os.getpid()}"


@dataclass
class Result:
    newel: Cost
    peers: dict[str, Cost]


Rows = dict[str, Callable[[], Result]]


def python[T](work: Callable[[], T], score: Callable[[T], float] | None = None) -> Cost:
    return apart(lambda: function(work, score))


def load(path: Path, shape: Shape) -> tuple[Array, Array]:
    """Read a CSV file's inputs and targets, the fastest way that the peers have."""
    table = pl.read_csv(path).to_numpy()
    if shape.is_complex:
        table = np.ascontiguousarray(table).view(np.complex128)
    return table[:, : shape.inputs], table[:, shape.inputs :]


def rmse(predicted: Array, actual: Array) -> float:
    return float(np.sqrt(np.mean(abs(predicted.reshape(actual.shape) - actual) ** 2)))
