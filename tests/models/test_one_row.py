"""One row as a mapping or a series gives what a frame of that row gives."""

import datetime
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.exceptions import DataWarning
from tests.models.cases import KINDS, average, model_of, table

X, VALUE = table(60, seed=1)
ROW = {"smoker": "yes", "age": 41, "dose": None, "site": "süd", "constant": True}
FRAME = pd.DataFrame([ROW])


@pytest.mark.parametrize("kind", KINDS)
def test_every_method_takes_it(kind, monkeypatch):
    model = model_of(kind)
    methods = [model.predict, model.decision_function, model.contributions]
    methods += [model.predict_proba] * (len(model.classes) > 0 and kind != "scores")
    expected = [method(FRAME) for method in methods]
    rows = ROW, ROW | {"dose": np.nan, "notes": [1, {}]}, pd.Series(ROW | {"dose": pd.NA})
    monkeypatch.setattr(pd.DataFrame, "__init__", None)
    for method, answer in zip(methods, expected, strict=True):
        for row in rows:
            np.testing.assert_array_equal(method(row), answer, strict=True)


def test_an_interval_takes_it():
    model = fb.tune(X, VALUE, models="linear").model
    np.testing.assert_array_equal(model.predict_interval(ROW), model.predict_interval(FRAME), strict=True)


@pytest.mark.parametrize(
    "when",
    [
        "2020-01-31",
        datetime.date(2020, 1, 31),
        np.datetime64("2020-01-31"),
        pd.Timestamp("2020-01-31"),
        None,
        pd.NaT,
    ],
)
def test_dates_and_durations_are_read(when):
    days = pd.to_timedelta(np.arange(60), "D")
    rows = pd.DataFrame({"when": pd.Timestamp("2020-01-01") + days, "wait": days[::-1]})
    model = fb.fit(rows, VALUE, fb.Learner(fb.Network(())))
    frame = pd.DataFrame({"when": pd.to_datetime([when]), "wait": days[3:4]})
    assert model.predict({"when": when, "wait": datetime.timedelta(3)}) == model.predict(frame)


def test_an_instant_in_two_zones_is_read_by_each_wall_clock():
    rows = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=2000, freq="h")})
    model = fb.fit(rows, rows.when.dt.hour * 1.5, fb.Learner(fb.Network(())), task="regression")
    here = pd.Timestamp("2020-02-01 03:00", tz="UTC")
    answers = [model.predict({"when": when})[0] for when in (here, here.tz_convert("Asia/Tokyo"))]
    np.testing.assert_array_equal(answers, model.predict(rows[rows.when.dt.dayofyear == 32])[[3, 12]])


def test_a_new_level_is_warned_of_each_time():
    model = model_of("two")
    for row in (ROW | {"site": "east"}, ROW | {"site": "east"}, FRAME.assign(site="east")):
        with pytest.warns(DataWarning, match="never saw.*'east'") as said:
            model.predict(row)
        assert [warning.filename for warning in said] == [__file__]


def test_a_frame_of_numbers_keeps_the_digits_of_its_levels():
    codes = 2**60 + np.arange(60) % 3
    model = fb.fit(pd.DataFrame({"code": pd.Categorical(codes), "x": VALUE}), VALUE + codes % 3)
    rows = pd.DataFrame({"code": codes, "x": VALUE})
    assert model.predict(rows[1:2]) == model.predict(rows)[1]


def test_what_is_wrong_is_named():
    model = model_of("two")
    with pytest.raises(ValueError, match=r"lacks columns .* 'site'"):
        model.predict({"age": 1, "dose": 1, "smoker": "no"})
    with pytest.raises(ValueError, match="column 'age' of X was numeric in training, but holds 'old'"):
        model.predict(ROW | {"age": "old"})
    with pytest.raises(TypeError, match="one row, but its 'age' holds a list"):
        model.predict(ROW | {"age": [41, 42]})
    with pytest.warns(DataWarning, match="'site'.*never saw.*'east'"):
        model.predict(ROW | {"site": "east"})


def test_a_column_is_not_taken_for_a_row_of_an_array_s_model():
    model = fb.fit(X[["age"]].to_numpy(), VALUE)
    assert model.predict({0: 41}) == model.predict(pd.Series([41])) == model.predict([[41]])
    with pytest.raises(ValueError, match="2-dimensional"):
        model.predict(X.age)


def answers(model, rows):
    return model.decision_function(rows) if len(model.classes) else model.predict(rows)


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_alone_gets_the_bits_that_it_gets_in_a_table(kind):
    model = model_of(kind)
    for i, expected in enumerate(answers(model, X)):
        for row in (X.iloc[i].to_dict(), X.to_numpy()[i : i + 1], X.iloc[i : i + 1, ::-1]):
            np.testing.assert_array_equal(answers(model, row), [expected])


@pytest.mark.parametrize(
    ("target", "monotone"),
    [(VALUE, None), (VALUE, {"age": 1}), (VALUE > 0, None), (np.digitize(VALUE, [0, 1]), None)],
)
@pytest.mark.parametrize("hidden", [(), (5,), (40, 17)])
def test_so_it_does_through_every_shape_on_every_processor(variant, hidden, target, monotone):
    network = fb.Network(hidden, inputs="curves", monotone=monotone)
    model = average(X, target, fb.Learner(network, fb.trainers.AdamW(0.03, 20)), n=3)
    alone = [answers(model, row)[0] for row in X.to_dict("records")]
    np.testing.assert_array_equal(alone, answers(model, X))


@pytest.mark.parametrize("column", ["age", "site", "constant"])
@pytest.mark.parametrize(
    "cell",
    [
        None,
        np.nan,
        0,
        45,
        True,
        np.float32(50.1),
        np.int64(7),
        1e200,
        np.inf,
        10**30,
        "41",
        "",
        "NA",
        "west",
        "West ",
    ],
)
def test_the_short_cut_says_and_gives_what_the_long_way_does(column, cell):
    def outcome(row):
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            try:
                answer = model_of("blend").predict_proba(row).tolist()
            except ValueError as error:
                answer = str(error)
        return answer, [str(one.message) for one in said]

    model_of("blend")
    assert outcome(ROW | {column: cell}) == outcome(MappingProxyType(ROW | {column: cell}))


def test_threads_may_share_a_model():
    model, rows = model_of("blend"), X.to_dict("records") * 20
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(
            np.concatenate([*pool.map(model.predict_proba, rows)]), model.predict_proba(pd.DataFrame(rows))
        )
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(ROW), model.predict_proba(ROW)
    )
