import json
import os
import pickle
import runpy
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from samples import curve, inputs, specimens

from newel import ExtrapolationWarning, NewelClassifier, NewelRegressor, NewelSignalRegressor, _model, load

ROOT = Path(__file__).parents[2]
SAVED = ROOT / "testdata" / "saved"


@pytest.fixture(scope="module")
def regressor() -> NewelRegressor:
    return NewelRegressor(max_units=3, unit="tanh").fit(*specimens())


@pytest.fixture(params=["in the process", "by the command"])
def either_way(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    if request.param == "by the command":
        monkeypatch.setattr(_model, "_MOST_WORK_IN_PROCESS", -1)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.json")), ids=lambda path: path.stem)
def test_saved_models_predict_as_they_did(path: Path, either_way: None) -> None:
    model = load(path)
    is_signal = isinstance(model, NewelSignalRegressor)
    own = path.with_suffix(".inputs.csv")
    shared = SAVED / ("signal.csv" if is_signal else "v2-table.csv" if "v2-" in path.name else "table.csv")
    X = pd.read_csv(own if own.exists() else shared)
    then = pd.read_csv(path.with_suffix(".csv"))
    if isinstance(model, NewelClassifier):
        assert model.predict(X).tolist() == then.iloc[:, 0].tolist()
        if then.shape[1] > 1:
            np.testing.assert_allclose(model.predict_proba(X), then[["score_" + c for c in model.classes_]], atol=1e-9)
        return
    want = then.map(complex).to_numpy()
    now = model.predict(X).reshape(len(X), -1)
    if "intervals" in path.name:
        ends = np.stack(model.predict_interval(X, 0.9), axis=-1).reshape(len(X), -1)
        now = np.column_stack([now, ends[:, ends.any(axis=0)]])
    elif now.shape != want.shape:
        now = now.view(float)
    np.testing.assert_allclose(now, want, rtol=1e-9, atol=1e-9)


def test_a_loaded_model_scores_the_pair_that_it_was_fitted_to(tmp_path: Path) -> None:
    X = np.random.default_rng(0).normal(size=(40, 2))
    y = pd.DataFrame({"z_re": X[:, 0] + np.sin(3 * X[:, 1]), "z_im": X[:, 0] - X[:, 1]})
    fitted = NewelRegressor(units=0).fit(X, y)
    fitted.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").score(X, y[["z_im", "z_re"]]) == pytest.approx(fitted.score(X, y))
    with pytest.raises(ValueError, match="y has 40 columns"):
        fitted.score(X, y.to_numpy().T)


def test_small_calls_start_no_process(regressor: NewelRegressor, monkeypatch: pytest.MonkeyPatch) -> None:
    X, _ = specimens()
    with monkeypatch.context() as patch:
        patch.setattr(_model, "_MOST_WORK_IN_PROCESS", -1)
        want, (low, high) = regressor.predict(X), regressor.predict_interval(X)
    regressor.predict(X[:1])
    monkeypatch.setenv("NEWEL", "absent")
    np.testing.assert_allclose([regressor.predict(X[row : row + 1])[0] for row in range(len(X))], want, atol=1e-9)
    np.testing.assert_allclose(regressor.predict_interval(X), (low, high), atol=1e-9)
    with pytest.raises(FileNotFoundError):
        regressor.predict(X.iloc[np.zeros(200_000, dtype=int)])


def test_unusual_rows_are_treated_alike(regressor: NewelRegressor, either_way: None) -> None:
    X = specimens()[0][:4]
    with warnings.catch_warnings(action="error"):
        np.testing.assert_allclose(
            regressor.predict(X.assign(metal="Steel")), regressor.predict(X.assign(metal="steel"))
        )
    with pytest.warns(ExtrapolationWarning, match="^2 of 4 rows have an input outside its training range$"):
        regressor.predict(X.assign(**{"load, kN": [0, 5, -5, 0]}))
    for value, fault in [
        (np.inf, "infinite"),
        (np.nan, "had none in training"),
        (1j, "be real"),
        ("a", "hold numbers"),
    ]:
        for call in regressor.predict, regressor.predict_interval, regressor.jacobian:
            with pytest.raises(ValueError, match=fault):
                call(X.assign(**{"load, kN": value}))
    with pytest.raises(ValueError, match="0.9999"):
        regressor.predict_interval(X, 0.9999)


def test_intervals_are_as_wide_as_the_noise() -> None:
    x, new = inputs(300), inputs(20, 1) / 2
    noise = np.random.default_rng(1).normal(0, 0.1, len(x))
    low, high = NewelRegressor(max_units=1).fit(x, curve(x) + noise).predict_interval(new, 0.8)
    np.testing.assert_allclose((high - low) / 2, np.quantile(abs(noise), 0.8), rtol=0.05)
    np.testing.assert_allclose((high + low) / 2, curve(new), atol=0.03)


def test_jacobians_match_differences() -> None:
    x = inputs(80)
    z = x + 1j * inputs(80, 1)
    two = NewelRegressor(units=1).fit(x, np.column_stack([curve(x), x[:, 1]]))
    holomorphic = NewelRegressor(units=1).fit(z, curve(z / 2))
    classifier = NewelClassifier(units=1).fit(x, np.array([2, 10, 1])[np.digitize(x.sum(axis=1), [-0.4, 0.4])])
    cases: list[tuple[Any, ...]] = [
        (two, two.predict, x[:5], np.eye(2)),
        (holomorphic, holomorphic.predict, z[:5], np.kron(np.eye(2), [[1], [1j]])),
        (classifier, classifier.predict_proba, x[:5], np.eye(2)),
    ]
    for model, function, at, steps in cases:
        want = np.stack([(function(at + step) - function(at - step)) / 2e-6 for step in 1e-6 * steps], axis=-1)
        np.testing.assert_allclose(model.jacobian(at), want, atol=1e-5, strict=True)


def test_another_stair_is_used_saved_and_exported(regressor: NewelRegressor, tmp_path: Path) -> None:
    X, y = specimens()
    chosen = regressor.predict(X)
    linear = regressor.with_units(0)
    assert np.mean((linear.predict(X) - y) ** 2) == pytest.approx(regressor.summary_["stairs"][0]["train_mse"])
    assert linear.summary_["units"] == 0 < regressor.summary_["units"]
    assert not hasattr(linear, "feature_importances_")
    np.testing.assert_array_equal(regressor.predict(X), chosen)

    linear.save(tmp_path / "linear.json")
    linear.export(tmp_path / "linear.py")
    exported = runpy.run_path(str(tmp_path / "linear.py"))
    np.testing.assert_allclose(exported["predict"](X), linear.predict(X))
    np.testing.assert_array_equal(load(tmp_path / "linear.json").predict(X), linear.predict(X))
    with pytest.raises(ValueError, match="no stair of 99 units"):
        regressor.with_units(99)


def test_saving_leaves_a_pipe_and_a_link_as_they_are(regressor: NewelRegressor, tmp_path: Path) -> None:
    (tmp_path / "link").symlink_to("model.json")
    regressor.save(tmp_path / "link")
    assert (tmp_path / "model.json").read_bytes() == regressor.model_
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        regressor.save(tmp_path / "pipe")
        assert pipe.read() == regressor.model_
    assert len(list(tmp_path.iterdir())) == 3


def test_reports(regressor: NewelRegressor, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    X, y = specimens()
    report = regressor.report(X, y, "test.html")
    assert "strain" in report.html == Path("test.html").read_text("utf-8")
    regressor.evaluate(X, y, report="eval.html")
    assert Path("eval.html").read_text("utf-8") == report.html
    NewelRegressor(units=0).fit(X, y, report="fit.html")
    assert "°C" in Path("fit.html").read_text("utf-8")


def test_a_pickle_works_in_another_process(regressor: NewelRegressor) -> None:
    X, _ = specimens()
    want = regressor.predict(X)
    program = "import pickle, sys; model, X = pickle.load(sys.stdin.buffer); print(*model.predict(X))"
    printed = subprocess.check_output(
        [sys.executable, "-c", program], input=pickle.dumps((regressor, X)), cwd=ROOT / "python"
    )
    np.testing.assert_array_equal(np.array(printed.split(), dtype=float), want)


@pytest.mark.parametrize("text", ['"""', "'''", '"]', "\\", "\r", "\0", "\f", "\u2028", "coding: utf-7"])
def test_a_files_text_stays_text(text: str, tmp_path: Path) -> None:
    name = f"a{text}\nraise SystemExit\n#{text}b"
    X = pd.DataFrame({"INPUT": inputs(40)[:, 0], "metal": ["LEVEL", "zinc"] * 20})
    model = NewelClassifier(units=0).fit(X, pd.Series(np.where(X.INPUT > 0, "LABEL", "no"), name="TARGET"))
    file = model.model_.decode()
    for word in "INPUT", "LEVEL", "LABEL", "TARGET", model.summary_["reason"], model.summary_["held_out_by"]:
        file = file.replace(json.dumps(word), json.dumps(word + name))
    (tmp_path / "model.json").write_text(file, "utf-8")

    renamed = X.rename(columns={"INPUT": "INPUT" + name}).replace("LEVEL", "LEVEL" + name)
    want = ["LABEL" + name if label == "LABEL" else label for label in model.predict(X)]
    assert load(tmp_path / "model.json").predict(renamed).tolist() == want


@pytest.mark.parametrize("damage", [lambda file: file[:200], lambda file: file.replace(b'"tanh"', b'"exit()"')])
def test_a_damaged_file_is_refused(regressor: NewelRegressor, damage: Any, tmp_path: Path) -> None:
    (tmp_path / "damaged.json").write_bytes(damage(regressor.model_))
    with pytest.raises(ValueError, match="damaged.json: "):
        load(tmp_path / "damaged.json")


def test_a_frequency_response_is_made_passive(tmp_path: Path) -> None:
    def reflection(hertz: Any) -> Any:
        s = 2j * np.pi * hertz
        impedance = 5 + 1e-8 * s + 1 / (1e-12 * s)
        return (impedance - 50) / (impedance + 50)

    X = pd.DataFrame({"frequency": np.linspace(1e8, 4e9, 100)})
    y = reflection(X.frequency).rename("S11")
    model = NewelRegressor(unit="pole", passive=True).fit(X, y)
    assert model.summary_["passive"]
    between = X[:-1] + 2e7
    hertz = between.frequency.to_numpy()
    np.testing.assert_allclose(model.predict(between), reflection(hertz), atol=1e-3)
    slopes = (reflection(hertz + 100) - reflection(hertz - 100)) / 200
    np.testing.assert_allclose(model.jacobian(between)[:, 0], slopes, rtol=0.01)
    model.export(tmp_path / "circuit.cir", to="spice")
    assert ".subckt" in (tmp_path / "circuit.cir").read_text().lower()


def test_a_calibration_is_within_its_limit_and_has_a_formula(tmp_path: Path) -> None:
    x = np.linspace(1, 3, 41)
    model = NewelRegressor(max_error="0.1%").fit(pd.DataFrame({"volts": x}), pd.Series(2 + x**2, name="kelvin"))
    np.testing.assert_allclose(model.predict(pd.DataFrame({"volts": x})), 2 + x**2, rtol=1e-3)
    assert "kelvin = " in model.formula()
    assert "volts" in model.formula()
    model.export(tmp_path / "model.xlsx")
    assert list(pd.read_excel(tmp_path / "model.xlsx").columns) == ["volts", "kelvin"]
