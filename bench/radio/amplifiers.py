"""Amplifiers for a drive whose peak is about 1. Each takes one period of a periodic signal."""

from collections.abc import Callable

import numpy as np

from radio.waves import Reals, Wave, delayed, filtered, smoothed

Amplifier = Callable[[Wave], Wave]


def soft_limit(amplitude: Reals, limit: float | Reals, sharpness: float = 2) -> Reals:
    """The gain of Rapp's limiter."""
    return np.asarray((1 + (amplitude / limit) ** (2 * sharpness)) ** (-0.5 / sharpness))


def saleh(x: Wave) -> Wave:
    """A travelling-wave tube between two filters."""
    v = 0.62 * filtered(x, [1, 0.12 - 0.05j, -0.04])
    square = np.abs(v) ** 2
    gain = 2.1587 / (1 + 1.1517 * square) * np.exp(1.2j * square / (1 + 2 * square))
    return filtered(gain * v, [1, -0.1 + 0.06j, 0.03])


def rapp(x: Wave) -> Wave:
    """A solid-state limiter between two filters."""
    v = filtered(x, [1, 0.15 + 0.05j, -0.05j])
    size = np.abs(v)
    return filtered(v * soft_limit(size, 1) * np.exp(0.25j * size**2 / (1 + size**2)), [1, -0.08j, 0.02])


def doherty(x: Wave) -> Wave:
    """A peaking branch turns on beside the carrier's, 0.3 samples late. The bias sags, and the die warms."""
    v = filtered(x, [1, 0.08j, -0.03])
    size = np.abs(v)
    sag = smoothed(size**2, 12)
    carrier = v * soft_limit(size, 0.55 - 0.0825 * sag) * np.exp(0.15j * size**2)
    late = delayed(v, 0.3)
    excess = np.logaddexp(0, 18 * (np.abs(late) - 0.45)) / 18
    peaking = 0.85 * excess * soft_limit(excess, 0.65) * np.exp(1j * (np.angle(late) - 0.3))
    droop = 1 - 0.25 * smoothed(size**2, 600)
    return filtered((carrier + peaking) * droop * np.exp(0.2j * sag), [1, 0.06, -0.02j])


def class_ab(x: Wave) -> Wave:
    """The gain expands out of crossover before it compresses. The matching networks resonate."""
    v = filtered(x, [0.85], [1, -0.15 - 0.08j])
    size = np.abs(v)
    gain = (1 - 0.12 * np.exp(-((size / 0.3) ** 2))) * soft_limit(size, 1.1, 1.5) * np.exp(0.2j * np.sin(2 * size**2))
    return filtered(gain * v, [0.9], [1, -0.1 + 0.1j, 0.03])


def two_stage(x: Wave) -> Wave:
    """A driver and a final stage, which both compress, with a filter between them."""
    v = filtered(x, [1, -0.06 + 0.04j])
    v = v * soft_limit(np.abs(v), 1.9, 1) * np.exp(-0.1j * np.abs(v) ** 2)
    v = filtered(v, [0.9, 0.2 - 0.1j, -0.05])
    size = np.abs(v) + 1e-12
    return filtered(v * np.tanh(0.9 * size) / size * np.exp(0.3j * size**2), [1, 0.05j])


def ringing_supply(x: Wave) -> Wave:
    """The supply rings at about 5 MHz under the load, which moves the saturation level and the phase."""
    v = filtered(x, [1, 0.05 - 0.1j, 0.03])
    size = np.abs(v)
    ripple = filtered(size, [0.0925], [1, -1.63, 0.7225]).real
    return filtered(
        v * soft_limit(size, 1.15 - 0.12 * ripple) * np.exp(0.2j * size**2 - 0.04j * ripple), [1, 0.1, 0.02j]
    )


# Each has the level of its receiver's noise, in dB.
AMPLIFIERS: dict[str, tuple[Amplifier, float]] = {
    "saleh": (saleh, -50),
    "rapp": (rapp, -60),
    "doherty": (doherty, -55),
    "class-ab": (class_ab, -55),
    "two-stage": (two_stage, -55),
    "ringing-supply": (ringing_supply, -55),
}
