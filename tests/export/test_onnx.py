"""The graph, run by onnxruntime, against the model's own answers."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.exceptions import FastbootWarning
from tests.export.cases import as_numbers, blend, fitted, learner, new_rows, table, targets, tuned
from tests.models import test_version_1 as version_1
from tests.models import test_version_2 as version_2
from tests.models import test_version_3 as version_3

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.DataWarning")
# The model runs its networks in float32.
TOLERANCE = 1e-5
STORED = Path(__file__).parents[1] / "models"
each_task = pytest.mark.parametrize("task", ["two", "three", "quantity"])
each_inputs = pytest.mark.parametrize("inputs", ["standard", "robust", "curves"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


def session_of(model, path):
    model.to_onnx(path)
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def feed(session, X):
    return {
        one.name: X[name].astype(object).fillna("").to_numpy()
        if one.type == "tensor(string)"
        else as_numbers(X[name])
        for one, name in zip(session.get_inputs(), X, strict=True)
    }


def assert_agrees(model, X, path, scale=50):
    """`scale` is that of a quantity; far beyond the training rows a line's own size is the scale."""
    session, names = session_of(model, path), {str(name): name for name in X}
    used = [names[name] for name in model.columns] if names.keys() >= set(model.columns) else list(X)
    used += filter(None, [model._coding.exposure_column])
    for rows in (X, X[:1]):
        found, expected = session.run(None, feed(session, rows[used])), model.predict(rows)
        assert found[0].shape == (len(rows),)
        if len(model.classes):
            assert found[0].tolist() == expected.tolist()
            assert found[0].dtype == (object if expected.dtype.kind == "U" else expected.dtype)
            scores = model._rule.outcome.probabilities(model._scores(model._features(rows)))
            np.testing.assert_allclose(found[1], scores, 0, TOLERANCE)
        else:
            scales = np.maximum(scale, np.abs(expected - np.median(expected)))
            assert (np.abs(found[0] - expected) <= TOLERANCE * scales).all()
    return session


@each_task
@each_inputs
@pytest.mark.parametrize(
    ("hidden", "activation"), [((), "tanh"), ((4,), "tanh"), ((3,), "logistic"), ((5, 3), "relu")]
)
def test_each_network_agrees(task, inputs, hidden, activation, path):
    assert_agrees(fitted(task, hidden, inputs, activation), new_rows(), path)


@each_task
def test_a_blend_with_trees_agrees(task, path):
    X, value = table()
    learners = {"linear": learner((), "robust"), "deep": learner((4, 3), "curves", "relu")}
    model = blend(X, targets(value, task), learners, with_trees=True)
    trees = model._blend.members[-1].fitted.ensemble
    is_split, meter = trees.split_bins[0] < 255, X.columns.get_loc("meter")
    columns, _, _, n_levels = trees.inputs[0, trees.split_inputs[0, is_split]].T
    assert (n_levels > 3).any()
    # At each threshold and just past it, which float32 could not tell apart.
    at = np.unique(trees.edges[0, meter, trees.split_bins[0, is_split][columns == meter]])
    at = at[np.abs(at) < 1e300]
    assert len(at) > 3
    edges = X[: 2 * len(at)].assign(meter=[*at, *np.nextafter(at, np.inf)])
    assert_agrees(model, pd.concat([new_rows(), edges.astype({"insured": float})], ignore_index=True), path)


@pytest.mark.parametrize("factor", [0, 1e-60, 1e60])
def test_a_quantity_of_any_magnitude_agrees(factor, path):
    X, value = table(60)
    model = blend(
        X, factor * (3 + value), {"linear": learner((), "robust")}, with_trees=True, task="regression"
    )
    assert_agrees(model, new_rows(), path, scale=factor)


def test_a_tuned_model_agrees_and_says_what_it_takes(path):
    model = tuned("two", "auto")
    session = assert_agrees(model, new_rows(), path)
    assert [(one.name, one.shape) for one in session.get_inputs()] == [
        (name, ["n"]) for name in model.columns
    ]
    assert [one.name for one in session.get_outputs()] == ["prediction", "probabilities"]
    metadata = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    assert (metadata["classes"], metadata["positive"]) == (["bad", "good"], "bad")
    assert metadata["threshold"] == model.threshold
    assert "days since 1970" in metadata["inputs"][model.columns.index("seen")]["takes"]
    assert [found.shape for found in session.run(None, feed(session, new_rows()[:0]))] == [(0,), (0, 2)]
    stored = onnx.load(path)
    assert (stored.ir_version, [one.version for one in stored.opset_import]) == (9, [20, 3])


@pytest.mark.parametrize(
    ("task", "settings", "costs"),
    [
        ("two", {"proportions": {"bad": 0.7}}, {"bad": 5}),
        ("two", {"proportions": {"bad": 0.7}, "decision": "uncorrected"}, None),
        ("two", {"decision": 0.9}, None),
        ("two", {}, {"bad": "amount", "good": 3}),
        ("three", {"proportions": [0.6, 0.2, 0.2]}, {20: 9, (0, 10): 0.2}),
        ("three", {}, {20: "amount", (0, 10): "constant"}),
        ("three", {"proportions": [0.8, 0.1, 0.1], "decision": "uncorrected"}, None),
    ],
)
def test_each_rule_agrees(task, settings, costs, path):
    X, value = table()
    model = fb.fit(X, targets(value, task), learner((), "robust", **settings), costs=costs)
    rows = new_rows().fillna({"constant": 0.1})
    assert (model.predict(rows) != model.classes[model.predict_proba(rows).argmax(axis=1)]).any()
    assert_agrees(model, rows, path)


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        ("amount", np.nan, "'amount' holds costs"),
        ("amount", -1, "'amount' holds costs"),
        ("age", np.inf, "infinite"),
    ],
)
def test_a_row_that_the_model_refuses_fails_the_run(column, cell, reason, path):
    X, value = table()
    model = fb.fit(X, targets(value, "two"), learner((), "robust"), costs={"bad": "amount"}, keep=list(X))
    session = session_of(model, path)
    X.loc[7, column] = cell
    with pytest.raises(ValueError, match=reason):
        model.predict(X)
    with pytest.raises(Exception, match=reason):
        session.run(None, feed(session, X))


def test_scores_that_only_rank_come_with_a_warning(path):
    X, value = table()
    model = fb.fit(X, targets(value, "two"), learner((3,), "standard", objective="auc"))
    with pytest.warns(FastbootWarning, match="not probabilities"):
        session = assert_agrees(model, new_rows(), path)
    assert session.get_modelmeta().custom_metadata_map["probabilistic"] == "false"


@pytest.mark.parametrize("labels", [np.array([False, True]), np.array([0.5, 1.5]), np.int8([-1, 1])])
def test_an_array_s_columns_are_numbered_and_labels_keep_their_type(labels, path):
    X = np.random.default_rng(0).normal(size=(80, 3))
    model = fb.fit(X, labels[(X[:, 0] > 0).astype(int)])
    X[::7, 1] = np.nan
    session = assert_agrees(model, pd.DataFrame(X), path)
    assert [one.name for one in session.get_inputs()] == ["0", "1", "2"]


@each_inputs
@pytest.mark.parametrize("n_common", [0, 2, 40])
def test_pooled_levels_agree(inputs, n_common, path):
    cells = [f"once {i}" for i in range(1001)] + [f"often {i}" for i in range(n_common)] * 10 + [None] * 9
    X = pd.DataFrame({"shop": cells, "blank": pd.Categorical([None] * len(cells))})
    y = np.random.default_rng(0).normal(size=len(X)) + 3 * X.shop.str.contains("often", na=True)
    model = fb.fit(X, y, learner((), inputs), keep=list(X))
    assert_agrees(
        model, pd.concat([X[990:], pd.DataFrame({"shop": ["new"], "blank": ["new"]})]), path, scale=1
    )


def test_the_graph_does_not_grow_with_fits_and_slowly_with_levels(path):
    def n_nodes(n_levels, n_fits):
        X = pd.DataFrame({"shop": [f"s{i % n_levels}" for i in range(2000)], "x": np.arange(2000.0)})
        fits = fb.fit_networks(
            X, X.x % 7 > 2, learner((2,), "curves"), resampling=fb.resampling.Bootstrap(n_fits)
        )
        model = fb.Model(fits._blend, fits._coding, fits._fitted.rule[:1], 0)
        model.to_onnx(path), model.save(saved := path.with_suffix(".npz"))
        assert path.stat().st_size < saved.stat().st_size + 5000 + 120 * n_levels
        return str(onnx.load(path).graph.node).count("op_type")

    assert n_nodes(3, 2) == n_nodes(3, 12) < 100
    assert n_nodes(600, 2) < 400


def test_the_user_s_own_codes_mean_missing(path):
    model = fitted("two", (4,), "curves")._of_file("y", ("-999", "18500", "unknown", "true"))
    rows = new_rows()
    rows.loc[:3, "dose"], rows.loc[2:5, "site"], rows.loc[6, "seen"] = (
        -999,
        "unknown",
        pd.Timestamp("2020-08-26"),
    )
    assert as_numbers(rows.seen)[6] == 18500
    assert (model.predict_proba(rows)[:6] != fitted("two", (4,), "curves").predict_proba(rows)[:6]).all()
    assert_agrees(model, rows, path)


@pytest.mark.parametrize(
    "file",
    [file for file in sorted(STORED.glob("version_*/*.npz")) if file.stem != "fits"],
    ids=lambda file: file.stem,
)
def test_stored_models_agree(file, path):
    model = fb.load(file)
    rows = next(stored.ROWS for stored in (version_1, version_2, version_3) if file.parent == stored.FOLDER)
    assert_agrees(model, rows, path, scale=1 if len(model.classes) else model.predict(rows).std())


def test_awkward_names(path):
    names = ["prediction", "prediction_", "probabilities", "", "v0", "v1", "net income (€)", "年齢"]
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, len(names))), columns=names)
    with pytest.warns(FastbootWarning, match="cannot be named") as caught:
        session = assert_agrees(fb.fit(X, X.sum(axis=1) > 0), X, path)
    assert len(caught) == 3
    renamed = ["prediction__", "prediction_", "probabilities_", "_"]
    assert [one.name for one in session.get_inputs()] == renamed + names[4:]


def test_what_onnx_cannot_say_is_told(path):
    y = np.arange(40) % 2
    X = pd.DataFrame({"site": ["", "a"] * 20})
    assert_agrees(model := fb.fit(X, y), X, path)
    as_released = replace(model._coding, columns=(replace(model._coding.columns[0], levels=("",)),))
    with pytest.warns(FastbootWarning, match="empty text is a level of 'site'"):
        replace(model, _coding=as_released).to_onnx(path)
    earlier = path.read_bytes()
    with pytest.raises(ValueError, match="valid Unicode"):
        fb.fit(pd.DataFrame({"site": ["\udc80", "a"] * 20}, dtype=object), y).to_onnx(path)
    assert path.read_bytes() == earlier


def test_without_onnx_the_error_names_the_extra(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match="the extra onnx"):
        fitted("two", (), "standard").to_onnx(path)
    assert not path.exists()


def test_onnx_is_imported_only_on_use():
    subprocess.run(
        [sys.executable, "-c", "import sys, fastboot; assert 'onnx' not in sys.modules"], check=True
    )


def test_a_monotone_model_with_costs_from_a_column(path):
    X, value = table()
    options = {
        "monotone": {"dose": 1, "seen": -1},
        "costs": {"bad": "amount"},
        "resampling": fb.resampling.KFold(2),
    }
    model = fb.tune(X, targets(value, "two"), models=["additive", "deep"], keep=list(X), **options).model
    assert_agrees(model, new_rows(), path)
