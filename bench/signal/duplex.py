"""Cancels the self-interference of simulated full-duplex links.

    python bench/signal/duplex.py NEWEL [--links 8] [--seed 0]

Each link has IQ imbalance, an amplifier, delayed multipath, a DC offset and
noise, all drawn at random, as are its bandwidth and its scale.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from records import Newel, Signal, nmse
from scipy.signal import firwin, lfilter

TRAIN, TEST = 20_000, 10_000


def gaussian(rng: np.random.Generator, count: int) -> Signal:
    return np.asarray(rng.normal(size=(count, 2)) @ [1, 1j] / np.sqrt(2))


def phase(rng: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def amplify(rng: np.random.Generator, u: Signal, kind: str) -> Signal:
    power = np.abs(u) ** 2
    if kind == "polynomial":
        return np.asarray(u * (1 + 0.04 * phase(rng) * power + 0.002 * power**2))
    if kind == "Wiener":
        u = lfilter([1, 0.2 * phase(rng), 0.05 * phase(rng)], 1, u)
        power = np.abs(u) ** 2
    turn = np.exp(0.3j * power / (4 + power))
    return np.asarray(u * turn / (1 + (power / 5) ** 2) ** 0.25)


def link(seed: int) -> tuple[str, Signal, Signal, Signal]:
    """Returns a description, what is sent, what leaks back, and the noise on that."""
    rng = np.random.default_rng(seed)
    kind = ["Rapp", "polynomial", "Rapp", "Wiener"][seed % 4]
    width, floor = rng.choice([1, 0.5, 0.25]), rng.choice([-40, -50, -60])
    x = gaussian(rng, TRAIN + TEST + 1000)
    if width < 1:
        x = lfilter(firwin(129, width), 1, x)
    x /= np.std(x)
    leak = 0.03 * phase(rng) * rng.integers(2)
    sent = amplify(rng, x + 0.05 * phase(rng) * x.conj() + leak, kind)
    delay, spread = rng.integers(3, 200), rng.choice([6, 20, 120])
    paths = np.zeros(delay + spread + 1, complex)
    paths[delay] = phase(rng)
    for level in (0.5, 0.2, 0.05, 0.01):
        paths[delay + rng.integers(1, spread + 1)] += level * phase(rng)
    y = lfilter(paths, 1, sent)
    y = y / np.std(y) + 0.2 * phase(rng)
    noise = 10 ** (floor / 20) * gaussian(rng, len(y))
    scale_in, scale_out = 10.0 ** rng.integers(-6, 5, size=2)
    about = f"{kind:10} {width:5} {delay:5} {spread:6} {scale_in:6.0e} {scale_out:6.0e}"
    return about, scale_in * x[1000:], scale_out * y[1000:], scale_out * noise[1000:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("newel")
    parser.add_argument("--links", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("amplifier  width delay spread     in    out  params  floor  excess (dB)")
    with tempfile.TemporaryDirectory() as folder:
        newel = Newel(args.newel, Path(folder))
        for seed in range(args.seed, args.seed + args.links):
            about, x, clean, noise = link(seed)
            y = clean + noise
            params = newel.fit("model", x[:TRAIN], y[:TRAIN])["params"]
            test = slice(TRAIN, -32)
            floor = nmse(clean[test], y[test])
            excess = nmse(newel.predict("model", x)[test], y[test]) - floor
            print(f"{about} {params:7} {floor:6.1f} {excess:7.2f}", flush=True)


if __name__ == "__main__":
    main()
