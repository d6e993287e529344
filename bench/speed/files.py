"""Generates the data files, each on its first use."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import scipy.io
from scipy.signal import lfilter

from peers.fitter import Array, reals
from speed.measure import QUICK, in_fork

FOLDER = Path(os.environ["NEWEL_BENCH"])
QUICK_ROWS = 400


@dataclass(frozen=True)
class Table:
    """Targets that are smooth functions of four mixtures of the inputs, with noise of 0.05."""

    rows: int
    inputs: int = 8
    targets: int = 1
    is_complex: bool = False
    seed: int = 1

    @property
    def test(self) -> "Table":
        return replace(self, rows=2000, seed=2)

    @property
    def target_names(self) -> list[str]:
        return [f"y{i + 1}" for i in range(self.targets)]

    @property
    def flags(self) -> list[str]:
        """The options that tell `newel fit` what the file holds."""
        return ["--target", ",".join(self.target_names)]

    def normal(self, random: np.random.Generator, *size: int) -> Array:
        if self.is_complex:
            return np.asarray(random.standard_normal((*size, 2)) @ [1, 1j] / np.sqrt(2))
        return random.standard_normal(size)

    def draw(self) -> Array:
        law = np.random.default_rng(0)
        random = np.random.default_rng(self.seed)
        x = self.normal(random, self.rows, self.inputs)
        a, b, c, d = self.normal(law, 4, self.inputs) @ x.T / np.sqrt(self.inputs)
        y = np.column_stack([np.sin(a), b * c / 2, d / (1 + abs(d) ** 2)]) @ (1 + self.normal(law, 3, self.targets) / 2)
        return np.hstack([x, y + 0.05 * self.normal(random, self.rows, self.targets)]).round(6)

    def frame(self) -> pd.DataFrame:
        """Return the table, with a pair of columns for each complex one."""
        names = [f"x{i + 1}" for i in range(self.inputs)] + self.target_names
        if self.is_complex:
            names = [f"{name}_{part}" for name in names for part in ("re", "im")]
        return pd.DataFrame(reals(self.draw()), columns=names)

    def file(self, extension: str = "csv") -> Path:
        table = replace(self, rows=min(self.rows, QUICK_ROWS)) if QUICK else self
        path = FOLDER / f"{table}.{extension}".replace(",", "")  # a comma would name two files
        if not path.exists():
            in_fork(lambda: WRITERS[extension](table, path))
            os.sync()  # or the disk would be busy during a measurement
        return path

    def load(self) -> tuple[Array, Array]:
        """Read the CSV file's inputs and targets, in the fastest way that the peers have.

        Call it only in a fork. Once Polars has started its threads, it hangs in any later fork.
        """
        values = pl.read_csv(self.file()).to_numpy()
        if self.is_complex:
            values = np.ascontiguousarray(values).view(np.complex128)
        return values[:, : self.inputs], values[:, self.inputs :]


@dataclass(frozen=True)
class Amplifier(Table):
    """The input and output of an amplifier with memory, with noise of 0.003."""

    inputs: int = 1
    is_complex: bool = True

    @property
    def flags(self) -> list[str]:
        return ["--signal"]

    def draw(self) -> Array:
        random = np.random.default_rng(self.seed)
        x = np.convolve(self.normal(random, self.rows), [0.4, 0.8, 0.4], "same")
        drive = lfilter([1, -0.13 - 0.15j, 0.05j], 1, x)
        power = abs(drive) ** 2
        compressed = drive * np.exp(0.3j * power / (4 + power)) / (1 + (power / 5) ** 2) ** 0.25
        y = lfilter([1, 0.1j, -0.03], 1, compressed)
        return np.column_stack([x, y + 0.003 * self.normal(random, self.rows)])


@dataclass(frozen=True)
class Steps(Table):
    """A target that is a sum of thresholds on single inputs and on pairs, as suits trees, with noise of 0.05."""

    def draw(self) -> Array:
        law = np.random.default_rng(0)
        random = np.random.default_rng(self.seed)
        x = self.normal(random, self.rows, self.inputs)
        a, b, c = (x[:, law.integers(self.inputs, size=6)] > law.uniform(-1, 1, 6) for _ in range(3))
        y = np.hstack([a, b & c]) @ self.normal(law, 12, self.targets) / 3
        return np.hstack([x, y + 0.05 * self.normal(random, self.rows, self.targets)]).round(6)


@dataclass(frozen=True)
class Categories(Table):
    """Inputs that are the numbers of levels, only for predicting."""

    levels: int = 1000

    def draw(self) -> Array:
        size = self.rows, self.inputs + self.targets
        return np.random.default_rng(self.seed).integers(self.levels, size=size).astype(float)


@dataclass(frozen=True)
class Response(Table):
    """An S-matrix of 15 resonances on an even grid of frequencies, with noise of 0.001."""

    BAND: ClassVar[float] = 1e9
    inputs: int = 1
    is_complex: bool = True

    @property
    def target_names(self) -> list[str]:
        ports = math.isqrt(self.targets)
        return [f"S{i + 1}{j + 1}" for i, j in np.ndindex(ports, ports)]

    def draw(self) -> Array:
        law = np.random.default_rng(0)
        widths = law.uniform(0.005, 0.03, 15)
        poles = 1j * law.uniform(0.05, 1, 15) - widths
        residues = widths[:, None] * self.normal(law, 15, self.targets) / 4
        s = 1j * np.linspace(0.01, 1, self.rows)[:, None]
        y = 1 / (s - poles) @ residues + 1 / (s - poles.conj()) @ residues.conj()
        noise = 0.001 * self.normal(np.random.default_rng(self.seed), self.rows, self.targets)
        return np.hstack([self.BAND * s.imag, y + noise])

    def frame(self) -> pd.DataFrame:
        return super().frame().drop(columns="x1_im").rename(columns={"x1_re": "Hz"})

    def load(self) -> tuple[Array, Array]:
        values = pl.read_csv(self.file()).to_numpy()
        return values[:, :1], np.ascontiguousarray(values[:, 1:]).view(np.complex128)


def write_csv(table: Table, path: Path) -> None:
    with pa.output_stream(path) as stream:  # compresses by the extension
        pyarrow.csv.write_csv(pa.table(table.frame()), stream)


def write_touchstone(table: Table, path: Path) -> None:
    values = np.column_stack([1 + np.arange(table.rows), table.draw()[:, :8]])
    np.savetxt(path, values, fmt="%.9g", header="Hz S RI R 50")


WRITERS: dict[str, Callable[[Table, Path], object]] = {
    "csv": write_csv,
    "csv.gz": write_csv,
    "npy": lambda table, path: np.save(path, table.draw()),
    "mat": lambda table, path: scipy.io.savemat(path, {"table": table.draw()}, do_compression=True),
    "parquet": lambda table, path: table.frame().to_parquet(path),
    "xlsx": lambda table, path: table.frame().to_excel(path, index=False),
    "cf32": lambda table, path: table.draw()[:, 0].astype(np.complex64).tofile(path),
    "s2p": write_touchstone,
}

SMALL = Table(10_000)
LONG = Table(1_000_000)
WIDE = Table(20_000, inputs=300)
MANY = Table(50_000, targets=50)
COMPLEX = Table(100_000, inputs=4, is_complex=True)
