"""Prints what the ONNX exports compute, for tools_test.go."""

import json

import numpy as np
import onnxruntime


def run(name: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(name + ".onnx", options, providers=["CPUExecutionProvider"])
    (tensor,) = session.get_inputs()
    dtype = np.dtype(np.float32 if tensor.type == "tensor(float)" else np.float64)
    (y,) = session.run(None, {"x": np.loadtxt(name + ".txt", dtype, ndmin=2)})
    print(name, "y", *y.ravel())
    if name == "kernelclasses":  # a lookup must survive what is not a level
        (y,) = session.run(None, {"x": np.array([[0, -1e9], [0, np.nan], [0, 1e9], [0, 1]], dtype)})
        assert np.isnan(y[:3]).all() and np.isfinite(y[3]).all()
    if name == "classes":
        classes = json.loads(session.get_modelmeta().custom_metadata_map["targets"])[0]["levels"]
        print("classes labels", *(classes[k].encode().hex() for k in y.argmax(axis=1)))
        print("classes all", *(label.encode().hex() for label in classes))
        (y,) = session.run(None, {"x": np.array([[0, -1], [0, 0.5], [0, len(classes)]], dtype)})
        if np.isnan(y).all():
            print("classes unseen refused")


run("NAME")
