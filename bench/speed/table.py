"""Times Newel beside its peers, and prints the table of docs/benchmarks.md."""

import argparse
import re
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.introspect import opt_func_info

from peers import openblas
from speed import arithmetic_rows, block_rows, file_rows, fit_rows, model_rows
from speed.measure import QUICK, Cost

ROWS = fit_rows.ROWS | model_rows.ROWS | block_rows.ROWS | file_rows.ROWS | arithmetic_rows.ROWS
PAGE = Path(__file__).parents[2] / "docs/benchmarks.md"
FAILED = "failed"


def machine() -> str:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["CPU"]
    loops = opt_func_info("^tanh$", "float64")["tanh"]["dd"]["current"]
    return (
        f"Measured on {model_rows.CPUS} cores ({cpu[0]}). Newel ran its {arithmetic_rows.kernels()} kernels, "
        f"OpenBLAS {openblas.LIBRARY['version']} its {openblas.LIBRARY['architecture']} ones, "
        f"and NumPy {np.__version__} its {loops} ones."
    )


def duration(seconds: float) -> str:
    for unit, length in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{seconds:.3g} s"


def cells(cost: Cost) -> str:
    megabytes = "" if cost.megabytes is None else f"{cost.megabytes:.0f}"
    rmse = "" if cost.rmse is None else f"{cost.rmse:.3g}"
    return f"{duration(cost.seconds)} | {megabytes} | {rmse}"


def row(name: str) -> Iterator[str]:
    """Give a line for each of a row's peers. Only the first has Newel's figures."""
    try:
        ours, peers = ROWS[name]()
    except (RuntimeError, EOFError, AssertionError):  # a failed program, fork or check should not end the run
        traceback.print_exc()
        yield f"| {name} | {FAILED} |"
        return
    start = f"| {name} | {cells(ours)}"
    for peer, theirs in peers.items():
        yield f"{start} | {peer} | {cells(theirs)} | {theirs.seconds / ours.seconds:.2f} |"
        start = "| | | |"


def lines(names: list[str]) -> Iterator[str]:
    yield machine()
    yield ""
    yield "| Row | Newel | MB | RMSE | Peer | Its time | MB | RMSE | Ratio |"
    yield "|---|--:|--:|--:|---|--:|--:|--:|--:|"
    for name in names:
        yield from row(name)


def write_page(table: str) -> None:
    before, start, _, end, after = re.split(r"(<!-- table -->\n|<!-- end of table -->\n)", PAGE.read_text())
    PAGE.write_text(before + start + table + "\n" + end + after)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/speed/run", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose names contain one of these")
    parser.add_argument("--list", action="store_true", help="print the rows' names")
    parser.add_argument("--write", action="store_true", help="also replace the table in docs/benchmarks.md")
    args = parser.parse_args()
    for word in args.words:
        if not any(word in name for name in ROWS):
            parser.error(f"no row's name contains {word!r}; see --list")
    if args.write and (args.words or QUICK):
        parser.error("--write needs every row, at its full size")
    names = [name for name in ROWS if any(word in name for word in args.words or [""])]
    if args.list:
        print(*names, sep="\n")
        return

    warnings.simplefilter("ignore")  # the peers' overflows, and their limits on steps
    began = time.perf_counter()
    table = ""
    for line in lines(names):
        print(line, flush=True)
        table += line + "\n"
    print(f"{len(names)} rows in {time.perf_counter() - began:.0f} s", file=sys.stderr)
    if args.write:
        write_page(table)
    if FAILED in table:
        sys.exit("Some rows failed.")


if __name__ == "__main__":
    main()
