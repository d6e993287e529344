# Sourced by the run scripts. It installs the peers the first time, and builds Newel into a folder that lasts for one run.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=$("$root/scripts/python-env")
NEWEL_BENCH=$(mktemp -d)
trap 'rm -rf "$NEWEL_BENCH"' EXIT
go build -C "$root" -o "$NEWEL_BENCH/" ./cmd/newel ./bench/speed/timer
export NEWEL_BENCH PATH="$NEWEL_BENCH:$PATH" PYTHONPATH="$root/bench:$root/python" PYTHONDONTWRITEBYTECODE=1
# Some machines hold OpenBLAS to narrower kernels or a smaller cache than they have.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
