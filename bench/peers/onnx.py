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

    columns = session.get_outputs()[0].shape[1]

    def predict(x: Array) -> Array:
        y = np.empty((len(x), columns), x.dtype)

        def run_share(thread: int) -> None:
            for at in range(thread * batch, len(x), threads * batch):
                y[at : at + batch] = session.run(None, {"x": x[at : at + batch]})[0]

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run_share, range(threads)))
        return y

    return predict
