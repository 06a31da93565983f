"""A row gets one answer, whatever its route and its neighbours."""

import datetime as dt
import warnings

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._cells import codes_beyond
from fastboot.deployment import scorecard

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
N = 600


def fitted(X, y):
    return fb.fit(X, y, fb.Learner(fb.Network(())), n_threads=1)


def graph_answers(model, path, **columns):
    runtime = pytest.importorskip("onnxruntime")
    model.to_onnx(path / "model.onnx")
    feed = {name: np.asarray(cells, float) for name, cells in columns.items()}
    return runtime.InferenceSession(path / "model.onnx").run(None, feed)[0]


def hourly(zone):
    rng = np.random.default_rng(0)
    times = pd.Series(pd.Timestamp("2022-01-01", tz=zone) + pd.to_timedelta(rng.integers(0, 6000, N), "h"))
    return times, 10 * np.sin(times.dt.hour.to_numpy() / 4) + rng.normal(size=N)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "Asia/Kathmandu"])
@pytest.mark.parametrize("had_zone", [True, False])
def test_local_times_are_the_same_with_or_without_their_zone(zone, had_zone, tmp_path):
    zoned, y = hourly(zone)
    naive = zoned.dt.tz_localize(None)
    X = pd.DataFrame({"t": zoned if had_zone else naive})
    fitted(X, y).save(tmp_path / "model.npz")
    model = fb.load(tmp_path / "model.npz")
    expected = model.predict(X)
    assert np.std(expected - y) < 1.5
    for times in (zoned, naive):
        texts = times.map(lambda time: time.strftime("%d %b %Y %H:%M%z"))
        for cells in (times, times.astype(object), times.astype(str), texts):
            np.testing.assert_array_equal(model.predict(pd.DataFrame({"t": cells})), expected)
        assert model.predict({"t": times[5]}) == pytest.approx(expected[5], abs=1e-4)


@pytest.mark.parametrize(("known", "new"), [((-7, -8), -9), ((-999,), -99), ((-999,), -9999), ((999,), 998)])
def test_a_code_that_training_lacked_is_missing(known, new, tmp_path):
    rng = np.random.default_rng(1)
    months = rng.integers(0, 80, N)
    X = pd.DataFrame({"months": np.where(rng.random(N) < 0.3, rng.choice(known, N), months)})
    model = fitted(X, months / 10 + rng.normal(size=N))
    rows = pd.DataFrame({"months": [new, np.nan, 88]})
    answers = model.predict(rows)
    assert answers[0] == answers[1] < answers[2] - 2
    assert model.predict({"months": new}) == pytest.approx(answers[1])
    terms = scorecard(model).to_frame().set_index("term")
    assert str(new) in terms.value["other_codes"].split()
    np.testing.assert_allclose(graph_answers(model, tmp_path, **rows), answers, atol=1e-4)


def test_values_that_may_be_true_are_not_taken_for_codes():
    assert not {7, 9, 96, 99} & set(codes_beyond(18, 90, [-999]))
    assert not {-7, -9} & set(codes_beyond(-5, 30, [-999]))
    assert 7 not in codes_beyond(0, 3, [-9])


def test_a_rare_word_among_numbers_is_missing_in_a_row_alone():
    x = np.random.default_rng(2).normal(size=N)
    X = pd.DataFrame({"x": ["pending", "pending", *x[2:].round(2).astype(str)]})
    model = fitted(X, x + np.cos(np.arange(N)))
    assert model.predict({"x": "pending"}) == pytest.approx(model.predict(X)[0])


def test_a_report_does_not_keep_the_tail_of_one_cell():
    x = np.random.default_rng(2).normal(size=N)
    model = fitted(pd.DataFrame({"x": x}), x + np.cos(np.arange(N)))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(pd.DataFrame({"x": ["1 Smith", "0.5", "0.1"]}))
    [text] = [warning.message.args[0] for warning in caught]
    assert "Smith" in text
    assert "Smith" not in text.kept


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_dates_may_be_numbers_such_as_20211227(zone, tmp_path):
    days = pd.Series(pd.date_range("2019-06-01", periods=N, tz=zone))
    model = fitted(
        pd.DataFrame({"d": days}), np.arange(N) / 100 + 3 * (days.dt.day_of_week > 4) + np.cos(np.arange(N))
    )
    expected = model.predict(pd.DataFrame({"d": [*days, pd.NaT]}))
    numbers = pd.DataFrame({"d": [*days.dt.strftime("%Y%m%d").astype(int), 99991231]})
    np.testing.assert_array_equal(model.predict(numbers), expected)
    for wrong in (20210230, 44621):
        with pytest.raises(ValueError, match="held dates"):
            model.predict({"d": wrong})
    np.testing.assert_allclose(graph_answers(model, tmp_path, **numbers), expected, atol=1e-4)
    with pytest.raises(Exception, match="too large"):
        graph_answers(model, tmp_path, d=[20210229])


def test_a_frames_numbers_such_as_20211227_train_as_the_dates_do():
    days = pd.Series(pd.date_range("2019-06-01", periods=N))
    y = np.arange(N) / 100 + 3 * (days.dt.day_of_week > 4) + np.cos(np.arange(N))
    dates, numbers = pd.DataFrame({"d": days}), pd.DataFrame({"d": days.dt.strftime("%Y%m%d").astype(int)})
    np.testing.assert_array_equal(fitted(numbers, y).predict(numbers), fitted(dates, y).predict(dates))


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_the_graph_knows_a_placeholder_in_any_unit(unit, tmp_path):
    days = pd.Series(pd.date_range("2019-06-01", periods=N)).mask(
        np.arange(N) % 9 == 0, pd.Timestamp("1900-01-01")
    )
    X = pd.DataFrame({"d": days.dt.as_unit(unit)})
    model = fitted(X, np.arange(N) / 100 + np.cos(np.arange(N)))
    np.testing.assert_allclose(
        graph_answers(model, tmp_path, d=X.d.to_numpy(float)), model.predict(X), atol=1e-4
    )


@pytest.mark.parametrize("first", ["2021-01-01", "2021-01-01 09:30", "2021-01-01 00:00+09:00"])
def test_dates_as_categories_are_the_same_levels_by_every_route(first, tmp_path):
    pytest.importorskip("pyarrow")
    rng = np.random.default_rng(3)
    waves = rng.integers(0, 4, N)
    X = pd.DataFrame({"wave": pd.Categorical.from_codes(waves, pd.date_range(first, periods=4, freq="30D"))})
    model = fitted(X, waves % 2 * 3 + rng.normal(size=N) + 0.1)
    X.to_csv(tmp_path / "rows.csv", index=False)
    X.to_parquet(tmp_path / "rows.parquet")
    expected = model.predict(X)
    files = [fb.tables.read_inputs(tmp_path / f"rows.{kind}", model) for kind in ("csv", "parquet")]
    for rows in (*files, pd.read_csv(tmp_path / "rows.csv"), X.astype(X.wave.cat.categories.dtype)):
        np.testing.assert_array_equal(model.predict(rows), expected)
    assert model.predict(X.iloc[0].to_dict()) == pytest.approx(expected[0])
    if first == "2021-01-01":
        for cell in (dt.date(2021, 1, 1), np.datetime64(first, "ns")):
            assert model.predict({"wave": cell}) == pytest.approx(expected[waves.argmin()])


@pytest.mark.parametrize("training", ["zoned", "naive", "zoned file", "naive file"])
def test_a_file_has_the_same_local_times_with_or_without_offsets(training, tmp_path):
    zoned, y = hourly("Asia/Tokyo" if training == "zoned file" else "Europe/Berlin")
    frames = {"zoned": pd.DataFrame({"t": zoned}), "naive": pd.DataFrame({"t": zoned.dt.tz_localize(None)})}
    for name, frame in frames.items():
        frame.assign(y=y).to_csv(tmp_path / f"{name}.csv", index=False)
    name, _, is_file = training.partition(" ")
    X = fb.tables.read_table(tmp_path / f"{name}.csv", target="y").X if is_file else frames[name]
    model = fitted(X, y)
    expected = model.predict(X)
    for name, frame in frames.items():
        for rows in (frame, fb.tables.read_inputs(tmp_path / f"{name}.csv", model)):
            np.testing.assert_allclose(model.predict(rows), expected, atol=1e-3)
