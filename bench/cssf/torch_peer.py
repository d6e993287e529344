"""The paper's network in PyTorch, with its gradient by autograd."""

import numpy as np
import torch
from job import Reals, answer_gradient, read_job


def main() -> None:
    job = read_job()
    x, y = torch.from_numpy(job.x), torch.from_numpy(job.y)
    weights = torch.from_numpy(job.starts[0].view(np.complex128))
    units = weights[1:].reshape(-1, 1 + len(x))
    parts = (weights[0], units[:, 0], units[:, 1:])
    constant, out, hidden = (p.clone().requires_grad_() for p in parts)

    def gradient() -> Reals:
        residual = constant + out @ torch.sigmoid(hidden @ x) - y
        loss = torch.vdot(residual, residual).real
        grads = torch.autograd.grad(loss, (constant, out, hidden))
        by_constant, by_out, by_hidden = (g.resolve_conj().numpy() for g in grads)
        by_unit = np.column_stack([by_out, by_hidden])
        return np.append(by_constant, by_unit).view(np.float64)

    answer_gradient(gradient)


if __name__ == "__main__":
    main()
