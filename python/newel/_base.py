"""What the estimators share. They convert data and pass on options; the command does all the fitting."""

import copy
import json
import os
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from newel import _columns, _command
from newel._columns import Column, Columns
from newel._model import Model
from newel._report import Report

FilePath = str | os.PathLike[str]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """An estimator of a table or of a signal."""

    unit: str | None
    units: int | None
    max_units: int | None
    max_params: int | None
    max_seconds: float | None
    settings: dict[str, Any] | None
    not_missing: Sequence[float] | None
    random_state: int | np.random.RandomState | None
    n_jobs: int | None
    verbose: bool

    # Whether X may have one dimension.
    _takes_vector = False

    def save(self, path: FilePath) -> None:
        """Write the model file, for `load` and for the command."""
        check_is_fitted(self)
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe must not be replaced
            Path(path).write_bytes(self.model_)
            return
        whole = Path(path).resolve()
        partial = whole.with_name(f"{whole.name}.{uuid4().hex[:8]}.tmp")
        try:
            partial.write_bytes(self.model_)
            partial.replace(whole)
        finally:
            partial.unlink(missing_ok=True)

    def export(self, path: FilePath, *, to: str | None = None, name: str | None = None, float32: bool = False) -> None:
        """Write the model as code that runs without Newel. By default the path's extension says in what language."""
        check_is_fitted(self)
        with self._model.workspace() as folder:
            flags = _command.flags(output=os.path.abspath(path), to=to, name=name, float=bool(float32))
            _command.run(folder, "export", "model", *flags)

    def formula(self) -> str:
        """Return the model's equation, as `newel show --formula` prints it."""
        check_is_fitted(self)
        with self._model.workspace() as folder:
            return _command.run(folder, "show", "model", "--formula").printed.decode()

    def evaluate(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **options: Any
    ) -> dict[str, Any]:
        """Return what `newel eval --json` prints. The options are its own, such as all_stairs=True."""
        return dict(json.loads(self._evaluate(X, y, sample_weight, json=True, **options)))

    def report(
        self,
        X: ArrayLike,
        y: ArrayLike,
        path: FilePath | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        **options: Any,
    ) -> Report:
        """Return a page of checks and plots for these rows, and write it to the path if there is one."""
        with _command.workspace() as folder:
            page = Path(folder / "report.html" if path is None else path).absolute()
            self._evaluate(X, y, sample_weight, report=page, **options)
            return Report(page.read_text(encoding="utf-8"))

    def with_units(self, units: int) -> Self:
        """Return a copy that uses another of the stairs in `summary_["stairs"]`. Nothing is fitted again."""
        check_is_fitted(self)
        with self._model.workspace() as folder:
            summary = json.loads(_command.run(folder, "show", "model", "--json", f"--units={units}").printed)
        spec = json.loads(self.model_) | {"chosen": summary["units"], "reason": summary["reason"]}
        other = copy.copy(self)
        other.units = units
        other._take(json.dumps(spec, separators=(",", ":")).encode(), summary | {"stairs": self.summary_["stairs"]})
        return other

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share in the predictions. The two columns of a complex pair have half of its share each."""
        check_is_fitted(self)
        shares: dict[str, float] = {}
        for field, entry in zip(self._model.inputs, self.summary_["inputs"], strict=True):
            if "importance" not in entry:
                raise AttributeError("only the stair that the fit chose has feature_importances_")
            shares |= dict.fromkeys(field.parts, entry["importance"] / len(field.parts))
        return np.array([shares[name] for name in self._model.columns])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _targets(self, y: ArrayLike) -> dict[str, Column]:
        """Return true values for a fitted model, or for the one being fitted."""
        raise NotImplementedError

    def _start_fit(self, X: ArrayLike, y: ArrayLike | None) -> list[str]:
        """Forget any earlier fit, and return the names that the model will have for X's columns."""
        self.__dict__.pop("model_", None)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        self.n_features_in_ = len(_columns.split(X, vector=self._takes_vector))
        if not self._takes_vector or np.ndim(X) == 2:
            validate_data(self, X, skip_check_array=True)
        else:
            self.__dict__.pop("feature_names_in_", None)
        self._given_names = _columns.names_of(X)
        self._finds_columns = False
        return _columns.spell_names(self._given_names or _columns.default_names(self.n_features_in_), "X")

    def _fit(
        self,
        names: list[str],
        files: dict[str, dict[str, Column]],
        report: FilePath | None,
        **options: object,
    ) -> None:
        """Fit the named columns of the file "X" to those of "y"."""
        flags = _command.flags(
            # Naming every column keeps the command from leaving out one that looks like a row counter.
            inputs=_columns.as_list_items(names),
            target=_columns.as_list_items(files["y"]),
            unit=self.unit,
            units=self.units,
            max_units=self.max_units,
            max_params=self.max_params,
            time=None if self.max_seconds is None else f"{self.max_seconds:f}s",
            set=[f"{key}={value}" for key, value in (self.settings or {}).items()],
            not_missing=None if self.not_missing is None else list(self.not_missing),
            seed=self._seed(),
            threads=self._threads(),
            validation="X_val,y_val" if "X_val" in files else None,
            report=None if report is None else os.path.abspath(report),
            **options,
        )
        with _command.workspace() as folder:
            for name, columns in files.items():
                _columns.write(folder / name, columns)
            printed, self.notes_ = _command.run(
                folder, "fit", "X", "y", "-o", "model", "--json", *flags, verbose=self.verbose
            )
            summary = json.loads(printed)
            del summary["model"]
            self._take((folder / "model").read_bytes(), summary)

    def _later_files(self, suffix: str, X: Any, y: Any, names: list[str]) -> dict[str, dict[str, Column]]:
        """Return the files for more rows that a fit reads, which have the same columns as its first ones."""
        if X is None and y is None:
            return {}
        if X is None or y is None:
            raise ValueError(f"X{suffix} and y{suffix} must be given together")
        columns = _columns.split(X, vector=self._takes_vector)
        self._check_columns(X, _columns.names_of(X), len(columns))
        return {"X" + suffix: self._typed(X, dict(zip(names, columns, strict=True))), "y" + suffix: self._targets(y)}

    def _typed(self, X: Any, columns: dict[str, Column]) -> dict[str, Column]:
        """Return X's columns as numbers or text, for a fit."""
        return {name: _columns.infer(column) for name, column in columns.items()}

    def _take(self, file: bytes, summary: dict[str, Any]) -> None:
        self._model = Model(file)
        self.model_ = file
        self.summary_ = summary

    def _adopt(self, model: Model, summary: dict[str, Any]) -> None:
        """Become the estimator of a model file."""
        self._model = model
        self.model_ = model.file
        self.summary_ = summary
        self.n_features_in_ = len(model.columns)
        self.notes_ = []
        self._finds_columns = True
        self._given_names = None
        if model.columns != _columns.default_names(self.n_features_in_):
            self.feature_names_in_ = np.array(model.columns, dtype=object)
            self._given_names = model.columns

    def _named_columns(self, X: ArrayLike) -> tuple[list[str], Columns]:
        """Return the model's names for X's columns, and the columns."""
        if not hasattr(self, "model_"):  # check_is_fitted alone would take much of one row's time
            check_is_fitted(self)
        model = self._model
        columns = _columns.split_quickly(X, vector=self._takes_vector, has_labels=model.has_categories)
        given = _columns.names_of(X)
        if given is None and len(columns) == len(model.inputs) < len(model.columns):
            return model.joined_columns, columns
        if self._finds_columns and given and self._given_names and given != self._given_names:
            return _columns.spell_names(given, "X"), columns
        self._check_columns(X, given, len(columns))
        return model.columns, columns

    def _inputs(self, X: ArrayLike) -> Columns:
        names, columns = self._named_columns(X)
        return self._model.gather(names, columns)

    def _check_columns(self, X: Any, given: list[str] | None, count: int) -> None:
        """Refuse other columns than those of the fit, or warn that only one of the two has names."""
        if count != self.n_features_in_ or given not in (None, self._given_names):
            validate_data(self, X if given else np.empty((1, count)), reset=False, skip_check_array=True)
        elif given is None and self._given_names and not self._finds_columns:
            # These are scikit-learn's words, which users filter. Its own check takes half of one row's time.
            name = type(self).__name__
            _command.warn(f"X does not have valid feature names, but {name} was fitted with feature names")

    def _evaluate(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, **options: Any) -> bytes:
        inputs = self._inputs(X)
        for option in ("report", "through"):  # the command runs in a folder of its own
            if options.get(option) is not None:
                options[option] = os.path.abspath(options[option])
        more = {}
        if sample_weight is not None:
            options["weights"] = _columns.unused("sample_weight", self._model.columns + self._model.joined_columns)
            more[options["weights"]] = row_values(sample_weight, "sample_weight", inputs[0])
        with self._model.workspace(inputs, **more) as folder:
            _columns.write(folder / "y", self._targets(y))
            flags = _command.flags(threads=self._threads(), **options)
            return _command.run(folder, "eval", "model", "X", "y", *flags).printed

    def _seed(self) -> object:
        if self.random_state is None or isinstance(self.random_state, Integral):
            return self.random_state
        return check_random_state(self.random_state).randint(np.iinfo(np.int32).max)

    def _threads(self) -> int | None:
        return None if self.n_jobs is None else int(effective_n_jobs(self.n_jobs))


def row_values(values: ArrayLike, name: str, like: Column) -> Column:
    """Return a fit's weights, groups or order, which have a value for each row of another column."""
    column = np.asarray(values)
    if column.ndim == 0 and name == "sample_weight":
        column = np.full(len(like), column)
    if column.ndim != 1:
        raise ValueError(f"{name} should have one dimension, not the shape {column.shape}")
    check_consistent_length(like, column)
    return _columns.texts(column) if name == "groups" else _columns.infer(column)
