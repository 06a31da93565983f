"""SPSS, Stata and SAS files, each against a CSV file that says the same."""

import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.tables import read_inputs, read_table

pyreadstat = pytest.importorskip("pyreadstat")

N = 90
LINEAR = fb.Learner(fb.Network(hidden=()))
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda *given, **options: pyreadstat.write_sav(*given, compress=True, **options),
    "por": pyreadstat.write_por,
    "dta": pyreadstat.write_dta,
    "old dta": lambda *given, **options: pyreadstat.write_dta(*given, version=10, **options),
    "xpt": pyreadstat.write_xport,
    "old xpt": lambda *given, **options: pyreadstat.write_xport(*given, file_format_version=5, **options),
}
LABELS = {
    "REGION": {1: "north", 2: "south", 3: "west", 9: "withheld"},
    "AGE": {99: "refused"},
    "Y": {0: "alive", 1: "dead"},
}


@pytest.fixture
def written(tmp_path):
    def write(kind, frame, **options):
        WRITERS[kind](frame, str(path := tmp_path / f"file{len(list(tmp_path.iterdir()))}"), **options)
        return path

    return write


def with_column(cells):
    return pd.DataFrame({"X": np.arange(N) % 7 / 2, "V": np.resize(cells, N), "Y": np.arange(N) // 2 % 2})


def as_csv(frame):
    return io.StringIO(frame.to_csv(index=False))


def survey():
    rng = np.random.default_rng(1)
    region, age = rng.choice([1.0, 2, 3, 9], N), rng.integers(18, 96, N).astype(float)
    age[::9] = 99
    return pd.DataFrame({"REGION": region, "AGE": age, "Y": 1.0 * (region + rng.normal(size=N) < 2)})


@pytest.mark.parametrize("kind", WRITERS)
def test_numbers_text_and_gaps(written, kind):
    frame = with_column(["own", "rent", "", "own"]).assign(Z=np.resize([0, 1.5, np.nan, -2], N))
    path, twin = written(kind, frame), read_table(as_csv(frame), target="Y")
    for source in (path, io.BytesIO(gzip.compress(path.read_bytes()))):
        table = read_table(source, target="Y")
        pd.testing.assert_frame_equal(table.X, twin.X)
        assert table.y.tolist() == twin.y.tolist()


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_that_is_cut_short(written, saved, kind):
    content = written(kind, with_column([1.5, 2.25, 7])).read_bytes()
    with pytest.raises(ValueError, match="cut short"):
        read_table(saved(content[: len(content) * 3 // 4 + 3]), target="Y")


def test_without_pyreadstat(written, monkeypatch):
    path = written("dta", survey())
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(ImportError, match=r"Stata .* pip install pyreadstat"):
        read_table(path)


@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([1, 2, 3], {1: "a", 2: "b", 3: "c"}, ["a", "b", "c"]),
        ([1, 2, 3, 4, 7], {1: "a", 2: "b", 3: "c", 4: "d"}, ["a", "b", "c", "d", "7"]),
        ([1, 2, 9], {1: "yes", 2: "no", 9: "refused"}, ["yes", "no", "refused"]),
        ([1, 2, 3, 4, 5], {1: "never", 3: "at times", 5: "always"}, [1, 2, 3, 4, 5]),
        ([-2, -1, 0, 1, 2], {-2: "left", 2: "right"}, [-2, -1, 0, 1, 2]),
        ([0, 1, 2, 3], {0: "0", 1: "1", 2: "2", 3: "3 or more"}, [0, 1, 2, 3]),
        ([0, 5, 20, 40], {0: "does not smoke"}, [0, 5, 20, 40]),
        ([30, 98, 45, 99], {99: "Don't know"}, [30, 98, 45, None]),
        ([30, 60, 45, 99], {99: "99 or older"}, [30, 60, 45, 99]),
        ([30, 60, 45, -1, 998], {-1: "keine Angabe", 998: "weiss nicht"}, [30, 60, 45, None, None]),
    ],
)
@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_what_value_labels_say(written, kind, values, labels, expected):
    path = written(kind, with_column(values), variable_value_labels={"V": labels})
    cells = read_table(path, target="Y", keep="V").X["V"][: len(values)]
    assert [None if pd.isna(cell) else cell for cell in cells] == expected


@pytest.mark.parametrize("missing", [9, "withheld"])
def test_missing_names_a_code_or_its_label(written, missing):
    table = read_table(written("sav", survey(), variable_value_labels=LABELS), missing=missing)
    assert table.X["REGION"].isna().tolist() == (survey()["REGION"] == 9).tolist()


def test_user_missing_text_and_letters(written):
    path = written("sav", with_column(["a", "b", "zz"]), missing_ranges={"V": ["zz"]})
    assert read_table(path).X["V"][:3].isna().tolist() == [False, False, True]
    frame = with_column(np.array([1.5, 2.5, "a"], object))
    path = written("dta", frame, missing_user_values={"V": ["a"]})
    assert read_table(path).X["V"][:3].fillna(0).tolist() == [1.5, 2.5, 0]


def test_a_labelled_scale_as_a_quantity(written):
    path = written("sav", survey(), variable_value_labels=LABELS, missing_ranges={"REGION": [9]})
    assert set(read_table(path, target="REGION", task="regression").y) == {1, 2, 3}


def test_stata_floats_are_as_typed(tmp_path):
    with_column(np.float32([3.58, 0.1, -99.9])).to_stata(tmp_path / "t", write_index=False)
    assert read_table(tmp_path / "t", missing=-99.9).X["V"][:3].fillna(0).tolist() == [3.58, 0.1, 0]


@pytest.mark.parametrize("unit", ["tc", "td", "tw", "tm", "tq", "th"])
def test_stata_dates_as_pandas_reads_them(tmp_path, unit):
    frame = with_column(pd.to_datetime(["1955-03-09 10:11:12", "2020-11-30 00:00:00", None]))
    frame.to_stata(path := tmp_path / "t", write_index=False, convert_dates={"V": unit})
    assert read_table(path).left_out == {"V": "date"}
    assert read_table(path, keep="V").X["V"].tolist() == pd.read_stata(path)["V"].tolist()


@pytest.mark.parametrize(
    ("kind", "style", "values", "expected"),
    [
        ("xpt", "MONYY7.", [0, 366, 2936549], ["1960-01-01", "1961-01-01", None]),
        ("xpt", "E8601DT19.", [61, 86400], ["1960-01-01 00:01:01", "1960-01-02"]),
        ("xpt", "TIME8.", [60, 3600.5], [pd.Timedelta("1min"), pd.Timedelta("3600.5s")]),
        ("sav", "MOYR8", [0, 86400 * 141428, 86400 * 141459], [None, "1970-01-01", "1970-02-01"]),
        ("sav", "DTIME11", [90000, -60], [pd.Timedelta("25h"), pd.Timedelta("-1min")]),
        ("dta", "%tdDD/NN/CCYY", [1, 2, 1e9], ["1960-01-02", "1960-01-03", None]),
        ("dta", "%tcHH:MM", [60e3, 120e3], [pd.Timedelta("1min"), pd.Timedelta("2min")]),
    ],
)
def test_display_formats(written, kind, style, values, expected):
    path = written(kind, with_column(np.float64(values)), variable_format={"V": style})
    cells = read_table(path, target="Y", keep="V").X["V"][: len(values)]
    expected = [pd.Timestamp(cell) if isinstance(cell, str) else cell for cell in expected]
    assert [None if pd.isna(cell) else cell for cell in cells] == expected


@pytest.mark.parametrize("trained_on", ["sav", "codes", "categories of codes", "labels"])
def test_a_model_reads_codes_and_labels_alike(written, tmp_path, trained_on):
    codes = survey()
    path = written(
        "sav", codes, variable_value_labels=LABELS, missing_ranges={"REGION": [{"lo": 7, "hi": 9}]}
    )
    clean = codes.assign(REGION=codes["REGION"].replace(9, np.nan), AGE=codes["AGE"].replace(99, np.nan))
    named = clean.assign(REGION=clean["REGION"].map(LABELS["REGION"]))
    twins = {"sav": [codes, named], "labels": [named]}.get(trained_on, [clean])
    source = path if trained_on == "sav" else as_csv(twins[0])
    table = read_table(source, target="Y", categorical=["REGION"] * trained_on.startswith("categories"))
    fb.fit(table.X, table.y, LINEAR).save(tmp_path / "model.npz")
    model = fb.load(tmp_path / "model.npz")
    expected = model.predict_proba(table.X)
    for source in (path, *map(as_csv, twins)):
        assert model.predict_proba(read_inputs(source, model)).tolist() == expected.tolist()
    alone = written("sav", codes[3:4], variable_value_labels=LABELS, missing_ranges={"REGION": [9]})
    assert model.predict_proba(read_inputs(alone, model)) == pytest.approx(expected[3:4])


def test_a_rare_label_is_not_stored(written, tmp_path):
    labels = {"V": {1: "ward a", 2: "ward b", 3: "Mrs Smith's home"}}
    table = read_table(written("sav", with_column([3] + [1, 2] * N), variable_value_labels=labels))
    assert "ward a" in str(table.X.attrs)
    assert "Smith" not in str(table.X.attrs)
