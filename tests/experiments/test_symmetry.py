import json

import numpy as np
import pytest

import fastboot as fb
from fastboot.exceptions import ConvergenceWarning
from fastboot.experiments import symmetry, symmetry_table


@pytest.fixture(scope="module")
def result():
    return symmetry(n_resamples=2000)


@pytest.mark.parametrize(("run", "low", "high", "predicted"), [(0, 12, 20, 12), (1, 24, 40, 25)])
def test_the_papers_finding(result, run, low, high, predicted):
    found = result.runs[run]
    errors = {row.symmetric: row.mean_errors for row in found.rows}
    assert list(errors) == list(range(found.draws // 16, found.draws, found.draws // 16))
    assert low <= found.best <= high
    assert errors[found.best] < min(errors[found.draws // 8], errors[found.draws // 2])
    assert found.predicted_best == predicted
    assert max(row.unconverged for row in found.rows) < 0.02 * 2000


def test_distinct_patterns_follow_the_occupancy_formula(result):
    for row in result.to_frame().itertuples():
        expected = 8 * (1 - (7 / 8) ** row.symmetric) + 56 * (1 - (55 / 56) ** (row.draws - row.symmetric))
        assert row.predicted_distinct == pytest.approx(expected)
        assert row.mean_distinct == pytest.approx(expected, abs=0.3)  # five standard errors


def test_a_row_is_what_the_public_functions_give():
    X, y = symmetry_table()
    assert (X.shape, y.sum()) == ((64, 6), 8)
    learner = fb.Learner(
        fb.Network((6,), decay=0), fb.trainers.ConjugateGradient(must_fit=True), decision="uncorrected"
    )
    fits = fb.fit_networks(
        X, y, learner, resampling=fb.resampling.ClassProportions({True: 12 / 64}, n_resamples=30)
    )
    wrong = (fits.predict(X) != y).sum(axis=1)
    row = symmetry(64, n_resamples=30).rows[2]
    assert (row.symmetric, row.mean_errors, row.sd_errors) == (12, wrong.mean(), np.std(wrong, ddof=1))


def test_networks_that_cannot_fit_are_counted_and_left_out():
    with pytest.warns(ConvergenceWarning, match="left out"):
        result = symmetry(128, n_resamples=3, hidden=(), trainer=fb.trainers.LBFGS(max_restarts=0))
    assert result.rows[7].unconverged == 3
    assert np.isnan(result.rows[7].mean_errors)


def test_the_command_writes_the_four_figures(cli, tmp_path):
    status, out, _ = cli("symmetry", "--resamples", 5, "--json", "--out", tmp_path)
    content = json.loads(out)
    assert status == 0
    assert content == json.loads((tmp_path / "result.json").read_text())
    assert [row["symmetric"] for row in content["rows"]] == list(range(4, 64, 4))
    assert {"mean_errors", "sd_errors", "mean_distinct", "unconverged"} <= set(content["rows"][0])
    assert {path.stem for path in tmp_path.glob("*.png")} == {
        "errors_64",
        "errors_128",
        "distinct_64",
        "distinct_128",
    }


def test_the_commands_options(cli):
    status, out, _ = cli(
        "symmetry", "--bits", 4, "--hidden", 5, "--draws", 32, "--trainer", "backprop", "--resamples", 5
    )
    assert status == 0
    assert "5 4-5-1 networks a mix, trained by Backprop" in out
    assert "symmetric of 32" in out


@pytest.mark.parametrize("words", [("--bits", 40), ("--draws", 1), ("--resamples", 0), ("--hidden", "x")])
def test_bad_options_exit_with_a_message(cli, words):
    status, out, err = cli("symmetry", *words)
    assert (status, out) == (2, "")
    assert words[0][2:] in err


def test_info(cli):
    facts = json.loads(cli("info", "--json", "--threads", 3)[1])
    assert (facts["version"], facts["threads"]) == (fb.__version__, 3)
    assert facts["instruction_set"] in cli("info")[1]


def test_a_trainer_that_cannot_restart_is_refused():
    with pytest.raises(TypeError, match="has the setting must_fit, got AdamW"):
        symmetry(64, trainer=fb.trainers.AdamW())
