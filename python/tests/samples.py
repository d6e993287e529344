"""Data for the tests."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def inputs(rows: int, seed: int = 0) -> NDArray[np.float64]:
    return np.random.default_rng(seed).uniform(-1, 1, (rows, 2))


def curve(x: NDArray[Any]) -> Any:
    return 3 + 2 * np.tanh(x[:, 0] - x[:, 1] / 2)


def specimens(rows: int = 120) -> tuple[pd.DataFrame, pd.Series]:
    """Return a frame with every type of column, and gaps."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "load, kN": rng.uniform(-1, 1, rows),
            "°C": pd.array(rng.integers(0, 50, rows), dtype="Int64"),
            "metal": rng.choice(["steel", "brass", "NA"], rows),
            "grade": pd.Categorical(rng.choice([304, 316], rows)),
            "coated": rng.random(rows) < 0.5,
            "cast": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 10**7, rows), unit="s"),
        }
    )
    y = np.tanh(2 * frame["load, kN"]) + (frame.metal == "steel") + (frame.grade == 316) + frame.coated
    y += (frame.cast - frame.cast.min()).dt.days / 100 + rng.normal(0, 0.02, rows)
    frame.loc[::7, "°C"] = pd.NA
    frame.loc[frame.index[frame.metal == "brass"][::3], "metal"] = None
    return frame, y.rename("strain")
