"""Measures the time and peak memory of a program, or of a function in a process of its own."""

import json
import multiprocessing
import os
import re
import subprocess
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

# A quick run has small data and no repeats. It only shows that the rows work.
QUICK = bool(os.environ.get("NEWEL_BENCH_QUICK"))
# A measurement is the best of RUNS, or of as many as start within PATIENCE seconds.
RUNS = 1 if QUICK else 5
PATIENCE = 1.2
ONE_THREAD = "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None = None
    rmse: float | None = None


# A row measures Newel, and each of its peers by name.
Comparison = tuple[Cost, dict[str, Cost]]
Rows = dict[str, Callable[[], Comparison]]


def best(run: Callable[[], Cost]) -> Cost:
    """Return the least time, with the first run's memory: later runs reuse what that one freed."""
    began = time.perf_counter()
    costs = [run()]
    while len(costs) < RUNS and time.perf_counter() - began < PATIENCE:
        costs.append(run())
    return replace(costs[0], seconds=min(cost.seconds for cost in costs))


def execute(*command: object) -> tuple[Cost, str]:
    """Run a program once, and return what it prints too."""
    began = time.perf_counter()
    # GNU time is small, whereas a child of this process would start with its peak.
    done = subprocess.run(["time", "-f", "%M", *map(str, command)], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - began
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}: {done.stderr}")
    return Cost(seconds, int(done.stderr.split()[-1]) / 1000), done.stdout


def program(*command: object) -> Cost:
    """Measure a program from its start to its end."""
    return best(lambda: execute(*command)[0])


def self_timed(*command: object) -> Cost:
    """Measure a program that prints its seconds as JSON, and perhaps the other fields of a Cost."""

    def run() -> Cost:
        cost, printed = execute(*command)
        return replace(cost, **json.loads(printed))

    return best(run)


def fastest(peers: dict[str, Cost]) -> dict[str, Cost]:
    """Keep only the fastest of some peers that give the same result."""
    return dict([min(peers.items(), key=lambda peer: peer[1].seconds)])


def in_fork[T](work: Callable[[], T]) -> T:
    """Do some work in a process that has this one's imports, and leaves it no threads or garbage."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()))
    child.start()
    sender.close()
    result: T = receiver.recv()
    child.join()
    return result


def memory(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def function[T](work: Callable[[], T], score: Callable[[T], float] | None = None) -> Cost:
    """Measure a call, without its score. Its memory is what it adds to the process."""

    def run() -> Cost:
        Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
        before = memory("VmRSS")
        began = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - began
        return Cost(seconds, memory("VmHWM") - before, score(result) if score else None)

    return best(run)


def forked[T](work: Callable[[], T], score: Callable[[T], float] | None = None) -> Cost:
    return in_fork(lambda: function(work, score))


def shortest_call(call: Callable[[], object]) -> float:
    """Return the seconds of a call that may be too short for the clock, by the rule in timer/main.go."""
    call()  # the first call also pays for touching its memory
    calls = 1 + int(1e-4 / timeit.timeit(call, number=1))
    began = time.perf_counter()
    batches = [timeit.timeit(call, number=calls)]
    while time.perf_counter() - began < 0.05:
        batches.append(timeit.timeit(call, number=calls))
    return min(batches) / calls
