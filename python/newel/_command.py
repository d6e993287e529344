"""Runs the newel command on arrays."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def fit(x: NDArray[Any], y: NDArray[Any], flags: list[str]) -> tuple[bytes, dict[str, Any]]:
    """Return the model file and the summary that newel prints."""
    # Naming every input keeps newel from leaving out one that looks like a row counter.
    inputs = [f"--inputs=col{i + 1}" for i in range(x.shape[1])]
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), x)
        np.save(Path(folder, "y.npy"), y)
        summary = json.loads(_run(folder, "fit", "X.npy", "y.npy", "-o", "model.json", "--json", *inputs, *flags))
        del summary["model"]
        return Path(folder, "model.json").read_bytes(), summary


def predict(model: bytes, x: NDArray[Any], flags: list[str]) -> NDArray[Any]:
    """Return newel's columns of predictions."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.json").write_bytes(model)
        np.save(Path(folder, "X.npy"), x)
        _run(folder, "predict", "model.json", "X.npy", "-o", "y.npy", *flags)
        y: NDArray[Any] = np.load(Path(folder, "y.npy"))
    return y.reshape(len(x), -1)


def _run(folder: str, *arguments: str) -> str:
    name = os.environ.get("NEWEL", "newel")
    program = shutil.which(name)
    if program is None:
        raise FileNotFoundError(f"found no command {name!r}; put newel on the PATH, or set NEWEL to its path")
    command = [os.path.abspath(program), *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode == 0:
        return done.stdout
    for line in done.stderr.splitlines():
        if line.startswith("error: "):
            raise ValueError(line.removeprefix("error: "))
    raise RuntimeError(f"newel ended with status {done.returncode}: {done.stderr}")
