"""Read a file to learn from."""

from __future__ import annotations

from collections.abc import Iterable

from fastboot._cells import Spelling, shown
from fastboot._checks import choice
from fastboot._choices import TASKS
from fastboot._data import collected_warnings
from fastboot._docstrings import shared_parameters
from fastboot._text import serious_first
from fastboot.exceptions import InputError
from fastboot.tables._file_columns import FileColumns, Roles
from fastboot.tables._file_outcome import read_outcome, task_to_read
from fastboot.tables._names import ColumnRef, Names, column_names, expected_names
from fastboot.tables._options import Words, checked_format, several
from fastboot.tables._readers.opening import open_grid
from fastboot.tables._readers.source import Source, source_name
from fastboot.tables._screening import screened_inputs
from fastboot.tables._table import Table

ColumnRefs = ColumnRef | Iterable[ColumnRef]


@shared_parameters()
def read_table(
    source: Source,
    *,
    target: ColumnRef | None = None,
    groups: ColumnRef | None = None,
    weights: ColumnRef | None = None,
    time: ColumnRef | None = None,
    exposure: ColumnRef | None = None,
    event: ColumnRef | None = None,
    start: ColumnRef | None = None,
    sites: ColumnRef | None = None,
    positive: str | int | None = None,
    drop: ColumnRefs = (),
    task: str = "auto",
    keep: ColumnRefs = (),
    categorical: ColumnRefs = (),
    header: bool | None = None,
    skip: int = 0,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    missing: Words = (),
    not_missing: Words = (),
) -> Table:
    r"""Read a file to learn from, and say what was read, assumed and left out.

    A column is given by name or by position. Names match whatever their case and spacing, and "Credit amount" finds
    ``credit_amount``. Positions count from 1, in Python too, or back from -1; "first" and "last" also serve. In a file
    without a header, the third of ten columns is called ``column_3_of_10``.

    Each keyword is also a flag of the command line, and messages name it so: ``not_missing="NA"`` is
    ``--not-missing NA``, and ``header=False`` is ``--no-header``. How the file is written is worked out from its
    content, not its name; where it can be read in two ways, the error names the option that is needed.

    Parameters
    ----------
    source : str, path or open file
        Delimited text, ARFF, .xlsx, Parquet, SPSS, Stata or SAS, compressed or not. "-" reads standard input.
    target : str or int, optional
        The column to predict. It is the last by default, but the command line requires it. Rows without a target are
        dropped and counted. With `event`, it is the time to the event or to censoring: numbers, durations or dates.
    groups : str or int, optional
        The column with each row's subject, such as a patient with several visits. It is not an input.
    weights : str or int, optional
        The column that says how much each row counts. It is not an input, unless `keep` names it too.
    time : str or int, optional
        The column with each row's date, period or number. It is not an input, unless `keep` names it too. No cell of
        `groups`, `weights` or `time` may be missing.
    exposure : str or int, optional
        The column that a count or an amount is in proportion to, such as years at risk. Durations are read as days. It
        is not an input, unless `keep` names it too, and no cell may be missing or negative.
    event : str or int, optional
        The column that says how each row's follow-up ended, in any way that `fastboot.Surv` takes, which `y` then is.
        It is not an input. A row that has only one of the time and the event is an error, since such rows are mostly
        the censored ones. Value labels are read as words, or by their codes if the words do not tell the event.
    start : str or int, optional
        The column with the date on which each row's follow-up began, if the target holds dates. It is not an input,
        unless `keep` names it too.
    sites : str or int, optional
        The column with each row's site, for `fastboot.experiments.internal_external`. It is not an input.
    positive : str or int, optional
        The label of the event, where those of `event` leave it open. Give it to the job too.
    drop : str, int or list of them, optional
        Columns to leave out.
    task
    keep : str, int or list of them, optional
        Columns to use as they are, though screening would leave them out or take their -999 for a code.
    categorical : str, int or list of them, optional
        Columns to read as categories, whatever they look like.
    header : bool, optional
        Whether the table has a row of names. It is needed when the first row is partly like the data, and for a header
        of numbers only, which is otherwise taken for data.
    skip : int, default 0
        The lines to pass over at the top. It is needed when they look like data, or there are more than 50.
    separator : str, optional
        "comma", "semicolon", "tab", "space" (any run of whitespace) or "pipe", which are told from the file, or any
        other symbol.
    decimal : {"point", "comma"}, optional
        The decimal mark. It is needed when every number with a mark is like ``1,234``, which may be either, or a column
        has both ``950`` and ``4.500``.
    encoding : str, optional
        Such as "cp1251". UTF-8, UTF-16, UTF-32 and Windows-1252 are told apart by chardet. Any other code page is taken
        for the last, which always gets a warning. A file with over 1% of control characters may need this too.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 1. It is needed when several sheets could be meant.
    missing : str, number or list of them, optional
        More spellings of a missing cell, for all columns, such as -999 or "unknown".
    not_missing : str or list of str, optional
        Usual spellings of a missing cell that are values here, such as "NA".

    Returns
    -------
    Table
        Print it for an account of what was read. Its `X` and `y` are ready for `fastboot.tune`.

    Raises
    ------
    ValueError
        If the file is damaged, too large or ambiguous, or lacks a column that was named. Also for an outcome that
        cannot be, such as a negative time or a claim without exposure. The message names the column and the line.

    Warns
    -----
    DataWarning
        For each assumption that may be wrong, with the flag that settles it.

    See Also
    --------
    read_inputs : Read new rows for a trained model.

    Notes
    -----
    **Formats.** Old .xls workbooks, JSON, zip archives and fixed-width text with blank cells are not read.

    ===============  ===============================================================================================
    Format           Notes
    ===============  ===============================================================================================
    Delimited text   Double quotes, or single ones if they are not just apostrophes; any line ends.
    ARFF             Dense or sparse. A nominal attribute is categorical even if its levels are numbers. Rows'
                     weights such as ``{2}`` are the column "instance weight", which `weights` can name.
    Excel .xlsx      The only sheet with cells, or the only one with the named columns. A cell merged down over rows
                     is in each of them. A formula gives its last saved value, or is missing, with a warning.
    Parquet          Needs pyarrow. A dictionary column or a pandas category is categorical. A pandas index is no
                     input, but an option can name it.
    SPSS, Stata,     Need pyreadstat: .sav, .zsav, .por, .dta, .sas7bdat and .xpt. User-missing values are missing,
    SAS              and a date or time format makes dates or times. SAS's value labels come from a catalogue beside
                     the file, of the same name or called formats.sas7bcat.
    gzip, bzip2, xz  Around any of these; unpacked into a temporary folder.
    ===============  ===============================================================================================

    A column in which nearly all values have value labels is categorical, with the labels as its levels. One in which
    only a scale's ends or some codes have them is numeric, and codes such as 99 for "refused" are missing.

    Titles and ``#`` comments above the table, a row of group names above the header, a repeated header and empty rows
    are passed over. So are, with a warning, a row of units under the header, and totals or notes below the table. A row
    with too few or too many cells is an error that names its line.

    **Cells.**

    - Numbers may have either decimal mark, grouped thousands, an exponent, or the negative forms ``(5)`` and ``5-``. A
      unit or currency that a column's numbers share is dropped with a warning. ``$(1,324.25)`` is negative, ``$ -`` is
      0 and ``5.-`` is 5. ``45%`` is 45, as is a workbook's cell that shows it, and a plain ``0.45`` among such cells.
      Infinity is an error.
    - Missing, in upper or lower case, are an empty cell, ``?``, ``.``, ``NA``, ``N/A``, ``NaN``, ``NULL``, ``\N`` and
      spreadsheet errors such as ``#DIV/0!``. Among numbers, so are a dash, ``None`` and ``missing``. In a text column,
      ``none``, ``unknown`` and ``-`` are levels, that is, categories of their own.
    - Labels and levels that differ only in case, spacing, Unicode form or a final full stop are one, under the
      commonest spelling. In a column that `categorical` or the file declares, only spacing is ignored.
    - Words among numbers are read as missing, with a warning, if they are at most 5% of the cells or, as a rule, if the
      column has over 20 different numbers. Otherwise the column is categorical, as for ``2``, ``4``, ``5more``.

    ``NA`` may be a level among others such as ``EU``, and gets a warning there; `not_missing` keeps it. So does a bare
    dash among amounts of money, which ``not_missing="-"`` reads as 0. Codes with leading zeros, such as ``02134``, are
    categories.

    **Screening.** The columns are screened as a frame's are by `fastboot.tune`. Codes such as -999 are missing.
    Identifiers, free text, the labels of repeated subjects, and constant or empty columns are left out, with a warning.
    `keep` uses any but an empty one. `X` remembers which rows are one subject's, so a job that is given it keeps them
    together. A column that gives the outcome away stays in `X`, and is left out by the job.

    **Dates** are used if the target has a trend or a cycle in them, or if `keep` names them. Durations that can be
    nothing else are always used. The dates and durations that a file stores as such are read, and these spellings:

    ================================================================  ============================================
    Spelling                                                          Read as
    ================================================================  ============================================
    ``2020-01-31``, ``2020/1/31``, ``20200131``                       That day
    ``31 Jan 2020``, ``January 31, 2020``                             That day
    ``2020-01``, ``Jan 2020``, ``2020m1``, ``2020Q1``                 The first of the month or quarter
    ``31.01.2020``, ``1/31/2020``                                     Day or month first, whichever fits all cells
    A day, then ``09:30``, ``9:30:15 PM`` or ``T09:30:15.25+01:00``   That instant
    ``31JAN2020:09:30:15``                                            That instant
    ``9999-12-31``, ``2999-12-31``, ``0001-01-01``, ``0000-00-00``    Missing
    ``09:30:15``, or ``09:30`` (hours and minutes), alone             The duration since midnight
    ``3 days 04:30:00``, ``26:00:00``, ``1h 30m``, ``PT1H30M``        That duration
    ================================================================  ============================================

    Nothing is guessed. In these cases the column is left out or, if it is kept, an error names the cell and its line.
    Writing dates as YYYY-MM-DD mends each.

    - Day and month could be in either order, as for ``01/02/2020`` with no day above 12 in the column.
    - The column mixes spellings of the day.
    - A year has two digits. If all have, `keep` takes the column as categories, with a warning.
    - A cell is no date. `missing` reads a word as missing.

    Examples
    --------
    >>> from fastboot.tables import example_table, read_table, write_csv
    >>> loans = example_table()
    >>> write_csv(loans.X.assign(outcome=loans.y), "loans.csv")
    >>> table = read_table("loans.csv", target="outcome", drop="years_at_address")
    >>> print(table)
    loans.csv: 2,000 rows
      inputs    5 numeric, 3 categorical (purpose, housing, guarantor); 179 missing cells
      target    outcome, 2 classes (default: 198, repaid: 1,802)
      left out  years_at_address (--drop)
    """
    choice("task", task, TASKS)
    cell_task = task_to_read(task, exposure, event, start, positive)
    form = checked_format(header, skip, separator, decimal, encoding, sheet, missing, not_missing)
    given = {"drop": drop, "keep": keep, "categorical": categorical}
    lists = {option: several(option, listed) for option, listed in given.items()}
    singles = {"groups": groups, "weights": weights, "time": time}
    singles |= {"exposure": exposure, "event": event, "start": start, "sites": sites}
    expected = expected_names([target, *singles.values(), *lists["drop"]])
    with collected_warnings() as warnings, open_grid(source, form, expected, warnings) as grid:
        names = column_names(grid)
        if len(names) == 1:
            raise InputError(
                f"the file has only one column, {shown(names[0])}; if it has more, give --separator"
            )
        roles = Roles.of(index := Names(names, len(grid.metadata)), target, singles, lists)
        file = FileColumns(grid, form, names, roles, cell_task, warnings)
        n_dropped = file.drop_rows_without_target()
        outcome = read_outcome(file, task, positive)
        row_weights, row_times, row_groups = file.weights(), file.times(), file.groups()
        X, left_out = screened_inputs(file, outcome, row_groups)

    def name_of(position: int | None) -> str | None:
        return None if position is None else names[position]

    return Table(
        X=X,
        y=outcome.y,
        target=names[roles.target],
        task=outcome.task,
        source=source_name(source),
        groups=row_groups,
        group_column=name_of(roles.groups),
        sample_weight=row_weights,
        weight_column=name_of(roles.weights),
        time=row_times,
        time_column=name_of(roles.time),
        exposure=outcome.exposure,
        exposure_column=name_of(roles.exposure),
        event_column=name_of(roles.event),
        start_column=name_of(roles.start),
        sites=file.sites(),
        site_column=name_of(roles.sites),
        positive=positive,
        _names=index,
        _lines=file.lines,
        _target_spelling=outcome.spellings["target"],
        _event_spelling=outcome.spellings.get("event", Spelling()),
        _exposure_spelling=outcome.spellings.get("exposure", Spelling()),
        n_dropped=n_dropped,
        left_out=left_out,
        missing=form.missing.declared,
        warnings=tuple(serious_first(warnings)),
    )
