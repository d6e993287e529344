"""The rows for each method: `newel fit`, from a CSV file to a model."""

import json
import os
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import fitters
from files import Shape, amplifier
from fitters import Fitter, Predictor, in_parts
from measure import Cost, execute, program, self_timed
from row import NEWEL, SCRATCH, Result, Rows, load, python, rmse

HERE = Path(__file__).parent
# Every descent of ssf, bfgs and bp, and of their peers, has the same limit.
UNITS, RESTARTS, STEPS = 4, 8, 200
# With these, ssf makes no more searches at each size than its peers do.
CAPPED = f"--set j-r=0 --set s-max={RESTARTS}"
# With this many parameters, a signal's model has less error than its peer's has with 100.
MATCHING_PARAMS = 40


def compare(shape: Shape, train: Path, test: Path, flags: str, peers: dict[str, Fitter], edge: int = 0) -> Result:
    model, targets = SCRATCH / "fitted.json", [] if edge else ["--target", ",".join(shape.target_names)]
    ours = program(NEWEL, "fit", train, "-o", model, *targets, *flags.split())

    def score(predict: Predictor) -> float:
        x, y = load(test, shape)
        return rmse(predict(x)[edge : len(x) - edge], y[edge : len(x) - edge])

    def measure(fit: Fitter) -> Cost:
        return python(lambda: fit(*load(train, shape)), score)

    ours = replace(ours, rmse=json.loads(execute(NEWEL, "eval", model, test, "--json")[1])["rmse"])
    return Result(ours, {name: measure(fit) for name, fit in peers.items()})


def on_table(shape: Shape, flags: str, peers: dict[str, Fitter]) -> Result:
    return compare(shape, shape.file(), shape.test.file(), flags, peers)


def race(shape: Shape) -> Result:
    result = on_table(shape, "--method race", {"scikit-learn": in_parts(fitters.tuned_perceptron)})
    if shape.is_complex:
        files = shape.file("npy"), shape.test.file("npy")
        result.peers["PyTorch"] = self_timed(os.environ["NEWEL_TORCH"], "-B", HERE / "torch_fit.py", *files)
    elif shape.rows * shape.inputs <= 2000 and shutil.which("Rscript"):  # on more, it is the slower peer
        cost, printed = execute("Rscript", HERE.parent / "accuracy/nnet.R", shape.file(), shape.test.file(), "FALSE")
        idle = execute("Rscript", "-e", "library(nnet)")[0]
        result.peers["R nnet"] = Cost(cost.seconds - idle.seconds, cost.megabytes - idle.megabytes, float(printed))
    return result


def instant(shape: Shape, units: int) -> Result:
    peer = in_parts(partial(fitters.random_features, units=units * (1 + shape.is_complex)))
    return on_table(shape, f"--method instant --units {units}", {"NumPy": peer})


def reil(shape: Shape, peer: Fitter = fitters.square_solve) -> Result:
    return compare(shape, shape.file(), shape.file(), "--method reil", {"NumPy": peer})


def descent(method: str, shape: Shape, searches: str = f"--set restarts={RESTARTS}") -> Result:
    limits = UNITS, RESTARTS, STEPS
    peers: dict[str, Fitter] = {"scikit-learn": lambda x, y: fitters.restarted_perceptron(x, y, *limits)}
    if shape.is_complex:
        name, descend = ("NumPy", fitters.steepest_descent) if method == "bp" else ("SciPy", fitters.bfgs)
        peers = {name: lambda x, y: fitters.restarted_complex(x, y, *limits, descend)}
    return on_table(shape, f"--method {method} --units {UNITS} --set max-steps={STEPS} {searches}", peers)


def signal(rows: int, params: int = 100) -> Result:
    peers: dict[str, Fitter] = {"NumPy": partial(fitters.greedy_polynomial, terms=50)}
    shape, train, test = Shape(rows, 1, is_complex=True), amplifier(rows, 1), amplifier(10_000, 2)
    return compare(shape, train, test, f"--signal --max-params {params}", peers, edge=fitters.polynomial.EDGE)


DESCENTS = {
    "small": Shape(500),
    "long": Shape(5000),
    "wide": Shape(1000, 40),
    "many": Shape(1000, targets=8),
    "complex": Shape(1000, 4, is_complex=True),
}

ROWS: Rows = {
    "race/small": partial(race, Shape(500, 4)),
    "race/long": partial(race, Shape(5000)),
    "race/wide": partial(race, Shape(1000, 40)),
    "race/many": partial(race, Shape(1000, targets=8)),
    "race/complex": partial(race, Shape(1000, 4, is_complex=True)),
    "instant/small": partial(instant, Shape(10_000), 200),
    "instant/long": partial(instant, Shape(1_000_000), 200),
    "instant/wide": partial(instant, Shape(20_000, 300), 500),
    "instant/many": partial(instant, Shape(50_000, targets=50), 500),
    "instant/complex": partial(instant, Shape(100_000, 4, is_complex=True), 200),
    "reil/small": partial(reil, Shape(200)),
    "reil/long": partial(reil, Shape(2000)),
    "reil/long-stairs": partial(reil, Shape(2000), partial(fitters.square_solve, solve=fitters.every_stair)),
    "reil/wide": partial(reil, Shape(500, 100)),
    "reil/many": partial(reil, Shape(500, targets=20)),
    "reil/complex": partial(reil, Shape(500, 4, is_complex=True)),
    **{f"ssf/{name}": partial(descent, "ssf", shape, "") for name, shape in DESCENTS.items()},
    **{f"ssf/{name}-capped": partial(descent, "ssf", shape, CAPPED) for name, shape in DESCENTS.items()},
    **{f"bfgs/{name}": partial(descent, "bfgs", shape) for name, shape in DESCENTS.items()},
    "bp/small": partial(descent, "bp", Shape(200, 4, is_complex=True)),
    "bp/long": partial(descent, "bp", Shape(2000, 4, is_complex=True)),
    "signal/small": partial(signal, 5000),
    "signal/long": partial(signal, 50_000),
    "signal/small-matched": partial(signal, 5000, MATCHING_PARAMS),
    "signal/long-matched": partial(signal, 50_000, MATCHING_PARAMS),
}
