"""Compares Newel's predistorter with memory polynomials of the same size, in simulation.

    python bench/signal/predistort.py NEWEL FOLDER [--part val] [--params 100]

FOLDER holds one of OpenDPD's data sets. Both predistorters are learnt from its
training record, at the peak gain and with the drive limited. Each is run through
two models of the amplifier, Newel's and a greedy polynomial, at one output power.
The memory polynomial is the best of several shapes for that model.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polynomial
from records import EDGE, Newel, Signal, aclr, read_pair

System = Callable[[Signal], Signal]
MEMORYLESS = [(0, 0, k) for k in range(7)]


def limit(x: Signal, peak: float) -> Signal:
    return np.asarray(x * peak / np.maximum(np.abs(x), peak))


def limited(system: System, peak: float) -> System:
    return lambda x: limit(system(limit(x, peak)), peak)


def unchanged(x: Signal) -> Signal:
    return x


def level(y: Signal) -> float:
    return float(np.linalg.norm(y[EDGE:-EDGE]))


def at_level(amplifier: System, before: System, x: Signal, wanted: float) -> Signal:
    """The output once the input is scaled to give the wanted level."""
    for _ in range(4):
        y = amplifier(before(x))
        x = x * wanted / level(y)
    return y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("newel")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", default="test")
    parser.add_argument("--params", type=int, default=100)
    args = parser.parse_args()
    x, y = read_pair(args.folder, "train")
    wanted, _ = read_pair(args.folder, args.part)
    facts = json.loads((args.folder / "spec.json").read_text())
    width = facts["bw_main_ch"] / facts["input_signal_fs"]
    peak = float(np.abs(x).max())
    gain = np.abs(y).max() / peak
    with tempfile.TemporaryDirectory() as folder:
        newel = Newel(args.newel, Path(folder))
        newel.fit("amplifier", x, y, "--max-params", 275)
        size = newel.fit("dpd", x, y, "--inverse", "--max-params", args.params)["params"]
        rivals = [limited(polynomial.fit(y / gain, x, terms), peak) for terms in polynomial.memory_shapes(size // 2)]
        amplifiers: dict[str, System] = {
            "Newel": partial(newel.predict, "amplifier"),
            "polynomial": polynomial.fit(x, y, polynomial.greedy_terms(x, y, 50) + MEMORYLESS, 1e-4),
        }
        print(f"ACLR in dB, with {size} parameters\namplifier      none  memory   Newel")
        for name, amplifier in amplifiers.items():
            ours = amplifier(newel.predict("dpd", wanted))
            none, *others = (
                aclr(at_level(amplifier, before, wanted, level(ours)), width) for before in [unchanged, *rivals]
            )
            print(f"{name:11} {none:7.2f} {min(others):7.2f} {aclr(ours, width):7.2f}", flush=True)


if __name__ == "__main__":
    main()
