"""The estimators. They check arrays and pass on options; newel does all the fitting."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from newel import _command


class _Newel(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        method: str | None = None,
        unit: str | None = None,
        units: int | None = None,
        max_units: int | None = None,
        max_params: int | None = None,
        ensemble: int | None = None,
        ridge: float | None = None,
        max_seconds: float | None = None,
        settings: dict[str, Any] | None = None,
        not_missing: Sequence[float] | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        """Each parameter is an option of `newel fit`. None leaves the choice to newel."""
        self.method = method
        self.unit = unit
        self.units = units
        self.max_units = max_units
        self.max_params = max_params
        self.ensemble = ensemble
        self.ridge = ridge
        self.max_seconds = max_seconds
        self.settings = settings
        self.not_missing = not_missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, for `newel export` and the other commands."""
        check_is_fitted(self)
        Path(path).write_bytes(self.model_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: ArrayLike, y: NDArray[Any], *flags: str) -> None:
        x = self._inputs(X, reset=True)
        check_consistent_length(x, y)
        options = {
            "method": self.method,
            "unit": self.unit,
            "units": self.units,
            "max-units": self.max_units,
            "max-params": self.max_params,
            "ensemble": self.ensemble,
            "ridge": self.ridge,
            "time": None if self.max_seconds is None else f"{self.max_seconds:f}s",
            "seed": self.random_state,
        }
        given = [f"--{name}={value}" for name, value in options.items() if value is not None]
        given += [f"--set={key}={value}" for key, value in (self.settings or {}).items()]
        given += [f"--not-missing={value}" for value in self.not_missing or ()]
        self.model_, self.summary_ = _command.fit(x, y, [*flags, *given, *self._threads()])
        self.feature_importances_ = np.array([column.get("importance", 0.0) for column in self.summary_["inputs"]])

    def _predict(self, X: ArrayLike, *flags: str) -> NDArray[Any]:
        check_is_fitted(self)
        return _command.predict(self.model_, self._inputs(X, reset=False), [*flags, *self._threads()])

    def _threads(self) -> list[str]:
        return [] if self.n_jobs is None else [f"--threads={effective_n_jobs(self.n_jobs)}"]

    def _inputs(self, X: ArrayLike, *, reset: bool) -> NDArray[Any]:
        x = _numbers(X, input_name="X", ensure_all_finite="allow-nan", ensure_min_samples=2 if reset else 1)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return x


class NewelRegressor(RegressorMixin, _Newel):  # type: ignore[misc]
    """A small neural network for one target or several, real or complex, that needs no tuning."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow a staircase of networks, and choose a size."""
        if y is None:
            raise ValueError("NewelRegressor requires y to be passed, but the target y is None")
        targets = _numbers(y, input_name="y", ensure_2d=False)
        self._fit(X, targets)
        self._target_shape = targets.shape[1:]
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return predictions in the shape of the y that was fitted."""
        return self._predict(X).reshape(-1, *self._target_shape)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², averaged over the targets. A complex target's errors and variance are those of both parts."""
        predicted = self._predict(X)
        actual = np.asarray(y).reshape(predicted.shape)
        scores = [
            r2_score(_parts(a), _parts(p), sample_weight=sample_weight, multioutput="variance_weighted")
            for a, p in zip(actual.T, predicted.T, strict=True)
        ]
        return float(np.mean(scores))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class NewelClassifier(ClassifierMixin, _Newel):  # type: ignore[misc]
    """A small neural network that labels real or complex rows, and needs no tuning."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow a staircase of networks, and choose a size."""
        labels = check_array(column_or_1d(y, warn=True), dtype=None, ensure_2d=False, input_name="y")
        check_classification_targets(labels)
        classes, numbers = np.unique(labels, return_inverse=True)
        self._fit(X, numbers, "--classify")
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the label with the highest score."""
        numbers = self._predict(X)[:, 0].astype(int)
        labels: NDArray[Any] = self.classes_[numbers]
        return labels

    def predict_proba(self, X: ArrayLike) -> NDArray[Any]:
        """Return each class's probability."""
        return self._predict(X, "--scores")[:, 1:]

    def decision_function(self, X: ArrayLike) -> NDArray[Any]:
        """Return each class's probability or, with two classes, the second's less the first's."""
        scores = self.predict_proba(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores


def _numbers(values: Any, **options: Any) -> NDArray[Any]:
    """Check an array as scikit-learn does, but let it be complex."""
    array = np.asarray(values)
    parts = (array.real, array.imag) if np.iscomplexobj(array) else (values,)
    checked: list[NDArray[Any]] = [check_array(part, dtype=np.float64, **options) for part in parts]
    return checked[0] if len(checked) == 1 else checked[0] + 1j * checked[1]


def _parts(z: NDArray[Any]) -> NDArray[Any]:
    return np.column_stack([z.real, z.imag])
