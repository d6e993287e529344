"""Scores a peer on cases that the wide benchmark has saved, each with one real target.

    go run ./bench/accuracy -data DIR -save CASES tables
    bench/peers/run cases CASES/tables catboost > catboost.txt
    go run ./bench/accuracy -data DIR -against catboost.txt tables

The lines are in the benchmark's form, and the draws are summed up as it does. Seconds are CPU time on one thread.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from peers import gaussian_process
from peers.fitter import Array, Fitter, Predictor, rmse


def catboost(x: Array, y: Array) -> Predictor:
    from peers import trees  # only one environment has it

    return trees.catboost(x, y)


def spline(x: Array, y: Array) -> Predictor:
    curve = CubicSpline(x[:, 0], y)
    return lambda x: np.asarray(curve(x[:, 0]))


PEERS: dict[str, Fitter] = {"catboost": catboost, "gp": gaussian_process.in_scikit_learn, "spline": spline}
# The suites whose RMSE is taken over the test rows of all the draws.
POOLED = ("tables", "gaps")


def score(fit: Fitter, case: Path) -> tuple[list[float], float]:
    """Return each draw's test RMSE, and the seconds that the fits took."""
    errors, seconds = [], 0.0
    for path in sorted(case.glob("*-train.csv")):
        test_path = path.with_name(path.name.replace("train", "test"))
        train, test = (np.genfromtxt(p, delimiter=",", skip_header=1) for p in (path, test_path))
        began = time.process_time()
        predict = fit(train[:, :-1], train[:, -1])
        seconds += time.process_time() - began
        errors.append(rmse(predict(test[:, :-1]), test[:, -1]))
    return errors, seconds


def geometric_mean(values: list[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))


def main(folder: str, peer: str) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    threadpool_limits(1)
    suite, figures, total = Path(folder), [], 0.0
    for case in sorted(suite.iterdir()):
        errors, seconds = score(PEERS[peer], case)
        figures.append(float(np.sqrt(np.mean(np.square(errors)))) if suite.name in POOLED else geometric_mean(errors))
        total += seconds
        print(f"{case.name:16} {len(errors):5} {figures[-1]:10.4g} NaN NaN NaN {seconds:7.2f}", flush=True)
    print(f"{suite.name.upper():16} {len(figures):5} {geometric_mean(figures):10.4g} NaN NaN NaN {total:7.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
