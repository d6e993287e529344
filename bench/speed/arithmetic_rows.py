"""The rows for the inner loops of a fit, each on one thread."""

import json
import sys
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from peers import complex_network
from speed.files import FOLDER
from speed.measure import ONE_THREAD, QUICK, RUNS, Comparison, Cost, Rows, execute, shortest_call

# OpenBLAS 0.3.34's Haswell kernels crash on large products on Zen 5, unless told of a smaller cache.
HOLD_TO_AVX2 = "GODEBUG=cpu.avx512f=off", "OPENBLAS_CORETYPE=Haswell", "OPENBLAS_L2_SIZE=512"


def kernels() -> str:
    """Return the name of the kernels that Newel runs on this CPU."""
    return str(json.loads(execute("timer", "kernels")[1])["kernels"])


def printed_seconds(*command: object) -> float:
    return float(json.loads(execute(*command)[1])["seconds"])


def gradient(sample: str, units: int) -> Comparison:
    """Time C-SSF's loss and gradient on one of the paper's data sets."""
    data = FOLDER / f"{sample}.npy"
    execute("newel", "sample", sample, "-o", data)
    table = np.load(data)
    planes = complex_network.planes_of(table[:, :-1])
    theta = complex_network.random_start(np.random.default_rng(0), planes, units)
    peer = partial(complex_network.loss_and_gradient, theta, planes, table[:, -1].copy())
    command = "timer", "gradient", data, units, json.dumps(theta.tolist())
    np.testing.assert_allclose(json.loads(execute(*command)[1])["gradient"], peer()[1], rtol=1e-7)
    ours = min(printed_seconds(*command) for _ in range(RUNS))
    with threadpool_limits(1):
        theirs = min(shortest_call(peer) for _ in range(RUNS))
    return Cost(ours), {"NumPy": Cost(theirs)}


def matrices(kind: str, sizes: tuple[int, ...], settings: tuple[str, ...]) -> Comparison:
    job = kind, *(min(size, 200) if QUICK else size for size in sizes)
    environment = "env", *ONE_THREAD, *settings
    ours, theirs = [], []
    for _ in range(RUNS):  # in turn, so that both sides meet the same state of the machine
        ours.append(printed_seconds(*environment, "timer", "matrices", *job))
        theirs.append(printed_seconds(*environment, sys.executable, "-m", "speed.time_openblas", *job))
    return Cost(min(ours)), {"OpenBLAS": Cost(min(theirs))}


# Sizes are rows, depth and columns. Those with a 256 are shapes that fits spend most time on.
MATRICES = {
    "product/thin": ("Mul", (2, 88, 256)),
    "product/medium": ("MulAddT", (126, 256, 216)),
    "product/large": ("MulAddT", (1000, 1000, 1000)),
    "product/gram": ("Gram", (576, 256, 576)),
    "cholesky/small": ("Cholesky", (120, 120, 120)),
    "cholesky/large": ("LargeCholesky", (3000, 3000, 3000)),
}

ROWS: Rows = {
    "gradient/data-1": partial(gradient, "teacher", 4),
    "gradient/data-2": partial(gradient, "spirals", 12),
    **{name: partial(matrices, *job, ()) for name, job in MATRICES.items()},
}
if kernels() == "AVX-512":
    ROWS |= {f"{name}-avx2": partial(matrices, *job, HOLD_TO_AVX2) for name, job in MATRICES.items()}
