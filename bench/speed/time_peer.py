"""Prints as JSON the cost of a peer that has a Python of its own, given MODULE:FITTER TRAIN TEST INPUTS.

The files are .npy, and their first INPUTS columns are the inputs.
"""

import json
import pkgutil
import sys
import warnings
from dataclasses import asdict

import numpy as np

from peers.fitter import rmse
from speed.measure import function

warnings.simplefilter("ignore")
fit = pkgutil.resolve_name(sys.argv[1])
(x, y), (new_x, new_y) = (np.hsplit(np.load(path), [int(sys.argv[4])]) for path in sys.argv[2:4])
cost = function(lambda: fit(x, y), lambda predict: rmse(predict(new_x), new_y))
print(json.dumps(asdict(cost)))
