import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from samples import curve, inputs
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from newel import NewelClassifier, NewelRegressor, NewelWarning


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


@parametrize_with_checks(  # type: ignore[untyped-decorator]
    [NewelRegressor(max_units=2), NewelClassifier(max_units=2)],
    expected_failed_checks=lambda _: {
        "check_complex_data": "complex data is fitted",
        "check_sample_weight_equivalence_on_dense_data": "a weighted row is held out whole, and repeats are not",
    },
)
def test_scikit_learns_checks(estimator: Any, check: Any) -> None:
    check(estimator)


@pytest.mark.parametrize("estimator", [NewelRegressor(units=0), NewelClassifier(units=0)])
def test_scikit_learns_check_of_names(estimator: Any) -> None:
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_weights_give_weighted_least_squares() -> None:
    x = inputs(60)
    y = x[:, 0] ** 2 + x[:, 1]
    weights = np.exp(3 * x[:, 0])
    model = NewelRegressor(method="instant", units=0, ridge=0).fit(x, y, sample_weight=weights)
    design = np.column_stack([np.ones(60), x])
    root = np.sqrt(weights)
    want = design @ np.linalg.lstsq(design * root[:, None], y * root)[0]
    np.testing.assert_allclose(model.predict(x), want, atol=1e-8)
    assert model.evaluate(x, y, weights)["mse"] == pytest.approx(np.average((y - want) ** 2, weights=weights))


def test_a_class_of_no_weight_keeps_its_column() -> None:
    x = inputs(90)
    y = np.digitize(x[:, 0], [-0.3, 0.3])
    model = NewelClassifier(units=0).fit(x, y, sample_weight=y != 1)
    assert model.predict_proba(x).any(axis=0).tolist() == [True, False, True]
    np.testing.assert_array_equal(model.predict(x)[y != 1], y[y != 1])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ({"groups": np.arange(60) // 6}, "10 groups"),
        ({"groups": [f"lot {row % 7}" for row in range(60)]}, "7 groups"),
        ({"order": np.datetime64("2024-01-01") + np.arange(60)[::-1]}, "stretches of time"),
        ({"X_val": inputs(25, 1), "y_val": curve(inputs(25, 1))}, "validation"),
    ],
)
def test_rows_are_held_out_as_asked(rows: dict[str, Any], words: str) -> None:
    model = NewelRegressor(max_units=1).fit(inputs(60), curve(inputs(60)), **rows)
    assert words in model.summary_["held_out_by"]
    assert [column["name"] for column in model.summary_["inputs"]] == ["col1", "col2"]


def test_log_takes_places_and_the_target() -> None:
    x = np.exp(inputs(40))
    y = x[:, 1] ** 3
    model = NewelRegressor(log=[1, "y"], units=0).fit(x, y)
    np.testing.assert_allclose(model.predict(x), y, rtol=1e-4)
    with pytest.raises(ValueError, match="places in X from 0 to 1, not 2"):
        NewelRegressor(log=[2]).fit(x, y)


def test_random_state() -> None:
    def fitted(random_state: Any) -> bytes:
        model = NewelRegressor(method="instant", units=3, random_state=random_state)
        return model.fit(inputs(30), curve(inputs(30))).model_

    shared = np.random.RandomState(1)
    assert fitted(np.random.RandomState(1)) == fitted(shared) != fitted(shared)
    assert fitted(None) == fitted(0) != fitted(7) == fitted(np.int64(7))
    with pytest.raises(ValueError, match="cannot be used to seed"):
        fitted("seven")


def test_notes_are_warnings_in_pythons_words() -> None:
    x = inputs(80)
    y = curve(x) + np.random.default_rng(1).normal(0, 0.01, 80)
    y[3] = 50
    with pytest.warns(NewelWarning, match="add settings={'wild': 'keep'} to") as caught:
        NewelRegressor(max_units=2).fit(x, y)
    assert caught[0].filename == __file__

    x[:5, 0] = -9999
    with pytest.raises(ValueError, match=r"replace\(-9999, nan\).* not_missing=\[-9999\]"):
        NewelRegressor().fit(x, x[:, 1])


@pytest.mark.parametrize("method", [None, "instant"])
def test_an_ordinary_fit_is_quiet(method: str | None, capsys: pytest.CaptureFixture[str]) -> None:
    x = inputs(80)
    y = x[:, 0] + np.random.default_rng(1).normal(0, 0.1, 80)
    with warnings.catch_warnings(action="error"):
        model = NewelRegressor(method=method, max_units=4).fit(x, y)
    assert model.notes_
    assert capsys.readouterr().out == ""
    model.set_params(verbose=True).fit(x, y)
    assert "Read 80 rows" in capsys.readouterr().out


def test_a_failed_fit_leaves_no_model() -> None:
    model = NewelRegressor(units=0).fit(inputs(30), curve(inputs(30)))
    with pytest.raises(ValueError, match="inconsistent numbers"):
        model.fit(inputs(30)[:, :1], np.zeros(29))
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(inputs(30)[:, :1])
