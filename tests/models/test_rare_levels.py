"""Text that only a row or two hold is in no file, and the model is none the worse."""

import warnings

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._data import Coding
from fastboot.exceptions import DataWarning

LINEAR = fb.Learner(fb.Network(()))
PRIVATE = ["ring Mrs Quince", "ring Mrs Quince", "Quince's son is ill", "ask Dr Quince"]


def table(n_rows=120):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=n_rows), "reason": rng.choice(["moved", "price"], n_rows)})
    X.loc[:3, "reason"] = PRIVATE
    return X, (X.x + 2 * (X.reason == "price") + rng.logistic(size=n_rows) > 1).to_numpy()


@pytest.mark.parametrize("dtype", [object, "category"])
def test_no_file_holds_it(dtype, tmp_path):
    pytest.importorskip("onnx")
    X, y = table()
    X = X.astype({"reason": dtype})
    model = fb.fit(X, y, LINEAR)
    model.save(tmp_path / "model.npz")
    model.to_onnx(tmp_path / "model.onnx")
    fb.deployment.scorecard(model, X).save(tmp_path / "card.csv")
    fits = fb.fit_networks(X, y, LINEAR, resampling=fb.resampling.Bootstrap(3), checkpoint=tmp_path / "work")
    fits.save(tmp_path / "fits.npz")
    contents = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert sum(b"price" in content for content in contents) == 5
    assert not any(b"quince" in content.lower() for content in contents)


def test_new_levels_are_named_but_the_training_rows_pass(tmp_path):
    X, y = table()
    with warnings.catch_warnings(action="error"):
        fb.fit(X, y, LINEAR).save(tmp_path / "model.npz")
        (model := fb.load(tmp_path / "model.npz")).predict(X)
    new = X[4:].assign(reason=["service"] * 3 + ["call Ms Medlar"] + ["moved"] * 112)
    with pytest.warns(DataWarning, match="never saw.*'service', 'call Ms Medlar'") as caught:
        model.predict(new)
    assert caught[0].message.args[0].kept.endswith("'service', and 1 level in only a row or two")


def test_a_rare_spelling_joins_its_level():
    X = pd.DataFrame({"c": ["Rent"] * 6 + ["Own"] * 6 + ["rent ", "NA", " "]})
    [code] = (coding := Coding.learn(X)).columns
    assert (code.levels, code.pooled, code.marks_missing) == (("Own", "Rent"), False, True)
    np.testing.assert_array_equal(coding.encode(X)[-3:, 0], [1, np.nan, np.nan])


def test_a_truth_table_keeps_its_levels():
    X = pd.DataFrame({"a": ["off", "off", "on", "on"], "b": ["off", "on", "off", "on"]})
    y = (X.a == "on") & (X.b == "on")
    assert fb.fit(X, y, fb.Learner(fb.Network((), decay=0.01))).predict(X).tolist() == y.tolist()


def test_a_table_of_counts_keeps_its_levels():
    X = pd.DataFrame({"region": [f"region {k // 2}" for k in range(24)], "sex": ["f", "m"] * 12})
    assert len(Coding.learn(X, weighted=True).columns[0].levels) == 12
    assert Coding.learn(X).columns[0].levels == ()
    assert Coding.learn(X.assign(age=range(24)), weighted=True).columns[0].levels == ()


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
def test_a_checkpoint_of_a_release_that_named_them_still_opens(tmp_path, monkeypatch):
    X, y = table()

    def run(checkpoint):
        return fb.fit_networks(
            X, y, LINEAR, resampling=fb.resampling.Bootstrap(3), checkpoint=checkpoint
        ).loss

    with monkeypatch.context() as earlier:
        earlier.setattr("fastboot._checkpoints.manifest.__version__", "0.2.0.earlier")
        earlier.setattr("fastboot._data.coding.levels.FEWEST_ROWS_STORED", 1)
        run(tmp_path)
    np.testing.assert_array_equal(run(tmp_path), run(None))
