"""Read tables as people save them, make a simulated one, and write CSV for spreadsheets."""

from fastboot.tables._example import ExampleTable, example_table
from fastboot.tables._format import Format, checked_format
from fastboot.tables._inputs import Wanted, model_columns, read_inputs, read_wanted
from fastboot.tables._names import column_names
from fastboot.tables._open import open_grid
from fastboot.tables._read import read_table
from fastboot.tables._source import plain_file
from fastboot.tables._table import CATEGORICAL, NUMERIC, Table
from fastboot.tables._write import safe_cell, write_csv
from fastboot.tables._written import read_written

__all__ = ["ExampleTable", "Table", "example_table", "read_inputs", "read_table", "write_csv"]
