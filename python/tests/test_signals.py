from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

from newel import NewelSignalRegressor, load


def drive(seed: int) -> Any:
    noise = np.random.default_rng(seed).normal(0, 0.2, (2000, 2)) @ [1, 1j]
    return np.convolve(noise, np.hanning(7) / 1.5, "same")


def amplify(x: Any) -> Any:
    return 2 * np.convolve(x - 0.15 * x * abs(x) ** 2, [0, 0, 1, 0.1j])[: len(x)]


def nmse(got: Any, want: Any) -> float:
    return float(np.mean(abs(got - want)[40:-40] ** 2) / np.mean(abs(want[40:-40]) ** 2))


def test_an_amplifier_is_modelled_streamed_and_loaded(tmp_path: Path) -> None:
    model = NewelSignalRegressor(max_params=20, taps=(0, 4)).fit(drive(0), amplify(drive(0)))
    x = drive(1) / 1.5
    y = model.predict(x)
    assert y.shape == x.shape
    assert nmse(y, amplify(x)) < 1e-5
    assert 1 - model.score(x, 1.001 * y) == pytest.approx(1e-6, rel=0.01)
    assert "aclr_db" in model.evaluate(x, y, sample_rate=100e6, bandwidth=20e6)

    stream = model.stream()
    np.testing.assert_allclose(np.concatenate([*map(stream.process, np.split(x, [3, 700])), stream.flush()]), y)
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(load(tmp_path / "model.json").predict(x), y)
    with pytest.raises(ValueError, match="level|RMS"):
        model.predict(1000 * x)


def test_a_predistorter_makes_the_amplifier_linear() -> None:
    x = drive(0)
    model = NewelSignalRegressor(inverse=True, gain=1.6, max_params=20).fit(x, amplify(x))
    first = model.predict(x)
    model.fit(x, amplify(x), refine=[(first, amplify(first))])
    assert model.summary_["signal"]["inverse"]["amplifier"]["captures"] == 2

    def distortion(y: Any) -> float:
        shifts = np.column_stack([np.roll(x, lag) for lag in range(6)])[40:-40]
        return nmse(y[40:-40], shifts @ np.linalg.lstsq(shifts, y[40:-40])[0])

    assert distortion(amplify(model.predict(x))) < distortion(amplify(x)) / 30


def test_frames_of_i_and_q() -> None:
    def frame(z: Any) -> pd.DataFrame:
        return pd.DataFrame({"I": z.real, "Q": z.imag})

    x = drive(0)
    model = NewelSignalRegressor(max_params=20, taps=(0, 4)).fit(frame(x), frame(amplify(x)))
    assert nmse(model.predict(frame(x)) @ [1, 1j], amplify(x)) < 1e-5
    np.testing.assert_array_equal(model.predict(x), model.predict(frame(x)))
