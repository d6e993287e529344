import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_example_finds_the_known_optimum() -> None:
    example = ROOT / "examples" / "surrogate" / "optimise.py"
    printed = subprocess.check_output([sys.executable, example], text=True)
    found = re.search(r"surrogate: tuning (\S+), damping (\S+)", printed)
    assert found
    mass = 0.1
    assert float(found[1]) == pytest.approx((1 + mass / 2) ** 0.5 / (1 + mass), abs=0.005)
    assert float(found[2]) == pytest.approx(
        (mass * (1 + 0.75 * mass) / (4 * (1 + mass) * (1 + mass / 2))) ** 0.5, abs=0.005
    )


def test_the_notebook_runs(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.chdir(tmp_path)
    notebook = nbformat.read(ROOT / "examples" / "pump.ipynb", as_version=4)  # type: ignore[no-untyped-call]
    NotebookClient(notebook, timeout=600).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    found = re.search(r"Test RMSE +(\S+)", "".join(output.get("text", "") for output in outputs))
    assert found
    assert 0.4 < float(found[1]) < 0.7  # the noise is 0.5
    shown = [output.get("data", {}) for output in outputs]
    assert any("image/png" in data for data in shown)
    assert any(data.get("text/html", "").startswith("<iframe") for data in shown)


def test_the_manual_runs(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})  # noqa: S102
