"""The results, the command and the plots, as a user meets them."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import fastboot as fb
from fastboot.plots import file_axes
from fastboot.plots._assessment import estimate_methods, learner_differences, row_instability
from fastboot.resampling import Bootstrap, KFold
from tests.simulated import table

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.EstimateWarning")
X, Y = table(120)
LEARNERS = {
    "linear": fb.Learner(fb.Network(hidden=())),
    "twin": fb.Learner(fb.Network(hidden=(), decay=2)),
    "flat": fb.Learner(fb.Network(decay=1e6)),
}
MEASURES = ["Error", "roc_auc", "0.7*auc+0.3*f1"]


@pytest.fixture(scope="module")
def versus():
    return fb.compare(X, Y, LEARNERS, MEASURES)


def test_the_default_gives_every_method(versus):
    found = versus["linear"]["auc"]
    assert list(found.methods) == ["apparent", "simple", "optimism", "out_of_bag", ".632", ".632+", "cv"]
    assert found.interval[0] < found.estimate == found.methods["cv"] < found.interval[1]
    folds_alone = fb.assess(X, Y, LEARNERS["linear"], "auc", resampling=KFold(10, 5, stratify=True))["auc"]
    assert (folds_alone.estimate, folds_alone.interval) == (found.estimate, found.interval)


def test_lookup_by_text_name_or_measure(versus):
    result = versus["linear"]
    assert result["roc_auc"] is result["auc"] is result[fb.measures.get_measure("auc")]
    assert result["0.7*auc+0.3*f1"] is result["0.7*auc + 0.3*f1"]
    assert list(result.to_dict()["measures"]) == MEASURES
    assert "brier" not in result
    with pytest.raises(KeyError, match="the measures are 'error', 'auc'"):
        result["no such thing"]
    with pytest.raises(KeyError, match="the learners are 'linear'"):
        versus.difference("linear", "forest")


def test_compare_gives_each_learner_what_assess_does(versus):
    assert fb.assess(X, Y, LEARNERS["twin"], MEASURES).to_dict() == versus["twin"].to_dict()


def test_differences_are_paired(versus):
    close, far = versus.difference("linear", "twin", "auc"), versus.difference("linear", "flat", "Error")
    assert close.estimate == versus["linear"]["auc"].estimate - versus["twin"]["auc"].estimate
    assert close.standard_error < versus["linear"]["auc"].standard_error / 5
    assert far.interval[1] < 0
    assert versus.difference("flat", "linear").interval == (-far.interval[1], -far.interval[0])


def test_results_print_convert_and_pickle(versus):
    result = versus["linear"]
    assert f"{result['auc'].estimate:.4f}" in str(result)
    assert "auc: linear - twin" in str(versus)
    assert versus.to_frame().loc[("linear", "auc"), ".632+"] == result["auc"].methods[".632+"]
    assert result.instability.to_frame().shape == (120, 4)
    assert json.dumps(pickle.loads(pickle.dumps(versus)).to_dict()) == json.dumps(versus.to_dict())


def test_executors_and_checkpoints_change_nothing(tmp_path):
    def run(**keywords):
        return fb.assess(X, Y, resampling=[KFold(3, 2), Bootstrap(12)], **keywords).to_dict()

    with ThreadPoolExecutor(2) as executor:
        assert run() == run(executor=executor) == run(checkpoint=tmp_path) == run(checkpoint=tmp_path)


def test_plots_show_the_results(versus):
    result = versus["linear"]
    ax = estimate_methods(result, file_axes(), measure="auc")
    assert sorted([*ax.lines[1].get_xdata(), *ax.lines[2].get_xdata()]) == sorted(
        result["auc"].methods.values()
    )
    ax = learner_differences(versus, file_axes())
    assert tuple(ax.collections[0].get_segments()[0][:, 0]) == versus.difference("linear", "twin").interval
    assert (
        row_instability(result, file_axes()).collections[0].get_offsets()[:, 1] == result.instability.sd
    ).all()
    with pytest.raises(ValueError, match="more than once"):
        row_instability(fb.assess(X, Y, resampling=KFold(2)))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"measures": []}, "at least one measure"),
        ({"measures": ["r2"]}, "is for regression"),
        ({"measures": [lambda y, s: 0, lambda y, s: 1]}, "two named 'custom'"),
        ({"measures": "size", "learner": LogisticRegression()}, "needs a network"),
        ({"measures": "brier", "learner": SVC()}, "needs probabilities"),
        ({"positive": "sick"}, "0, 1"),
        ({"costs": {1: -1}}, "costs"),
        ({"resampling": [KFold(2), KFold(3)]}, "two schemes"),
        ({"population": X}, "population must be a pair"),
        ({"population": (X[:, :2], Y)}, "in population"),
    ],
)
def test_bad_arguments_are_named(keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fb.assess(X, Y, **keywords)


@pytest.mark.parametrize("learners", [[None, None], {"a": None}])
def test_compare_needs_named_learners(learners):
    with pytest.raises((ValueError, TypeError), match="learners must"):
        fb.compare(X, Y, learners)


@pytest.fixture
def loans(tmp_path):
    frame = pd.DataFrame(X.round(3), columns=list("abcd")).assign(outcome=np.array(["good", "bad"])[Y])
    frame.to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path / "loans.csv"


def test_the_command_gives_the_numbers_of_the_library(cli, loans, tmp_path):
    flags = "--measure cost --measure auc --cost bad=5 --positive good --resamples 20 --hidden 2 --decay 3"
    flags += " --mix bad=0.5"
    status, out, _ = cli(
        "assess", loans, "--target", "outcome", *flags.split(), "--json", "--out", tmp_path / "out"
    )
    content, frame = json.loads(out), pd.read_csv(loans)
    learner = fb.Learner(fb.Network((2,), decay=3), proportions={"bad": 0.5})
    schemes = [KFold(10, 5, True), Bootstrap(20)]
    result = fb.assess(
        frame[list("abcd")],
        frame.outcome,
        learner,
        ["cost", "auc"],
        costs={"bad": 5},
        positive="good",
        resampling=schemes,
    )
    assert status == 0
    assert content == json.loads((tmp_path / "out" / "result.json").read_text())
    assert (content["n_rows"], content["classes"]) == (120, {"bad": Y.sum(), "good": 120 - Y.sum()})
    for name, found in result.items():
        assert content["measures"][name]["methods"] == found.methods
        assert content["measures"][name]["interval"] == list(found.interval)


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ("--target a --scheme kfold --folds 3 --repeats 2", "3-fold cross-validation, 2 times"),
        ("--target outcome --scheme hold-out --test 0.4 --stratify --decision 0.3", "decision rule 0.3"),
        ("--target outcome --scheme bootstrap --resamples 5 --objective auc", "decay 1; trained for auc"),
    ],
)
def test_the_command_says_what_it_ran(cli, loans, flags, shown):
    status, out, _ = cli("assess", loans, *flags.split())
    assert status == 0
    assert shown in out


def test_the_json_lists_the_warnings_about_the_table(cli, loans):
    pd.read_csv(loans).assign(branch=1).to_csv(loans, index=False)
    _, out, _ = cli("assess", loans, "--target", "outcome", "--scheme", "hold-out", "--json")
    assert any("'branch'" in text for text in json.loads(out)["warnings"])


def test_the_command_says_when_the_network_overfits(cli, loans):
    shuffled = pd.read_csv(loans).assign(outcome=np.arange(120) % 2)
    shuffled.to_csv(loans, index=False)
    flags = ["assess", loans, "--target", "outcome", "--scheme", "kfold", "--decay"]
    assert "a higher --decay" in cli(*flags, 0.001)[2]
    assert "a higher --decay" not in cli(*flags, 10)[2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target outcome --resamples 0", "--resamples must be at least 1"),
        ("--target outcome --folds 5", "--folds needs --scheme kfold"),
        ("--target outcome --positive ugly", "'bad', 'good'"),
        ("--target outcome --measure acu", "auc"),
        ("--target a --cost 1=5", "--cost needs classes"),
    ],
)
def test_bad_flags_exit_2(cli, loans, flags, message):
    status, out, err = cli("assess", loans, *flags.split())
    assert (status, out) == (2, "")
    assert message in err


def test_the_natural_mix_may_be_named_as_in_tune(cli, loans):
    words = ["assess", loans, "--target", "outcome", "--scheme", "kfold", "--folds", "3", "--hidden", "0"]
    status, named, _ = cli(*words, "--mix", "natural")
    assert (status, named) == cli(*words)[:2]
    assert status == 0


def test_fifty_learners_are_ranked_on_one_screen_and_on_a_page(tmp_path):
    table = fb.tables.example_table(150)
    learners = {f"<decay {d:.3g}>": fb.Learner(fb.Network((), decay=d)) for d in np.geomspace(0.01, 1000, 50)}
    versus = fb.compare(table.X, table.y, learners, ["brier", "auc"], resampling=fb.resampling.KFold(3))
    text, ranking = str(versus), versus.ranking()
    assert ranking == sorted(learners, key=lambda name: versus[name]["brier"].estimate)
    assert versus.ranking("auc") == sorted(learners, key=lambda name: -versus[name]["auc"].estimate)
    assert len(text.splitlines()) <= 35
    assert max(map(len, text.splitlines())) <= 100
    places = [" ".join(text.split()).index(name) for name in ranking]
    assert places == sorted(places)
    fb.report.write_report(versus, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<decay" not in page
    assert all(name.strip("<>") in page for name in learners)


def test_a_single_hold_out_does_not_hide_the_spread_over_repeated_folds():
    X = np.random.default_rng(0).normal(size=(60, 2))
    folds, y = fb.resampling.KFold(3, 2), X[:, 0] + X[:, 1] ** 2
    both = fb.assess(X, y, resampling=[folds, fb.resampling.HoldOut()])
    assert both.decomposition == fb.assess(X, y, resampling=folds).decomposition is not None


def test_every_estimate_has_the_one_level():
    table = fb.tables.example_table(200)
    X, y, linear = table.X, table.y, fb.Learner(fb.Network(hidden=()))
    versus = fb.compare(X, y, {"a": linear, "b": linear}, "auc", resampling=fb.resampling.KFold(3))
    model = fb.fit(X[:100], y[:100], linear)
    with pytest.warns(fb.exceptions.EstimateWarning):
        checked = fb.validate(model, X[100:], y[100:], "auc", against=model)
    for estimate in (versus["a"]["auc"], versus.difference("a", "b"), checked["auc"], checked.difference()):
        assert estimate.level == 0.95
        assert "95% interval" in repr(estimate)
