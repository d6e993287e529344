"""Scores the better of CatBoost and tuned logistic regression on classes that the wide benchmark has saved.

    go run ./bench/accuracy -data DIR -save CASES classes
    bench/peers/run classes CASES/classes catboost > peers.txt
    go run ./bench/accuracy -data DIR -against peers.txt classes

A line has the lower of their mean log losses and the higher of their mean AUCs, and then each peer's own.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from peers.fitter import Array


def catboost() -> Any:
    from catboost import CatBoostClassifier

    return CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)


def logistic() -> Any:
    search = LogisticRegressionCV(Cs=15, scoring="neg_log_loss", max_iter=1000)
    return make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler(), search)


def numbers(cells: Any) -> Array:
    """Return a column as numbers, with NaN for a gap, or as an indicator for each of its labels."""
    try:
        return np.asarray(np.where(cells == "", "nan", cells).astype(float)[:, None])
    except ValueError:
        return np.asarray((cells[:, None] == np.unique(cells)).astype(float))


def score(model: Any, path: Path) -> tuple[float, float]:
    """Return the log loss and the AUC on the test rows of one draw."""
    test_path = path.with_name(path.name.replace("train", "test"))
    train, test = (np.loadtxt(p, delimiter=",", skiprows=1, dtype=str) for p in (path, test_path))
    x = np.hstack([numbers(column) for column in np.vstack([train, test]).T[:-1]])
    p = model.fit(x[: len(train)], train[:, -1]).predict_proba(x[len(train) :])
    areas = [roc_auc_score(test[:, -1] == label, p[:, k]) for k, label in enumerate(model.classes_)]
    return log_loss(test[:, -1], p, labels=model.classes_), float(np.mean(areas))


def main(folder: str, *_: str) -> None:
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    suite, lines = Path(folder), []
    for case in sorted(suite.iterdir()):
        began, paths = time.process_time(), sorted(case.glob("*-train.csv"))
        trees, line = (np.mean([score(peer(), path) for path in paths], axis=0) for peer in (catboost, logistic))
        lines.append((min(trees[0], line[0]), max(trees[1], line[1]), time.process_time() - began))
        loss, area, seconds = lines[-1]
        each = f"CatBoost {trees[0]:.4g} {trees[1]:.3f}; logistic {line[0]:.4g} {line[1]:.3f}"
        print(f"{case.name:16} {len(paths):5} {loss:10.4g} NaN {area:.3f} NaN {seconds:7.2f}  {each}", flush=True)
    losses, areas, times = np.transpose(lines)
    mean = np.exp(np.mean(np.log(losses)))
    print(f"{suite.name.upper():16} {len(lines):5} {mean:10.4g} NaN {areas.mean():.3f} NaN {times.sum():7.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
