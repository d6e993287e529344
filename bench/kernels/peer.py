"""OpenBLAS's side of bench/kernels: prints its kernels' name, then the seconds of each job that it reads."""

import ctypes
import functools
import sys
import time
from collections.abc import Callable

import numpy as np
import threadpoolctl
from numpy.typing import NDArray

Call = Callable[[], object]
(LIBRARY,) = (found for found in threadpoolctl.threadpool_info() if found["internal_api"] == "openblas")
BLAS = ctypes.CDLL(LIBRARY["filepath"])
ROW_MAJOR, PLAIN, TRANSPOSED, UPPER, LOWER = 101, 111, 112, 121, 122
ZERO, ONE = ctypes.c_double(0), ctypes.c_double(1)
LINE = 8  # numbers in a cache line
BATCH_FLOPS, TURN_SECONDS = 1e7, 0.01


def random_matrix(rows: int, cols: int) -> NDArray[np.float64]:
    """Returns a matrix with its padding, aligned and padded as simd.NewMat's are."""
    stride = cols if cols < 8 * LINE else ((cols + LINE - 1) // LINE | 1) * LINE
    data = np.random.default_rng(1).random(rows * stride + LINE) - 0.5
    first = -data.ctypes.data // 8 % LINE
    return data[first : first + rows * stride].reshape(rows, stride)


def operand(matrix: NDArray[np.float64]) -> tuple[ctypes.c_void_p, int]:
    return matrix.ctypes.data_as(ctypes.c_void_p), max(1, matrix.shape[1])


def cholesky(triangle: bytes, a: NDArray[np.float64], c: NDArray[np.float64]) -> Call:
    (source, _), (address, stride), size, info = operand(a), operand(c), a.nbytes, ctypes.c_int()
    arguments = (
        triangle,
        ctypes.byref(ctypes.c_int(len(a))),
        address,
        ctypes.byref(ctypes.c_int(stride)),
        ctypes.byref(info),
    )

    def call() -> None:
        ctypes.memmove(address, source, size)
        BLAS.dpotrf_(*arguments)
        assert info.value == 0

    return call


@functools.lru_cache(maxsize=2)
def prepare(kind: str, rows: int, depth: int, cols: int) -> list[Call]:
    """Returns the ways to do a job: for a symmetric matrix, one for each triangle."""
    a, c = random_matrix(rows, depth), random_matrix(rows, cols)
    if kind in ("Mul", "MulAddT"):
        b, form, keep = (
            (random_matrix(depth, cols), PLAIN, ZERO)
            if kind == "Mul"
            else (random_matrix(cols, depth), TRANSPOSED, ONE)
        )
        arguments = rows, cols, depth, ONE, *operand(a), *operand(b), keep, *operand(c)
        return [functools.partial(BLAS.cblas_dgemm, ROW_MAJOR, PLAIN, form, *arguments)]
    if kind == "Gram":
        rest = PLAIN, rows, depth, ONE, *operand(a), ONE, *operand(c)
        return [functools.partial(BLAS.cblas_dsyrk, ROW_MAJOR, triangle, *rest) for triangle in (UPPER, LOWER)]
    np.fill_diagonal(a, rows)
    return [cholesky(triangle, a, c) for triangle in (b"U", b"L")]


def best_seconds(call: Call, calls: int) -> float:
    best, began = float("inf"), time.perf_counter()
    while (batch_began := time.perf_counter()) - began < TURN_SECONDS:
        for _ in range(calls):
            call()
        best = min(best, (time.perf_counter() - batch_began) / calls)
    return best


def main() -> None:
    print("OpenBLAS", LIBRARY["version"], LIBRARY["architecture"], flush=True)
    for line in sys.stdin:
        kind, *sizes = line.split()
        rows, depth, cols = map(int, sizes)
        calls = 1 + int(BATCH_FLOPS / (2 * rows * depth * cols))
        # A job of no size costs what Python adds to each call.
        overhead = best_seconds(prepare(kind, 0, 0, 0)[0], 100)
        print(min(best_seconds(call, calls) for call in prepare(kind, rows, depth, cols)) - overhead, flush=True)


if __name__ == "__main__":
    main()
