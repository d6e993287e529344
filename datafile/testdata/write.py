"""Writes the files that NumPy, SciPy and pandas contribute to the tests. Run it in this folder."""

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io

X = np.array([[1.5, -2], [0.1, 4], [5, 1e-12], [7, 8]])
y = np.array([3, -1, 0, 100])
z = np.array([1 + 2j, 0.5 - 0.25j, -3j, 4])
labels = ["oak", "élm", "oak", "ash"]
table = np.column_stack([X, y])

np.savetxt("numpy.txt", table, header="X_1 X_2 y")
np.savetxt("numpy_complex.csv", np.column_stack([z, y]), delimiter=",")
np.save("c_order.npy", table)
np.save("fortran_order.npy", np.asfortranarray(table.astype(">f8")))
np.save("complex.npy", z.astype(np.complex64))
np.save("objects.npy", np.array(labels, dtype=object))
np.savez("arrays.npz", X=X, rate=2.0, y=y)
np.savez_compressed("transposed.npz", X=X.T, y=y[None, :])
np.savez_compressed("outputs.npz", x=y, Y=X)
np.savez_compressed("splits.npz", X=X, y=y, X_test=X[:3], y_test=y[:3])
types = [
    "f2",
    ">f4",
    "longdouble",
    "i1",
    ">i2",
    "i4",
    "u1",
    "u2",
    "u4",
    ">u8",
    "?",
    "c8",
    ">c16",
    "clongdouble",
]
np.save(
    "types.npy",
    np.array(
        [tuple(x if "u" not in t[:2] else abs(x) for t in types) for x in (-3, 0, 100)],
        [(t, t) for t in types],
    ),
)
z.astype(np.complex64).tofile("samples.cf32")

scipy.io.savemat("scipy.mat", {"X": X, "y": y.astype(np.int16)})
scipy.io.savemat("scipy_labels.mat", {"z": z, "kind": labels, "note": "text"}, do_compression=True)
scipy.io.savemat("version4.mat", {"X": X}, format="4")

frame = pd.DataFrame({"X_1": X[:, 0], "X_2": X[:, 1], "y": y})
np.save("records.npy", frame.to_records(index=False))
frame.to_csv("pandas.csv")
frame.to_csv(
    "pandas_european.csv.gz",
    sep=";",
    decimal=",",
    index=False,
    compression={"method": "gzip", "mtime": 0},
)
frame.set_axis([9, 2, 4, 7]).to_parquet("pandas.parquet", row_group_size=3)
days = pd.date_range("2024-02-28", periods=4)
with pd.ExcelWriter("pandas.xlsx") as book:
    pd.DataFrame({"About": ["Four rows"]}).to_excel(book, sheet_name="Notes", index=False)
    frame.assign(day=days).to_excel(book, sheet_name="Data", startrow=2, startcol=1)

sheet_book = openpyxl.Workbook()
sheet = sheet_book.worksheets[0]
for row in [
    ["x", "c", "y"],
    [0.123456789, "#1", 2],
    [],
    [3, "two\nlines"],
    [5, 'a "b"', "#DIV/0!"],
    [6, "c", 7],
]:
    sheet.append(row)
sheet["A2"].number_format = "0.0%"
sheet_book.save("cells.xlsx")

columns = {
    "half": pa.array(np.array([1.5, -2], np.float16)),
    "single": pa.array([0.5, None], pa.float32()),
    "unsigned": pa.array([4_000_000_000, 1], pa.uint32()),
    "decimal": pa.array(["-0.10", "12.34"]).cast(pa.decimal128(20, 2)),
    "flag": pa.array([True, False]),
    "kind": pa.array(["oak", None]).dictionary_encode(),
    "time": pa.array(days[:2]),
    "day": pa.array(days[:2].date),
    "z": pa.array([{"re": 1.0, "im": 2.0}, {"re": 3.0, "im": 4.0}]),
    "list": pa.array([[1], [2, 3]]),
}
pq.write_table(pa.table(columns), "types.parquet", compression="zstd", store_schema=False)

pd.DataFrame({"y": y}, index=pd.RangeIndex(1000, 965, -10, name="rpm")).to_parquet("range_index.parquet")
layout = [("t", "i2"), ("X", "f8", (2,)), ("M", "u1", (2, 2)), ("y", "f4")]
np.save("subarrays.npy", np.array([(1, X[0], [[1, 2], [3, 4]], 3), (2, X[1], [[5, 6], [7, 8]], -1)], layout))
formula_book = openpyxl.Workbook()
for row in [["w", "x", "y"], [1, 2, "=A2+B2"], [3, 4, "=A3+B3"]]:
    formula_book.worksheets[0].append(row)
formula_book.save("formulas.xlsx")
