"""What the Go benchmark sends to a peer, and how the peer answers."""

import json
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Complexes = NDArray[np.complex128]


@dataclass
class Job:
    task: str
    x: Complexes  # a row of ones, then a row for each input
    y: Complexes
    # Each start is the constant, then each unit's output weight, bias and input
    # weights, with real and imaginary parts in turn.
    starts: list[Reals]


def read_job() -> Job:
    job = json.load(sys.stdin)
    planes = np.array(job["planes"], dtype=np.float64)
    columns = planes[0::2] + 1j * planes[1::2]
    x = np.vstack([np.ones_like(columns[0]), columns[:-1]])
    return Job(job["task"], x, columns[-1], [np.array(s) for s in job["starts"]])


def answer_gradient(gradient: Callable[[], Reals]) -> None:
    rounds, calls = 15, 200
    timer = timeit.Timer(gradient, timer=time.process_time)
    seconds = min(timer.repeat(rounds, calls)) / calls
    json.dump({"seconds": seconds, "gradient": gradient().tolist()}, sys.stdout)
