import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import curve, inputs, specimens

from newel import NewelClassifier, NewelRegressor, NewelWarning, load


def test_a_frame_gives_the_model_that_its_file_would(command: str, tmp_path: Path) -> None:
    X, y = specimens()
    model = NewelRegressor(max_units=2).fit(X, y)
    assert model.score(X, y) > 0.99

    X.assign(coated=X.coated.astype(int), strain=y).to_csv(tmp_path / "data.csv", index=False)
    flags = ["--max-units=2", "--inputs=1,2,3,4,5,6", "--categories=grade"]
    subprocess.run([command, "fit", "data.csv", *flags], cwd=tmp_path, check=True)
    want = json.loads((tmp_path / "data.json").read_bytes())
    assert want["schema"]["columns"].pop() == "strain"
    assert json.loads(model.model_) == want


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_frames_are_read_alike(convert: Any) -> None:
    X, y = specimens()
    X["grade"] = X.grade.cat.rename_categories(str)
    model = NewelRegressor(units=0).fit(X, y)
    assert NewelRegressor(units=0).fit(convert(X), y).model_ == model.model_
    np.testing.assert_array_equal(model.predict(convert(X[:3])), model.predict(X[:3]))


def test_swapped_columns_never_go_by_position(command: str, tmp_path: Path) -> None:
    frame = pd.DataFrame(inputs(30), columns=["a", "b"])
    model = NewelRegressor(units=1).fit(frame, curve(frame.to_numpy()))
    want = model.predict(frame)
    swapped = frame[["b", "a"]].assign(other="text")
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a"]])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(frame.to_numpy())

    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    np.testing.assert_allclose(loaded.predict(swapped), want)
    np.testing.assert_allclose(loaded.jacobian(swapped), model.jacobian(frame)[:, ::-1])
    with pytest.raises(ValueError, match="no column 'a'"):
        loaded.predict(swapped.drop(columns="a"))
    swapped.to_csv(tmp_path / "swapped.csv", index=False)
    printed = subprocess.check_output([command, "predict", "model.json", "swapped.csv"], cwd=tmp_path, text=True)
    np.testing.assert_allclose(np.array(printed.split()[1:], dtype=float), want)


def test_any_names_are_kept() -> None:
    names = ["2", "1", "file", "y", "groups", "a,b", r"\alpha", 'it\'s "µ"', "m/s", "two\nlines", "--json", "id"]
    x = np.random.default_rng(0).normal(size=(60, len(names)))
    frame = pd.DataFrame(x, columns=names)
    y = x @ np.arange(len(names))
    model = NewelRegressor(method="instant", units=0).fit(frame, y, groups=np.arange(60) // 3)
    assert [column["name"] for column in model.summary_["inputs"]] == names
    np.testing.assert_allclose(model.predict(frame), y, atol=1e-4)
    assert model.evaluate(frame, y)["rmse"] < 1e-4
    with pytest.raises(ValueError, match="more than one column named 'a'"):
        model.fit(pd.DataFrame(x[:, :2], columns=["a", "a "]), y)


def test_paired_columns_come_back_as_they_were_given() -> None:
    X = pd.DataFrame(np.column_stack([inputs(80), inputs(80, 1)[:, 0]]), columns=["z_im", "bias", "z_re"])
    w = (2 + 1j) * (X.z_re + 1j * X.z_im)
    y = pd.DataFrame({"w_im": w.to_numpy().imag, "heat": 3 * X.bias, "w_re": w.to_numpy().real})
    y += np.random.default_rng(2).normal(0, 0.01, y.shape)
    model = NewelRegressor(units=0).fit(X, y)
    assert [target["kind"] for target in model.summary_["targets"]] == ["real", "complex"]
    np.testing.assert_allclose(model.predict(X), y.to_numpy(), atol=0.05, strict=True)
    np.testing.assert_allclose(model.jacobian(X[:1])[0], [[2, 0, 1], [0, 3, 0], [-1, 0, 2]], atol=0.02)
    low, high = model.predict_interval(X, 0.9)
    assert ((low < y) & (y < high)).mean().min() > 0.8
    assert (high - low).max() < 0.1
    assert model.feature_importances_.shape == (3,)
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_lists_may_hold_text_and_codes_may_be_categories() -> None:
    rows: Any = [[row / 30, " " + "ab"[row % 2], row % 3] for row in range(30)]
    y = [x + (level == " a") + (code == 1) for x, level, code in rows]
    model = NewelRegressor(units=0, categories=[2]).fit(rows, y)
    assert [column["kind"] for column in model.summary_["inputs"]] == ["real", "text", "text"]
    new: Any = [[0.5, " a", 1.0]]
    assert model.predict(new) == pytest.approx(2.5, abs=0.01)


def test_a_few_rows_keep_their_codes() -> None:
    X = pd.DataFrame({"x": inputs(40)[:, 0], "serial": pd.Categorical([2**60 + 1, 2**60 + 2] * 20)})
    model = NewelRegressor(units=0).fit(X, [0, 1] * 20)
    assert model.predict(X[:2]) == pytest.approx([0, 1], abs=0.01)
    assert model.predict(X[1:2]) == pytest.approx([1], abs=0.01)


def test_a_masked_value_is_a_gap() -> None:
    x = inputs(40)
    masked = NewelRegressor(units=0).fit(np.ma.masked_greater(x, 0.8), curve(x))
    assert masked.model_ == NewelRegressor(units=0).fit(np.where(x > 0.8, np.nan, x), curve(x)).model_


def test_an_unseen_level_is_an_average_one() -> None:
    model = NewelRegressor(units=0).fit([["a"], ["b"]] * 15, [1, 3] * 15)
    with pytest.warns(NewelWarning, match="not in the training data"):
        assert model.predict([["c"]]) == pytest.approx(2, abs=0.01)
    with pytest.raises(ValueError, match="'c' was not in the training data"):
        model.jacobian([["c"]])


@pytest.mark.parametrize(
    ("text", "doubt"),
    [(["1.5", "2.5", "?"] * 10, "mostly numbers"), ([f"part {row}" for row in range(30)], "differs on most rows")],
)
def test_doubtful_categories_get_a_warning(text: list[str], doubt: str) -> None:
    X = pd.DataFrame({"x": inputs(30)[:, 0], "text": text})
    with pytest.warns(NewelWarning, match=doubt):
        NewelRegressor(units=0).fit(X, X.x)


@pytest.mark.parametrize("labels", [["b", "a"], [10, 9], [True, False]])
def test_labels_survive_saving(labels: list[Any], tmp_path: Path) -> None:
    x = inputs(60)
    y = np.where(x[:, 0] > 0, *labels)
    model = NewelClassifier(units=0).fit(x, y)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.classes_.tolist() == sorted(labels)
    np.testing.assert_array_equal(loaded.predict_proba(x), model.predict_proba(x))
    assert loaded.evaluate(x, y)["accuracy"] == loaded.score(x, y) > 0.9


def test_labels_that_differ_only_in_spaces_stay_apart() -> None:
    x = inputs(90)
    y = np.array(["", "a", "a "])[np.digitize(x[:, 0], [-0.3, 0.3])]
    assert NewelClassifier(units=0).fit(x, y).score(x, y) > 0.9


@pytest.mark.parametrize("text", [True, False])
def test_one_row_of_a_frame_is_predicted_as_among_many(text: bool) -> None:
    random = np.random.default_rng(0)
    X = pd.DataFrame({f"x{i}": random.normal(size=300) for i in range(70)} | {"whole": random.integers(9, size=300)})
    X.loc[::7, "x1"] = np.nan
    if text:
        X["metal"] = random.choice(["steel", "brass"], 300)
    model = NewelRegressor(method="instant", units=0).fit(X, X["x0"] + X["whole"])
    together = model.predict(X)
    for rows in slice(0, 1), slice(1, 2), slice(0, 100):
        assert model.predict(X[rows]) == pytest.approx(together[rows], abs=1e-9)
