"""Times Newel's fit and prediction beside NumPy's, on one of OpenDPD's amplifiers.

    python bench/signal/speed.py NEWEL FILTER FOLDER

FILTER is the command in bench/signal/filter. NumPy's fit, of one size from one
start, ends when it is as good on the validation record as Newel's, or when ten
steps together gain less than 0.005 dB. Newel's includes reading the files.
"""

import argparse
import json
import subprocess
import tempfile
import time
import timeit
from pathlib import Path

import network
import numpy as np
from records import EDGE, Newel, Signal, inside_nmse, nmse, read_pair

PARAMS = 275


def fit_numpy(train: tuple[Signal, Signal], val: tuple[Signal, Signal], goal: float) -> None:
    began, losses = time.perf_counter(), []
    peer = network.Gated(train[0], PARAMS, seed=0)
    for loss in peer.fit(*train):
        losses.append(10 * np.log10(loss))
        if len(losses) % 5 == 0 and nmse(peer(val[0]), val[1][EDGE:-EDGE]) <= goal:
            break
        if len(losses) > 10 and losses[-11] - losses[-1] < 0.005:
            break
    seconds, score = time.perf_counter() - began, nmse(peer(val[0]), val[1][EDGE:-EDGE])
    print(f"NumPy fit {seconds:6.1f} s  {score:.2f} dB  {2 * len(peer.theta)} parameters, {len(losses)} steps")


def time_predictions(newel: Newel, command: str, x: Signal) -> None:
    path = newel.folder / "model.json"
    model = json.loads(path.read_text())
    inside = slice(256, -256)
    if nmse(network.predict(model, x)[inside], newel.predict("model", x)[inside]) > -200:
        raise RuntimeError("NumPy's predictions differ from Newel's")
    x = np.resize(x, 1 << 20)
    peer = min(timeit.repeat(lambda: network.predict(model, x), number=1, repeat=3))
    ours = float(subprocess.check_output([command, path]))
    print(f"Prediction, ns a sample: Newel {ours:.1f}, NumPy {1e9 * peer / len(x):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("newel")
    parser.add_argument("filter")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    train, val = read_pair(args.folder, "train"), read_pair(args.folder, "val")
    with tempfile.TemporaryDirectory() as folder:
        newel = Newel(args.newel, Path(folder))
        summary = newel.fit("model", *train, "--max-params", PARAMS)
        score = inside_nmse(newel.predict("model", val[0]), val[1])
        print(f"Newel fit {summary['seconds']:6.1f} s  {score:.2f} dB  {summary['params']} parameters", flush=True)
        time_predictions(newel, args.filter, val[0])
    fit_numpy(train, val, score)


if __name__ == "__main__":
    main()
