"""Read tables as people save them, make a simulated one, and write CSV for spreadsheets.

`read_table` reads a file to learn from, and `read_inputs` a file of new rows for a model. They take the file as it
was saved, warn of what they assumed, and stop with the name of an option when it can be read in two ways. The command
line reads files with them, and each keyword of `read_table` is also a flag: ``not_missing="NA"`` is
``--not-missing NA``, and ``header=False`` is ``--no-header``. Messages name the flags, in Python too.

**Dates and durations.** A model takes a date as days since 1970 in UTC, and a duration as days. A date without a time
zone is taken to be in UTC, unless the model has its hour, weekday or month: then it is a local time in the zone of
training, and if training had no zone, every time counts by its own wall clock.
The same instants give the same numbers in any unit and library; dates count to the
microsecond. Its hour, weekday and month are inputs too. A frame needs no reader:

===============  ==========================================  ==========================================
From             Dates                                       Durations
===============  ==========================================  ==========================================
NumPy            `datetime64`                                `timedelta64`; a month or year has its
                                                             average length
pandas           Naive, with a time zone or Arrow-backed;    `timedelta64`, Arrow-backed
                 a `Period` is its start
polars, pyarrow  Dates and timestamps                        Durations
Objects          `date`, `datetime`, `Timestamp`, `Period`   `timedelta`, `Timedelta`
===============  ==========================================  ==========================================

`NaT` is missing. In training, a frame's text is read as a file's is, and a category stays one. At prediction, a
column of dates takes any type above, dates written as text, or nothing but missing cells. Numbers for dates, dates for
numbers or categories, and durations for dates or the reverse are each a `ValueError` that names the column.

**Many levels.** A categorical column may have any number of levels (different values). A model pools those that only
one or two rows hold as one level. Past 1,000, it keeps those with 10 rows or more, up to the 10,000 commonest, with a
warning. At prediction a new level joins the pooled ones.

**Limits.**

=======================================  ==============================================================
What                                     Limit
=======================================  ==============================================================
Rows; columns; cells                     100,000,000; 20,000; 2,000,000,000 (100,000,000 in a workbook)
Classes                                  1,000
One line                                 About 4 MB
A compressed file or workbook, unpacked  128 MB or 100 times its size, whichever is more
A stream, or any compressed file         32 GB
=======================================  ==============================================================

Text is parsed in blocks by pandas' C parser, so time and memory grow in step with the rows. Each line's width is
checked first, so that an error can name its line. Columns with thousands marks, units or stray words, or with a
different word in every row, take a slower way through Python. So do text that is separated by spaces or has single
quotes, and all of ARFF and Excel.
"""

from fastboot.tables._example import ExampleTable, example_table
from fastboot.tables._for_model import EVENT, EXPOSURE, START, model_columns, read_for_model, target_kind
from fastboot.tables._lines import naming_lines
from fastboot.tables._matching import file_columns
from fastboot.tables._new_rows import AUTO, read_written
from fastboot.tables._options import Format, checked_format
from fastboot.tables._outcome_columns import checked_exposure, checked_follow_up
from fastboot.tables._read_inputs import read_inputs
from fastboot.tables._read_table import read_table
from fastboot.tables._readers.source import plain_file
from fastboot.tables._table import CATEGORICAL, NUMERIC, Table
from fastboot.tables._times import DAYS, time_unit
from fastboot.tables._write import csv_bytes, csv_cell, write_csv

__all__ = ["ExampleTable", "Table", "example_table", "read_inputs", "read_table", "write_csv"]
