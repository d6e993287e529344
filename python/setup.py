"""Compiles the newel command into the package."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.errors import ExecError

HERE = Path(__file__).resolve().parent
COMMAND = HERE.parent / "cmd" / "newel"


class BuildWithCommand(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        if COMMAND.is_dir():
            compile_command(Path(HERE if self.editable_mode else self.build_lib, "newel", "bin"))
        elif not (HERE / "newel" / "bin").is_dir():  # where scripts/release puts one
            raise ExecError("the command's Go source is not beside this folder; install from a checkout, or a wheel")


def compile_command(folder: Path) -> None:
    go = shutil.which("go")
    if go is None:
        raise ExecError("building needs Go (https://go.dev/dl) on the PATH; a released wheel does not")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # The wheel is labelled for this machine, whatever Go is set to compile for.
    environment = os.environ | {"CGO_ENABLED": "0", "GOOS": "", "GOARCH": ""}
    arguments = ["build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", str(folder.absolute())]
    subprocess.run([go, *arguments], cwd=COMMAND, env=environment, check=True)


# The wheel is for one platform, and any version of Python.
setup(cmdclass={"build_py": BuildWithCommand}, options={"bdist_wheel": {"plat_name": sysconfig.get_platform()}})
