"""Prints what the Python exports compute, for tools_test.go."""

import importlib
import warnings
from typing import Any

import numpy as np


def columns_of(model: Any, x: Any) -> list[Any]:
    """Turn rows of real numbers into columns as a user would have them."""
    parts, columns = list(x.T), []
    for i in range(len(model.INPUTS)):
        column = parts.pop(0)
        if i in getattr(model, "_COMPLEX", {}):
            column = np.array([complex(*pair) for pair in zip(column, parts.pop(0), strict=True)])
        if i in getattr(model, "_LEVELS", {}):
            column = [None if np.isnan(level) else [*model._LEVELS[i], "new"][int(level)] for level in column]
        columns.append(column)
    return columns


def parts_of(model: Any, y: Any) -> Any:
    """Give each complex target two places on axis 1. Only the first target is ever complex."""
    if len(model.TARGETS) == 1 and not hasattr(model, "CLASSES"):
        y = y[:, None]
    if not np.iscomplexobj(y):
        return y
    assert not y[:, 1:].imag.any()
    return np.concatenate([y[:, :1].real, y[:, :1].imag, y[:, 1:].real], axis=1)


def run(name: str) -> None:
    model = importlib.import_module(name)
    numbers = getattr(model, "scores", model.predict)
    x = np.loadtxt(name + ".txt", ndmin=2)
    columns = columns_of(model, x)
    rows = [list(row) for row in zip(*columns, strict=True)]
    y = numbers(rows)
    print(name, "y", *parts_of(model, y).ravel())
    print(name, "dy", *parts_of(model, model.jacobian(rows)).ravel())
    if hasattr(model, "interval"):
        print(name, "bounds", *np.stack(model.interval(rows, 0.9), axis=-1).ravel())
        np.testing.assert_raises(ValueError, model.interval, rows, 0.99)
        assert model.interval(rows[0])[0].shape == y.shape[1:]

    assert np.array_equal(numbers(dict(zip(model.INPUTS, columns, strict=True))), y)
    if len(columns) == 1:
        wrapped = [key.upper().replace(" ", "\n") + " " for key in model.INPUTS]
        assert np.array_equal(numbers(dict(zip(wrapped, columns, strict=True))), y)
    assert numbers(np.empty((0, len(columns)))).shape == (0, *y.shape[1:])
    if len(columns) == 1:
        assert np.array_equal(numbers(columns[0]), y)
    else:
        assert numbers(rows[0]).shape == y.shape[1:]
    if not hasattr(model, "_LEVELS"):
        assert np.array_equal(numbers(x), y)
    if name == "meangaps":
        for *times, seconds in [
            ("1970-01-02", np.datetime64("1970-01-02"), "1970-01-02T01:00:00+01:00", 86400),
            ("00:01:30", 90),
            ("1970-02", 31 * 86400),
            ("", None, np.datetime64("NaT", "s"), np.nan),
        ]:
            y = numbers([[0, 1j, 0, time, None] for time in [seconds, *times]])
            assert (y == y[0]).all()
    if name == "classes":
        print("classes labels", *(label.encode().hex() for label in model.predict(rows)))
        print("classes all", *(label.encode().hex() for label in model.CLASSES))
        try:
            model.predict([0.0, "new"])
        except ValueError as error:
            assert "'new' was not in the training data" in str(error)
            print("classes unseen refused")


def stream(name: str) -> None:
    model = importlib.import_module(name)
    x = np.loadtxt(name + ".txt", ndmin=2)
    y = model.predict(dict(zip(model.INPUTS, columns_of(model, x), strict=True)))
    print(name, "y", *parts_of(model, y).ravel())
    running = model.Filter()
    for cuts in ([0, 1, 1, 2, 4, 9, 30], [3]):
        pieces = [running.process(piece) for piece in np.split(x, cuts)]
        np.testing.assert_allclose(np.concatenate([*pieces, running.flush()]), y, rtol=0, atol=1e-13)


warnings.filterwarnings("ignore", ".*such as 'new'.*taken as an average one")
run("TABLE")
stream("SIGNAL")
