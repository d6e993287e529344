"""Measures the time and peak memory of a program, or of a function in a process of its own."""

import json
import multiprocessing
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

# A measurement is the best of RUNS, or of as many as start within PATIENCE seconds.
RUNS, PATIENCE = 5, 1.2


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    rmse: float | None = None


def best(run: Callable[[], Cost]) -> Cost:
    """Return the least time, with the first run's memory: later runs reuse what that one freed."""
    began, costs = time.perf_counter(), [run()]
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
    """Measure a program that prints its own seconds as JSON, and perhaps its RMSE and megabytes."""

    def run() -> Cost:
        cost, printed = execute(*command)
        result = json.loads(printed)
        return Cost(result["seconds"], result.get("megabytes", cost.megabytes), result.get("rmse"))

    return best(run)


def apart[T](work: Callable[[], T]) -> T:
    """Do some work in a fork, which has this process's imports and leaves it no threads or garbage."""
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


def call[T](work: Callable[[], T], score: Callable[[T], float] | None = None) -> Cost:
    """Measure one call, without its score. Its memory is what it adds to the process."""
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
    before, began = memory("VmRSS"), time.perf_counter()
    result = work()
    seconds = time.perf_counter() - began
    return Cost(seconds, memory("VmHWM") - before, score(result) if score else None)


def function[T](work: Callable[[], T], score: Callable[[T], float] | None = None) -> Cost:
    return best(lambda: call(work, score))
