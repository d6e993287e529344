"""Prints as JSON the seconds of OpenBLAS's KIND ROWS DEPTH COLS. OpenBLAS chooses its kernels when a process starts."""

import json
import sys

from peers import openblas
from speed.measure import shortest_call

kind, *sizes = sys.argv[1:]
seconds = min(shortest_call(call) for call in openblas.calls(kind, *map(int, sizes)))
# A call of no size costs what Python adds to each.
overhead = shortest_call(openblas.calls(kind, 0, 0, 0)[0])
print(json.dumps({"seconds": seconds - overhead}))
