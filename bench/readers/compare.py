"""Times Newel's CSV reader beside pandas, pyarrow and Polars, on files of 500 MB.

    python bench/readers/compare.py FOLDER [SHAPE...]

The files are written to FOLDER on the first run, and are read from the page cache.
"""

import argparse
import json
import math
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv

SIZE = 500_000_000
RUNS = 3
SHAPES = ["full", "short", "mixed"]


def block_of(shape: str) -> pd.DataFrame:
    """Ten columns of 17 digits, ten of 6 digits, or integers, categories and readings."""
    rng = np.random.default_rng(1)
    rows = 100_000
    frame = pd.DataFrame(rng.normal(size=(rows, 10)), columns=list("abcdefghiy"))
    if shape == "mixed":
        frame = (frame * 100).round(2)
        frame[["a", "b", "c"]] = rng.integers(0, 5000, size=(rows, 3))
        frame["d"] = rng.choice(["steel", "cast iron", "brass, leaded"], size=rows)
    return frame


def write(path: Path, shape: str, size: int = SIZE) -> None:
    text = block_of(shape).to_csv(index=False, float_format="%.6g" if shape == "short" else None)
    header, _, rows = text.partition("\n")
    path.write_text(header + "\n" + rows * math.ceil(size / len(rows)))


def timed(read: Callable[[Path], pd.DataFrame | pyarrow.Table | pl.DataFrame], path: Path) -> tuple[float, float]:
    start = time.perf_counter()
    table = read(path)
    seconds = time.perf_counter() - start
    return seconds, float(np.sum(table["y"].to_numpy()))


def newel(program: Path, path: Path, threads: int) -> tuple[float, float]:
    result = json.loads(subprocess.check_output([program, f"-threads={threads}", path]))
    return result["seconds"], result["sum"]


def compare(program: Path, path: Path) -> None:
    readers: dict[str, Callable[[], tuple[float, float]]] = {
        "Newel": lambda: newel(program, path, 0),
        "Newel, 1 thread": lambda: newel(program, path, 1),
        "pandas": lambda: timed(pd.read_csv, path),
        "Polars": lambda: timed(pl.read_csv, path),
        "pyarrow": lambda: timed(pyarrow.csv.read_csv, path),
    }
    runs = [{name: read() for name, read in readers.items()} for _ in range(RUNS)]
    ours, our_sum = min(run["Newel"] for run in runs)
    for name in readers:
        seconds, total = min(run[name] for run in runs)
        if not math.isclose(total, our_sum, rel_tol=1e-9):
            raise SystemExit(f"{name} read other numbers from {path}")
        speed = path.stat().st_size / seconds / 1e6
        print(
            f"{path.stem:6} {name:16} {seconds:5.2f} s {speed:5.0f} MB/s {seconds / ours:5.1f}x",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("shapes", nargs="*", default=SHAPES, help=f"any of {SHAPES}")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    program = args.folder.resolve() / "readers"
    subprocess.run(["go", "build", "-o", program, "."], cwd=Path(__file__).parent, check=True)
    for shape in args.shapes:
        path = args.folder / f"{shape}.csv"
        if not path.exists():
            write(path, shape)
        compare(program, path)


if __name__ == "__main__":
    main()
