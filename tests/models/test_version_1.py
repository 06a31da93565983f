"""Files of format version 1 must give the same predictions for good. Never write these files again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastboot as fb

FOLDER = Path(__file__).with_name("version_1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
ROWS = pd.DataFrame(EXPECTED["rows"])
# Networks run in float32, and instruction sets round differently.
TOLERANCE = {"rtol": 1e-5, "atol": 1e-5}
ACTIVATIONS = {"tanh": np.tanh, "logistic": lambda a: 1 / (1 + np.exp(-a)), "relu": lambda a: a.clip(0)}

each_file = pytest.mark.parametrize("kind", ["two", "costs", "regression"])


def inputs_of(column):
    cells, levels = ROWS[column["name"]], column["levels"]
    if levels is None:
        inputs = [cells.astype(float)]
    else:
        dummies = levels[1:] if len(levels) == 2 else levels
        inputs = [np.where(cells.isin(levels), cells == level, np.nan) for level in dummies]
    return inputs + [cells.isna()] * column["marks_missing"]


def by_the_specification(file):
    """Follow docs/formats.md in float64, with nothing from fastboot."""
    description = json.loads(file["description"].tobytes())
    inputs = np.column_stack([one for column in description["columns"] for one in inputs_of(column)])
    units = np.nan_to_num((inputs - file["center"][:, None]) / file["scale"][:, None])
    for layer in range(len(description["hidden"]) + 1):
        outputs = units @ file[f"weights_{layer}"] + file[f"biases_{layer}"][:, None]
        units = ACTIVATIONS[description["activation"]](outputs)
    if description["task"] == "regression":
        return (file["target_center"] + file["target_scale"] * outputs[..., 0].T).mean(axis=1), None

    def for_each_class(terms):
        return np.concatenate([0 * terms, terms], axis=-1) if terms.shape[-1] == 1 else terms

    odds = np.exp(for_each_class(outputs + file["offsets"][:, None]))
    probabilities = (odds / odds.sum(axis=2, keepdims=True)).mean(axis=0)
    shifted = probabilities * np.exp(for_each_class(file["shift"]))
    merits = shifted if description["decision"] == "largest" else -shifted @ file["costs"]
    return file["classes"][merits.argmax(axis=1)], probabilities


def assert_expected(kind, predictions, probabilities):
    if kind == "regression":
        np.testing.assert_allclose(predictions, EXPECTED[kind]["predictions"], **TOLERANCE)
    else:
        assert predictions.tolist() == EXPECTED[kind]["predictions"]
        np.testing.assert_allclose(probabilities, EXPECTED[kind]["probabilities"], **TOLERANCE)


@each_file
def test_stored_files_predict_as_they_did(kind, variant):
    model = fb.load(FOLDER / f"{kind}.npz")
    assert_expected(kind, model.predict(ROWS), model.predict_proba(ROWS) if len(model.classes) else None)


@each_file
def test_the_specification_alone_gives_those_predictions(kind):
    with np.load(FOLDER / f"{kind}.npz", allow_pickle=False) as file:
        assert_expected(kind, *by_the_specification(file))
