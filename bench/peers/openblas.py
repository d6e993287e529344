"""OpenBLAS's products and Cholesky factorisation, called directly on matrices laid out as Newel's are."""

import ctypes
from collections.abc import Callable
from functools import partial

import numpy as np
import threadpoolctl

from peers.fitter import Array

Call = Callable[[], object]
LIBRARY = next(found for found in threadpoolctl.threadpool_info() if found["internal_api"] == "openblas")
BLAS = ctypes.CDLL(LIBRARY["filepath"])
ROW_MAJOR, PLAIN, TRANSPOSED, UPPER, LOWER = 101, 111, 112, 121, 122
ZERO, ONE = ctypes.c_double(0), ctypes.c_double(1)
LINE = 8  # numbers in a cache line


def random_matrix(rows: int, cols: int) -> Array:
    """Return a matrix with its padding, aligned and padded as simd.NewMat's are."""
    stride = cols if cols < 8 * LINE else ((cols + LINE - 1) // LINE | 1) * LINE
    data = np.random.default_rng(1).random(rows * stride + LINE) - 0.5
    first = -data.ctypes.data // 8 % LINE
    return data[first : first + rows * stride].reshape(rows, stride)


def operand(matrix: Array) -> tuple[ctypes.c_void_p, int]:
    return matrix.ctypes.data_as(ctypes.c_void_p), max(1, matrix.shape[1])


def cholesky(triangle: bytes, a: Array, c: Array) -> Call:
    source, _ = operand(a)
    address, stride = operand(c)
    info = ctypes.c_int()
    arguments = triangle, ctypes.byref(ctypes.c_int(len(a))), address, ctypes.byref(ctypes.c_int(stride))

    def call() -> None:
        ctypes.memmove(address, source, a.nbytes)
        BLAS.dpotrf_(*arguments, ctypes.byref(info))
        assert info.value == 0

    return call


def calls(kind: str, rows: int, depth: int, cols: int) -> list[Call]:
    """Return the ways to compute a result of rows x cols: for a symmetric one, a way for each triangle."""
    a = random_matrix(rows, depth)
    c = random_matrix(rows, cols)
    multiply = partial(BLAS.cblas_dgemm, ROW_MAJOR, PLAIN)
    left = rows, cols, depth, ONE, *operand(a)
    if kind == "Mul":
        return [partial(multiply, PLAIN, *left, *operand(random_matrix(depth, cols)), ZERO, *operand(c))]
    if kind == "MulAddT":
        return [partial(multiply, TRANSPOSED, *left, *operand(random_matrix(cols, depth)), ONE, *operand(c))]
    if kind == "Gram":
        arguments = PLAIN, rows, depth, ONE, *operand(a), ONE, *operand(c)
        return [partial(BLAS.cblas_dsyrk, ROW_MAJOR, triangle, *arguments) for triangle in (UPPER, LOWER)]
    np.fill_diagonal(a, rows)
    return [cholesky(triangle, a, c) for triangle in (b"U", b"L")]
