"""The paper's network with a hand-derived gradient in NumPy, and SciPy's BFGS on it."""

import json
import sys
import time

import numpy as np
from job import Complexes, Job, Reals, answer_gradient, read_job
from scipy.optimize import minimize


def loss_and_gradient(theta: Reals, x: Complexes, y: Complexes) -> tuple[float, Reals]:
    weights = theta.view(np.complex128)
    units = weights[1:].reshape(-1, 1 + len(x))
    out, hidden = units[:, 0], units[:, 1:]
    z = 1 / (1 + np.exp(-hidden @ x))
    residual = weights[0] + out @ z - y
    blame = residual.conj()

    gradient = np.empty_like(weights)
    by_unit = gradient[1:].reshape(units.shape)
    gradient[0] = blame.sum()
    by_unit[:, 0] = z @ blame
    by_unit[:, 1:] = out[:, None] * ((z * (1 - z)) @ (x * blame).T)
    return float((blame @ residual).real), (2 * gradient.conj()).view(np.float64)


def answer_bfgs(job: Job) -> None:
    steps = 0
    began = time.process_time()
    with np.errstate(all="ignore"):
        for start in job.starts:
            result = minimize(
                loss_and_gradient,
                start,
                args=(job.x, job.y),
                jac=True,
                method="BFGS",
                # The paper's rule: 10,000 steps, or until no step helps.
                options={"maxiter": 10000, "gtol": 0},
            )
            steps += result.nit
    json.dump({"seconds": time.process_time() - began, "steps": steps}, sys.stdout)


def main() -> None:
    job = read_job()
    if job.task == "bfgs":
        answer_bfgs(job)
    else:
        answer_gradient(lambda: loss_and_gradient(job.starts[0], job.x, job.y)[1])


if __name__ == "__main__":
    main()
