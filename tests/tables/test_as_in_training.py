"""The columns of new rows that are no inputs: the target, the weights and another score."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.tables import read_inputs, read_table

LINEAR = fb.Learner(fb.Network(hidden=()))
pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")


def claims(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(10, 90, 120)
    paid = (2000 + 70 * size + rng.normal(0, 600, 120)).round()
    return pd.DataFrame({"size": size, "paid": paid, "w": 1000 + 50 * size, "old": 2100 + 60 * size})


def german(numbers, decimals=0):
    return [f"{number:,.{decimals}f}".translate(str.maketrans(",.", ".,")) for number in numbers]


@pytest.fixture
def run(cli):
    def run(*words):
        status, out, err = cli(*words, "--json", "--threads", 1)
        return err if status else json.loads(out)

    return run


def test_the_mark_the_unit_and_the_weights(run, saved, tmp_path):
    old, new, out = claims(0), claims(1), tmp_path / "out"
    train = saved(
        old.assign(paid=[f"{cell} €" for cell in german(old["paid"], 2)]).to_csv(index=False, sep=";")
    )
    run(
        "tune",
        train,
        "--target",
        "paid",
        "--weights",
        "w",
        "--drop",
        "old",
        "--models",
        "linear",
        "--out",
        out,
    )
    written = new.assign(**{name: german(new[name]) for name in ("paid", "w", "old")})
    path, model = saved(written.to_csv(index=False, sep=";")), fb.load(out / "model.npz")
    errors = np.abs(model.predict(new) - new["paid"])

    found = run("validate", out, path, "--measure", "mae", "--against", "old")
    assert found["measures"]["mae"]["estimate"] == pytest.approx(np.average(errors, weights=new["w"]))
    theirs = np.average(np.abs(new["old"] - new["paid"]), weights=new["w"])
    assert found["against"]["mae"]["estimate"] == pytest.approx(theirs)
    assert (read_inputs(path, model, others=["paid", "w", "old"]) == new).all(axis=None)

    unweighted = saved(written.drop(columns="w").to_csv(index=False, sep=";"))
    assert "--no-weights" in run("validate", out, unweighted)
    found = run("validate", out, unweighted, "--measure", "mae", "--no-weights")
    assert found["measures"]["mae"]["estimate"] == pytest.approx(errors.mean())
    dollars = saved(new.assign(paid=[f"${cell}" for cell in new["paid"]]).to_csv(index=False))
    assert "'€' in training" in run("validate", out, dollars)


def test_the_subjects_of_training(run, saved, tmp_path):
    old, new = (claims(seed).assign(firm=np.arange(120) // 3) for seed in (0, 1))
    options = ("--target", "paid", "--groups", "firm", "--models", "linear", "--out", tmp_path / "out")
    run("tune", saved(old.to_csv(index=False)), *options)
    found = [
        run("validate", tmp_path / "out", saved(rows.to_csv(index=False)), "--measure", "mae")["n_groups"]
        for rows in (new, new.drop(columns="firm"))
    ]
    assert found == [40, None]


def test_a_model_from_python_knows_its_files_mark(saved):
    old, new = claims(0), claims(1)
    table = read_table(
        saved(old.assign(paid=german(old["paid"], 2)).to_csv(index=False, sep="\t")), target="paid"
    )
    model = fb.fit(table.X[["size"]], table.y, LINEAR)
    path = saved(new.assign(paid=german(new["paid"])).to_csv(index=False, sep="\t"))
    assert read_inputs(path, model, others="paid")["paid"].tolist() == new["paid"].tolist()


@pytest.mark.parametrize("trained_on", ["labels", "codes"])
def test_outcomes_as_codes_or_labels_and_a_score_in_percent(run, saved, tmp_path, trained_on):
    pyreadstat = pytest.importorskip("pyreadstat")
    rows = claims(0).eval("y = 1 * (paid > 6500)")[["size", "y"]]
    pyreadstat.write_sav(rows, str(tmp_path / "t"), variable_value_labels={"y": {0: "small", 1: "large"}})
    files = {
        "labels": tmp_path / "t",
        "codes": saved(rows.assign(p=rows["size"].map("{}%".format)).to_csv(index=False)),
    }
    table = read_table(files[trained_on], target="y", drop=["p"] * (trained_on == "codes"))
    model = fb.fit(table.X, table.y, LINEAR)._of_file("y", (), table._target_spelling)
    for path in files.values():
        assert read_inputs(path, model, others="y")["y"].tolist() == table.y.tolist()
    model.save(tmp_path / "model.npz")
    found = run("validate", tmp_path / "model.npz", files["codes"], "--against", "p", "--measure", "brier")
    assert found["against"]["brier"]["estimate"] == pytest.approx(
        np.mean((rows["size"] / 100 - rows["y"]) ** 2)
    )


@pytest.mark.parametrize("as_array", [False, True])
def test_a_file_without_a_header_may_hold_what_was_left_out(saved, as_array):
    rows = claims(0)
    X = rows[["size", "w"]].to_numpy() if as_array else rows[["size", "w"]]
    model = fb.fit(X, rows["paid"], LINEAR)
    model = replace(model, _coding=replace(model._coding, left_out=(1,)))
    for columns in (["size", "w"], ["size", "old", "w"]):
        found = read_inputs(saved(rows[columns].to_csv(index=False, header=False)), model, header=False)
        assert (found.to_numpy() == np.asarray(X)).all()
