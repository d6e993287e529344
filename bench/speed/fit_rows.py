"""The rows that fit a model."""

import json
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from peers import complex_network, gaussian_process, perceptron, polynomial, random_features, square_solve
from peers.fitter import Fitter, Predictor, in_parts, rmse
from speed.files import COMPLEX, FOLDER, LONG, MANY, SMALL, WIDE, Amplifier, Response, Steps, Table
from speed.measure import (
    ONE_THREAD,
    QUICK,
    Comparison,
    Cost,
    Rows,
    execute,
    forked,
    function,
    in_fork,
    program,
    self_timed,
)

PYTHON_ENV = Path(__file__).parents[2] / "scripts/python-env"
# Every descent of ssf and bfgs, and of their peers, has the same limits.
UNITS, RESTARTS, STEPS = (1, 2, 20) if QUICK else (4, 8, 200)
CEILINGS = 1, 2, 4, 8, 16, 32, 64, 128


def score(test: Table, predict: Predictor) -> float:
    x, y = test.load()
    scored = polynomial.INSIDE if isinstance(test, Amplifier) else slice(None)
    return rmse(predict(x)[scored], y[scored])


def newel(train: Table, test: Table, flags: str) -> Cost:
    """Time the command from a CSV file to a model."""
    model = FOLDER / "fitted.json"
    cost = program("newel", "fit", train.file(), "-o", model, *train.flags, *flags.split())
    _, printed = execute("newel", "eval", model, test.file(), "--json")
    return replace(cost, rmse=json.loads(printed)["rmse"])


def peer(train: Table, test: Table, fit: Fitter) -> Cost:
    """Time a peer from a CSV file to a model."""
    return forked(lambda: fit(*train.load()), partial(score, test))


def peer_in(environment: str, table: Table, fit: str, *settings: str) -> Cost:
    """Time a peer that has a Python of its own, from arrays to a model."""
    python = subprocess.check_output([PYTHON_ENV, environment], text=True).strip()
    files = table.file("npy"), table.test.file("npy")
    return self_timed("env", *settings, python, "-m", "speed.time_peer", fit, *files, table.inputs)


def compare(train: Table, test: Table, flags: str, name: str, fit: Fitter) -> Comparison:
    return newel(train, test, flags), {name: peer(train, test, fit)}


def race(table: Table) -> Comparison:
    ours, peers = compare(table, table.test, "--method race", "scikit-learn", in_parts(perceptron.fit_tuned))
    if table.is_complex:
        peers["PyTorch"] = peer_in("torch", table, "peers.pytorch:fit")
    return ours, peers


def trees(table: Table) -> Comparison:
    fitters = {"CatBoost": "peers.trees:catboost", "LightGBM": "peers.trees:lightgbm"}
    ours = newel(table, table.test, "--threads 1")
    return ours, {name: peer_in("catboost", table, fit, *ONE_THREAD) for name, fit in fitters.items()}


def kernel(table: Table) -> Comparison:
    fitters = {"scikit-learn": gaussian_process.in_scikit_learn, "NumPy": gaussian_process.in_numpy}
    ours = newel(table, table.test, "--unit kernel --threads 1")
    with threadpool_limits(1):
        return ours, {name: peer(table, table.test, fit) for name, fit in fitters.items()}


def pole(table: Response) -> Comparison:
    ours = newel(table, table.test, "--unit pole --threads 1")
    return ours, {"scikit-rf": peer_in("skrf", table, "peers.vector_fitting:fit", *ONE_THREAD)}


def instant(table: Table, units: int) -> Comparison:
    fit = partial(random_features.fit, units=2 * units if table.is_complex else units)
    return compare(table, table.test, f"--method instant --units {units}", "NumPy", in_parts(fit))


def reil(table: Table) -> Comparison:
    return compare(table, table, "--method reil", "NumPy", square_solve.fit)


def restarted(table: Table) -> tuple[str, Fitter]:
    """Return the peer that descends from random starts, and its name."""
    name, module = ("SciPy", complex_network) if table.is_complex else ("scikit-learn", perceptron)
    return name, partial(module.fit_restarted, units=UNITS, restarts=RESTARTS, steps=STEPS)


def ssf(table: Table) -> Comparison:
    """Time the least search that reaches the peer's training error, as the ceiling on a stair's searches doubles."""
    name, fit = restarted(table)
    theirs = peer(table, table, fit)
    for ceiling in CEILINGS:
        flags = f"--method ssf --units {UNITS} --set max-steps={STEPS} --set j-r=0 --set s-max={ceiling}"
        ours = newel(table, table, flags)
        assert ours.rmse is not None and theirs.rmse is not None
        if QUICK or ours.rmse <= theirs.rmse:
            return ours, {name: theirs}
    raise RuntimeError(f"ssf stopped at an RMSE of {ours.rmse}, short of the peer's {theirs.rmse}")


def bfgs(table: Table) -> Comparison:
    flags = f"--method bfgs --units {UNITS} --set max-steps={STEPS} --set restarts={RESTARTS}"
    return compare(table, table.test, flags, *restarted(table))


def signal(record: Amplifier) -> Comparison:
    return compare(record, record.test, "--max-params 100", "NumPy", partial(polynomial.fit, count=50))


def library_fit(table: Table, units: int) -> Comparison:
    def from_memory() -> Cost:
        x, y = table.load()
        return function(lambda: random_features.fit(x, y, units), partial(score, table.test))

    return self_timed("timer", "fit", table.file(), units, table.test.file()), {"NumPy": in_fork(from_memory)}


SHORT_TABLES = {
    "small": Table(500, inputs=4),
    "long": Table(5000),
    "wide": Table(1000, inputs=40),
    "many": Table(1000, targets=8),
    "complex": Table(1000, inputs=4, is_complex=True),
}

ROWS: Rows = {
    **{f"race/{name}": partial(race, table) for name, table in SHORT_TABLES.items()},
    "trees/smooth": partial(trees, Table(2000)),
    "trees/steps": partial(trees, Steps(2000)),
    "trees/long": partial(trees, Steps(15_000)),
    **{f"kernel/{rows}": partial(kernel, Table(rows)) for rows in (100, 1000, 5000)},
    "pole/2-port": partial(pole, Response(401, targets=4)),
    "pole/4-port": partial(pole, Response(1601, targets=16)),
    "instant/small": partial(instant, SMALL, 200),
    "instant/long": partial(instant, LONG, 200),
    "instant/wide": partial(instant, WIDE, 500),
    "instant/many": partial(instant, MANY, 500),
    "instant/complex": partial(instant, COMPLEX, 200),
    "library/fit": partial(library_fit, Table(100_000), 500),
    "signal/small": partial(signal, Amplifier(5000)),
    "signal/long": partial(signal, Amplifier(50_000)),
    "reil/small": partial(reil, Table(200)),
    "reil/long": partial(reil, Table(2000)),
    "reil/complex": partial(reil, Table(500, inputs=4, is_complex=True)),
    **{f"ssf/{name}": partial(ssf, SHORT_TABLES[name]) for name in ("long", "wide", "complex")},
    "bfgs/complex": partial(bfgs, SHORT_TABLES["complex"]),
}
