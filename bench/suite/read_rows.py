"""The rows for each reader: one pass over a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.csv
import pyarrow.parquet
import scipy.io
from files import Shape, spelled
from measure import RUNS, self_timed
from python_calamine import load_workbook
from row import READERS, Result, Rows, python

Reader = Callable[[Path], object]


def twice(read: Reader) -> Reader:
    """A record of samples has one column, so it is read as the inputs and again as the targets."""
    return lambda path: (read(path), read(path))


CSV: dict[str, Reader] = {"pyarrow": pyarrow.csv.read_csv, "Polars": pl.read_csv}
PEERS: dict[str, dict[str, Reader]] = {
    "csv": CSV,
    "csv.gz": CSV,
    "j.csv": {"NumPy": lambda path: np.loadtxt(path, delimiter=",", dtype=np.complex128)},
    "npy": {"NumPy": np.load},
    "npz": {"NumPy": lambda path: np.load(path)["table"]},
    "mat": {"SciPy": scipy.io.loadmat},
    "parquet": {"pyarrow": pyarrow.parquet.read_table, "Polars": pl.read_parquet},
    "xlsx": {"calamine": lambda path: load_workbook(path).get_sheet_by_index(0).to_python()},
    "cf32": {"NumPy": twice(lambda path: np.fromfile(path, np.complex64).astype(np.complex128))},
    "sigmf-data": {"NumPy": twice(lambda path: np.fromfile(path, "<i2").astype(np.float64).view(np.complex128))},
    "s2p": {"NumPy": np.loadtxt},
}


def compare(path: Path, peers: dict[str, Reader], runs: int = 1) -> Result:
    ours = self_timed(READERS, f"-runs={runs}", path)
    return Result(ours, {name: python(partial(read, path)) for name, read in peers.items()})


def read(extension: str, shape: Shape) -> Result:
    return compare(shape.file(extension), PEERS[extension])


def read_warm(extension: str, shape: Shape) -> Result:
    """Let Newel repeat its call in one process, as every peer does, and so reuse memory that it has touched."""
    return compare(shape.file(extension), PEERS[extension], RUNS)


LONG, WIDE, IQ = Shape(1_000_000), Shape(20_000, 300), Shape(5_000_000, 1, is_complex=True)

ROWS: Rows = {
    "read/csv-small": partial(read, "csv", Shape(10_000)),
    "read/csv-small-warm": partial(read_warm, "csv", Shape(10_000)),
    "read/csv-long": partial(read, "csv", LONG),
    "read/csv-wide": partial(read, "csv", WIDE),
    "read/csv-17-digits": lambda: compare(spelled("full"), CSV),
    "read/csv-mixed": lambda: compare(spelled("mixed"), CSV),
    "read/csv-complex": partial(read, "j.csv", Shape(200_000, 4, is_complex=True)),
    "read/gzip": partial(read, "csv.gz", Shape(300_000)),
    "read/npy": partial(read, "npy", LONG),
    "read/npz": partial(read, "npz", Shape(300_000)),
    "read/mat": partial(read, "mat", Shape(300_000)),
    "read/parquet-long": partial(read, "parquet", LONG),
    "read/parquet-wide": partial(read, "parquet", WIDE),
    "read/parquet-wide-warm": partial(read_warm, "parquet", WIDE),
    "read/xlsx": partial(read, "xlsx", Shape(20_000)),
    "read/cf32": partial(read, "cf32", IQ),
    "read/sigmf": partial(read, "sigmf-data", IQ),
    "read/touchstone": partial(read, "s2p", Shape(100_000)),
}
