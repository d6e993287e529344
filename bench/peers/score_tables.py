"""Scores and times `newel fit` beside its peers, on the standard splits of public tables.

    bench/peers/run tables DIR [TABLE...]

Figures are means over the splits. Seconds are CPU time on one thread, with tuning.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from peers import perceptron
from peers.fitter import Array, rmse

# A method takes training rows, test rows and whether to classify, and returns its score.
Method = Callable[[Array, Array, bool], float]

SPLITS = {"concrete": 20, "energy": 20, "kin8nm": 1, "power": 1, "pendigits": 1}


def split(folder: Path, number: int) -> tuple[Array, Array]:
    train, test = (np.loadtxt(folder / name, delimiter=",", skiprows=1) for name in ("train.csv", "test.csv"))
    if number == 0:
        return train, test
    rows = np.vstack([train, test])
    splits = np.loadtxt(folder / "splits.csv", delimiter=",", skiprows=1, dtype=int)
    held = splits[splits[:, 0] == number, 1]
    return np.delete(rows, held, axis=0), rows[held]


def score(model: BaseEstimator, train: Array, test: Array, classify: bool) -> float:
    if not classify:
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
    predicted = make_pipeline(StandardScaler(), model).fit(train[:, :-1], train[:, -1]).predict(test[:, :-1])
    return float(np.mean(predicted == test[:, -1]) if classify else rmse(predicted, test[:, -1]))


def lbfgs(train: Array, test: Array, classify: bool) -> float:
    return score(perceptron.tuned(classify), train, test, classify)


def trees(train: Array, test: Array, classify: bool) -> float:
    boosted = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    return score(boosted(random_state=0), train, test, classify)


def run_on_files(command: Callable[[str, str, str], list[str]], train: Array, test: Array) -> str:
    with tempfile.TemporaryDirectory() as folder:
        header = ",".join(f"c{i}" for i in range(train.shape[1]))
        for name, rows in (("train", train), ("test", test)):
            np.savetxt(f"{folder}/{name}.csv", rows, fmt="%.10g", delimiter=",", header=header, comments="")
        arguments = command(f"{folder}/train.csv", f"{folder}/test.csv", f"{folder}/model.json")
        return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def nnet(train: Array, test: Array, classify: bool) -> float:
    script = str(Path(__file__).with_name("nnet.R"))
    return float(run_on_files(lambda a, b, _: ["Rscript", script, a, b, str(classify).upper()], train, test))


def newel(train: Array, test: Array, classify: bool) -> float:
    flags = ["--json", "--threads", "1", *(["--classify"] if classify else [])]
    output = run_on_files(lambda a, b, model: ["newel", "fit", a, "--test", b, "-o", model, *flags], train, test)
    return float(json.loads(output)["test"]["accuracy" if classify else "rmse"])


def cpu_seconds() -> float:
    """Return the CPU time of this process and its finished children."""
    return sum(os.times()[:4])


def cell(method: Method, folder: Path) -> str:
    classify = folder.name == "pendigits"
    scores, seconds = [], []
    for number in range(SPLITS[folder.name]):
        train, test = split(folder, number)
        began = cpu_seconds()
        scores.append(method(train, test, classify))
        seconds.append(cpu_seconds() - began)
    figure = f"{np.mean(scores):.2%}" if classify else f"{np.mean(scores):.3g}"
    return f"{figure} ({np.mean(seconds):.1f} s)"


def main(data: str, *chosen: str) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    threadpool_limits(1)
    names = chosen or list(SPLITS)
    methods: dict[str, Method] = {"Newel": newel, "scikit-learn L-BFGS": lbfgs, "R nnet": nnet, "Boosted trees": trees}
    if not shutil.which("Rscript"):
        print("R nnet is left out, since Rscript is not on the PATH.", file=sys.stderr)
        del methods["R nnet"]
    print("| | " + " | ".join(names) + " |")
    print("|---" * (len(names) + 1) + "|")
    for title, method in methods.items():
        print(f"| {title} | " + " | ".join(cell(method, Path(data, name)) for name in names) + " |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
