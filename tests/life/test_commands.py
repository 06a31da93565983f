import json
import warnings

import pytest

import fastboot as fb
from tests.life.cases import linear, moved
from tests.life.test_monitor import dated
from tests.report.cases import Read


def test_monitor_gives_what_python_does(tmp_path, cli):
    X, model, file = dated(), tmp_path / "m.npz", tmp_path / "later.csv"
    X.loc[900:, "age"] += 9
    X.to_csv(file, index=False)
    linear("two").save(model)
    expected = fb.monitor(linear("two"), X, by="month")
    for by in (["month", "--out", tmp_path / "out"], ["last"], ["Opened", "--period", "month"]):
        result = json.loads(cli("monitor", model, file, "--json", "--by", *by)[1])
        assert result["drift"] == pytest.approx(expected.drift)
        assert result["periods"]["2024-02"]["drifted"] == ["age"]
    assert "Characteristic analysis" in Read(tmp_path / "out" / "report.html").headings
    status, _, error = cli("monitor", model, file, "--by", "cohort")
    assert (status, "'cohort'" in error) == (2, True)


def test_recalibrate_prints_a_warning_once_and_keeps_it(tmp_path, cli):
    X, y = moved("two")
    X.assign(y=y)[:90].to_csv(file := tmp_path / "new.csv", index=False)
    linear("two").save(old := tmp_path / "model.npz")
    _, printed, error = cli("recalibrate", old, file, "--target", "y", "--out", tmp_path / "out")
    assert [text.count("the recalibration is rough") for text in (printed, error)] == [0, 1]
    assert "the recalibration is rough" in str(fb.load(tmp_path / "out" / "model.npz").recalibrations[0])


@pytest.mark.parametrize("command", ["validate", "explain", "monitor", "assess"])
def test_a_command_prints_each_warning_once(command, tmp_path, cli):
    X, y = moved("two")
    X.assign(y=y, age=X["age"] + 500).iloc[2 * [*range(30)]].to_csv(file := tmp_path / "new.csv", index=False)
    linear("two").save(model := tmp_path / "model.npz")
    words = [command, *[model] * (command != "assess"), file, *["--target", "y"] * (command != "monitor")]
    with warnings.catch_warnings(action="always"):
        status, printed, error = cli(*words)
        kept = json.loads(cli(*words, "--json")[1])["warnings"]
    assert (status, bool(kept)) == (0, True)
    for text in kept:
        assert [stream.count(text[1:40]) for stream in (printed, error)] == [0, 1]


@pytest.mark.parametrize("kind", ["two", "count", "survival"])
def test_recalibrate_writes_the_model_that_python_makes(kind, tmp_path, cli):
    (X, y), file, flags = moved(kind), tmp_path / "new.csv", ["--target", "y"]
    if kind == "survival":
        X.assign(y=y["time"], died=y["event"].astype(int)).to_csv(file, index=False)
        flags += ["--event", "died", "--no-slope"]
    else:
        X.assign(y=y).to_csv(file, index=False)
    linear(kind).save(old := tmp_path / "model.npz")
    content, expected = old.read_bytes(), linear(kind).recalibrate(X, y, slope=kind != "survival")
    result = json.loads(cli("recalibrate", old, file, *flags, "--json", "--out", tmp_path / "out")[1])
    assert result["intercept"] == pytest.approx(expected.recalibrations[0].intercept)
    assert fb.load(tmp_path / "out" / "model.npz").baseline == pytest.approx(expected.baseline)
    assert result["verdict"] in " ".join(Read(tmp_path / "out" / "report.html").text.split())
    status, _, error = cli("recalibrate", tmp_path, file, *flags, "--out", tmp_path)
    assert (status, "would replace" in error, old.read_bytes()) == (2, True, content)
