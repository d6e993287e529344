"""What the peers have in common. Arrays have a row for each example and a column for each input or target."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Predictor = Callable[[Array], Array]
Fitter = Callable[[Array, Array], Predictor]


def with_ones(x: Array) -> Array:
    return np.column_stack([np.ones(len(x)), x])


def reals(z: Array) -> Array:
    """Return each complex column as two real ones."""
    return np.ascontiguousarray(z).view(np.float64)


def in_parts(fit: Fitter) -> Fitter:
    """Let a fitter of real data take complex columns."""

    def fitter(x: Array, y: Array) -> Predictor:
        predict = fit(reals(x), reals(y))
        return lambda x: reals(predict(reals(x)).reshape(len(x), -1)).view(y.dtype)

    return fitter


def rmse(predicted: Array, actual: Array) -> float:
    return float(np.sqrt(np.mean(abs(predicted.reshape(actual.shape) - actual) ** 2)))
