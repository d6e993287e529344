"""A complex network of 20 radial units in PyTorch, trained by L-BFGS from one start."""

import numpy as np
import torch

from peers.fitter import Array, Predictor

UNITS, STEPS = 20, 1000
# The first optimiser imports much of PyTorch, which is no part of a fit's time.
torch.optim.LBFGS([torch.zeros(1)]).step(lambda: 0.0)


def fit(x: Array, y: Array) -> Predictor:
    torch.manual_seed(0)
    shapes = (x.shape[1], UNITS), (UNITS,), (UNITS,), ()
    weights = [(0.3 * torch.randn(shape, dtype=torch.complex128)).requires_grad_() for shape in shapes]
    hidden, bias, out, constant = weights
    optimiser = torch.optim.LBFGS(weights, max_iter=STEPS, history_size=20, line_search_fn="strong_wolfe")

    def network(x: Array) -> torch.Tensor:
        z = torch.from_numpy(x) @ hidden + bias
        return z * torch.rsqrt(1 + z.real**2 + z.imag**2) @ out + constant

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        residual = network(x) - torch.from_numpy(y[:, 0])
        value = torch.vdot(residual, residual).real / len(x)
        value.backward()
        return value

    optimiser.step(loss)
    return lambda x: np.asarray(network(x).detach().numpy())
