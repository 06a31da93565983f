import csv
import io
import json
from collections import Counter

import pytest

import fastboot as fb
from tests.real_tables import table_path

QUICK = ["--resamples", 10, "--hidden", 4, "--decay", 3, "--quiet"]


def test_the_example_from_table_to_model(cli, tmp_path):
    status, out, err = cli(
        "tune", "--example", "--cost", "default=5", "--json", "--out", tmp_path, *QUICK[:-1]
    )
    content = json.loads(out)
    assert status == 0
    assert "simulated" in err.lower()
    assert err.count("tune: 100%") == 1
    assert content == json.loads((tmp_path / "result.json").read_text())
    assert (content["n_rows"], sum(content["classes"].values()), content["measure"]) == (2000, 2000, "cost")
    assert content["interval"][0] < content["estimate"] < content["interval"][1]
    assert content["chosen"] in content["candidates"]
    assert fb.load(tmp_path / "model.npz").threshold == content["chosen"]["threshold"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--cost", "bad=5"], "the classes are 'default', 'repaid'"),
        (["--measure", "acuracy"], "accuracy"),
        (["--mix", "default=1"], "no share"),
        (["--out", __file__], "is a file"),
        (["--resamples", "0"], "n_resamples must be at least 1"),
    ],
)
def test_bad_flags_exit_with_a_message(cli, words, message):
    status, out, err = cli("tune", "--example", *words)
    assert (status, out) == (2, "")
    assert message in err


def test_german_credit_costs_what_a_threshold_on_averaged_networks_is_known_to(cli):
    _, out, _ = cli("tune", table_path("german_credit.csv"), "--target", "risk", "--cost", "bad=5", "--json")
    content = json.loads(out)
    assert content["estimate"] < 0.579  # single scikit-learn networks with the same threshold
    assert not content["resample"]


@pytest.mark.parametrize(
    ("name", "words", "n_rows", "classes"),
    [
        ("german_credit.csv", ["risk"], 1000, {"bad": 300, "good": 700}),
        ("mammography.csv", ["finding"], 11183, {"calcification": 260, "other": 10923}),
        ("haberman.csv", ["survival"], 306, {"died": 81, "survived": 225}),
        ("breast_cancer_wisconsin.csv", ["diagnosis"], 699, {"benign": 458, "malignant": 241}),
        ("glass.csv", ["glass_type"], 214, None),
        ("abalone.csv", ["rings"], 4177, {}),
        ("hormone.csv", ["amount"], 27, {}),
        ("parkinsons.csv", ["status", "--groups", "subject"], 195, {"healthy": 48, "parkinsons": 147}),
        ("raw/auto-mpg.data", ["mpg"], 398, {}),
        ("raw/biopsy.csv", ["class"], 699, {"benign": 458, "malignant": 241}),
        ("raw/breast-cancer-wisconsin.data", ["last"], 699, {"2": 458, "4": 241}),
        ("raw/breast-cancer.csv", ["last"], 286, {"no-recurrence-events": 201, "recurrence-events": 85}),
        ("raw/credit.g.arff", ["class"], 1000, {"bad": 300, "good": 700}),
        (
            "raw/winequality-red.csv",
            ["quality"],
            1599,
            {"3": 10, "4": 53, "5": 681, "6": 638, "7": 199, "8": 18},
        ),
    ],
)
def test_every_public_table_goes_through_tune_and_predict(cli, tmp_path, name, words, n_rows, classes):
    mix = ["--mix", "natural"] if classes != {} else []
    status, out, _ = cli(
        "tune", table_path(name), "--target", *words, "--json", "--out", tmp_path, *QUICK, *mix
    )
    content = json.loads(out)
    assert (status, content["n_rows"]) == (0, n_rows)
    assert classes in (None, content["classes"])

    status, out, _ = cli("predict", tmp_path / "model.npz", table_path(name))
    predicted = [row["prediction"] for row in csv.DictReader(io.StringIO(out))]
    table = fb.tables.read_table(table_path(name), target=words[0], groups=(words[2:] or [None])[0])
    expected = fb.load(tmp_path / "model.npz").predict(table.X)
    assert status == 0
    if content["classes"]:
        assert predicted == expected.astype(str).tolist()
        assert (expected == table.y).sum() >= Counter(table.y).most_common(1)[0][1]
    else:
        assert list(map(float, predicted)) == pytest.approx(expected, rel=1e-5)
        assert ((expected - table.y) ** 2).mean() < 0.6 * table.y.var()
