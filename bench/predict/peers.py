"""Prints the nanoseconds that onnxruntime, scikit-learn and onnxruntime in float32 take on the files here."""

import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from sklearn.neural_network import MLPRegressor

Predict = Callable[[Any], Any]


def fastest(predict: Predict, x: Any, y: Any, tolerance: float) -> float:
    """Return the least time over several batch sizes, since one that fits the cache can beat the whole."""
    np.testing.assert_allclose(predict(x).ravel(), y, rtol=tolerance, atol=tolerance)
    least = math.inf
    for batch in (32, 256, 2048, 16384, len(x)):
        began = time.perf_counter()
        while time.perf_counter() - began < 0.1:
            start = time.perf_counter_ns()
            for first in range(0, len(x), batch):
                predict(x[first : first + batch])
            least = min(least, time.perf_counter_ns() - start)
    return least


def runtime(path: str) -> Predict:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda x: session.run(None, {"x": x})[0]


def perceptron(model: Any) -> Any:
    """Return the network with its scaling folded into the weights, which spares it a scaler."""
    center = np.array([feature["center"][0] for feature in model["features"]])
    scale = np.array([feature["scale"] for feature in model["features"]])
    units, (output,) = model["bases"][1:], model["outputs"]
    weights = np.array([unit["weights"] for unit in units]).T
    out = np.array(model["stairs"][0]["out"])[:, None] * output["scale"]
    mlp = MLPRegressor(hidden_layer_sizes=(len(units),), activation=units[0]["kind"].replace("sigmoid", "logistic"))
    mlp.coefs_ = [np.ascontiguousarray(weights[1:] / scale[:, None]), out[1:]]
    mlp.intercepts_ = [weights[0] - (center / scale) @ weights[1:], out[0] + output["center"][0]]
    mlp.n_layers_, mlp.n_outputs_, mlp.out_activation_ = 3, 1, "identity"
    return mlp


def main() -> None:
    model = json.loads(Path("model.json").read_text())
    x = np.fromfile("x").reshape(-1, len(model["inputs"]) * (1 + model["complex"]))
    y = np.fromfile("y")
    print(
        fastest(runtime("double.onnx"), x, y, 1e-10),
        math.nan if model["complex"] else fastest(perceptron(model).predict, x, y, 1e-10),
        fastest(runtime("float.onnx"), x.astype(np.float32), y, 1e-2),
    )


if __name__ == "__main__":
    main()
