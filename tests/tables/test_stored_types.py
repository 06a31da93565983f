"""The less usual types of Parquet and Excel, dates that mean none, and what a message suggests."""

import gzip
import io
import re
import shlex
import uuid
import zipfile
from datetime import date, time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fastboot as fb
from fastboot._cells import placeholders_among
from fastboot.tables import read_inputs, read_table

N = 60
DAYS = pd.date_range("2021-03-01", periods=N, freq="5D")


def with_column(cells):
    return pd.DataFrame({"x": np.arange(len(cells)) % 7 / 2, "v": cells, "y": np.arange(len(cells)) // 2 % 2})


def as_csv(cells):
    return io.StringIO(with_column(cells).to_csv(index=False))


def as_parquet(cells, **options):
    pytest.importorskip("pyarrow")
    return io.BytesIO(with_column(cells).to_parquet(**options))


def as_workbook(cells, style, edit=lambda text: text):
    book, plain, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in [["x", "v", "y"], *with_column(pd.Series(cells, dtype=object)).to_numpy().tolist()]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = style
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(edited, "w") as target:
        for name in source.namelist():
            target.writestr(name, edit(source.read(name).decode()))
    return io.BytesIO(edited.getvalue())


def kept(source, **options):
    return [None if pd.isna(cell) else cell for cell in read_table(source, keep="v", **options).X["v"]]


@pytest.mark.parametrize("save", [as_csv, as_parquet])
@pytest.mark.parametrize("frequency", ["D", "W", "M", "Q"])
def test_a_period_is_its_start(save, frequency):
    periods = pd.PeriodIndex([*DAYS, None], freq=frequency)
    assert kept(save(periods)) == [*periods[:-1].start_time, None]


@pytest.mark.parametrize("form", ["%H:%M:%S.%f", "%I:%M:%S %p", None])
def test_times_of_day(form):
    minutes = list(range(0, 1440, 24))
    clocks = [time(*divmod(minute, 60)) for minute in minutes]
    source = as_csv([clock.strftime(form) for clock in clocks]) if form else as_parquet(clocks)
    assert kept(source) == list(pd.to_timedelta(minutes, unit="min"))


@pytest.mark.parametrize(
    "form", ["%d%b%Y:%H:%M:%S", "%d%b%Y:%H:%M", "%d%b%Y:%H:%M:%S.%f", "%d/%b/%Y:%H:%M:%S +0000"]
)
def test_a_colon_before_the_clock(form):
    instants = DAYS + pd.Timedelta("13:45:00")
    assert kept(as_csv(instants.strftime(form).str.upper())) == list(instants)


@pytest.mark.parametrize(
    ("form", "none"),
    [
        *(
            ("%Y-%m-%d", none)
            for none in ("9999-12-31", "2999-12-31", "0001-01-01", "0000-00-00", "infinity")
        ),
        *(("%Y%m%d", none) for none in ("99991231", "99999999", "0", "00010101", "47121231")),
        *(("%d.%m.%Y", none) for none in ("31.12.9999", "00.00.0000", "9999-12-31", "01.01.1753")),
        ("%Y-%m-%d %H:%M:%S", "9999-12-31 23:59:59.9999999"),
        ("%Y-%m-%d %H:%M:%S", "0000-00-00 00:00:00"),
        ("%d%b%Y", "31DEC9999"),
    ],
)
def test_dates_that_mean_none(form, none):
    cells = [none] * 20 + list(DAYS.strftime(form))
    table = read_table(as_csv(cells))
    assert (table.columns | table.left_out)["v"] == "date"
    assert kept(as_csv(cells)) == [None] * 20 + list(DAYS)
    assert read_inputs(as_csv(cells), {"v": "date"})["v"].isna().sum() == 20


def test_old_dates_are_dates():
    assert kept(as_csv(["1600-02-29", "1583-01-01"] * 5))[:2] == [
        pd.Timestamp(date(1600, 2, 29)),
        pd.Timestamp(date(1583, 1, 1)),
    ]


@pytest.mark.parametrize(("first", "last", "is_none"), [("2015", "2022", True), ("1890", "1950", False)])
def test_a_customary_date_is_none_only_far_from_the_rest(first, last, is_none):
    zero = float(np.datetime64("1900-01-01").astype(int))
    days = np.arange(first, last, 97, "datetime64[D]").astype(float)
    assert placeholders_among(np.append(days, [zero, np.nan])) == (zero,) * is_none


@pytest.mark.parametrize("missing", ["1900-03-03", "3/3/1900"])
def test_missing_names_a_stored_date(missing):
    cells = [pd.Timestamp("1900-03-03"), *DAYS]
    for source in (as_parquet(cells), as_workbook(cells, "yyyy-mm-dd")):
        assert kept(source, missing=missing) == [None, *DAYS]


def test_int96_timestamps_far_from_now():
    cells = np.array(["9999-12-31", "1500-06-01", "2020-01-01"] * 4, "datetime64[us]")
    source = as_parquet(cells, use_deprecated_int96_timestamps=True, store_schema=False)
    assert kept(source)[:3] == [None, *map(pd.Timestamp, cells[1:3])]


def test_keys_of_bytes_and_lists():
    keys = [uuid.uuid5(uuid.NAMESPACE_OID, str(row)).bytes for row in range(N)]
    assert read_table(as_parquet(keys)).left_out == {"v": "identifier"}
    with pytest.raises(ValueError, match="--drop v"):
        read_table(as_parquet([[1, 2]] * N))
    assert list(read_table(as_parquet([[1, 2]] * N), drop="v").X) == ["x"]


def test_float32_is_what_was_typed():
    cells = np.resize(np.float32([0.1, 0.7, -9.9]), N)
    assert kept(as_parquet(cells), missing=-9.9)[2] is None
    frame = with_column(pd.Categorical(cells))
    model = fb.fit(frame[["x", "v"]], frame["y"], fb.Learner(fb.Network(hidden=())))
    for source in (as_parquet(frame["v"]), as_csv(["0.1", "0.7", "-9.9"] * (N // 3))):
        assert (model.predict_proba(read_inputs(source, model)) == model.predict_proba(frame)).all()


@pytest.mark.parametrize("number", [27, 57, 71])
def test_local_date_formats_and_the_day_0(number):
    def edit(text):
        return text.replace('numFmtId="14"', f'numFmtId="{number}"')

    assert kept(as_workbook(list(DAYS), "mm-dd-yy", edit)) == list(DAYS)
    assert kept(as_workbook([0, *DAYS], "mm-dd-yy")) == [None, *DAYS]


def test_a_strict_workbook_with_escapes():
    def edit(text):
        usual = r"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
        return re.sub(usual, r"http://purl.oclc.org/ooxml/\1/", text).replace("~", "_x0009_")

    assert set(kept(as_workbook(["a~b", "c_x"] * 9, "General", edit))) == {"a b", "c_x"}


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs Linux's list of open files")
@pytest.mark.parametrize("text", ["a,b\n1,2\n3\n" + "4,5\n" * 50, "@relation r\n@attribute a\n@data\n1\n"])
def test_a_refused_file_is_closed(saved, text):
    path, n_open = saved(gzip.compress(text.encode())), len(list(Path("/proc/self/fd").iterdir()))
    with pytest.raises(ValueError, match="line") as refusal:
        read_table(path)
    assert len(list(Path("/proc/self/fd").iterdir())) <= n_open, refusal.value


@pytest.mark.parametrize("name", ["it's $HOME", "-net", 'a "b" `c`'])
@pytest.mark.parametrize(
    ("cells", "option"),
    [([1] * N, "--keep"), (["01", "02"] * N, "--categorical"), (["a", "A", "b"] * N, "--categorical")],
)
def test_a_shell_reads_back_a_suggested_flag(name, cells, option):
    text = with_column(cells).rename(columns={"v": name}).to_csv(index=False)
    told = " ".join(read_table(io.StringIO(text)).warnings)
    words = shlex.shlex(told[told.index(option) :], posix=True)
    words.whitespace_split = True
    assert (next(words).partition("=")[2] or next(words)) == name
