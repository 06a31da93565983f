"""Every way of saving the sample gives its cells back, or a message that names the flag."""

import bz2
import csv
import gzip
import io
import lzma
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest

from fastboot.tables import read_inputs, read_table
from fastboot.tables._readers import delimited, grid, source
from tests.tables.sample import (
    CLEAN,
    FRAME,
    HEADER,
    ROWS,
    arff,
    assert_clean,
    assert_inputs,
    cells,
    lines,
    read,
    text,
    warned,
    workbook,
)


def dose_as(write, **options):
    return text(FRAME.assign(dose=FRAME["dose"].map(write, na_action="ignore")), **options)


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


VARIANTS = {
    "clean": CLEAN,
    **{f"separator {sep!r}": text(sep=sep) for sep in ";\t|"},
    "decimal comma": text(sep=";", decimal=","),
    "quoted decimal comma": text(decimal=","),
    "thousands commas": dose_as("{:,}".format),
    "thousands points": dose_as(german, sep=";", decimal=","),
    "thousands spaces": dose_as(lambda value: f"{value:,}".replace(",", "\N{NO-BREAK SPACE}")),
    "units": dose_as("{} mg".format),
    "currency": dose_as("${:,}".format),
    "exponents": dose_as("{:.9E}".format),
    "whitespace": text(sep=" ", na_rep="?").replace("0 ", "0 \t  "),
    **{
        name: CLEAN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "single quotes": text(quoting=csv.QUOTE_NONNUMERIC, quotechar="'"),
    "spaces around quotes": text(quoting=csv.QUOTE_ALL).replace(",", " , "),
    "line break in a cell": CLEAN.replace("New York", '"New\nYork"'),
    "spaces around cells": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows only": lines(HEADER, *(row + "," for row in ROWS)),
    "title": lines("Trial of 2024, second site", "", HEADER, *ROWS),
    "padded title": lines("Trial,,,", ",,,", "Year,2024,,", HEADER, *ROWS),
    "comments": lines("# Exported: today", "# By: a, b, c, d", HEADER, *ROWS[:9], "# break", *ROWS[9:]),
    "commented header": "# " + CLEAN,
    "separator line": "sep=;\n" + text(sep=";"),
    "two header rows": lines("Patient,,Site,", HEADER, *ROWS),
    "units row": lines(HEADER, "years,mg,,", *ROWS),
    "empty rows": lines("", HEADER, *ROWS[:9], "", "  ", *ROWS[9:], ",,,", ",,,", ""),
    "totals and note": lines(HEADER, *ROWS, "Total,99,,", "", "Source: our own records"),
    "count of rows": lines(HEADER, *ROWS, "(60 rows)"),
    "code fence": lines("```csv", HEADER, *ROWS, "```"),
    "joined files": lines(HEADER, *ROWS[:30], HEADER, *ROWS[30:]),
    "header spelling": lines(" AGE ,Dose,Home_Town, Outcome", *ROWS),
    "label spelling": CLEAN.replace("well", " WELL ", 2).replace("ill", "Ill.", 1).replace("none", "None", 1),
    **{
        f"missing {word}": text(na_rep=word)
        for word in ("NA", "n/a", "NaN", "Null", "?", " ? ", "#DIV/0!", "-", ".")
    },
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "arff": arff(),
    "excel": workbook(data=cells()),
    "excel with title, margin and notes": workbook(
        notes=[["About this file"]], data=[["Trial"], [], *([None, *row] for row in cells())]
    ),
    "excel with typed numbers": workbook(
        data=cells(FRAME.assign(dose=FRAME["dose"].map(german, na_action="ignore")))
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_gives_the_clean_cells(name, saved):
    path = saved(VARIANTS[name])
    assert_clean(read_table(path, target="outcome"))
    clean = read(CLEAN)
    assert_inputs(read_inputs(path, clean.columns, clean.levels))


@pytest.mark.parametrize("name", [name for name in VARIANTS if "notes" not in name])
def test_header_is_found_without_a_name_to_look_for(name):
    assert_clean(read(VARIANTS[name], target="last"))


def test_blocks_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(grid, "_BLOCK_ROWS", 7)
    monkeypatch.setattr(delimited, "_CHUNK_CHARACTERS", 100)
    for name in ("clean", "thousands points", "units", "label spelling", "totals and note"):
        assert_clean(read(VARIANTS[name]))
    table = read(lines(HEADER, *ROWS[:50], "30,high,none,ill", *ROWS[50:]))
    assert warned(table, "'dose'", "line 52")


def test_a_letter_far_down_settles_the_encoding(monkeypatch):
    monkeypatch.setattr(source, "MAX_LINE_BYTES", 64)
    content = lines("town,y", *["Bern,a", "Genf,b"] * 100, "Zürich,a")
    for encoding in ("utf-8", "cp1252", "utf-16"):
        assert read(content.encode(encoding)).levels == {"town": ["Bern", "Genf", "Zürich"]}


def test_clean_file_gives_no_warning():
    assert read(CLEAN).warnings == ()


def test_skip_passes_over_lines_that_look_like_data():
    assert_clean(read(lines("1,2,none,ill", "5,6,none,ill", HEADER, *ROWS), skip=2))


def test_negative_numbers_of_accountants():
    table = read(lines("x,y", "(5),a", "7-,b", "\N{MINUS SIGN}2.5,a", '"(1,200.5)",b', "3,a"))
    assert table.X["x"].tolist() == [-5, -7, -2.5, -1200.5, 3]


def test_standard_input_and_open_files(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert_clean(read_table("-"))
    assert_clean(read_table(io.StringIO(CLEAN)))


def test_parquet(saved):
    pytest.importorskip("pyarrow")
    assert_clean(read(FRAME.to_parquet()))
    typed = FRAME.assign(age=pd.Categorical(["1", "2"] * 30), dose=pd.array([True, None, False] * 20))
    assert read(typed.to_parquet()).levels | {"home town": []} == {
        "age": ["1", "2"],
        "dose": ["False", "True"],
        "home town": [],
    }


def test_parquet_without_pyarrow_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="pip install pyarrow"):
        read(b"PAR1\x15")


def test_sparse_arff_and_declared_categories():
    table = read(
        lines(
            *(
                "@relation r",
                "@attribute a real",
                "@attribute b {7, 8}",
                "@attribute c {no, 'it\\'s, so'}",
                "@data",
            ),
            *("{0 1.5, 2 'it\\'s, so'}", "{1 8}", "2, 8, no % remark"),
        )
    )
    assert table.X["a"].tolist() == [1.5, 0, 2]
    assert table.X["b"].tolist() == ["7", "8", "8"]
    assert table.y.tolist() == ["it's, so", "no", "no"]


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": " ", "na_rep": "NA"}])
@pytest.mark.parametrize("target", [4, "4", "last", -1, "column_4"])
def test_headerless_file_loses_no_row(options, target):
    assert_clean(read(text(header=False, **options), target=target))


@pytest.mark.parametrize("first", [",,,ill", "?,?,Rome,well", "31,,,ill"])
def test_headerless_file_keeps_a_sparse_first_row(first):
    assert read(lines(first, *ROWS), header=False).n_rows == 61
    if "Rome" not in first:
        assert read(lines(first, *ROWS)).n_rows == 61


def test_headerless_file_under_a_title():
    table = read(lines("Second trial", *ROWS))
    assert_clean(table)
    assert warned(table, "'Second trial'", "title")


@pytest.mark.parametrize("target", ["ill", "last"])
def test_name_that_is_also_a_label(target):
    assert_clean(read(CLEAN.replace("outcome", "ill"), target=target))
    assert read(text(FRAME[["age", "outcome"]]).replace("outcome", "ill"), target=target).n_rows == 60


def test_files_of_text_only():
    frame = FRAME[["home town", "outcome"]]
    assert read(text(frame)).n_rows == read(text(frame, header=False)).n_rows == 60


def test_row_names_as_r_writes_them():
    table = read(lines(HEADER, *(f"{number},{row}" for number, row in enumerate(ROWS, 1))))
    assert_clean(table)
    assert list(table.X) == ["age", "dose", "home town"]


def test_header_of_numbers_is_found_by_the_target_name():
    assert_clean(read(lines("2019,2020,2021,outcome", *ROWS), target="outcome"))


WHOLE = FRAME.assign(age=FRAME["age"].astype(int), dose=np.arange(60) * 7 % 11 + 1234)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            lines("2019,2020,town,outcome", *ROWS),
            "line 1 may be .* --header or --no-header",
            {"header": True},
        ),
        (
            text(WHOLE.assign(dose=WHOLE["dose"].map("{:,}".format)), sep=";"),
            "'1,234' on line 2 .* --decimal",
            {"decimal": "point"},
        ),
        (
            text(WHOLE.assign(dose=WHOLE["dose"].map(german)), sep=";"),
            "may be 1.234 or 1234",
            {"decimal": "comma"},
        ),
        (CLEAN.replace("Zürich", "Ђаково Ѓ").encode("cp1251"), "--encoding", {"encoding": "cp1251"}),
        (workbook(a=cells(), b=cells()), "'a', 'b'; choose one with --sheet", {"sheet": "B"}),
        (text(sep="~").replace(" ", ""), "--separator", {"separator": "~"}),
        (CLEAN.replace(",,", ",inf,"), "'dose' holds inf on line 7.* --missing=inf", {"missing": "inf"}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_ambiguous_file_names_the_flag_that_settles_it(content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    table = read(content, **options)
    assert table.y.tolist() == FRAME["outcome"].tolist()
    assert "decimal" not in options or table.X["dose"].tolist() == WHOLE["dose"].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows of data"),
        (lines(HEADER, *ROWS[:5], "30,1.5,ill", *ROWS[5:]), "line 7 has 3 cells where the table has 4"),
        (lines(HEADER, *ROWS[:5], "30,1,5,none,ill", *ROWS[5:]), "line 7 has 5 cells"),
        (lines(HEADER, *ROWS, "30,1"), "line 62 has 2 cells"),
        (lines(HEADER, '30,1,"none,ill', *ROWS), "quote on line 2 is never closed"),
        (lines("age,dose,outcome", *ROWS), "header on line 1 has 3 cells"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged or cut short"),
        (workbook(data=cells())[:-50], "damaged workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), r"old \.xls"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        (bytes(range(256)) * 9, "not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_broken_file_names_the_cause(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)
