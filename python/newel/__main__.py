"""Starts the command that the package holds."""

import os
import signal
import subprocess
import sys

from newel._command import BUNDLED


def main() -> None:
    if sys.platform == "win32":
        # Windows cannot replace a process. Ctrl-C is for the command, which then saves its stairs.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([BUNDLED, *sys.argv[1:]]))
    os.execv(BUNDLED, [str(BUNDLED), *sys.argv[1:]])


if __name__ == "__main__":
    main()
