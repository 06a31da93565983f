import argparse

import numpy as np
import pytest

from fastboot.cli._labels import find_label, parse_costs, parse_shares
from fastboot.cli.flags._problem import add_costs, add_prevalence


@pytest.mark.parametrize(
    ("text", "classes", "label"),
    [
        ("bad", ["Bad", "bad"], "bad"),
        ("bad", ["Bad", " bad"], " bad"),
        (" very  BAD", ["good", "Very bad"], "Very bad"),
        ("1", np.array([0.0, 1.0]), 1.0),
        ("1.0", np.array([0, 1]), 1),
        ("1", ["01", "1"], "1"),
        ("true", np.array([False, True]), True),
        ("0", [False, True], False),
        ("9007199254740993.0", [2**53, 2**53 + 1], 2**53 + 1),
    ],
)
def test_typed_text_finds_the_class(text, classes, label):
    found = find_label("--positive", text, classes)
    assert (found, type(found)) == (label, type(label))


def test_unknown_and_ambiguous_labels_list_the_choices():
    with pytest.raises(ValueError, match=r"--positive names 'ill'.*'bad', 'good'"):
        find_label("--positive", "ill", ["bad", "good"])
    with pytest.raises(ValueError, match="any of 'Bad', 'bad'"):
        find_label("--positive", "BAD", ["Bad", "bad"])


def test_labels_may_hold_the_separators():
    classes = ["<=50K", "12:30", "x"]
    costs = parse_costs(["<=50K=2", "12:30=3", "12:30:<=50K=4", "x:12:30=0"], classes)
    assert costs == {"<=50K": 2, "12:30": 3, ("12:30", "<=50K"): 4, ("x", "12:30"): 0}
    assert parse_shares("--prevalence", ["<=50k=0.2"], classes) == {"<=50K": 0.2}
    with pytest.raises(ValueError, match="more than one way"):
        parse_costs(["a:b:c=1"], ["a", "a:b", "b:c", "c"])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["5"], "must be LABEL=C"),
        (["bad=lots"], "a number after"),
        (["bad=inf"], "a number after"),
        (["bad=-1"], "not be negative"),
        (["bad:god=1"], "names 'god'"),
        (["bad=1", "BAD=2"], "twice"),
    ],
)
def test_bad_costs(texts, message):
    with pytest.raises(ValueError, match=message):
        parse_costs(texts, ["bad", "good"])


@pytest.mark.parametrize(("texts", "message"), [(["bad=5"], "0 and 1"), (["bad=.1", "bad=.2"], "twice")])
def test_bad_shares(texts, message):
    with pytest.raises(ValueError, match=message):
        parse_shares("--prevalence", texts, ["bad", "good"])


def test_flags_repeat_and_default_to_none():
    parser = argparse.ArgumentParser()
    add_costs(parser)
    add_prevalence(parser)
    args = parser.parse_args(["--cost", "0=2", "--cost", "1=3"])
    assert parse_costs(args.cost, [0, 1]) == {0: 2, 1: 3}
    assert parse_shares("--prevalence", args.prevalence, [0, 1]) is None
