"""Scores the C export of a signal model on a record of I,Q columns, in double and in single precision.

python3 bench/export/float_c.py MODEL INPUT.csv OUTPUT.csv
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

NEWEL = os.environ.get("NEWEL", "newel")


def run_c(model: str, x: Any, folder: Path) -> tuple[Any, float]:
    """Return the export's predictions in the precision of x, and the seconds that they took."""
    source, library = folder / f"{x.dtype}.c", folder / f"{x.dtype}.so"
    precision = ["--float"] if x.dtype == np.float32 else []
    subprocess.run([NEWEL, "export", model, "--name=pa", "-o", source, *precision], check=True)
    flags = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, "-o", library, source, "-lm"], check=True)
    pa, state, y = ctypes.CDLL(str(library)), ctypes.create_string_buffer(1 << 24), np.empty_like(x)
    pa.pa_process.restype = ctypes.c_size_t
    began = time.perf_counter()
    given = pa.pa_process(state, x.ctypes, ctypes.c_size_t(len(x)), y.ctypes)
    pa.pa_flush(state, y[given:].ctypes)
    return y, time.perf_counter() - began


def main(model: str, inputs: str, outputs: str) -> None:
    x, actual = (np.loadtxt(path, delimiter=",", skiprows=1) for path in (inputs, outputs))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([NEWEL, "predict", model, inputs, "-o", folder / "y.npy"], check=True)
        own = np.load(folder / "y.npy").view(float).reshape(-1, 2)
        for precision in (np.float64, np.float32):
            y, seconds = run_c(model, x.astype(precision), folder)
            nmse = 10 * np.log10(np.sum((y - actual) ** 2) / np.sum(actual**2))
            apart = np.abs(y - own).max()
            print(
                f"{y.dtype}: NMSE {nmse:.5f} dB, within {apart:.1e} of predict, {1e9 * seconds / len(x):.0f} ns a sample"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
