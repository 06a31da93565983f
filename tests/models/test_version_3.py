"""Model files of format 3, and files of fits of format 2, must give the same answers for good.

Once they are released, never write them again. Until then, `python -m tests.models.test_version_3` does.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from tests.models.test_version_1 import TOLERANCE

FOLDER = Path(__file__).with_name("version_3")
STORED = ["classes", "quantity", "fits", "trees", "count", "survival"]
ROWS = pd.DataFrame(
    {
        "n": range(5),
        "years": [1, 0.5, 0, 2, 0.1],
        "age": [40, -999, 71, 150, np.nan],
        "months": [3, -7, -9, 50, -8],
        "ward": ["a", " B", "new", None, "c"],
        "when": pd.to_datetime(
            ["2024-01-06 03:00", "2024-07-01 15:00", None, "2030-01-01 00:00", "2024-03-31 01:30"], utc=True
        ),
    }
)

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")


def made(kind):
    """Of a table with all that the format added: codes, cycles, rare levels, and a column that is left out."""
    rng, rows = np.random.default_rng(0), np.arange(600)
    when = pd.Timestamp("2023-01-01", tz="Europe/Berlin") + pd.to_timedelta(rng.integers(0, 9000, 600), "h")
    X = pd.DataFrame(
        {
            "n": rows,
            "age": np.where(rows % 11, rng.integers(20, 90, 600), -999),
            "months": np.where(rows % 4, rng.integers(0, 60, 600), -7 - rows % 3),
            "ward": np.where(rows < 3, rows.astype(str), rng.choice(["a", "b", "c"], 600)),
            "when": when,
        }
    )
    signal = 2 * (when.weekday > 4) + np.sin(when.hour / 4) + (X.months == -7) + X.age.clip(20) / 40 - 2
    events = signal + rng.logistic(size=600) > 0
    if kind == "fits":
        return fb.fit_networks(X, events, fb.Learner(fb.Network(2)), resampling=fb.resampling.KFold(2))
    if kind == "trees":
        grades = np.digitize(signal + rng.logistic(size=600), [0, 1.5])
        return fb.tune(X[:150], grades[:150], models="trees", resampling=fb.resampling.KFold(2)).model
    few = {"models": "linear,trees", "resampling": fb.resampling.KFold(2)}
    if kind == "count":
        years = rng.uniform(0.1, 2, 200)
        claims = rng.poisson(years * np.exp(signal[:200] / 2))
        return fb.tune(X[:200].assign(years=years), claims, exposure="years", **few).model
    if kind == "survival":
        ends = rng.exponential(np.c_[np.full(600, 4), np.exp(-signal), np.full(600, 3)])[:200]
        return fb.tune(X[:200], fb.Surv(ends.min(axis=1), ends.argmin(axis=1)), horizon=1, **few).model
    amounts = np.maximum(signal + np.where(X.ward == "a", 2, 0.3) * rng.normal(size=600), 0)
    return fb.tune(
        X, events if kind == "classes" else amounts, models="linear", resampling=fb.resampling.KFold(3)
    ).model


def answers(stored):
    if stored.task == "survival":
        return np.c_[
            stored.predict_proba(ROWS),
            stored.predict_survival(ROWS, [0.5, 2]),
            stored.predict_risk(ROWS, 2, 2),
        ]
    if len(stored.classes):
        return stored.predict_proba(ROWS)
    return np.c_[stored.predict(ROWS), stored.predict_interval(ROWS)]


@pytest.mark.parametrize("kind", STORED)
def test_stored_files_answer_as_they_did(kind, variant):
    expected = json.loads((FOLDER / "expected.json").read_text())[kind]
    np.testing.assert_allclose(answers(fb.load(FOLDER / f"{kind}.npz")), expected, **TOLERANCE)


def test_they_hold_what_the_format_added():
    with np.load(FOLDER / "quantity.npz", allow_pickle=False) as file:
        description = json.loads(file["description"].tobytes())
        assert (file["version"], "digest" in file) == (3, True)
    assert (description["left_out"], description["sign"]) == ([0], "never_negative")
    assert {column["part"] for column in description["columns"]} == {None, "hour", "weekday", "special code"}
    assert description["errors"]["factors"]


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    results = {kind: made(kind) for kind in STORED}
    for kind, result in results.items():
        result.save(FOLDER / f"{kind}.npz")
    expected = {kind: answers(result).tolist() for kind, result in results.items()}
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")
