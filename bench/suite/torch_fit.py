"""Fits a complex network in PyTorch by L-BFGS, and prints its cost as JSON.

python torch_fit.py TRAIN.npy TEST.npy
"""

import json
import sys
from dataclasses import asdict

import numpy as np
import torch
from measure import call

UNITS, STEPS = 20, 1000


def network(weights: list[torch.Tensor], x: torch.Tensor) -> torch.Tensor:
    hidden, bias, out, constant = weights
    z = x @ hidden + bias
    return z * torch.rsqrt(1 + z.real**2 + z.imag**2) @ out + constant


def loss(weights: list[torch.Tensor], table: torch.Tensor) -> torch.Tensor:
    residual = network(weights, table[:, :-1]) - table[:, -1]
    return torch.vdot(residual, residual).real / len(table)


def fit(table: torch.Tensor, steps: int) -> list[torch.Tensor]:
    torch.manual_seed(0)
    shapes = (table.shape[1] - 1, UNITS), (UNITS,), (UNITS,), ()
    weights = [(0.3 * torch.randn(shape, dtype=table.dtype)).requires_grad_() for shape in shapes]
    optimiser = torch.optim.LBFGS(weights, max_iter=steps, history_size=20, line_search_fn="strong_wolfe")

    def closure() -> torch.Tensor:
        optimiser.zero_grad()
        (value := loss(weights, table)).backward()
        return value

    optimiser.step(closure)
    return weights


def main() -> None:
    train, test = (torch.from_numpy(np.load(path)) for path in sys.argv[1:])
    fit(train, 1)  # the optimiser imports much of PyTorch on its first use
    cost = call(lambda: fit(train, STEPS), lambda weights: loss(weights, test).sqrt().item())
    json.dump(asdict(cost), sys.stdout)


if __name__ == "__main__":
    main()
