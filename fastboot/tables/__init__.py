"""Read tables as people save them, make a simulated one, and write CSV for spreadsheets."""

from fastboot.tables._example import ExampleTable, example_table
from fastboot.tables._inputs import read_inputs
from fastboot.tables._read import read_table
from fastboot.tables._table import Table
from fastboot.tables._write import write_csv

__all__ = ["ExampleTable", "Table", "example_table", "read_inputs", "read_table", "write_csv"]
