"""Scores Newel and a greedy polynomial on OpenDPD's amplifiers.

    python bench/signal/accuracy.py NEWEL FOLDER [--part val] [--params 50 100]

FOLDER holds one of OpenDPD's data sets, such as APA_200MHz.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import polynomial
from records import Newel, Signal, inside_nmse, nmse, read_pair


def opendpd_nmse(newel: Newel, x: Signal, y: Signal, length: int) -> float:
    """OpenDPD's metric: the mean in dB over segments, each predicted with no history."""
    parts = [slice(i, i + length) for i in range(0, len(x), length)]
    return float(np.mean([nmse(newel.predict("model", x[p]), y[p]) for p in parts]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("newel")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", default="test")
    parser.add_argument("--params", type=int, nargs="+", default=[50, 100, 250])
    args = parser.parse_args()
    train, (x, y) = read_pair(args.folder, "train"), read_pair(args.folder, args.part)
    segment = json.loads((args.folder / "spec.json").read_text())["nperseg"]
    terms = polynomial.greedy_terms(*train, max(args.params) // 2)
    print("limit  params   inside    whole  OpenDPD   greedy  (NMSE in dB)")
    with tempfile.TemporaryDirectory() as folder:
        newel = Newel(args.newel, Path(folder))
        for limit in args.params:
            params = newel.fit("model", *train, "--max-params", limit)["params"]
            predicted = newel.predict("model", x)
            figures = (
                inside_nmse(predicted, y),
                nmse(predicted, y),
                opendpd_nmse(newel, x, y, segment),
                inside_nmse(polynomial.fit(*train, terms[: limit // 2])(x), y),
            )
            print(f"{limit:5} {params:7}", *(f"{f:8.2f}" for f in figures), flush=True)


if __name__ == "__main__":
    main()
