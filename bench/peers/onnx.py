"""An exported model in onnxruntime."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from peers.fitter import Array, Predictor

# Batches that fit the cache are faster than one call on all the rows. The best size depends on the model.
BATCHES = 2048, 256


def load(path: Path, threads: int, batch: int = BATCHES[0]) -> Predictor:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def predict(x: Array) -> Array:
        with ThreadPoolExecutor(threads) as pool:
            parts = pool.map(lambda at: session.run(None, {"x": x[at : at + batch]})[0], range(0, len(x), batch))
            return np.concatenate(list(parts))

    return predict
