"""Finds the best design of a vibration absorber from 300 runs of its simulation, by way of a surrogate.

python3 examples/surrogate/optimise.py
"""

import os
import runpy
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

BOUNDS = np.array([[0.7, 1.1], [0.05, 0.4]])


def simulate(tuning: float, damping: float) -> float:
    """Return how hard a structure shakes in white noise, with an absorber of a tenth of its mass.

    This stands for a simulation that takes hours.
    """
    mass = 0.1
    s = 1j * np.linspace(0, 4, 8001)
    link = 2 * damping * tuning * s + tuning**2
    response = 1 / (s**2 + 1 + mass * s**2 * link / (s**2 + link))
    return float(np.sqrt(np.mean(abs(response) ** 2)))


def fit_surrogate(designs: Any, results: Any) -> dict[str, Any]:
    """Return the functions of the model's Python export."""
    newel = os.environ.get("NEWEL", "newel")
    with tempfile.TemporaryDirectory() as folder:
        data, model, code = (Path(folder, name) for name in ("runs.csv", "model.json", "surrogate.py"))
        np.savetxt(
            data, np.column_stack([designs, results]), delimiter=",", header="tuning,damping,motion", comments=""
        )
        subprocess.run([newel, "fit", data, "--max-units=8", "-o", model], check=True)
        subprocess.run([newel, "export", model, "-o", code], check=True)
        return runpy.run_path(str(code))


def main() -> None:
    designs = np.random.default_rng(1).uniform(BOUNDS[:, 0], BOUNDS[:, 1], (300, 2))
    results = [simulate(*design) for design in designs]
    surrogate = fit_surrogate(designs, results)

    # The bounds keep the search within the training range, beyond which a surrogate is guessing.
    best = minimize(surrogate["predict"], BOUNDS.mean(axis=1), jac=surrogate["jacobian"], bounds=BOUNDS)
    print(f"\nBest on the surrogate: tuning {best.x[0]:.3f}, damping {best.x[1]:.3f}")
    print(f"Motion there: {best.fun:.4f} predicted, {simulate(*best.x):.4f} simulated")
    print("Best in theory:        tuning 0.932, damping 0.153")


if __name__ == "__main__":
    main()
