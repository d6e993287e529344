"""A gated network fitted by Levenberg-Marquardt, and Newel's models evaluated, in NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from records import EDGE, Signal
from scipy.linalg import cho_factor, cho_solve, solve_triangular

LINEAR, HIDDEN = range(-5, 19), range(-3, 7)


def taps(x: Signal, lags: range) -> Signal:
    """A row for each lag, without the edges of the record."""
    return np.array([x[EDGE - lag : len(x) - EDGE - lag] for lag in lags])


def whitener(rows: Signal) -> Signal:
    """Taps are nearly collinear, and the steps crawl unless they are whitened."""
    identity = np.eye(len(rows))
    covariance = rows @ rows.conj().T / rows.shape[1]
    factor = np.linalg.cholesky(covariance + 1e-9 * covariance[0, 0] * identity)
    return np.asarray(solve_triangular(factor, identity, lower=True))


class Gated:
    """24 linear taps, and units (u.x) / sqrt(1 + |w.x|^2) on 10 taps."""

    def __init__(self, x: Signal, params: int, seed: int) -> None:
        self.whiteners = [whitener(taps(x, lags)) for lags in (LINEAR, HIDDEN)]
        self.units = (params // 2 - len(LINEAR)) // (2 * len(HIDDEN))
        rng = np.random.default_rng(seed)
        count = len(LINEAR) + 2 * self.units * len(HIDDEN)
        self.theta: Signal = 0.1 * rng.normal(size=(count, 2)) @ np.array([1, 1j])

    def features(self, x: Signal) -> tuple[Signal, Signal]:
        linear, hidden = self.whiteners
        return linear @ taps(x, LINEAR), hidden @ taps(x, HIDDEN)

    def forward(self, theta: Signal, linear: Signal, hidden: Signal) -> list[Any]:
        z, w = np.split(theta[len(LINEAR) :].reshape(-1, len(HIDDEN)) @ hidden, 2)
        gate = 1 / np.sqrt(1 + w.real**2 + w.imag**2)
        return [theta[: len(LINEAR)] @ linear + (z * gate).sum(axis=0), z, w, gate]

    def normal_equations(self, linear: Signal, hidden: Signal, y: Signal) -> Any:
        """[J r] times its transpose, for the real Jacobian J, in blocks that stay in cache."""
        n, plain = len(self.theta), len(LINEAR) + self.units * len(HIDDEN)
        total = np.zeros((2 * n + 1, 2 * n + 1))
        for start in range(0, len(y), 1024):
            part = slice(start, start + 1024)
            a, h = linear[:, part], hidden[:, part]
            f, z, w, gate = self.forward(self.theta, a, h)
            rows = np.empty((2 * n + 1, len(f)), complex)
            rows[: len(LINEAR)] = a
            rows[len(LINEAR) : plain] = (gate[:, None] * h).reshape(-1, len(f))
            np.multiply(rows[:plain], 1j, out=rows[n : n + plain])
            slope, along = (z * gate**3)[:, None], w.conj()[:, None] * h
            rows[plain:n] = (-slope * along.real).reshape(-1, len(f))
            rows[n + plain : -1] = (slope * along.imag).reshape(-1, len(f))
            rows[-1] = f - y[part]
            real = rows.view(float)
            total += real @ real.T
        return total

    def fit(self, x: Signal, y: Signal) -> Iterator[float]:
        """Takes steps for as long as any succeeds, and yields the loss after each."""
        linear, hidden = self.features(x)
        y, damping = y[EDGE:-EDGE], 1e-2
        while True:
            normal = self.normal_equations(linear, hidden, y)
            matrix, gradient, loss = normal[:-1, :-1], normal[:-1, -1], normal[-1, -1]
            ridge = np.trace(matrix) / len(matrix) * np.eye(len(matrix))
            while True:
                step = cho_solve(cho_factor(matrix + damping * ridge), gradient)
                theta = self.theta - np.array([1, 1j]) @ step.reshape(2, -1)
                errors = self.forward(theta, linear, hidden)[0] - y
                if (tried := float(np.vdot(errors, errors).real)) < loss:
                    break
                if (damping := damping * 4) > 1e6:
                    return
            self.theta, damping = theta, max(damping / 5, 1e-13)
            yield tried

    def __call__(self, x: Signal) -> Signal:
        return np.asarray(self.forward(self.theta, *self.features(x))[0])


def numbers(values: list[float]) -> Signal:
    return np.array(values, float).view(complex)


def predict(model: dict[str, Any], x: Signal) -> Signal:
    """A Newel model of one complex input, with zeros beyond the record, a cache-sized block at a time."""
    stair = next(s for s in model["stairs"] if s["units"] == model["chosen"])
    blocks = [(model["bases"][b], v) for b, v in zip(stair["bases"], numbers(stair["out"]), strict=True)]
    lags = [0] + [feature.get("lag", 0) for feature in model["features"]]
    feature, output = model["features"][0], model["outputs"][0]
    x = x + complex(*model["signal"]["channels"][0].get("image", [0, 0])) * x.conj()
    margin = max(map(abs, lags))
    x = np.pad((x - complex(*feature["center"])) / feature["scale"], margin)
    units = [(b, v) for b, v in blocks if "weights" in b]
    reads = units[0][0]["reads"] if units else []
    weights = np.array([numbers(b["weights"]).reshape(-1, len(reads)) for b, _ in units])
    powers = {b["power"] for b, _ in blocks if "power" in b}
    y = np.zeros(len(x) - 2 * margin, complex)
    for start in range(0, len(y), 8192):
        total = y[start : start + 8192]
        u = x[start : start + len(total) + 2 * margin]
        at = [slice(margin - lag, margin - lag + len(total)) for lag in lags]
        size = np.abs(u)
        envelopes = {k: size**k for k in powers}
        for b, v in blocks:
            if b["kind"] == "constant":
                total += v
            elif b["kind"] == "linear":
                total += v * u[at[b["reads"][0]]]
            elif b["kind"] == "conjugate":
                total += v * u[at[b["reads"][0]]].conj()
            elif b["kind"] == "envelope":
                first, second = b["reads"]
                total += (v * u[at[first]] if first else v) * envelopes[b["power"]][at[second]]
        if units:
            z = weights.reshape(-1, len(reads)) @ np.array([u[at[i]] for i in reads])
            z = z.reshape(len(units), -1, len(total))
            gate = 1 / np.sqrt(1 + z[:, -1].real ** 2 + z[:, -1].imag ** 2)
            total += np.array([v for _, v in units]) @ (z[:, 0] * gate)
    return np.asarray(complex(*output["center"]) + output["scale"] * y)
