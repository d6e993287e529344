"""Evaluates each printed formula in jobs.json on its rows, and prints the job's name and the predictions."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

FUNCTIONS = {
    name: getattr(np, name) for name in ["exp", "log", "sqrt", "sin", "tanh", "abs", "conj", "real", "imag", "interp"]
}
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|`[^`]*`|\^|(?<=\d)i\b|\n +')


def to_python(token: re.Match[str]) -> str:
    text = token[0]
    if text[0] == "`":
        return f'values["{text[1:-1]}"]'
    return text if text[0] == '"' else {"^": "**", "i": "j"}.get(text, " ")


def predict(job: dict[str, Any], row: list[float]) -> list[float]:
    values: dict[str, Any] = {}
    cells = iter(row)
    for field, domain in zip(job["schema"]["inputs"], job["domains"], strict=True):
        value: Any = next(cells)
        if field["kind"] == "complex":
            value = complex(value, next(cells))
        values[field["name"]] = domain["levels"][int(value)] if field["kind"] == "text" else value
    scope = {**FUNCTIONS, "asinh": np.arcsinh, "pow": pow, **values, "values": values, "score": {}}
    exec(TOKEN.sub(to_python, job["formula"]), scope)  # noqa: S102 - running the printed text is the test
    if job["classes"]:
        scores = np.array([scope["score"][label] for label in job["classes"]])
        return list(np.exp(scores) / np.exp(scores).sum() if "probability" in job["formula"] else scores)
    predictions = []
    for field in job["schema"]["targets"]:
        value = {**scope, **values}[field["name"]]
        predictions += [value.real, value.imag] if field["kind"] == "complex" else [value]
    return predictions


for job in json.loads(Path("jobs.json").read_text(encoding="utf-8")):
    for row in job["rows"]:
        print(job["name"], *[float(value) for value in predict(job, row)])
