import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from tests.problem.loans import loans

X, Y, _ = loans(400)
WEIGHTS = 1 + np.arange(400) % 3
DATES = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(400) * 7 % 90, "D")
FLAGS = [
    "--weights",
    "w",
    "--time",
    "Opened",
    "--cost",
    "bad=amount",
    "--monotone",
    "DEBT=up",
    "--monotone",
    "2=down",
]
OPTIONS = {
    "sample_weight": WEIGHTS,
    "time": DATES,
    "costs": {"bad": "amount"},
    "monotone": {"debt": 1, "income": -1},
}


@pytest.fixture
def run(cli, tmp_path):
    def run(command, *words, **changes):
        path = tmp_path / "loans.csv"
        X.assign(**{"w": WEIGHTS, "opened": DATES.strftime("%d/%m/%Y"), "y": Y} | changes).to_csv(
            path, index=False
        )
        return cli(command, path, "--target", "y", "--quiet", *words)

    return run


def test_tune_gives_what_python_does(run, tmp_path):
    status, out, err = run("tune", *FLAGS, "--models", "linear", "--json", "--out", tmp_path / "out")
    content = json.loads(out)
    assert status == 0
    assert content["estimate"] == pytest.approx(fb.tune(X, Y, models="linear", **OPTIONS).estimate)
    assert list(content["table"]["columns"]) == list(X)
    assert "weights   w, from 1 to 3" in err
    page = (tmp_path / "out" / "report.html").read_text()
    assert all(
        text in page for text in ("amount for misclassifying bad", "never rises with income", "later rows")
    )


def test_assess_gives_what_python_does(run):
    content = json.loads(run("assess", *FLAGS, "--json")[1])
    assert content["measures"]["cost"]["interval"] == pytest.approx(
        fb.assess(X, Y, **OPTIONS)["cost"].interval
    )


def test_a_time_that_is_kept_is_an_input_too(run):
    content = json.loads(run("assess", "--time", "opened", "--keep", "opened", "--json")[1])
    assert content["table"]["columns"]["opened"] == "date"


@pytest.mark.parametrize(
    ("words", "changes", "message"),
    [
        (["--weights", "w"], {"w": WEIGHTS - 2}, "'w' is negative in 134 rows, first on line 2"),
        (["--weights", "debt"], {}, "'debt' is missing or unreadable"),
        (["--weights", "region"], {}, "must hold numbers"),
        (["--weights", "y"], {}, "both --target and --weights"),
        (["--time", "region"], {}, "is no date"),
        (["--time", "opened", "--resamples", 5], {}, "cannot go with --resamples"),
        (["--monotone", "debt"], {}, "COL=up or COL=down"),
        (["--monotone", "dept=up"], {}, "did you mean 'debt'"),
        (["--monotone", "debt=up", "--monotone", "1=down"], {}, "both directions"),
        (["--cost", "bad=amount", "--drop", "amount"], {}, "'amount', which is not an input"),
        (["--cost", "bad=amount"], {"amount": -X["amount"]}, "'amount' holds costs, but is negative"),
        (["--cost", "bad=1,5"], {}, "with a number after"),
    ],
)
def test_bad_flags_are_named(run, words, changes, message):
    for command in ("tune", "assess"):
        status, _, err = run(command, *words, **changes)
        assert status == 2
        assert message in err
