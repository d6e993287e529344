"""Time `newel fit --method instant` from file to model, on generated CSV files.

    python speed.py peers NEWEL DIR    100,000 rows and 500 units, beside the peers in peers.py
    python speed.py long NEWEL DIR     1 and 10 million rows and 200 units: time and peak memory
    python speed.py sorted NEWEL DIR   1 million rows, shuffled and sorted: test error

NEWEL is the command, and DIR keeps the files between runs (1 GB for `long`).
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

INPUTS, NOISE, RUNS = 8, 0.05, 3


def arm(rows: int, seed: int) -> NDArray[np.float64]:
    """Return the joint angles of a planar arm, and then its reach, with noise."""
    random = np.random.default_rng(seed)
    angles = random.uniform(-1, 1, (rows, INPUTS))
    reach = np.abs(np.exp(1j * angles.cumsum(axis=1)).mean(axis=1) - 0.3j)
    return np.column_stack([angles, reach + NOISE * random.standard_normal(rows)]).round(7)


def write(path: Path, rows: int, seed: int = 0, sort_by: int | None = None) -> str:
    if not path.exists():
        names = [f"x{i + 1}" for i in range(INPUTS)] + ["y"]
        with pyarrow.csv.CSVWriter(path, pa.schema([(name, pa.float64()) for name in names])) as file:
            for first in range(0, rows, 1_000_000):
                table = arm(min(rows - first, 1_000_000), seed + first)
                if sort_by is not None:
                    table = table[table[:, sort_by].argsort()]
                file.write_table(pa.table(list(table.T), names=names))
    return str(path)


def run(*command: str) -> tuple[float, float]:
    """Return a command's seconds, and its peak memory in MB."""
    began = time.perf_counter()
    # GNU time is small, whereas a child of this process would start with its peak.
    result = subprocess.run(["time", "-f", "%M", *command], capture_output=True, text=True, check=True)
    return time.perf_counter() - began, int(result.stderr.split()[-1]) / 1000


def fit(newel: str, data: str, units: int, model: Path) -> tuple[float, float]:
    return run(
        newel,
        "fit",
        data,
        "--method",
        "instant",
        "--units",
        str(units),
        "-o",
        os.fspath(model),
    )


def test_rmse(newel: str, model: Path, test: str) -> float:
    score = json.loads(subprocess.check_output([newel, "eval", model, test, "--json"]))
    return float(score["rmse"])


def peer_rmse(model: Path, test: str) -> float:
    saved, table = np.load(model), np.loadtxt(test, delimiter=",", skiprows=1)
    scaled = (table - saved["mean"]) / saved["deviation"]
    x = np.column_stack([np.ones(len(table)), scaled[:, :-1]])
    errors = np.hstack([x, np.tanh(x @ saved["weights"])]) @ saved["out"] - scaled[:, -1]
    return float(np.sqrt(np.mean(errors**2)) * saved["deviation"][-1])


def peers(newel: str, folder: Path, test: str) -> None:
    data, script = (
        write(folder / "100k.csv", 100_000),
        str(Path(__file__).with_name("peers.py")),
    )
    ours = min(fit(newel, data, 500, folder / "model.json") for _ in range(RUNS))
    print(f"newel    {ours[0]:.2f} s, {ours[1]:.0f} MB, test RMSE {test_rmse(newel, folder / 'model.json', test):.4f}")
    for peer in ("numpy", "ridgecv"):
        model = folder / f"{peer}.npz"
        seconds, memory = min(run(sys.executable, script, peer, data, "500", str(model)) for _ in range(RUNS))
        print(
            f"{peer:8} {seconds:.2f} s, {memory:.0f} MB, test RMSE {peer_rmse(model, test):.4f}: {seconds / ours[0]:.1f}x"
        )


def long(newel: str, folder: Path, test: str) -> None:
    for millions in (1, 10):
        seconds, memory = fit(
            newel,
            write(folder / f"{millions}m.csv", millions * 1_000_000),
            200,
            folder / "model.json",
        )
        print(
            f"{millions:2} million rows: {seconds:.2f} s, {memory:.0f} MB, test RMSE {test_rmse(newel, folder / 'model.json', test):.4f}"
        )


def in_order(newel: str, folder: Path, test: str) -> None:
    for name, column in (("1m", None), ("1m-by-target", INPUTS), ("1m-by-x1", 0)):
        fit(
            newel,
            write(folder / f"{name}.csv", 1_000_000, sort_by=column),
            200,
            folder / "model.json",
        )
        print(f"{name:14} test RMSE {test_rmse(newel, folder / 'model.json', test):.4f}")


def main() -> None:
    experiment, newel, name = sys.argv[1:]
    folder = Path(name)
    folder.mkdir(exist_ok=True)
    {"peers": peers, "long": long, "sorted": in_order}[experiment](
        newel, folder, write(folder / "test.csv", 20_000, seed=1)
    )


if __name__ == "__main__":
    main()
