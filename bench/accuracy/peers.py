"""Score and time `newel fit` beside scikit-learn and R's nnet, on the standard splits of public tables.

    python peers.py NEWEL DATA [SET...]

NEWEL is the command and DATA the folder of data sets. Figures are means over the
splits. Seconds are CPU time on one thread, with tuning.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

Table = NDArray[np.float64]
# A method takes training rows, test rows and whether to classify, and returns its score.
Method = Callable[[Table, Table, bool], float]

SPLITS = {"concrete": 20, "energy": 20, "kin8nm": 1, "power": 1, "pendigits": 1}
DECAYS = [1e-3, 1e-1, 1.0]


def split(folder: Path, number: int) -> tuple[Table, Table]:
    train, test = (np.loadtxt(folder / name, delimiter=",", skiprows=1) for name in ("train.csv", "test.csv"))
    if number == 0:
        return train, test
    rows, splits = np.vstack([train, test]), np.loadtxt(folder / "splits.csv", delimiter=",", skiprows=1, dtype=int)
    held = splits[splits[:, 0] == number, 1]
    return np.delete(rows, held, axis=0), rows[held]


def score(model: BaseEstimator, train: Table, test: Table, classify: bool) -> float:
    if not classify:
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
    predicted = make_pipeline(StandardScaler(), model).fit(train[:, :-1], train[:, -1]).predict(test[:, :-1])
    return float(np.mean(predicted == test[:, -1]) if classify else np.sqrt(np.mean((predicted - test[:, -1]) ** 2)))


def lbfgs(train: Table, test: Table, classify: bool) -> float:
    network = (MLPClassifier if classify else MLPRegressor)(
        hidden_layer_sizes=[50], activation="tanh", solver="lbfgs", max_iter=1000, random_state=0
    )
    tuned = GridSearchCV(network, {"alpha": DECAYS}, cv=ShuffleSplit(1, test_size=0.2, random_state=0))
    return score(tuned, train, test, classify)


def trees(train: Table, test: Table, classify: bool) -> float:
    boosted = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    return score(boosted(random_state=0), train, test, classify)


def run_on_files(command: Callable[[str, str, str], list[str]], train: Table, test: Table) -> str:
    with tempfile.TemporaryDirectory() as folder:
        header = ",".join(f"c{i}" for i in range(train.shape[1]))
        for name, rows in (("train", train), ("test", test)):
            np.savetxt(f"{folder}/{name}.csv", rows, fmt="%.10g", delimiter=",", header=header, comments="")
        arguments = command(f"{folder}/train.csv", f"{folder}/test.csv", f"{folder}/model.json")
        return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def nnet(train: Table, test: Table, classify: bool) -> float:
    script = str(Path(__file__).with_name("nnet.R"))
    return float(run_on_files(lambda a, b, _: ["Rscript", script, a, b, str(classify).upper()], train, test))


def newel(train: Table, test: Table, classify: bool) -> float:
    flags = ["--json", "--threads", "1", *(["--classify"] if classify else [])]
    output = run_on_files(lambda a, b, model: [sys.argv[1], "fit", a, "--test", b, "-o", model, *flags], train, test)
    return float(json.loads(output)["test"]["accuracy" if classify else "rmse"])


def cpu_seconds() -> float:
    """Return the CPU time of this process and its finished children."""
    return sum(os.times()[:4])


def cell(method: Method, name: str) -> str:
    scores, seconds = [], []
    for number in range(SPLITS[name]):
        train, test = split(Path(sys.argv[2]) / name, number)
        began = cpu_seconds()
        scores.append(method(train, test, name == "pendigits"))
        seconds.append(cpu_seconds() - began)
    figure = f"{np.mean(scores):.2%}" if name == "pendigits" else f"{np.mean(scores):.3g}"
    return f"{figure} ({np.mean(seconds):.1f} s)"


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    threadpool_limits(1)
    names = sys.argv[3:] or list(SPLITS)
    methods: dict[str, Method] = {"Newel": newel, "scikit-learn L-BFGS": lbfgs, "R nnet": nnet, "Boosted trees": trees}
    print("| | " + " | ".join(names) + " |\n" + "|---" * (len(names) + 1) + "|")
    for title, method in methods.items():
        print(f"| {title} | " + " | ".join(cell(method, name) for name in names) + " |", flush=True)


if __name__ == "__main__":
    main()
