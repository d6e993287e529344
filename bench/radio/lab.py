"""A receiver that captures an amplifier's output, and an analyser that measures it without noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, signal

from radio.amplifiers import Amplifier
from radio.waves import CHANNEL, OCCUPIED, SAMPLE_RATE, Wave, decibels, delayed, mean_power, noise, shaped

Predistorter = Callable[[Wave], Wave]
INSIDE = slice(300, -300)


@dataclass(frozen=True)
class Receiver:
    noise_db: float
    seed: int
    bandwidth: float = 0
    carrier_hz: float = 0
    clock_ppm: float = 0
    dc_db: float = -np.inf
    # The capture starts this far into the looped waveform, and lasts for this many periods.
    start: int = 0
    periods: float = 1

    def capture(self, output: Wave, number: int = 0) -> Wave:
        """Each numbered capture has its own noise, phase and fraction of a sample's delay."""
        random = np.random.default_rng([self.seed, number, 2])
        y = 0.03 * np.exp(2j * np.pi * random.random()) * delayed(output, 17 + random.random())
        if self.bandwidth:
            taps = signal.firwin(41, self.bandwidth / 2, fs=SAMPLE_RATE)
            y = shaped(y, np.abs(np.fft.fft(taps, len(y))))
        samples = np.arange(int(self.periods * len(y)))
        power = mean_power(y)
        if self.clock_ppm:
            fine = signal.resample(y, 64 * len(y))
            y = np.interp(
                64 * (self.start + samples * (1 + 1e-6 * self.clock_ppm)), np.arange(len(fine)), fine, period=len(fine)
            )
        else:
            y = y[(self.start + samples) % len(y)]
        y = y * np.exp(2j * np.pi * self.carrier_hz / SAMPLE_RATE * samples) + np.sqrt(power * 10 ** (self.dc_db / 10))
        return np.asarray(y + noise(random, len(y), power * 10 ** (self.noise_db / 10)))


def aligned(x: Wave, y: Wave) -> Wave:
    """y without the delay and the phase by which it differs from x."""
    cross = np.fft.fft(y) * np.fft.fft(x).conj()
    turns = 2j * np.pi * np.fft.fftfreq(len(x))
    whole = (int(np.abs(np.fft.ifft(cross)).argmax()) + len(x) // 2) % len(x) - len(x) // 2
    best = optimize.minimize_scalar(lambda part: -abs(cross @ np.exp(turns * (whole + part))), bounds=(-1, 1))
    y = delayed(y, -whole - best.x)
    return np.asarray(y * np.exp(-1j * np.angle(np.vdot(x, y))))


@dataclass(frozen=True)
class Linearity:
    aclr: float
    nmse: float
    # The input was scaled by this.
    level: float


def measure(wanted: Wave, output: Wave, width: float = OCCUPIED, level: float = 1) -> Linearity:
    """The worse side's ACLR, over that width of each channel, and the NMSE from the best multiple of the wanted signal."""
    hertz, density = signal.welch(
        output[INSIDE], SAMPLE_RATE, "blackmanharris", 2048, detrend=False, return_onesided=False
    )
    lower, main, upper = (density[np.abs(hertz - side * CHANNEL) < width / 2].sum() for side in (-1, 0, 1))
    y = aligned(wanted, output)
    error = y * mean_power(wanted) * len(y) / np.vdot(wanted, y) - wanted
    return Linearity(
        decibels(max(lower, upper) / main), decibels(mean_power(error[INSIDE]) / mean_power(wanted)), level
    )


def judge(amplifier: Amplifier, predistort: Predistorter, training: Wave, fresh: Wave) -> Linearity:
    """Measures a fresh signal at the output power that is 0.3 dB under the line through the training record's peak."""
    peak_gain = np.abs(amplifier(training)).max() / np.abs(training).max()
    power = mean_power(fresh) * peak_gain**2 / 10**0.03
    level = 1.0
    for _ in range(4):
        level *= np.sqrt(power / mean_power(amplifier(predistort(level * fresh))))
    return measure(fresh, amplifier(predistort(level * fresh)), level=level)
