"""The kernel cuts the lines that it takes as Python's `csv` does, and leaves it the others."""

import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastboot._kernels import _records
from fastboot.exceptions import InputError
from fastboot.tables._readers import delimited
from fastboot.tables._readers.delimited import CELL, Run, TextFile, split_lines, table_records

REGULAR = ["a", "12", "", " b", "é", '"c"', '"d,e"', '"f""g"', ' "h"', '""', '"i\nj"', '"k\r\n\rl"']
ODD = ['"', '5"', '"m" n', '\\"', "\x00", "\x1a", CELL, "\ufeff", '"o\n\ufeffp"']
LINES = st.tuples(
    st.lists(st.sampled_from(REGULAR * 8 + ODD), max_size=4).map(",".join),
    st.sampled_from(["\n", "\r\n", "\r"]),
).map("".join)


def cut(text, how, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table.csv")).write_bytes(text.encode())
        with closing(TextFile(path, "utf-8", 0)) as file:
            return list(how(file, ",", '"', *arguments))


def rows(text, width, how, *arguments):
    """Without the empty lines and the empty cells beyond the table, which the kernel drops."""
    try:
        parts = cut(text, how, *arguments)
    except InputError as error:
        return str(error)
    records = [record for part in parts for record in (part.records() if isinstance(part, Run) else [part])]
    cells = [(line, text.split(CELL)) for line, text in records if text]
    return [(line, row if any(row[width:]) else row[:width]) for line, row in cells]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(LINES, max_size=12).map("".join), st.integers(1, 3), st.sampled_from([1, 20, 1000]))
def test_against_csv(lines, width, chunk_size):
    text = "header\n" + lines
    with mock.patch.object(delimited, "_CHUNK_CHARACTERS", chunk_size):
        assert rows(text, width, table_records, width, 1) == rows(text, width, split_lines)


def test_regular_lines_make_one_run():
    header, run, ragged = cut('x,y\r\n1,"a,""b"""\r\n\r\n2,"c\r\nd"\r\n3,,\r\n4\r\n', table_records, 2, 1)
    assert list(run.records()) == [(2, f'1{CELL}a,"b"'), (4, f"2{CELL}c d"), (6, f"3{CELL}")]
    assert (header, ragged) == ((1, f"x{CELL}y"), (7, "4"))


@pytest.mark.parametrize(("start", "n_bytes", "n_lines"), [(-1, 10, 4), (5, 10, 4), (0, 9, 4), (0, 10, 3)])
def test_it_stays_within_its_arrays(start, n_bytes, n_lines):
    with pytest.raises(ValueError, match="do not suit the room"):
        _records.cut(
            b"a,b\n", start, 0, ord(","), 2, np.empty(n_bytes, np.uint8), np.empty(n_lines, np.int64)
        )
