"""New rows' outcomes, weights and rival scores mean what they would have meant in training."""

import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.exceptions import EstimateWarning

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")

LINEAR = fb.Learner(fb.Network(hidden=()))
CODED = np.arange(400) % 20 == 0


def rows(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"])
    return X, 50 + 5 * X["a"].to_numpy() + 5 * rng.normal(size=400)


(OLD, OLD_VALUES), (NEW, VALUES) = rows(0), rows(1)
EVENTS = (VALUES > 50).astype(int)


def trained(labels=None):
    return fb.fit(OLD, OLD_VALUES if labels is None else np.array(labels)[(OLD_VALUES > 50) * 1], LINEAR)


def outcomes(labels):
    return VALUES if labels is None else np.array(labels)[EVENTS]


@pytest.fixture
def run(cli, tmp_path):
    def run(command, model, frame, *flags):
        model.save(tmp_path / "model.npz")
        frame.to_csv(tmp_path / "rows.csv", index=False)
        status, out, err = cli(command, tmp_path / "model.npz", tmp_path / "rows.csv", *flags, "--json")
        return err if status else json.loads(out)

    return run


@pytest.mark.parametrize("code", [-999, 9999])
@pytest.mark.parametrize("labels", [None, (0, 1), (False, True), ("no", "yes")])
def test_rows_with_a_code_for_an_outcome_are_left_out(labels, code, run, tmp_path):
    model, y = trained(labels)._of_file("y", ()), outcomes(labels)
    coded = np.where(CODED, str(code) if y.dtype.kind == "U" else code, y)
    measure, message = "brier" if labels else "mse", f"y is {code} in 20 rows"
    clean = fb.validate(model, NEW[~CODED], y[~CODED], measure)[measure].estimate
    with pytest.warns(EstimateWarning, match=message):
        checked = fb.validate(model, NEW, coded, measure)
    assert (checked.n_scored, checked[measure].estimate) == (380, pytest.approx(clean))
    explained = fb.explain(model, NEW, coded)
    assert explained.importance["a"] == fb.explain(model, NEW, y, sample_weight=1.0 * ~CODED).importance["a"]
    for result in (checked, explained):
        assert message in str(result).splitlines()[0]
    for command in ("validate", "explain"):
        assert run(command, model, NEW.assign(y=coded))["warnings"][0].startswith(message)
    read = fb.tables.read_inputs(tmp_path / "rows.csv", model, others="y")
    assert fb.validate(model, read, read["y"], measure).n_scored == 380


def test_a_code_that_training_was_told_to_keep_is_scored():
    model = fb.tune(OLD, np.where(CODED, -999, OLD_VALUES), models="linear", keep="y", n_threads=1).model
    assert fb.validate(model, NEW, np.where(CODED, -999, VALUES), "mse").n_scored == 400


def test_a_class_that_looks_like_a_code_is_scored():
    y = np.where(CODED, 99, EVENTS)
    assert fb.validate(fb.fit(OLD, y, LINEAR, keep="y"), NEW, y, "error").n_scored == 400


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "yes"), ("0", "1")])
@pytest.mark.parametrize("given", [("0", "1"), ("0.0", "1.0"), (0, 1), (False, True), ("N", "Y")])
def test_other_spellings_of_two_classes_are_matched(labels, given):
    model = trained(labels)
    brier = np.mean((model.predict_proba(NEW)[:, 1] - EVENTS) ** 2)
    assert fb.validate(model, NEW, outcomes(given), "brier")["brier"].estimate == pytest.approx(brier)


@pytest.mark.parametrize(("labels", "given"), [(("bad", "good"), (0, 1)), ((1, 2), ("no", "yes"))])
def test_labels_that_could_mean_either_class_are_refused(labels, given):
    with pytest.raises(ValueError, match="not a class"):
        fb.validate(trained(labels), NEW, outcomes(given))


@pytest.mark.parametrize("share", [0.02, 0.2, 0.7])
def test_a_code_among_rival_scores_is_a_missing_score(share, run):
    model, lacks = trained((0, 1))._of_file("y", ()), np.arange(400) < 400 * share
    bureau, risk = (600 + 40 * NEW["a"]).round(), 1 / (1 + np.exp(-NEW["a"]))
    assert fb.validate(model, NEW, EVENTS, "auc", against=bureau).against["auc"].estimate > 0.7
    for scores, code in ((bureau, 9999), (bureau, -999), (risk, -1)):
        message = f"is {code}, a code for no score, in {lacks.sum()} of 400 rows"
        with pytest.raises(ValueError, match=message):
            fb.validate(model, NEW, EVENTS, against=np.where(lacks, code, scores))
        frame = NEW.assign(y=EVENTS, old=np.where(lacks, code, scores))
        assert f"'old', which {message}" in run("validate", model, frame, "--against=-old")


def test_the_columns_of_weights_and_subjects_are_used_where_the_frame_has_them(run):
    model = trained()._of_file("y", (), weight_column="w", group_column="id")
    frame = NEW.assign(W=1.0 + 9 * (VALUES > 55), id=np.arange(400) // 4)
    squares = (model.predict(NEW) - VALUES) ** 2
    checked = fb.validate(model, frame, VALUES, "mse")
    assert checked["mse"].estimate == pytest.approx(np.average(squares, weights=frame["W"]))
    assert checked.n_groups == 100
    for X, weights in ((NEW, None), (frame, np.ones(400))):
        alike = fb.validate(model, X, VALUES, "mse", sample_weight=weights)
        assert alike["mse"].estimate == pytest.approx(squares.mean())
    weighted = fb.explain(model, NEW, VALUES, sample_weight=frame["W"])
    assert fb.explain(model, frame, VALUES).importance["a"] == weighted.importance["a"]
    found = run("validate", model, frame.assign(y=VALUES), "--no-weights", "--by", "W", "--measure", "mse")
    assert found["measures"]["mse"]["estimate"] == pytest.approx(squares.mean())
