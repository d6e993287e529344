import pickle
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.typing import NDArray
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from newel import NewelClassifier, NewelRegressor


def inputs(rows: int, seed: int = 0) -> NDArray[np.float64]:
    return np.random.default_rng(seed).uniform(-1, 1, (rows, 2))


def curve(x: NDArray[Any]) -> Any:
    return 3 + 2 * np.tanh(x[:, 0] - x[:, 1] / 2)


def test_regressor_in_a_pipeline() -> None:
    x = inputs(90)
    scores = cross_val_score(make_pipeline(StandardScaler(), NewelRegressor(max_units=2)), x, curve(x), cv=3)
    assert scores.min() > 0.999


def test_complex_data_in_a_pipeline() -> None:
    z = (inputs(90) + 1j * inputs(90, 1)) / 2
    pipeline = make_pipeline(FunctionTransformer(np.conj), NewelRegressor(max_units=1))
    assert cross_val_score(pipeline, z, 1j * curve(np.conj(z)), cv=2).min() > 0.999


def test_complex_score_counts_both_parts() -> None:
    x = inputs(40)
    y = curve(x) + 10j * x[:, 0] ** 2
    model = NewelRegressor(units=0).fit(x, y)
    want = 1 - np.mean(abs(y - model.predict(x)) ** 2) / np.var(y)
    assert model.score(x, y) == pytest.approx(want)


@pytest.mark.parametrize("shape", [(), (1,), (3,)])
def test_predictions_have_the_shape_of_y(shape: tuple[int, ...]) -> None:
    x = inputs(30)
    y = np.multiply.outer(curve(x), 1 + np.arange(np.prod(shape)).reshape(shape))
    model = NewelRegressor(units=1, n_jobs=1).fit(x, y)
    np.testing.assert_allclose(model.predict(x), y, rtol=1e-3, strict=True)
    assert model.predict(x[:1]).shape == (1, *shape)


def test_an_input_that_counts_rows_is_used() -> None:
    x = np.column_stack([np.arange(50), inputs(50)])
    model = NewelRegressor(max_units=1).fit(x, np.tanh(x[:, 0] / 25 - 1))
    assert model.feature_importances_[0] > 0.99


@pytest.mark.parametrize("labels", [["no", "yes"], [10, -3, 2], [f'a,"{k}\n' for k in range(12)]])
def test_classifier_keeps_any_labels(labels: list[Any]) -> None:
    numbers = np.arange(20 * len(labels)) % len(labels)
    x, y = (
        np.exp(2j * np.pi * numbers / len(labels))[:, None] + inputs(len(numbers))[:, :1] / 20,
        np.array(labels)[numbers],
    )
    model = NewelClassifier(method="instant").fit(x, y)
    np.testing.assert_array_equal(model.predict(x), y, strict=True)
    scores = model.decision_function(x)
    best = scores > 0 if len(labels) == 2 else scores.argmax(axis=1)
    np.testing.assert_array_equal(model.classes_[best.astype(int)], y)


def test_classifier_in_a_pipeline() -> None:
    x = inputs(120)
    pipeline = make_pipeline(StandardScaler(), NewelClassifier(max_units=2))
    assert cross_val_score(pipeline, x, x[:, 0] > x[:, 1], cv=2, scoring="roc_auc").min() > 0.98


def test_a_model_survives_pickling_and_saving(command: str, tmp_path: Path) -> None:
    frame = pd.DataFrame(inputs(30), columns=["I", "Q"])
    model = NewelRegressor(units=1).fit(frame, curve(frame.to_numpy()))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(frame), model.predict(frame))
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["Q", "I"]])
    model.save(tmp_path / "model.json")
    assert "Fitted by race to 30 rows" in subprocess.check_output([command, "show", tmp_path / "model.json"], text=True)


def test_missing_inputs_are_filled_from_the_others() -> None:
    x = inputs(200)
    gappy = np.column_stack([x, x.sum(axis=1)])
    gappy[::3, 0] = np.nan
    model = NewelRegressor(max_units=2).fit(gappy[:150], curve(x[:150]))
    assert model.score(gappy[150:], curve(x[150:])) > 0.999
    with pytest.raises(ValueError, match="had none in training"):
        model.predict([[0, np.nan, 0]])


def test_faults_are_named(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    x = inputs(30)
    with pytest.raises(ValueError, match='unknown unit "relu"'):
        NewelRegressor(unit="relu").fit(x, curve(x))
    with pytest.raises(ValueError, match="NaN"):
        NewelRegressor().fit(x, curve(x) + complex(0, np.nan))
    monkeypatch.setenv("NEWEL", str(tmp_path / "absent"))
    with pytest.raises(FileNotFoundError, match="set NEWEL"):
        NewelRegressor().fit(x, curve(x))
