"""Builds the newel command, unless NEWEL names one."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def command(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    program = os.environ.get("NEWEL")
    if program is None:
        program = str(tmp_path_factory.mktemp("bin") / "newel")
        subprocess.run(["go", "build", "-o", program, "./cmd/newel"], cwd=Path(__file__).parents[2], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEWEL", program)
        yield program
