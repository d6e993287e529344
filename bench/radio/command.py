"""Runs the newel command on signals in memory."""

import json
import subprocess
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from radio.waves import Wave

FOLDER = TemporaryDirectory()
NUMBERS = count()


def new_path(extension: str) -> str:
    return str(Path(FOLDER.name, f"{next(NUMBERS)}.{extension}"))


def saved(x: Wave) -> str:
    path = new_path("npy")
    np.save(path, x)
    return path


def newel(*arguments: str) -> str:
    done = subprocess.run(["newel", *arguments, "--threads", "1"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Model:
    path: str

    def __call__(self, x: Wave) -> Wave:
        inputs, outputs = saved(x), new_path("npy")
        newel("predict", self.path, inputs, "-o", outputs)
        y: Wave = np.load(outputs)
        Path(inputs).unlink()
        Path(outputs).unlink()
        return y

    def score(self, *arguments: str) -> Any:
        return json.loads(newel("eval", self.path, *arguments, "--json"))


def fit(x: Wave, y: Wave, *options: str, params: int = 40) -> Model:
    path = new_path("json")
    newel("fit", saved(x), saved(y), "--max-params", str(params), "-o", path, *options)
    return Model(path)
