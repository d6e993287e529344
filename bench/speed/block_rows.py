"""The rows that predict with one kind of block.

The models are written here, with random weights, so that a row has the same blocks whatever a search would choose.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from speed.files import FOLDER, Categories, Response, Table
from speed.measure import Comparison, Rows
from speed.model_rows import compare_predictions

Fields = dict[str, Any]
KERNEL_UNITS, UNITS, POLES, RANK_PIECES = 200, 20, 40, 8


@dataclass
class Model:
    """A model file of one stair, as docs/model-file.md describes it."""

    table: Table
    features: list[Fields] = field(default_factory=list)
    bases: list[Fields] = field(default_factory=lambda: [{"kind": "constant"}])
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def add_features(self, **fields: Any) -> list[int]:
        """Add a feature for each input, and return their numbers."""
        first = 1 + len(self.features)
        self.features += [{"column": i, "center": [0.1, 0], "scale": 1.1} | fields for i in range(self.table.inputs)]
        return list(range(first, 1 + len(self.features)))

    def add_terms(self, reads: list[int]) -> None:
        self.bases += [{"kind": "linear", "reads": [feature]} for feature in reads]

    def add_units(self, kind: str, count: int, reads: list[int], projections: int = 1) -> None:
        weights = self.random.standard_normal((count, projections * len(reads))) / np.sqrt(len(reads))
        self.bases += [{"kind": kind, "reads": reads, "weights": unit} for unit in weights.tolist()]

    def save(self, path: Path) -> None:
        table, parts = self.table, 1 + self.table.is_complex
        source: Fields = {"kind": "real"}
        domain: Fields = {"low": [-5], "high": [5]}
        if isinstance(table, Categories):
            source, domain = {"kind": "text"}, {"levels": [f"level {i}" for i in range(table.levels)]}
        out = self.random.standard_normal(len(self.bases) * table.targets * parts).tolist()
        stair = {"units": 1, "bases": list(range(len(self.bases))), "out": out, "train_mse": [1] * table.targets}
        kind = "complex" if table.is_complex else "real"
        schema = {
            "inputs": [{"name": f"x{i + 1}"} | source for i in range(table.inputs)],
            "targets": [{"name": name, "kind": kind} for name in table.target_names],
        }
        model = {
            "format": "newel-model",
            "version": 2,
            "complex": table.is_complex,
            "schema": schema,
            "inputs": [domain] * table.inputs,
            "targets": [{"low": [-5] * parts, "high": [5] * parts}] * table.targets,
            "features": self.features,
            "bases": self.bases,
            "stairs": [stair],
            "chosen": 1,
            "outputs": [{"column": k, "center": [0.1, 0], "scale": 1.1} for k in range(table.targets)],
        }
        path.write_text(json.dumps(model))


def smooth(model: Model) -> None:
    model.add_units("matern", KERNEL_UNITS, model.add_features(scale=np.sqrt(model.table.inputs)))


def rough(model: Model) -> None:
    ranks = np.linspace(-1, 1, RANK_PIECES + 1)
    knots = {"from": np.sinh(2 * ranks).tolist(), "to": (ranks / model.table.inputs).tolist()}
    model.add_units("rough", KERNEL_UNITS, model.add_features(knots=knots))


def network(kind: str, model: Model) -> None:
    model.add_units(kind, UNITS, [0, *model.add_features()], projections=2 if kind == "gated" else 1)


def blend(model: Model) -> None:
    network("tanh", model)
    smooth(model)
    rough(model)
    model.add_terms(model.add_features(knots={"from": [-9, 9], "to": [-9, 9]}))


def effects(model: Model) -> None:
    assert isinstance(model.table, Categories)
    model.add_terms(model.add_features(part="number", values=model.random.random(model.table.levels).tolist()))


def poles(model: Model) -> None:
    reads = [0, *model.add_features(center=[0, 0], scale=Response.BAND)]
    for height in model.random.random(POLES // 2):
        model.bases += [{"kind": "pole", "reads": reads, "weights": [0.01, sign * height, 0, 1]} for sign in (-1, 1)]


def predict(build: Callable[[Model], None], table: Table) -> Comparison:
    model, path = Model(table), FOLDER / "blocks.json"
    build(model)
    model.save(path)
    return compare_predictions(path, table)


LONG, WIDE = Table(100_000), Table(5000, inputs=100)
BLOCKS: dict[str, tuple[Callable[[Model], None], Table, Table]] = {
    "smooth": (smooth, LONG, WIDE),
    "rough": (rough, LONG, WIDE),
    "blend": (blend, LONG, WIDE),
    "sine": (partial(network, "sine"), LONG, WIDE),
    "gated": (partial(network, "gated"), LONG, WIDE),
    "effects": (effects, Categories(100_000), Categories(5000, inputs=100)),
    "pole": (poles, Response(100_000, targets=4), Response(5000, targets=64)),
}

ROWS: Rows = {
    f"block/{name}-{shape}": partial(predict, build, table)
    for name, (build, *tables) in BLOCKS.items()
    for shape, table in zip(("long", "wide"), tables, strict=True)
}
