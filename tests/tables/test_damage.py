"""Damaged and oversized input gives a sound table or a clear error, and nothing else."""

import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastboot
from fastboot._arrays import MAX_CLASSES, MAX_COLUMNS
from fastboot.tables import read_inputs, read_table
from fastboot.tables._readers import grid, source
from tests.memory import peak_bytes
from tests.tables.sample import CLEAN, FRAME, arff, cells, lines, read, text, workbook

TRAINED = read(CLEAN)
FILES = {
    "csv": CLEAN.encode(),
    "semicolons": text(sep=";", decimal=",", header=False).encode(),
    "whitespace": text(sep=" ", na_rep="?").encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "arff": arff().encode(),
    "excel": workbook(data=cells(FRAME[:12])),
    "parquet": None,
}
PIECES = [
    *(
        ",",
        ";",
        "\t",
        " ",
        '"',
        "'",
        "\n",
        "\r",
        "\0",
        "\x1f",
        "\\",
        "#",
        "%",
        "{",
        "}",
        "(",
        ")",
        "-",
        ".",
        "é",
    ),
    *("1", "0", "2,5", "1e999", "inf", "9" * 30, "NA", "a", "True", "@data", "sep=", "outcome", "\ufeff"),
]
edits = st.lists(
    st.tuples(
        st.integers(0, 1000),
        st.sampled_from([0, 1, 1, 7, 10**6]),
        st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=3),
    ),
    min_size=1,
    max_size=4,
)


def assert_sound_or_clearly_refused(content):
    for reader in (read_table, lambda file: read_inputs(file, TRAINED.columns, TRAINED.levels)):
        try:
            result = reader(io.BytesIO(content))
        except ValueError as error:
            assert_raised_on_purpose(error)
            continue
        X = getattr(result, "X", result)
        assert len(X) == len(getattr(result, "y", X)) > 0
        assert {str(dtype) for dtype in X.dtypes} <= {"float64", "category"}
        assert not np.isinf(X.select_dtypes("float64").to_numpy(float)).any()


def assert_raised_on_purpose(error):
    trace = error.__traceback__
    while trace.tb_next:
        trace = trace.tb_next
    file = Path(trace.tb_frame.f_code.co_filename)
    assert file.is_relative_to(Path(fastboot.__file__).parent), error
    assert file.read_text("utf-8").splitlines()[trace.tb_lineno - 1].lstrip().startswith("raise "), error
    assert "\n" not in str(error)


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=25)
@given(edits=edits)
def test_damaged_file(name, edits):
    content = FILES[name] or (pytest.importorskip("pyarrow") and FRAME.to_parquet())
    for thousandths, n_removed, inserted in edits:
        place = len(content) * thousandths // 1000
        content = content[:place] + inserted + content[place + n_removed :]
    assert_sound_or_clearly_refused(content)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*PIECES, *",,,\n\n\n"]), max_size=30))
def test_arbitrary_text(pieces):
    assert_sound_or_clearly_refused("".join(pieces).encode())


def test_too_many_columns():
    with pytest.raises(ValueError, match=f"limit of {MAX_COLUMNS:,} columns"):
        read(lines(*[",".join("1" * (MAX_COLUMNS + 1))] * 3))


@pytest.mark.parametrize(("module", "n_rows"), [(source, 2000), (grid, 101)])
def test_too_many_rows(monkeypatch, module, n_rows):
    monkeypatch.setattr(module, "MAX_ROWS", 100)
    with pytest.raises(ValueError, match="limit of 100 rows"):
        read("x,y\n" + "1,a\n" * n_rows)


def test_too_many_classes():
    n_words = MAX_CLASSES + 1
    content = lines("town,x,y", *(f"T{row % n_words},{row % 7},{row % 3}" for row in range(5 * n_words)))
    with pytest.raises(ValueError, match=f"classes, and the limit is {MAX_CLASSES:,}"):
        read(content, target="town")


def test_endless_line():
    with pytest.raises(ValueError, match="line is longer than the limit"):
        read(b"1," * source.MAX_LINE_BYTES)


def test_files_that_unpack_without_end(monkeypatch):
    monkeypatch.setattr(source, "ALWAYS_UNPACKED_BYTES", 2**20)
    zeros, archive = b"0,0\n" * 2**20, io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/sharedStrings.xml", zeros)
    for content in (gzip.compress(zeros), archive.getvalue()):
        with pytest.raises(ValueError, match="unpacks to over"):
            read(content)


def test_numbers_are_never_held_as_strings(saved, monkeypatch):
    monkeypatch.setattr(grid, "_BLOCK_ROWS", 1000)
    monkeypatch.setattr(source, "MAX_LINE_BYTES", 2**16)
    values = np.random.default_rng(0).integers(0, 999, (20_000, 20))
    path = saved(text(pd.DataFrame(values).add_prefix("x")))
    np.testing.assert_array_equal(read_table(path).X, values[:, :-1])
    # A string for each cell would take seven times.
    assert peak_bytes(lambda: read_table(path)) < 3 * values.nbytes
