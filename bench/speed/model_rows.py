"""The rows that use a saved model or state."""

import json
import os
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.linalg
from sklearn.neural_network import MLPRegressor

import newel
from peers import onnx, random_features
from peers.fitter import Array, reals, with_ones
from speed.files import COMPLEX, FOLDER, LONG, SMALL, WIDE, Amplifier, Table
from speed.measure import Comparison, Cost, Rows, execute, forked, function, in_fork, program, self_timed, shortest_call

CPUS = len(os.sched_getaffinity(0))
STATE_OUTPUTS = "--state", FOLDER / "new.state", "-o", FOLDER / "new.json"


@cache
def fitted(table: Table, units: int) -> Path:
    """Return a model for rows like the table's. A model of a table has its state beside it."""
    train = replace(table, rows=5000).file()
    model = train.with_suffix(f".{units}.json")
    state = [] if isinstance(table, Amplifier) else ["--state", str(model.with_suffix(".state"))]
    execute("newel", "fit", train, "-o", model, "--units", units, *table.flags, *state)
    return model


def exported(model: Path, *flags: str) -> Path:
    graph = model.with_suffix(".onnx")
    execute("newel", "export", model, "-o", graph, *flags)
    return graph


def predict(table: Table, units: int) -> Comparison:
    model = fitted(table, units)
    graph = exported(model)
    output = FOLDER / "predicted.csv"

    def peer() -> None:
        x, _ = table.load()
        predicted = onnx.load(graph, CPUS)(reals(x))
        pl.DataFrame(predicted, orient="row").write_csv(output)

    return program("newel", "predict", model, table.file(), "-o", output), {"onnxruntime": forked(peer)}


def evaluate(table: Table, units: int) -> Comparison:
    model = fitted(table, units)
    graph = exported(model)

    def peer() -> object:
        x, y = table.load()
        errors = abs(onnx.load(graph, CPUS)(reals(x)) - y)
        return np.mean(errors**2) / y.var(), errors.mean(), errors.max(), np.median(errors)

    return program("newel", "eval", model, table.file()), {"onnxruntime": forked(peer)}


def compare_predictions(model: Path, table: Table, single: bool = False) -> Comparison:
    """Time both sides from rows in memory to their predictions, on one thread."""
    graph = exported(model, "--float") if single else exported(model)

    def peer() -> Cost:
        x = reals(table.load()[0]).astype(np.float32 if single else np.float64)
        costs = (function(partial(onnx.load(graph, 1, batch), x)) for batch in onnx.BATCHES)
        return min(costs, key=lambda cost: cost.seconds)

    return self_timed("timer", "predict", model, table.file()), {"onnxruntime": in_fork(peer)}


def library_predict(table: Table, units: int, single: bool = False) -> Comparison:
    return compare_predictions(fitted(table, units), table, single)


def python_row(table: Table, units: int) -> Comparison:
    model = fitted(table, units)
    train = replace(table, rows=5000)

    def one_row(estimator: Any) -> Cost:
        return Cost(shortest_call(partial(estimator.predict, train.load()[0][:1])))

    def peer() -> Cost:
        x, y = train.load()
        return one_row(MLPRegressor(hidden_layer_sizes=units).partial_fit(x, y.ravel()))

    return in_fork(lambda: one_row(newel.load(model))), {"scikit-learn": in_fork(peer)}


def library_load(table: Table, units: int) -> Comparison:
    model = fitted(table, units)
    return self_timed("timer", "load", model), {"json": forked(lambda: json.loads(model.read_bytes()))}


def saved_gram(table: Table, units: int) -> Path:
    """Return the peer's state, which is a Gram matrix."""
    path = FOLDER / "gram.npy"
    np.save(path, np.eye(1 + table.inputs + units + table.targets))
    return path


def solve_and_save(gram: Array) -> None:
    factor = scipy.linalg.cho_factor(gram[:-1, :-1] + 1e-3 * np.eye(len(gram) - 1))
    np.savez(FOLDER / "new.npz", gram=gram, out=scipy.linalg.cho_solve(factor, gram[:-1, -1]))


def update(table: Table, units: int) -> Comparison:
    state = fitted(table, units).with_suffix(".state")
    gram = saved_gram(table, units)
    weights = np.random.default_rng(0).standard_normal((1 + table.inputs, units)) / 3
    more = replace(table, seed=3)

    def peer() -> None:
        x, y = more.load()
        solve_and_save(np.load(gram) + random_features.gram_of(with_ones(x), y, weights))

    return program("newel", "update", state, more.file(), *STATE_OUTPUTS), {"NumPy": forked(peer)}


def merge(shard: Table, units: int, shards: int) -> Comparison:
    basis = fitted(shard, units).with_suffix(".state")
    states = [FOLDER / f"{number}.state" for number in range(shards)]
    for seed, state in enumerate(states):
        rows = replace(shard, seed=seed).file()
        execute("newel", "fit", rows, "--basis", basis, "--state", state, "-o", FOLDER / "new.json")
    gram = saved_gram(shard, units)
    peer = forked(lambda: solve_and_save(np.asarray(sum(np.load(gram) for _ in states))))
    return program("newel", "merge", *states, *STATE_OUTPUTS), {"NumPy": peer}


ROWS: Rows = {
    "predict/small": partial(predict, SMALL, 20),
    "predict/long": partial(predict, LONG, 20),
    "predict/wide": partial(predict, WIDE, 200),
    "eval/long": partial(evaluate, LONG, 20),
    "library/predict": partial(library_predict, LONG, 20),
    "library/predict-wide": partial(library_predict, WIDE, 200),
    "library/predict-complex": partial(library_predict, COMPLEX, 20),
    "library/predict-signal": partial(library_predict, Amplifier(200_000), 50),
    "library/predict-float32": partial(library_predict, Table(100_000), 200, single=True),
    "library/load": partial(library_load, Table(5000, inputs=300, targets=10), 2000),
    "python/row": partial(python_row, WIDE, 200),
    "update": partial(update, Table(100_000), 500),
    "merge": partial(merge, Table(1000), 1000, shards=8),
}
