"""Periodic test signals, and the linear operations on them, which are exact in the frequency domain."""

import numpy as np
import numpy.typing as npt

Wave = npt.NDArray[np.complex128]
Reals = npt.NDArray[np.float64]

SAMPLE_RATE = 122.88e6
CHANNEL = 20e6
OCCUPIED = 18e6


def mean_power(x: Wave) -> float:
    return float(np.vdot(x, x).real) / len(x)


def decibels(ratio: float) -> float:
    return float(10 * np.log10(ratio))


def unit_delay(length: int) -> Wave:
    """z⁻¹ at each bin of a transform."""
    return np.exp(-2j * np.pi * np.fft.fftfreq(length))


def shaped(x: Wave | Reals, response: Wave | Reals) -> Wave:
    return np.fft.ifft(response * np.fft.fft(x))


def filtered(x: Wave | Reals, zeros: list[complex], poles: list[complex] | None = None) -> Wave:
    """The steady response of a rational filter, whose coefficients go by rising delay."""
    z = unit_delay(len(x))
    return shaped(x, np.polyval(zeros[::-1], z) / np.polyval((poles or [1])[::-1], z))


def delayed(x: Wave, samples: float) -> Wave:
    return shaped(x, np.exp(samples * np.log(unit_delay(len(x)))))


def smoothed(x: Reals, samples: float) -> Reals:
    """A first-order low-pass filter with that time constant."""
    pole = float(np.exp(-1 / samples))
    return filtered(x, [1 - pole], [1, -pole]).real


def noise(random: np.random.Generator, length: int, power: float) -> Wave:
    return random.normal(scale=np.sqrt(power / 2), size=2 * length).view(np.complex128)


def ofdm(seed: int, length: int = 32768, crest_db: float = 9) -> Wave:
    """300 subcarriers of 64-QAM, clipped and filtered until the peak is about 1 and crest_db above the RMS."""
    size, prefix, carriers = 2048, 144, 300
    random = np.random.default_rng([seed, 1])
    grid = np.zeros((length // size + 1, size), np.complex128)
    points = random.choice(np.arange(-7.0, 8, 2), (len(grid), 2 * carriers)).view(np.complex128)
    grid[:, 1 : 1 + carriers // 2], grid[:, -carriers // 2 :] = np.hsplit(points, 2)
    symbols = np.fft.ifft(grid)
    mask = np.interp(np.abs(np.fft.fftfreq(length, 1 / SAMPLE_RATE)), [9.1e6, 9.6e6], [1, 0])
    x = shaped(np.hstack([symbols[:, -prefix:], symbols]).ravel()[:length], mask)
    crest = 10 ** (crest_db / 20)
    for _ in range(12):
        x = shaped(x / np.maximum(1, np.abs(x) / (crest * np.sqrt(mean_power(x)))), mask)
    return x / (crest * float(np.sqrt(mean_power(x))))
