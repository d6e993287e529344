"""Fits Touchstone files with scikit-rf's vector fitting and with Newel, each on one thread.

A file is thinned to about 2,000 points, fitted to the even ones and scored on the odd.
"""

import json
import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from skrf import Network
from skrf.vectorFitting import VectorFitting
from threadpoolctl import threadpool_limits

REPEATS = 3


def decibels(errors: Any) -> float:
    return float(10 * np.log10(np.mean(np.abs(errors) ** 2)))


def peer_error(fit: Any, test: Any) -> float:
    ports = range(test.nports)
    return decibels([fit.get_model_response(i, j, test.f) - test.s[:, i, j] for i in ports for j in ports])


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def newel(folder: Path, test: Any, *options: str, repeats: int = 1) -> str:
    """Describes a fit. Its time is the whole command's, and its error is that of the file that scikit-rf reads back."""
    train, odd, predicted = (folder / f"{name}.s{test.nports}p" for name in ("even", "odd", "predicted"))
    model, seconds = folder / "model.json", []
    for _ in range(repeats):
        began = children_seconds()
        command = ["newel", "fit", str(train), "-o", str(model), "--json", "--threads", "1", *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds.append(children_seconds() - began)
    if done.returncode != 0:
        return "refused"
    subprocess.run(["newel", "predict", model, odd, "-o", predicted], capture_output=True, check=True)
    summary, error = json.loads(done.stdout), decibels(Network(predicted).s - test.s)
    passive = ", passive" if summary.get("passive") else ""
    return f"{error:.1f} dB, {summary['units']} {summary['unit']}, {summary['params']} params, {min(seconds):.3f} s{passive}"


def score(path: Path, folder: Path) -> None:
    network = Network(path)
    network = network[:: max(1, len(network) // 2000)]
    train, test = network[0::2], network[1::2]
    train.write_touchstone(folder / "even")
    test.write_touchstone(folder / "odd")
    seconds = []
    for _ in range(REPEATS):
        fit, began = VectorFitting(train), time.process_time()
        fit.auto_fit()
        seconds.append(time.process_time() - began)
    order = int(fit.get_model_order(fit.poles))
    params = order + (order + 1) * network.nports**2
    print(path.name)
    print(f"  auto_fit   {peer_error(fit, test):.1f} dB, {order} poles, {params} params, {min(seconds):.3f} s")
    print("  poles     ", newel(folder, test, "--unit", "pole", "--max-params", str(params), repeats=REPEATS))
    print("  default   ", newel(folder, test))
    print("  --passive ", newel(folder, test, "--passive"))
    if np.linalg.norm(train.s, 2, axis=(1, 2)).max() < 1.1:
        fit.passivity_enforce()
        verdict = "passive" if fit.is_passive() else "not passive"
        print(f"  enforced   {peer_error(fit, test):.1f} dB, {verdict}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1), TemporaryDirectory() as scratch:
        for file in sorted(Path(sys.argv[1]).glob("*.[sS]*[pP]")):
            score(file, Path(scratch))
