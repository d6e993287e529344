"""Turns arrays and data frames into columns of numbers or text, and writes those for the command."""

import unicodedata
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

Column = NDArray[Any]
# Columns that are all of one type may be the rows of one array.
Columns = list[Column] | NDArray[Any]

# pandas takes longer to hand over one column than to copy this many rows of them all.
_FEW_ROWS = 256
_FEW_ROWS_OF_OBJECTS = 16
# With text, or more columns than this, it hands over one row faster than it copies a frame of that row.
_FEW_COLUMNS = 64

_GAPS = frozenset(["None", "nan", "<NA>", "NaT"])


def names_of(table: Any) -> list[str] | None:
    """Return a data frame's names, if they are text."""
    names = _keys(table)
    return names if names and set(map(type, names)) <= {str, np.str_} else None


def split(table: Any, *, vector: bool = False) -> Columns:
    """Return the columns of a table, each in its own type. With vector, it may be one column of one dimension."""
    keys = _keys(table)
    if keys is None:
        cells = _cells(table)
        if vector and cells.ndim == 1:
            cells = cells[:, None]
        return _checked(cells).T
    if len(table) == 0 or not keys:
        _checked(np.empty((len(table), len(keys))))
    if hasattr(table, "iloc"):
        return [np.asarray(column) for _, column in table.items()]
    return [np.asarray(table[key]) for key in keys]


def split_quickly(table: Any, *, vector: bool, has_labels: bool) -> Columns:
    """Return the columns of a table, perhaps in a type that holds them all. That must not round any labels."""
    if not hasattr(table, "iloc"):
        return split(table, vector=vector)
    rows = len(table)
    if rows == 1 and table.ndim == 2 and (has_labels or len(table.columns) > _FEW_COLUMNS):
        row: Column = table.iloc[0].to_numpy()
        if row.dtype == object or not has_labels:
            return row[:, None]
    if rows <= (_FEW_ROWS_OF_OBJECTS if has_labels else _FEW_ROWS):
        table = table.to_numpy(dtype=object if has_labels else None)
    return split(table, vector=vector)


def categorical(table: Any) -> list[int]:
    """Return the places of a data frame's columns whose type says that they are categories."""
    if _keys(table) is None:
        return []
    types = table.dtypes if hasattr(table, "dtypes") else table.schema.types
    marks = ("category", "Categorical", "Enum", "dictionary")  # in pandas, Polars and Arrow
    return [place for place, kind in enumerate(types) if str(kind).startswith(marks)]


def infer(column: Column) -> Column:
    """Return a column as text if it holds text or dates, and otherwise as numbers."""
    kind = column.dtype.kind
    is_text = kind in "USTM" or kind == "O" and any(isinstance(cell, str | bytes | date | time) for cell in column)
    return texts(column) if is_text else numbers(column)


def numbers(column: Column) -> Column:
    """Return a column in double precision, real or complex, with NaN for a gap. A duration is in seconds."""
    kind = column.dtype.kind
    if kind in "fiub":
        return column.astype(np.float64, copy=False)
    if kind == "c":
        return column.astype(np.complex128, copy=False)
    if kind == "m":
        return np.asarray(column / np.timedelta64(1, "s"))
    if kind == "M":
        raise ValueError("a date is not a number")
    return np.array([_number(cell) for cell in column.tolist()])


def texts(column: Column) -> Column:
    """Return a column as the command would read it from a file. A gap is empty, and a date is in ISO 8601."""
    if column.dtype.kind == "M":
        column = column.astype("datetime64[us]")
    return np.array([spell(cell) for cell in column.tolist()])


def spell(cell: object) -> str:
    """Return a label as text. It is the same for 3 and 3.0, since a gap turns a column of integers into floats."""
    if isinstance(cell, bytes):
        cell = cell.decode()
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ").strip()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    text = str(cell)
    return "" if text in _GAPS else text


def is_number(text: str) -> bool:
    """Report whether text spells a real or a complex number."""
    try:
        complex(text)
    except ValueError:
        return False
    return True


def spell_names(names: list[str], table: str) -> list[str]:
    """Return a table's names as the model file has them."""
    spelled = [spell(name) or f"col{place + 1}" for place, name in enumerate(names)]
    if len(set(spelled)) < len(spelled):
        repeated, _ = Counter(spelled).most_common(1)[0]
        raise ValueError(f"{table} has more than one column named {repeated!r}; give each its own name")
    return spelled


def unused(name: str, taken: Collection[str]) -> str:
    """Return a name that is none of those taken."""
    while name in taken:
        name += "_"
    return name


def default_names(count: int) -> list[str]:
    """Return what the command calls columns that have no header."""
    return [f"col{place + 1}" for place in range(count)]


def as_list_items(names: Iterable[str]) -> list[str]:
    """Keep the command from cutting names at their commas."""
    return [name.replace(",", r"\,") for name in names]


def write(path: Path, columns: Mapping[str, Column]) -> None:
    """Write a .npz file. np.savez would refuse some names, such as "file"."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, column in columns.items():
            member = zipfile.ZipInfo()
            member.filename = name + ".npy"  # the constructor would change a backslash on Windows
            with archive.open(member, "w", force_zip64=True) as file:
                np.save(file, np.ascontiguousarray(column), allow_pickle=False)


def _keys(table: Any) -> list[Any] | None:
    if isinstance(table, np.ndarray):
        return None
    keys = getattr(table, "column_names" if hasattr(type(table), "column_names") else "columns", None)
    if keys is None:
        return None
    return list(keys.tolist() if hasattr(keys, "tolist") else keys)  # pandas is slow to iterate


def _cells(table: Any) -> NDArray[Any]:
    if issparse(table):
        check_array(table)
    if isinstance(table, np.ma.MaskedArray):
        return np.where(table.mask, np.nan, table.data)
    cells = np.asarray(table)
    if cells.dtype.kind == "U" and not isinstance(table, np.ndarray):
        return np.asarray(table, dtype=object)  # NumPy has turned any numbers among the text into text
    return cells


def _checked(cells: NDArray[Any]) -> NDArray[Any]:
    if cells.ndim != 2 or cells.size == 0:
        check_array(cells.real, dtype=None, ensure_all_finite=False)  # which refuses it in scikit-learn's words
    return cells


def _number(cell: Any) -> complex:
    if type(cell) is float:
        return cell
    if isinstance(cell, complex | np.complexfloating) or isinstance(cell, str) and "j" in cell:
        return complex(cell)
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return np.nan if str(cell) in _GAPS else float(cell)
