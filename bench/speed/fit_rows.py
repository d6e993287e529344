"""The rows that fit a model."""

import json
import os
from dataclasses import replace
from functools import partial

from peers import complex_network, perceptron, polynomial, random_features, square_solve
from peers.fitter import Fitter, Predictor, in_parts, rmse
from speed.files import COMPLEX, FOLDER, LONG, MANY, SMALL, WIDE, Amplifier, Table
from speed.measure import QUICK, Comparison, Cost, Rows, execute, forked, function, in_fork, program, self_timed

# Every descent of ssf, bfgs and bp, and of their peers, has the same limits.
UNITS, RESTARTS, STEPS = (1, 2, 20) if QUICK else (4, 8, 200)


def score(test: Table, predict: Predictor) -> float:
    x, y = test.load()
    scored = polynomial.INSIDE if isinstance(test, Amplifier) else slice(None)
    return rmse(predict(x)[scored], y[scored])


def compare(train: Table, test: Table, flags: str, name: str, fit: Fitter) -> Comparison:
    """Time both sides from a CSV file to a model."""
    model = FOLDER / "fitted.json"
    ours = program("newel", "fit", train.file(), "-o", model, *train.flags, *flags.split())
    _, printed = execute("newel", "eval", model, test.file(), "--json")
    theirs = forked(lambda: fit(*train.load()), partial(score, test))
    return replace(ours, rmse=json.loads(printed)["rmse"]), {name: theirs}


def race(table: Table) -> Comparison:
    ours, peers = compare(table, table.test, "--method race", "scikit-learn", in_parts(perceptron.fit_tuned))
    if table.is_complex:
        files = table.file("npy"), table.test.file("npy")
        peers["PyTorch"] = self_timed(os.environ["NEWEL_TORCH"], "-m", "speed.time_pytorch", *files)
    return ours, peers


def instant(table: Table, units: int) -> Comparison:
    fit = partial(random_features.fit, units=2 * units if table.is_complex else units)
    return compare(table, table.test, f"--method instant --units {units}", "NumPy", in_parts(fit))


def reil(table: Table) -> Comparison:
    return compare(table, table, "--method reil", "NumPy", square_solve.fit)


def descent(method: str, table: Table) -> Comparison:
    flags = f"--method {method} --units {UNITS} --set max-steps={STEPS}"
    if method != "ssf":
        flags += f" --set restarts={RESTARTS}"
    if not table.is_complex:
        fit = partial(perceptron.fit_restarted, units=UNITS, restarts=RESTARTS, steps=STEPS)
        return compare(table, table.test, flags, "scikit-learn", fit)
    fit = partial(complex_network.fit_restarted, units=UNITS, restarts=RESTARTS, steps=STEPS)
    if method == "bp":
        return compare(table, table.test, flags, "NumPy", partial(fit, descend=complex_network.steepest_descent))
    return compare(table, table.test, flags, "SciPy", partial(fit, descend=complex_network.bfgs))


def signal(record: Amplifier) -> Comparison:
    return compare(record, record.test, "--max-params 100", "NumPy", partial(polynomial.fit, count=50))


def library_fit(table: Table, units: int) -> Comparison:
    def peer() -> Cost:
        x, y = table.load()
        return function(lambda: random_features.fit(x, y, units), partial(score, table.test))

    return self_timed("timer", "fit", table.file(), units, table.test.file()), {"NumPy": in_fork(peer)}


SHORT_TABLES = {
    "small": Table(500, inputs=4),
    "long": Table(5000),
    "wide": Table(1000, inputs=40),
    "many": Table(1000, targets=8),
    "complex": Table(1000, inputs=4, is_complex=True),
}

ROWS: Rows = {
    **{f"race/{name}": partial(race, table) for name, table in SHORT_TABLES.items()},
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
    **{f"ssf/{name}": partial(descent, "ssf", table) for name, table in SHORT_TABLES.items()},
    "bfgs/complex": partial(descent, "bfgs", SHORT_TABLES["complex"]),
    "bp/complex": partial(descent, "bp", SHORT_TABLES["complex"]),
}
