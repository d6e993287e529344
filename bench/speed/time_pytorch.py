"""Prints as JSON the cost of PyTorch's fit to two .npy files, TRAIN and TEST. PyTorch has a Python of its own."""

import json
import sys
from dataclasses import asdict

import numpy as np

from peers import pytorch
from peers.fitter import rmse
from speed.measure import function

train, test = map(np.load, sys.argv[1:])
x, y = train[:, :-1], train[:, -1:]
pytorch.fit(x, y, steps=1)  # the optimiser imports much of PyTorch on its first use
cost = function(lambda: pytorch.fit(x, y), lambda predict: rmse(predict(test[:, :-1]), test[:, -1]))
print(json.dumps(asdict(cost)))
