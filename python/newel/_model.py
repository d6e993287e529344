"""A model file, run in this process by its Python export, or else by the command."""

import csv
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newel import _columns, _command
from newel._columns import Column, Columns

# Rows times parameters. Beyond this, the command's kernels repay the time that it takes to start.
_MOST_WORK_IN_PROCESS = 5_000_000


@dataclass(frozen=True)
class Field:
    """An input or a target."""

    name: str
    kind: str
    # The names of the two real columns that a complex one was joined from, or else just its own.
    parts: list[str]
    is_time: bool
    levels: dict[str, int]
    # These have an entry for each real number of the field.
    low: list[float]
    high: list[float]
    takes_gaps: list[bool]

    @classmethod
    def read(cls, field: dict[str, Any], domain: dict[str, Any]) -> "Field":
        """Join a field's entries in the model file."""
        levels = {level: number for number, level in enumerate(domain.get("levels") or [])}
        low = domain.get("low") or [0]
        return cls(
            name=field["name"],
            kind=field["kind"],
            parts=field.get("pair") or [field["name"]],
            is_time=field.get("time", False),
            levels=levels,
            low=low,
            high=domain.get("high") or [len(levels)],
            takes_gaps=[domain.get("gaps", False)] * len(low),
        )

    def convert(self, column: Column) -> Column:
        """Return a user's column as this field's numbers or text."""
        if self.kind == "text" or self.is_time:
            texts = _columns.texts(column)
            if "NA" in self.levels and "" not in self.levels:
                return np.where(texts == "", "NA", texts)  # pandas reads that level as a gap
            return texts
        try:
            numbers = _columns.numbers(column)
        except ValueError as error:
            raise ValueError(f"column {self.name!r} should hold numbers: {error}") from None
        if self.kind == "real" and numbers.dtype.kind == "c":
            if (abs(numbers.imag) > 0).any():
                raise ValueError(f"column {self.name!r} should be real")
            return numbers.real
        return numbers


class Model:
    """A model file that the command has written or checked. Its methods take a converted column for each input."""

    def __init__(self, file: bytes) -> None:
        self.file = file
        spec = json.loads(file)
        schema = spec["schema"]
        self.inputs = list(map(Field.read, schema["inputs"], spec["inputs"]))
        self.targets = list(map(Field.read, schema["targets"], spec["targets"]))
        self.classes = list(self.targets[0].levels)
        self.has_categories = any(field.kind == "text" for field in self.inputs)
        self.is_signal = bool(spec.get("signal"))
        self._has_probabilities = spec["outputs"][0].get("link") == "softmax"
        self._params = next(s.get("params", 0) for s in spec["stairs"] if s.get("units", 0) == spec.get("chosen", 0))

        # The columns that hold the inputs, in the training data's order, by which the command too reads an array.
        places = {name: place for place, name in enumerate(schema.get("columns") or [])}
        parts = [part for field in self.inputs for part in field.parts]
        self.columns = sorted(parts, key=lambda name: places.get(name, len(places)))
        owners = {part: field.name for field in self.inputs for part in field.parts}
        self.joined_columns = list(dict.fromkeys(owners[part] for part in self.columns))
        self._is_plain = parts == self.columns and all(f.kind == "real" and not f.is_time for f in self.inputs)

        self._low = np.concatenate([field.low for field in self.inputs])
        self._high = np.concatenate([field.high for field in self.inputs])
        self._takes_gaps = np.concatenate([field.takes_gaps for field in self.inputs])

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        # Functions that exec made cannot be pickled, so another process exports its own.
        return Model, (self.file,)

    def reads(self, name: str) -> bool:
        """Report whether an input, or a part of one, has that name."""
        return name in self._places

    def gather(self, names: list[str], given: Columns) -> Columns:
        """Return the inputs, from a user's columns and their names. A pair may be given as one complex column."""
        if self._is_plain and names == self.columns and isinstance(given, np.ndarray) and given.dtype.kind in "fiub":
            return given.astype(np.float64, copy=False)
        columns = dict(zip(names, given, strict=True))
        inputs = []
        for field in self.inputs:
            if field.name in columns:
                inputs.append(field.convert(columns[field.name]))
                continue
            for part in field.parts:
                if part not in columns:
                    raise ValueError(f"X has no column {part!r}; the model reads {self.columns}")
            real, imaginary = (field.convert(columns[part]) for part in field.parts)
            inputs.append(real + 1j * imaginary)
        return inputs

    def predict(self, inputs: Columns, threads: int | None) -> NDArray[Any]:
        """Return a column for each target."""
        rows = self._rows_for_export(inputs)
        if rows is None:
            return self._predict_by_command(inputs, threads=threads)
        return np.asarray(self.exported["predict"](rows)).reshape(len(rows), -1)

    def scores(self, inputs: Columns, threads: int | None) -> NDArray[Any]:
        """Return a column for each class."""
        rows = self._rows_for_export(inputs) if self._has_probabilities else None
        if rows is not None:
            return np.asarray(self.exported["scores"](rows))
        with self.workspace(inputs) as folder:
            # The first column has labels, which a .npy file cannot hold.
            _command.run(folder, "predict", "model", "X", "--scores", "-o", "y.csv", *_command.flags(threads=threads))
            with open(folder / "y.csv", encoding="utf-8", newline="") as file:
                header = next(csv.reader(file))
                return np.loadtxt(
                    file, delimiter=",", quotechar='"', comments=None, usecols=range(1, len(header)), ndmin=2
                )

    def interval(self, inputs: Columns, probability: float, threads: int | None) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the low and the high ends, with a column for each target. A complex one has 0 and a radius."""
        rows = self._rows_for_export(inputs)
        if rows is not None and "interval" in self.exported:
            low, high = self.exported["interval"](rows, probability)
            return low.reshape(len(rows), -1), high.reshape(len(rows), -1)
        written = self._predict_by_command(inputs, interval=probability, threads=threads)
        ends = iter(written.real.T[len(self.targets) :])
        bounds = np.zeros((2, len(written), len(self.targets)))
        for t, target in enumerate(self.targets):
            if target.kind != "complex":
                bounds[0, :, t] = next(ends)
            bounds[1, :, t] = next(ends)
        return bounds[0], bounds[1]

    def jacobian(self, inputs: Columns, names: Sequence[str]) -> NDArray[Any]:
        """Return derivatives by row, output and named column. A complex column has two places."""
        rows = self._rows(inputs)
        if not self._screen(rows):
            for field, column in zip(self.inputs, inputs, strict=True):
                if field.kind == "text" and (unseen := set(column.tolist()) - set(field.levels)):
                    raise ValueError(f"column {field.name!r}: {min(unseen)!r} was not in the training data")
            raise ValueError("X has an infinite value, or a gap in a column that had none in training")
        slopes = self.exported["jacobian"](rows).reshape(len(rows), -1, rows.shape[1])
        return np.asarray(slopes[:, :, [place for name in names for place in self._places[name]]])

    @cached_property
    def exported(self) -> dict[str, Any]:
        """The names that the Python export defines. It quotes all text that comes from the model file."""
        with self.workspace() as folder:
            source = _command.run(folder, "export", "model", "--to=python").printed
        names: dict[str, Any] = {"__name__": "newel_export"}
        exec(compile(source, "<newel export>", "exec"), names)  # noqa: S102
        if not self.is_signal:
            names["_rows"] = lambda rows: (rows, False)  # they are numbers by then
        return names

    @contextmanager
    def workspace(self, inputs: Columns | None = None, **more: Column) -> Iterator[Path]:
        """Give a temporary folder with the files "model" and, if there are inputs, "X"."""
        with _command.workspace() as folder:
            (folder / "model").write_bytes(self.file)
            if inputs is not None:
                columns = {field.name: column for field, column in zip(self.inputs, inputs, strict=True)}
                if all(field.kind == "text" for field in self.inputs):
                    # The command suspects that unnamed text alone starts with a header.
                    more[_columns.unused("zero", columns)] = np.zeros(len(inputs[0]))
                _columns.write(folder / "X", columns | more)
            yield folder

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """Each input's and each part's places in a row."""
        places: dict[str, list[int]] = {}
        start = 0
        for field in self.inputs:
            places |= {part: [start + i] for i, part in enumerate(field.parts)}
            places[field.name] = list(range(start, start + len(field.low)))
            start += len(field.low)
        return places

    def _rows_for_export(self, inputs: Columns) -> NDArray[np.float64] | None:
        """Return the rows, or None if the command is faster or must judge them."""
        if self.is_signal or len(inputs[0]) * self._params > _MOST_WORK_IN_PROCESS:
            return None
        rows = self._rows(inputs)
        return rows if self._screen(rows) else None

    def _rows(self, inputs: Columns) -> NDArray[np.float64]:
        """Return rows of real numbers, as the export takes them. An unknown level is infinite."""
        if isinstance(inputs, np.ndarray):
            return inputs.T
        planes: list[Any] = []
        for field, column in zip(self.inputs, inputs, strict=True):
            if field.kind == "text":
                planes.append([field.levels.get(text, np.inf) for text in column.tolist()])
            elif field.is_time:
                planes.append([self.exported["_seconds"](text) for text in column.tolist()])
            elif field.kind == "complex":
                planes += [column.real, column.imag]
            else:
                planes.append(column)
        return np.array(planes, dtype=np.float64).T

    def _screen(self, rows: NDArray[np.float64]) -> bool:
        """Report whether every value is finite or a gap that the model takes. If so, warn of any that are out of range."""
        if ((rows >= self._low) & (rows <= self._high)).all():
            return True
        if not (np.isfinite(rows) | np.isnan(rows) & self._takes_gaps).all():
            return False
        outside = np.count_nonzero(((rows < self._low) | (rows > self._high)).any(axis=1))
        if outside:
            _command.warn(f"{outside} of {len(rows)} rows have an input outside its training range")
        return True

    def _predict_by_command(self, inputs: Columns, **options: object) -> NDArray[Any]:
        with self.workspace(inputs) as folder:
            _command.run(folder, "predict", "model", "X", "-o", "y.npy", *_command.flags(**options))
            return np.asarray(np.load(folder / "y.npy")).reshape(len(inputs[0]), -1)
