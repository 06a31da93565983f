import dataclasses
import json
import subprocess
import sys
import warnings

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastboot as fb
from fastboot._outcomes import Regression
from fastboot._text import span
from fastboot.report import write_report
from fastboot.tables import example_table
from tests.report.cases import AWKWARD, Read, tuned
from tests.simulated import table


def test_labels_stay_text_and_the_summary_comes_first(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        write_report(tuned("many"), tmp_path / "r.html", command="a  '<b>'", warnings=["<i>careful</i>"])
    page = Read(tmp_path / "r.html")
    assert page.headings == [
        *("How good is it?", "How do I use it?", "Can I believe its probabilities?", "What drives it?"),
        *("What should I be careful of?", "How good it is", "Using it", "Calibration", "What drives it"),
        *("What to be careful of", "The class mix", "The search", "Reproduce it"),
    ]
    for words in (*AWKWARD[:2], "a  '<b>'", "<i>careful</i>", *tuned("many").warnings, "Seed 0."):
        assert words in page.text
    assert f"{tuned('many').estimate:.3f} (95% interval" in page.text
    [confusion] = [figure for figure in page.figures if "Confusion matrix" in figure]
    assert AWKWARD[1] in confusion
    assert "日本語" in confusion
    assert "simulated" not in page.text


def test_scores_that_only_rank_get_no_calibration(tmp_path):
    result = tuned(proportions="natural", decay=1.0)
    ranks = result._predictions.replace(probabilistic=False)
    write_report(
        dataclasses.replace(result, _predictions=ranks),
        tmp_path / "r.html",
    )
    page = Read(tmp_path / "r.html")
    assert "it needs probabilities" in page.text
    assert "no curve to show" in page.text
    assert "5 for misclassifying bad; otherwise 1" in page.text
    assert not any("Calibration" in figure for figure in page.figures)


def test_the_page_of_a_regression_is_repeatable(tmp_path):
    for name in "ab":
        write_report(tuned("regression"), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert {"How far off is it?", "Errors"} < set(Read(tmp_path / "a").headings)


def test_the_outcome_gives_a_page_its_words_and_plots(tmp_path, monkeypatch):
    words = {
        "null_model": "the 0.9 quantile",
        "loss": "pinball loss",
        "agreement_caption": "9 in 10 lie <below>.",
    }
    monkeypatch.setattr(Regression, "words", Regression.words._replace(**words))
    write_report(tuned("regression"), tmp_path / "r.html")
    page = Read(tmp_path / "r.html")
    assert all(text in " ".join([page.text, *page.figures]) for text in words.values())
    monkeypatch.setattr(Regression, "plots", ())
    write_report(tuned("regression"), tmp_path / "r.html")
    assert len(Read(tmp_path / "r.html").figures) == len(page.figures) - 1


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
def test_a_validation_of_many_classes_shows_its_comparator_and_each_class(tmp_path):
    X, codes = table(200, 3, 4)
    y = np.array(AWKWARD)[codes]
    write_report(
        fb.validate(tuned("many").model, X, y, against=fb.fit(X[::-1] + 0.1, y)), tmp_path / "r.html"
    )
    text = Read(tmp_path / "r.html").text
    for words in ("Against the comparator", "specificity", "(PSI)", *AWKWARD[:2]):
        assert words in text


def test_every_warning_is_on_the_page_and_the_first_are_on_its_first_screen(tmp_path):
    texts = [f"trouble number {n}" for n in range(5)]
    write_report(fb.optimal_proportions([56, 8], 40), tmp_path / "r.html", warnings=texts)
    text = Read(tmp_path / "r.html").text
    marks = [*texts[:3], "2 further warnings", "The mix", *texts[3:]]
    assert sorted(marks, key=text.index) == marks


def test_other_libraries_learners_are_named_in_words(tmp_path):
    X, y = table(120)
    learners = {
        "pipeline": make_pipeline(
            StandardScaler(), LogisticRegression(C=np.float32(0.5), class_weight={1: 2})
        ),
        "ours": fb.Learner(
            fb.Network(2), fb.trainers.EarlyStopping("auc", fb.trainers.Backprop(max_iter=20))
        ),
    }
    write_report(
        fb.compare(X, y, learners, "auc", resampling=ShuffleSplit(3, test_size=0.3)), tmp_path / "r.html"
    )
    text = Read(tmp_path / "r.html").text
    assert "a pipeline of StandardScaler, then LogisticRegression (C 0.5; class_weight 1: 2)" in text
    assert "trained by EarlyStopping (measure auc; trainer Backprop (max_iter 20))" in text
    assert "3 resamples by ShuffleSplit (n_splits 3; test_size 0.3)" in text


def test_bad_arguments_leave_an_earlier_page(tmp_path):
    path = tmp_path / "r.html"
    path.write_text("earlier")
    with pytest.raises(TypeError, match=r"result must come from tune.*Model"):
        write_report(tuned().model, path)
    with pytest.raises(TypeError, match=r"table must be.*DataFrame"):
        write_report(tuned(), path, table=example_table(9).X)
    with pytest.raises(ValueError, match="table has 9 rows, but the result is of 240"):
        write_report(tuned(), path, table=example_table(9))
    with pytest.raises(TypeError, match="path must be"):
        write_report(tuned(), 1)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "tune --example --hidden 0 --decay 1 --resamples 5 --seed 7",
            ["Seed 7.", "no real people", "never held out"],
        ),
        (
            "assess --example --hidden 0 --scheme bootstrap --resamples 5",
            [".632+", "no real people", "debt_ratio"],
        ),
        (
            "assess --example --hidden 1 --mix default=0.3 --scheme kfold --folds 2",
            ["unit,"],
        ),
        ("learning-curve --example --hidden 0 --repeats 1 --sizes 0.5,1", ["a linear model, decay 1"]),
        ("permutation-test --example --hidden 0 --permutations 3", ["stratified 5-fold cross-validation"]),
        ("symmetry --draws 64 --resamples 2 --hidden 1", ["With 64 draws", "left out"]),
        ("proportions --counts 56,8 --size 40", ["Total cost 4.8, against 5.25"]),
    ],
)
@pytest.mark.filterwarnings("default")
def test_every_command_writes_its_page(cli, tmp_path, command, expected):
    status, out, err = cli(*command.split(), "--json", "--out", tmp_path)
    assert (status, json.loads(out)) == (0, json.loads((tmp_path / "result.json").read_text()))
    page = Read(tmp_path / "report.html")
    shown = [line.removeprefix("warning: ") for line in err.splitlines() if line.startswith("warning: ")]
    for words in (*expected, *shown, f"fastboot-nn {command} --json"):
        assert words in page.text
    assert page.figures
    assert (tmp_path / "mix_curve.png").exists() == command.startswith("tune")


def test_importing_loads_no_plotting_library():
    code = "import sys, fastboot as fb; fb.plots.mix_curve, fb.report.write_report; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"matplotlib", "pandas"} & set(loaded.split())
    assert all(callable(getattr(fb.plots, name)) for name in fb.plots.__all__)


def test_an_interval_that_leaves_out_zero_is_not_rounded_to_it():
    assert span((-0.009, -0.0003), "+", like=0.4) == "-0.009 to -0.0003"
    assert span((-0.0003, 0.009), like=0.4) == "0.000 to 0.009"
