"""Generates the suite's data files, each on its first use."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import scipy.io
from measure import apart
from numpy.typing import NDArray

Array = NDArray[Any]
FOLDER = Path(os.environ["NEWEL_BENCH"])
NOISE, TEST_ROWS = 0.05, 2000


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path, partial = FOLDER / name, FOLDER / f"partial-{name}"
    if not path.exists():
        apart(lambda: write(partial) is None)
        partial.rename(path)
    return path


@dataclass(frozen=True)
class Shape:
    """A table whose targets are smooth functions of four mixtures of its inputs, with noise."""

    rows: int
    inputs: int = 8
    targets: int = 1
    is_complex: bool = False
    seed: int = 1

    @property
    def test(self) -> "Shape":
        return replace(self, rows=TEST_ROWS, seed=2)

    @property
    def target_names(self) -> list[str]:
        return [f"y{i + 1}" for i in range(self.targets)]

    def normal(self, random: np.random.Generator, *size: int) -> Array:
        if self.is_complex:
            return np.asarray(random.standard_normal((*size, 2)) @ [1, 1j] / np.sqrt(2))
        return random.standard_normal(size)

    def draw(self) -> Array:
        law, random = np.random.default_rng(0), np.random.default_rng(self.seed)
        x = self.normal(random, self.rows, self.inputs)
        a, b, c, d = self.normal(law, 4, self.inputs) @ x.T / np.sqrt(self.inputs)
        y = np.column_stack([np.sin(a), b * c / 2, d / (1 + abs(d) ** 2)]) @ (1 + self.normal(law, 3, self.targets) / 2)
        return np.hstack([x, y + NOISE * self.normal(random, self.rows, self.targets)]).round(6)

    def frame(self) -> pd.DataFrame:
        """Return the table, with a pair of columns for each complex one."""
        names = [f"x{i + 1}" for i in range(self.inputs)] + self.target_names
        if self.is_complex:
            names = [f"{name}_{part}" for name in names for part in ("re", "im")]
        return pd.DataFrame(self.draw().view(np.float64), columns=names)

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.inputs}x{self.targets}{'c' * self.is_complex}-{self.seed}"

    def file(self, extension: str = "csv") -> Path:
        return cached(f"{self.name}.{extension}", lambda path: WRITERS[extension](self, path))


def write_csv(shape: Shape, path: Path) -> None:
    with pa.output_stream(path) as stream:  # compresses by the extension
        pyarrow.csv.write_csv(pa.table(shape.frame()), stream)


def write_touchstone(shape: Shape, path: Path) -> None:
    table = np.column_stack([1 + np.arange(shape.rows), shape.draw()[:, :8]])
    np.savetxt(path, table, fmt="%.9g", header="Hz S RI R 50")


def write_sigmf(shape: Shape, path: Path) -> None:
    (1000 * shape.frame().to_numpy()[:, :2]).astype("<i2").tofile(path)
    (FOLDER / f"{shape.name}.sigmf-meta").write_text('{"global": {"core:datatype": "ci16_le"}}')


WRITERS: dict[str, Callable[[Shape, Path], object]] = {
    "csv": write_csv,
    "csv.gz": write_csv,
    "j.csv": lambda shape, path: np.savetxt(path, shape.draw(), fmt="%.6f", delimiter=","),
    "npy": lambda shape, path: np.save(path, shape.draw()),
    "npz": lambda shape, path: np.savez_compressed(path, table=shape.draw()),
    "mat": lambda shape, path: scipy.io.savemat(path, {"table": shape.draw()}, do_compression=True),
    "parquet": lambda shape, path: shape.frame().to_parquet(path),
    "xlsx": lambda shape, path: shape.frame().to_excel(path, index=False),
    "cf32": lambda shape, path: shape.draw()[:, 0].astype(np.complex64).tofile(path),
    "sigmf-data": write_sigmf,
    "s2p": write_touchstone,
}


def spelled(cells: str) -> Path:
    """Return 100 MB of CSV with one of the kinds of cell in bench/readers."""
    return cached(f"{cells}.csv", lambda path: import_module("bench.readers.compare").write(path, cells, 100_000_000))


def amplifier(rows: int, seed: int) -> Path:
    """Return a record of an amplifier with memory: the input, and the output."""
    duplex = import_module("bench.signal.duplex")

    def write(path: Path) -> None:
        random = np.random.default_rng(seed)
        x = np.convolve(duplex.gaussian(random, rows), [0.4, 0.8, 0.4], "same")
        y = np.convolve(duplex.amplify(np.random.default_rng(0), x, "Wiener"), [1, 0.1j, -0.03])[:rows]
        record = np.column_stack([x, y + 0.003 * duplex.gaussian(random, rows)])
        pd.DataFrame(record.view(np.float64), columns=["I_in", "Q_in", "I_out", "Q_out"]).to_csv(path, index=False)

    return cached(f"amplifier-{rows}-{seed}.csv", write)
