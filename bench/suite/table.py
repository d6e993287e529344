"""Times Newel beside its peers, and prints a table of ratios. Start it with bench/run."""

import argparse
import atexit
import shutil
import subprocess
import sys
import time
import warnings

import fit_rows
import read_rows
import threadpoolctl
import use_rows
from measure import Cost
from row import SCRATCH, SUITE, Result

ROWS = fit_rows.ROWS | read_rows.ROWS | use_rows.ROWS
HEADER = "Row", "Newel, s", "MB", "RMSE", "Fastest peer", "s", "MB", "RMSE", "Ratio"
WIDTHS = 23, 8, 4, 7, 12, 7, 4, 7, 5


def line(*cells: str) -> str:
    return "| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, WIDTHS, strict=True)) + " |"


def figures(cost: Cost) -> tuple[str, str, str]:
    return f"{cost.seconds:.3f}", f"{cost.megabytes:.0f}", "" if cost.rmse is None else f"{cost.rmse:.3g}"


def describe(name: str, result: Result) -> str:
    if not result.peers:
        return line(name, *figures(result.newel), *[""] * 5)
    peer, cost = min(result.peers.items(), key=lambda item: item[1].seconds)
    return line(name, *figures(result.newel), peer, *figures(cost), f"{cost.seconds / result.newel.seconds:.2f}")


def kernels() -> str:
    newel = subprocess.check_output([SUITE, "kernels"], text=True).strip()
    found = (library for library in threadpoolctl.threadpool_info() if library["internal_api"] == "openblas")
    return f"Kernels: Newel {newel}, OpenBLAS {', '.join(library['architecture'] for library in found)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose names contain one of these")
    parser.add_argument("--list", action="store_true", help="print the rows' names")
    args = parser.parse_args()
    if unknown := [word for word in args.words if not any(word in name for name in ROWS)]:
        parser.error(f"no row's name contains {unknown[0]!r}; see --list")
    names = [name for name in ROWS if any(word in name for word in args.words or [""])]
    if args.list:
        print(*names, sep="\n")
        return

    warnings.simplefilter("ignore")  # the peers' overflows, and their limits on steps
    SCRATCH.mkdir()
    atexit.register(shutil.rmtree, SCRATCH)
    print(kernels(), file=sys.stderr)
    began = time.perf_counter()
    print(line(*HEADER), line(*("-" * width for width in WIDTHS)), sep="\n", flush=True)
    for name in names:
        print(describe(name, ROWS[name]()), flush=True)
    print(f"{len(names)} rows in {time.perf_counter() - began:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
