import re
import subprocess
import sys
from pathlib import Path

import pytest


def test_the_example_finds_the_known_optimum() -> None:
    example = Path(__file__).parents[2] / "examples" / "surrogate" / "optimise.py"
    printed = subprocess.check_output([sys.executable, example], text=True)
    found = re.search(r"surrogate: tuning (\S+), damping (\S+)", printed)
    assert found
    mass = 0.1
    assert float(found[1]) == pytest.approx((1 + mass / 2) ** 0.5 / (1 + mass), abs=0.005)
    assert float(found[2]) == pytest.approx(
        (mass * (1 + 0.75 * mass) / (4 * (1 + mass) * (1 + mass / 2))) ** 0.5, abs=0.005
    )
