"""The rows for the commands that use a model or a state, for the library, and for start-up."""

import json
import os
import runpy
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, reduce
from importlib import import_module
from pathlib import Path

import fitters
import numpy as np
import polars as pl
import scipy.linalg
from files import Array, Shape
from fitters import Predictor, reals, with_ones
from measure import Cost, apart, execute, function, program, self_timed
from row import NEWEL, SCRATCH, SUITE, Result, Rows, load, python, rmse

runtime = import_module("bench.predict.peers").runtime
BATCH = 2048
LARGE = Shape(5000, 300, 10), 2000


@cache
def model(shape: Shape, units: int) -> Path:
    """Return a model for data of this shape. Its state and its exports are beside it."""
    path, train = SCRATCH / f"{shape.name}-{units}.json", Shape(5000, shape.inputs, shape.targets, shape.is_complex)
    flags = "--units", units, "--target", ",".join(shape.target_names), "--state", path.with_suffix(".state")
    execute(NEWEL, "fit", train.file(), "-o", path, *flags)
    for suffix in (".onnx", ".py"):
        execute(NEWEL, "export", path, "-o", path.with_suffix(suffix))
    return path


def predictors(path: Path) -> dict[str, partial[Predictor]]:
    """Return ways to load the model's exports."""

    def numpy() -> Predictor:
        predict: Predictor = runpy.run_path(str(path.with_suffix(".py")))["predict"]
        return predict

    return {"onnxruntime": partial(runtime, str(path.with_suffix(".onnx"))), "NumPy": partial(numpy)}


def in_batches(predict: Predictor, x: Array, threads: int | None = None) -> Array:
    """Predict batches that fit the cache, by default on every CPU."""
    with ThreadPoolExecutor(threads or len(os.sched_getaffinity(0))) as pool:
        parts = list(pool.map(lambda at: predict(reals(x[at : at + BATCH])), range(0, len(x), BATCH)))
    return reals(np.concatenate(parts).reshape(len(x), -1))


def write_csv(table: Array, path: Path) -> None:
    pl.DataFrame(table, orient="row").write_csv(path)


def predict(shape: Shape, units: int) -> Result:
    path, data, output = model(shape, units), shape.file(), SCRATCH / "predicted.csv"

    def peer(start: partial[Predictor]) -> Cost:
        return python(lambda: write_csv(in_batches(start(), load(data, shape)[0]), output))

    ours = program(NEWEL, "predict", path, data, "-o", output)
    return Result(ours, {name: peer(start) for name, start in predictors(path).items()})


def evaluate(shape: Shape, units: int) -> Result:
    path, data = model(shape, units), shape.file()

    def score(start: partial[Predictor]) -> object:
        x, y = load(data, shape)
        errors = abs(in_batches(start(), x).view(y.dtype) - y).T.copy()
        return (
            (errors**2).mean(axis=1) / y.var(axis=0),
            errors.mean(axis=1),
            errors.max(axis=1),
            np.median(errors, axis=1),
        )

    peers = {name: python(partial(score, start)) for name, start in predictors(path).items()}
    return Result(program(NEWEL, "eval", path, data), peers)


def update(shape: Shape, units: int) -> Result:
    state, data, saved = model(shape, units).with_suffix(".state"), shape.file(), SCRATCH / "gram.npy"
    weights = np.random.default_rng(0).standard_normal((1 + shape.inputs, units)) / 3
    np.save(saved, np.eye(len(weights) + units + shape.targets))

    def peer() -> None:
        x, y = load(data, shape)
        save_state(np.load(saved) + fitters.gram(with_ones(x), y, weights), shape.targets)

    return Result(program(NEWEL, "update", state, data, *STATE_OUTPUTS), {"NumPy": python(peer)})


STATE_OUTPUTS = "--state", SCRATCH / "new.state", "-o", SCRATCH / "new.json"


def save_state(gram: Array, targets: int) -> None:
    np.savez(SCRATCH / "new.npz", gram=gram, out=fitters.solve(gram, targets, 1e-3))


def join(first: Array, second: Array) -> Array:
    """Return the triangular factor of two others' rows together."""
    size = len(first)
    return np.asarray(scipy.linalg.lapack.dtpqrt(size, 32, first, second, overwrite_a=True, overwrite_b=True)[0])


def add_grams(paths: list[Path]) -> None:
    save_state(np.asarray(sum(np.load(path) for path in paths)), 1)


def join_factors(paths: list[Path]) -> None:
    """Merge states that keep as many digits as Newel's, and solve with a ridge."""
    factor = reduce(join, map(np.load, paths))
    ridged = join(0.03 * np.eye(len(factor), order="F"), factor.copy(order="F"))
    np.savez(SCRATCH / "new.npz", factor=factor, out=scipy.linalg.solve_triangular(ridged[:-1, :-1], ridged[:-1, -1]))


def merge(units: int, shards: int, *, factored: bool) -> Result:
    basis, states = model(Shape(5000), units).with_suffix(".state"), [SCRATCH / f"{i}.state" for i in range(shards)]
    for seed, state in enumerate(states):
        execute(
            NEWEL, "fit", Shape(1000, seed=seed).file(), "--basis", basis, "--state", state, "-o", SCRATCH / "new.json"
        )
        size = units + 10
        triangle = np.asfortranarray(np.triu(np.random.default_rng(seed).standard_normal((size, size))))
        np.save(state.with_suffix(".npy"), triangle if factored else np.eye(size))
    name, peer = ("SciPy", join_factors) if factored else ("NumPy", add_grams)
    cost = python(partial(peer, [state.with_suffix(".npy") for state in states]))
    return Result(program(NEWEL, "merge", *states, *STATE_OUTPUTS), {name: cost})


def parse_json(path: Path) -> dict[str, Cost]:
    return {"json": python(lambda: json.loads(path.read_bytes()))}


def library_predict(shape: Shape, units: int) -> Result:
    path, data = model(shape, units), shape.file()

    def peer() -> Cost:
        predict, x = predictors(path)["onnxruntime"](), reals(load(data, shape)[0])
        return function(lambda: in_batches(predict, x, threads=1))

    return Result(self_timed(SUITE, "predict", path, data), {"onnxruntime": apart(peer)})


def library_fit(shape: Shape, units: int) -> Result:
    train, test = shape.file(), shape.test.file()

    def peer() -> Cost:
        (x, y), (test_x, test_y) = load(train, shape), load(test, shape)
        return function(lambda: fitters.random_features(x, y, units), lambda predict: rmse(predict(test_x), test_y))

    return Result(self_timed(SUITE, "fit", train, units, test), {"NumPy": apart(peer)})


def library_write(shape: Shape) -> Result:
    data, output = shape.file(), SCRATCH / "written.csv"

    def peer() -> Cost:
        table = pl.read_csv(data)
        return function(lambda: table.write_csv(output))

    return Result(self_timed(SUITE, "write", data, output), {"Polars": apart(peer)})


def alone(*arguments: object) -> Result:
    return Result(program(NEWEL, *arguments), {})


LONG, WIDE, MANY = Shape(1_000_000), Shape(20_000, 300), Shape(50_000, targets=50)
COMPLEX, TINY = Shape(100_000, 4, is_complex=True), Shape(20, 2)
USES = {
    "small": (Shape(10_000), 20),
    "long": (LONG, 20),
    "wide": (WIDE, 200),
    "many": (MANY, 200),
    "complex": (COMPLEX, 20),
}

ROWS: Rows = {
    **{f"predict/{name}": partial(predict, *use) for name, use in USES.items()},
    **{f"eval/{name}": partial(evaluate, *use) for name, use in USES.items()},
    "update": partial(update, Shape(100_000), 500),
    "merge": partial(merge, 1000, 8, factored=False),
    "merge/factored": partial(merge, 1000, 8, factored=True),
    "show/large": lambda: Result(program(NEWEL, "show", model(*LARGE)), parse_json(model(*LARGE))),
    "export/large": lambda: alone("export", model(*LARGE), "-o", SCRATCH / "exported.c"),
    "sample": partial(alone, "sample", "spirals"),
    "reproduce": partial(alone, "reproduce", "reil", "--quick", "-o", SCRATCH / "reproduced"),
    "library/fit": partial(library_fit, Shape(100_000), 500),
    "library/predict": partial(library_predict, LONG, 20),
    "library/predict-complex": partial(library_predict, COMPLEX, 20),
    "library/write": partial(library_write, Shape(300_000)),
    "library/load": lambda: Result(self_timed(SUITE, "load", model(*LARGE)), parse_json(model(*LARGE))),
    "start/help": partial(alone, "--help"),
    "start/fit": lambda: alone("fit", TINY.file(), "-o", SCRATCH / "tiny.json"),
    "start/predict": lambda: alone("predict", model(TINY, 5), TINY.file()),
}
