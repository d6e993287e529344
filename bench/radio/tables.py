"""Prints the tables of docs/signals.md. A cell is the mean over the seeds, in dB."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from radio import polynomial
from radio.amplifiers import AMPLIFIERS, Amplifier
from radio.command import Model, fit, saved
from radio.lab import Linearity, Predistorter, Receiver, judge, measure
from radio.waves import CHANNEL, SAMPLE_RATE, Wave, ofdm


@dataclass(frozen=True)
class Bench:
    amplifier: Amplifier
    receiver: Receiver
    training: Wave
    fresh: Wave

    def play(self, drive: Wave, number: int = 0) -> Wave:
        return self.receiver.capture(self.amplifier(drive), number)

    def judge(self, predistort: Predistorter) -> Linearity:
        return judge(self.amplifier, predistort, self.training, self.fresh)

    def newel(self) -> Iterator[Model]:
        """Yields the predistorter after each capture, whose drive is that of the one before."""
        first, later = self.play(self.training), list[str]()
        while True:
            model = fit(self.training, first, "--inverse", *later)
            yield model
            drive = model(self.training)
            later.append(f"--refine={saved(drive)},{saved(self.play(drive, 1 + len(later)))}")


def set_up(name: str, seed: int, **faults: Any) -> Bench:
    amplifier, noise_db = AMPLIFIERS[name]
    return Bench(amplifier, replace(Receiver(noise_db, seed), **faults), ofdm(2 * seed), ofdm(2 * seed + 1))


def row(*cells: str | float) -> None:
    print("| " + " | ".join(cell if isinstance(cell, str) else f"{cell:.1f}" for cell in cells) + " |", flush=True)


def head(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def captures(names: Sequence[str], seeds: Sequence[int], **faults: Any) -> None:
    """ACLR / NMSE after one capture and three. A lead is in ACLR, at the seed where it is least."""
    head(
        *("Amplifier", "None", "Polynomial, 1", "Polynomial, 3", "Newel, 1", "Newel, 3"),
        *("Lead, 1 over 1", "1 over 3", "3 over 3", "3 over own 1", "NMSE, 1 over 3"),
    )
    for name in names:
        figures = []
        for seed in seeds:
            bench = set_up(name, seed, **faults)
            peer = islice(polynomial.passes(bench.training, bench.play), 0, 3, 2)
            rivals: list[Predistorter] = [lambda x: x, *peer, *islice(bench.newel(), 0, 3, 2)]
            judged = map(bench.judge, rivals)
            figures.append([(j.aclr, j.nmse) for j in judged])
        aclr, nmse = np.transpose(figures)
        leads = [aclr[1] - aclr[3], aclr[2] - aclr[3], aclr[2] - aclr[4], aclr[3] - aclr[4], nmse[2] - nmse[3]]
        row(name, *(f"{a.mean():.1f} / {n.mean():.1f}" for a, n in zip(aclr, nmse, strict=True)), *map(min, leads))


def narrow(names: Sequence[str], seeds: Sequence[int]) -> None:
    captures(names, seeds, bandwidth=50e6, noise_db=-55)


FAULTS: dict[str, dict[str, Any]] = {
    "Carrier, 100 Hz": {"carrier_hz": 100},
    "Carrier, 20 kHz": {"carrier_hz": -20e3},
    "Clock, 50 ppm": {"clock_ppm": 50},
    "DC at -30 dB": {"dc_db": -30},
    "0.7 periods, begun late": {"start": 5000, "periods": 0.7},
    "2.5 periods, begun late": {"start": 20000, "periods": 2.5},
    "All: 1 kHz, -50 ppm, DC, 1.3 periods": {"carrier_hz": 1e3, "clock_ppm": -50, "dc_db": -30, "periods": 1.3},
}


def offsets(names: Sequence[str], seeds: Sequence[int]) -> None:
    """What each fault costs. The forward model is scored on a second capture with the same fault."""

    def figures(name: str, seed: int, **faults: Any) -> tuple[float, float]:
        bench = set_up(name, seed, **faults)
        forward = fit(bench.training, bench.play(bench.training), "--signal")
        score = forward.score(saved(bench.fresh), saved(bench.play(bench.fresh, 1)))
        return score["inside_nmse_db"], bench.judge(next(bench.newel())).aclr

    head("Fault", "Forward NMSE, mean loss", "Worst", "Predistorted ACLR, mean loss", "Worst")
    # Each amplifier takes one of the seeds in turn.
    cases = list(zip(names, cycle(seeds)))
    clean = np.array([figures(*case) for case in cases])
    for title, faults in FAULTS.items():
        nmse, aclr = (np.array([figures(*case, **faults) for case in cases]) - clean).T
        row(title, nmse.mean(), nmse.max(), aclr.mean(), aclr.max())


def short(names: Sequence[str], seeds: Sequence[int], draws: int = 6) -> None:
    """ACLR over several draws of the noise, from a whole period and from 0.7 of one that begins late."""
    head("Amplifier", "Whole, mean", "Range", "0.7 periods, mean", "Range", "Loss", "Loss to a cut input")
    for name, seed in zip(names, cycle(seeds)):
        whole, part = set_up(name, seed), set_up(name, seed, **FAULTS["0.7 periods, begun late"])
        x = whole.training
        clean, late = (
            np.array([b.judge(fit(x, b.play(x, n), "--inverse")).aclr for n in range(draws)]) for b in (whole, part)
        )
        # With the input cut to match, the first capture leaves no overlap to be found.
        y = part.play(x)
        matched = part.judge(fit(x[part.receiver.start :][: len(y)], y, "--inverse")).aclr
        row(name, clean.mean(), np.ptp(clean), late.mean(), np.ptp(late), late.mean() - clean.mean(), late[0] - matched)


def through(names: Sequence[str], seeds: Sequence[int]) -> None:
    """The figures of eval --through, each beside the true amplifier's. A star marks one that is near the floor."""
    head("Amplifier", "Noise", "Model's limit", "NMSE without", "ACLR without", "With 10 parameters", "With 40")
    band = ["--sample-rate", str(SAMPLE_RATE), "--bandwidth", str(CHANNEL)]

    def beside(shown: Any, true: Linearity) -> str:
        return f"{max(shown['aclr_db'].values()):.1f}{'*' * shown.get('at_floor', False)} / {true.aclr:.1f}"

    for name, seed in zip(names, cycle(seeds)):
        for noise_db, params in (AMPLIFIERS[name][1], 40), (-80, 150):
            bench = set_up(name, seed, noise_db=noise_db)
            forward, x = fit(bench.training, bench.play(bench.training), "--signal", params=params), 0.95 * bench.fresh
            cells = []
            for size in 10, 40:
                predistort = fit(bench.training, bench.play(bench.training), "--inverse", params=size)
                shown = predistort.score(saved(x), "--through", forward.path, *band)
                cells.append(beside(shown["with"], measure(x, bench.amplifier(predistort(x)), CHANNEL)))
            true = measure(x, bench.amplifier(shown["back_off"] * x), CHANNEL)
            nmse = f"{shown['without']['nmse_db']:.1f} / {true.nmse:.1f}"
            row(name, str(noise_db), str(params), nmse, beside(shown["without"], true), *cells)


TABLES: dict[str, Callable[[Sequence[str], Sequence[int]], None]] = {
    "wide": captures,
    "narrow": narrow,
    "offsets": offsets,
    "short": short,
    "through": through,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4])
    parser.add_argument("--amplifiers", nargs="+", choices=list(AMPLIFIERS), default=list(AMPLIFIERS))
    arguments = parser.parse_args()
    for table in arguments.tables:
        TABLES[table](arguments.amplifiers, arguments.seeds)
