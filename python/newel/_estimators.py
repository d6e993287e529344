"""The estimators for tables and for signals."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from newel import _columns, _command
from newel._base import Estimator, FilePath, row_values
from newel._columns import Column
from newel._model import Field, Model


class _TableEstimator(Estimator):
    def __init__(
        self,
        *,
        method: str | None = None,
        unit: str | None = None,
        units: int | None = None,
        max_units: int | None = None,
        max_params: int | None = None,
        max_error: float | str | None = None,
        max_seconds: float | None = None,
        ensemble: int | None = None,
        ridge: float | None = None,
        no_scale: bool = False,
        passive: bool = False,
        log: Sequence[str | int] | None = None,
        categories: Sequence[str | int] | None = None,
        not_missing: Sequence[float] | None = None,
        settings: dict[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        """Each parameter is an option of `newel fit`. None leaves the choice to Newel."""
        self.method = method
        self.unit = unit
        self.units = units
        self.max_units = max_units
        self.max_params = max_params
        self.max_error = max_error
        self.max_seconds = max_seconds
        self.ensemble = ensemble
        self.ridge = ridge
        self.no_scale = no_scale
        self.passive = passive
        self.log = log
        self.categories = categories
        self.not_missing = not_missing
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        order: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        report: FilePath | None = None,
    ) -> Self:
        """Grow a staircase of networks, and choose a size.

        Rows with the same value in groups are held out together. With a time for each row in order, they are held out
        in stretches of time. X_val and y_val choose the size in place of held-out rows. report is a page to write.
        """
        names = self._start_fit(X, y)
        inputs = self._typed(X, dict(zip(names, _columns.split(X), strict=True)))
        targets = self._learn_targets(y, names)
        first = inputs[names[0]]
        check_consistent_length(first, *targets.values())
        if len(first) == 1:
            raise ValueError("X has 1 sample, and a fit needs at least 2")

        roles = {}
        for option, name, values in [
            ("weights", "sample_weight", sample_weight),
            ("group", "groups", groups),
            ("order", "order", order),
        ]:
            if values is not None:
                roles[option] = _columns.unused(name, [*inputs, *targets])
                inputs[roles[option]] = row_values(values, name, first)
        if "weights" in roles and not inputs[roles["weights"]].any():
            raise ValueError("every sample_weight is zero")

        categories = self._category_names(X, names)
        self._fit(
            names,
            {"X": inputs, "y": targets} | self._later_files("_val", X_val, y_val, names),
            report,
            method=self.method,
            max_error=self.max_error,
            ensemble=self.ensemble,
            ridge=self.ridge,
            no_scale=bool(self.no_scale),
            passive=bool(self.passive),
            classify=isinstance(self, NewelClassifier),
            log=_columns.as_list_items(_chosen(self.log, names, "log")),
            categories=_columns.as_list_items(categories),
            **roles,
        )
        for field in self._model.inputs:
            if field.name not in categories:
                _doubt_category(field, len(first))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn_targets(self, y: ArrayLike, inputs: list[str]) -> dict[str, Column]:
        raise NotImplementedError

    def _category_names(self, X: Any, names: list[str]) -> list[str]:
        return [names[place] for place in _columns.categorical(X)] + _chosen(self.categories, names, "categories")

    def _typed(self, X: Any, columns: dict[str, Column]) -> dict[str, Column]:
        categories = self._category_names(X, list(columns))
        typed = {}
        for name, column in columns.items():
            if name in categories:
                typed[name] = _columns.texts(column)
            else:
                typed[name] = _columns.infer(column)
        return typed

    def _slopes(self, X: ArrayLike) -> NDArray[Any]:
        names, columns = self._named_columns(X)
        model = self._model
        return model.jacobian(model.gather(names, columns), list(filter(model.reads, names)))


class _Regression(RegressorMixin, Estimator):  # type: ignore[misc]
    """What the regressors of tables and of signals share."""

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return predictions in the shape of the y that was fitted."""
        inputs = self._inputs(X)
        return self._like_y(self._model.predict(inputs, self._threads()))

    def predict_interval(self, X: ArrayLike, probability: float = 0.95) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the low and the high ends of intervals that hold the true values with that probability.

        For a complex target they are 0 and the radius of a disc about the prediction.
        """
        if not 0 < probability < 1:
            raise ValueError(f"the probability should be between 0 and 1, not {probability}")
        inputs = self._inputs(X)
        low, high = self._model.interval(inputs, probability, self._threads())
        if self._parts:
            # The square around a disc holds each part.
            centres = self._model.predict(inputs, self._threads())
            corners = high * (1 + 1j)
            paired = [len(target.parts) == 2 for target in self._model.targets]
            low, high = np.where(paired, centres - corners, low), np.where(paired, centres + corners, high)
        return self._like_y(low), self._like_y(high)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _learn_targets(self, y: ArrayLike, inputs: list[str]) -> dict[str, Column]:
        shape = np.shape(y) if hasattr(y, "shape") else np.asarray(y).shape
        self._target_shape = shape[1:]
        self._target_names = _target_names(y, len(_columns.split(y, vector=True)), inputs)
        return self._targets(y)

    def _targets(self, y: ArrayLike) -> dict[str, Column]:
        columns = [_columns.numbers(column) for column in _columns.split(y, vector=True)]
        for column in columns:
            assert_all_finite(abs(column), input_name="y")
        given = _columns.names_of(y)
        if given is not None:
            return dict(zip(_columns.spell_names(given, "y"), columns, strict=True))
        names = self._target_names if len(columns) == len(self._target_names) else _columns.default_names(len(columns))
        return dict(zip(names, columns, strict=True))

    def _take(self, file: bytes, summary: dict[str, Any]) -> None:
        super()._take(file, summary)
        # Where the command joined two of y's columns, each of y's is a part of a target.
        self._parts: list[tuple[int, int | None]] = []
        targets = self._model.targets
        if len(targets) < len(self._target_names):
            places: dict[str, tuple[int, int | None]] = {}
            for t, target in enumerate(targets):
                places |= {part: (t, i if len(target.parts) == 2 else None) for i, part in enumerate(target.parts)}
            self._parts = [places[name] for name in self._target_names]

    def _adopt(self, model: Model, summary: dict[str, Any]) -> None:
        super()._adopt(model, summary)
        self._target_names = [target.name for target in model.targets]
        self._target_shape = () if len(model.targets) == 1 else (len(model.targets),)
        self._parts = []

    def _like_y(self, values: NDArray[Any]) -> NDArray[Any]:
        """Turn axis 1 from the model's targets into y's columns."""
        if self._parts:
            planes = {None: values, 0: values.real, 1: values.imag}
            values = np.stack([planes[part][:, t] for t, part in self._parts], axis=1)
            if all(target.kind == "real" or len(target.parts) == 2 for target in self._model.targets):
                values = values.real
        return values.reshape(len(values), *self._target_shape, *values.shape[2:])


class NewelRegressor(_Regression, _TableEstimator):
    """A small neural network for one target or several, real or complex, that needs no tuning."""

    def jacobian(self, X: ArrayLike) -> NDArray[Any]:
        """Return the derivative of each prediction by X's columns, along a new last axis.

        A complex column has two places there, for its real and its imaginary part.
        """
        return self._like_y(self._slopes(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², averaged over the targets. A complex target's errors and variance are those of both parts."""
        predicted = self.predict(X)
        actual = self._targets(y)
        columns = list(predicted.reshape(len(predicted), -1).T)
        if len(actual) != len(columns):
            columns = self._paired_columns(columns, list(actual))
        scores = [
            r2_score(_parts(a), _parts(p), sample_weight=sample_weight, multioutput="variance_weighted")
            for a, p in zip(actual.values(), columns, strict=True)
        ]
        return float(np.mean(scores))

    def _paired_columns(self, predicted: list[Column], names: list[str]) -> list[Column]:
        """Return the named parts of the targets. A loaded model predicts one complex column for a pair in its y."""
        parts: dict[str, Column] = {}
        for target, column in zip(self._model.targets, predicted, strict=False):
            parts |= zip(target.parts, [column.real, column.imag] if len(target.parts) == 2 else [column], strict=True)
        if self._parts or set(names) != set(parts):
            raise ValueError(f"y has {len(names)} columns, but the model predicts {self._target_names}")
        return [parts[name] for name in names]


class NewelClassifier(ClassifierMixin, _TableEstimator):  # type: ignore[misc]
    """A small neural network that labels real or complex rows, and needs no tuning."""

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the most probable label."""
        inputs = self._inputs(X)
        winners = self._model.scores(inputs, self._threads()).argmax(axis=1)
        return np.asarray(self.classes_[self._class_places[winners]])

    def predict_proba(self, X: ArrayLike) -> NDArray[Any]:
        """Return each class's probability, in the order of classes_."""
        inputs = self._inputs(X)
        return self._like_classes(self._model.scores(inputs, self._threads()))

    def decision_function(self, X: ArrayLike) -> NDArray[Any]:
        """Return each class's probability or, with two classes, the second's less the first's."""
        scores = self.predict_proba(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def jacobian(self, X: ArrayLike) -> NDArray[Any]:
        """Return the derivatives of the probabilities, by row, class and column of X."""
        return self._like_classes(self._slopes(X))

    def _learn_targets(self, y: ArrayLike, inputs: list[str]) -> dict[str, Column]:
        labels = check_array(column_or_1d(y, warn=True), dtype=None, ensure_2d=False, input_name="y")
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self._class_names = [_columns.spell(label) for label in self.classes_.tolist()]
        if "" in self._class_names or len(set(self._class_names)) < len(self.classes_):
            self._class_names = [ascii(label) for label in self.classes_.tolist()]
        self._target_name = _target_names(y, 1, inputs)[0]
        return self._targets(labels)

    def _targets(self, y: ArrayLike) -> dict[str, Column]:
        names = dict(zip(self.classes_.tolist(), self._class_names, strict=True))
        labels = column_or_1d(y).tolist()
        return {self._target_name: np.array([names.get(label) or _columns.spell(label) for label in labels])}

    def _take(self, file: bytes, summary: dict[str, Any]) -> None:
        super()._take(file, summary)
        places = {name: place for place, name in enumerate(self._class_names)}
        self._class_places = np.array([places[name] for name in self._model.classes])

    def _adopt(self, model: Model, summary: dict[str, Any]) -> None:
        super()._adopt(model, summary)
        self.classes_, first, self._class_places = np.unique(
            _labels(model.classes), return_index=True, return_inverse=True
        )
        self._class_names = [model.classes[place] for place in first]
        self._target_name = model.targets[0].name

    def _like_classes(self, values: NDArray[Any]) -> NDArray[Any]:
        """Put axis 1 in the order of classes_. The model lacks a class whose rows all had a weight of 0."""
        ordered = np.zeros((len(values), len(self.classes_), *values.shape[2:]))
        ordered[:, self._class_places] = values
        return ordered


class NewelSignalRegressor(_Regression):
    """A model of a system with memory, such as an amplifier, or its predistorter. Rows are samples in time."""

    _takes_vector = True

    def __init__(
        self,
        *,
        taps: tuple[int, int] | None = None,
        look_ahead: int | None = None,
        conjugate: bool = False,
        inverse: bool = False,
        gain: float | None = None,
        image: str | None = None,
        unit: str | None = None,
        units: int | None = None,
        max_units: int | None = None,
        max_params: int | None = None,
        max_seconds: float | None = None,
        ridge: float | None = None,
        not_missing: Sequence[float] | None = None,
        settings: dict[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        """Each parameter is an option of `newel fit --signal`. None leaves the choice to Newel."""
        self.taps = taps
        self.look_ahead = look_ahead
        self.conjugate = conjugate
        self.inverse = inverse
        self.gain = gain
        self.image = image
        self.unit = unit
        self.units = units
        self.max_units = max_units
        self.max_params = max_params
        self.max_seconds = max_seconds
        self.ridge = ridge
        self.not_missing = not_missing
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        refine: Sequence[tuple[ArrayLike, ArrayLike]] = (),
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        report: FilePath | None = None,
    ) -> Self:
        """Fit a system's input X and its output y, which need no aligning.

        refine has a predistorter's later captures, each a drive and an output. report is a page to write.
        """
        names = self._start_fit(X, y)
        inputs = self._typed(X, dict(zip(names, _columns.split(X, vector=True), strict=True)))
        files = {"X": inputs, "y": self._learn_targets(y, names)} | self._later_files("_val", X_val, y_val, names)
        captures = []
        for number, (drive, output) in enumerate(refine, start=1):
            capture = self._later_files(f"_refine{number}", drive, output, names)
            files |= capture
            captures.append(",".join(capture))
        self._fit(
            names,
            files,
            report,
            signal=True,
            taps=None if self.taps is None else ":".join(map(str, self.taps)),
            look_ahead=self.look_ahead,
            conjugate=bool(self.conjugate),
            inverse=bool(self.inverse),
            gain=self.gain,
            image=self.image,
            ridge=self.ridge,
            refine=captures,
        )
        return self

    def stream(self) -> Any:
        """Return the export's Filter, whose process(X) takes the next samples and whose flush() ends the record."""
        check_is_fitted(self)
        return self._model.exported["Filter"]()

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return 1 less the error's share of the output's power, without the edges of the record."""
        return float(1 - 10 ** (self.evaluate(X, y)["inside_nmse_db"] / 10))


def load(path: FilePath) -> NewelRegressor | NewelClassifier | NewelSignalRegressor:
    """Return a fitted estimator for a model file, whether Python or the command saved it."""
    file = Path(path).read_bytes()
    with _command.workspace() as folder:
        (folder / "model").write_bytes(file)
        try:
            summary = json.loads(_command.run(folder, "show", "model", "--json").printed)
        except ValueError as error:
            raise ValueError(f"{path}: {str(error).removeprefix('model: ')}") from None
    model = Model(file)
    estimator = NewelSignalRegressor() if model.is_signal else NewelClassifier() if model.classes else NewelRegressor()
    estimator._adopt(model, summary)
    return estimator


def _chosen(columns: Sequence[str | int] | None, names: list[str], parameter: str) -> list[str]:
    """Return the names that a parameter gives, as text or as places in X."""
    chosen = []
    for column in [] if columns is None else [columns] if isinstance(columns, str) else columns:
        if isinstance(column, str):
            chosen.append(_columns.spell(column))
        elif isinstance(column, bool) or not isinstance(column, int | np.integer) or not 0 <= column < len(names):
            raise ValueError(f"{parameter} takes names, or places in X from 0 to {len(names) - 1}, not {column!r}")
        else:
            chosen.append(names[column])
    return chosen


def _doubt_category(field: Field, rows: int) -> None:
    """Warn of text that was probably not meant as a category."""
    if 2 * sum(map(_columns.is_number, field.levels)) > len(field.levels):
        doubt = "is mostly numbers; convert it with to_numeric()"
    elif 2 * len(field.levels) > rows:
        doubt = "differs on most rows; leave it out with drop()"
    else:
        return
    _command.warn(f"column {field.name!r} is used as a category, but its text {doubt}, or name it in categories")


def _target_names(y: Any, count: int, inputs: list[str]) -> list[str]:
    given = _columns.names_of(y)
    if given is not None:
        return _columns.spell_names(given, "y")
    name = getattr(y, "name", None)
    if isinstance(name, str) and _columns.spell(name):
        return [_columns.spell(name)]
    stem = _columns.unused("y", inputs)
    return [stem] if count == 1 else [_columns.unused(f"{stem}_{place + 1}", inputs) for place in range(count)]


def _labels(classes: list[str]) -> NDArray[Any]:
    """Return a model file's classes as truth values or integers, if that is how they are all spelled."""
    if set(classes) <= {"False", "True"}:
        return np.array([label == "True" for label in classes])
    try:
        integers = np.array(classes).astype(np.int64)
    except (ValueError, OverflowError):
        return np.array(classes, dtype=object)
    return integers if integers.astype(str).tolist() == classes else np.array(classes, dtype=object)


def _parts(z: NDArray[Any]) -> NDArray[Any]:
    return np.column_stack([z.real, z.imag])
