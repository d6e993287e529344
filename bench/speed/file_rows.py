"""The rows that read or write a data file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.csv
import pyarrow.parquet
import scipy.io
from python_calamine import load_workbook

from speed.files import FOLDER, LONG, SMALL, WIDE, Table
from speed.measure import Comparison, Cost, Rows, fastest, forked, function, in_fork, self_timed

READERS: dict[str, dict[str, Callable[[Path], object]]] = {
    "csv": {"pyarrow": pyarrow.csv.read_csv, "Polars": pl.read_csv},
    "npy": {"NumPy": np.load},
    "mat": {"SciPy": scipy.io.loadmat},
    "parquet": {"pyarrow": pyarrow.parquet.read_table, "Polars": pl.read_parquet},
    "xlsx": {"calamine": lambda path: load_workbook(path).get_sheet_by_index(0).to_python()},
    "cf32": {"NumPy": lambda path: np.fromfile(path, np.complex64).astype(np.complex128)},
    "s2p": {"NumPy": np.loadtxt},
}


def read(extension: str, table: Table) -> Comparison:
    path = table.file(extension)
    readers = READERS[extension.removesuffix(".gz")]
    peers = {name: forked(partial(reader, path)) for name, reader in readers.items()}
    return self_timed("timer", "read", path), fastest(peers)


def write(table: Table) -> Comparison:
    output = FOLDER / "written.csv"

    def peer() -> Cost:
        frame = pl.read_csv(table.file())
        return function(lambda: frame.write_csv(output))

    return self_timed("timer", "write", table.file(), output), {"Polars": in_fork(peer)}


ROWS: Rows = {
    "read/csv-small": partial(read, "csv", SMALL),
    "read/csv-long": partial(read, "csv", LONG),
    "read/gzip": partial(read, "csv.gz", Table(300_000)),
    "read/npy": partial(read, "npy", LONG),
    "read/mat": partial(read, "mat", Table(300_000)),
    "read/parquet": partial(read, "parquet", WIDE),
    "read/xlsx": partial(read, "xlsx", Table(20_000)),
    "read/cf32": partial(read, "cf32", Table(5_000_000, inputs=1, is_complex=True)),
    "read/touchstone": partial(read, "s2p", Table(100_000)),
    "write/csv": partial(write, Table(300_000)),
}
