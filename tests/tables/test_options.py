"""The table arguments that the commands share."""

import argparse
import subprocess
import sys

import pytest

from fastboot.cli._table_options import load_table
from fastboot.cli.flags._table import add_table_arguments
from fastboot.exceptions import DataWarning
from fastboot.tables import example_table
from tests.tables.sample import assert_clean, text


def parsed(*words, add=add_table_arguments):
    parser = argparse.ArgumentParser()
    add(parser)
    return parser.parse_args([str(word) for word in words])


def test_what_was_read_goes_to_stderr(saved, capsys):
    path = saved(text(header=False, sep="~", na_rep="-999"))
    table = load_table(parsed(path, "--target", "-1", "--no-header", "--separator", "~", "--missing", "-999"))
    assert_clean(table)
    assert tuple(capsys.readouterr()) == ("", f"{table}\n")


def test_warnings_are_given_once(saved):
    with pytest.warns(DataWarning, match="row number") as caught:
        load_table(parsed(saved(text(index=True)), "--target", "outcome"))
    assert len(caught) == 1


def test_example_is_the_library_s_and_obeys_flags(capsys):
    table, example = load_table(parsed("--example")), example_table()
    assert table.X.equals(example.X)
    assert (table.y.tolist(), table.warnings) == (example.y.tolist(), ())
    assert "simulated" in capsys.readouterr().err
    other = load_table(parsed("--example", "--target", "amount", "--drop", "age", "--drop", "outcome"))
    assert (other.task, other.X.shape[1]) == ("regression", 7)


@pytest.mark.parametrize(
    ("words", "message"),
    [((), "FILE or --example"), (("a.csv", "--example"), "either"), (("a.csv",), "--target")],
)
def test_file_and_target_are_needed(words, message):
    with pytest.raises(ValueError, match=message):
        load_table(parsed(*words))


def test_importing_loads_no_reader_library():
    code = (
        "import sys, fastboot.cli._table_options; print({'pandas', 'openpyxl', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
