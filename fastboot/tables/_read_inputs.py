"""Read a file of new rows for a model that is already trained."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fastboot._cells import name_key, without_placeholders
from fastboot._checks import choice
from fastboot._data import DATE
from fastboot._docstrings import shared_parameters
from fastboot._model import Model
from fastboot.exceptions import InputError, InputTypeError
from fastboot.tables._for_model import EVENT, EXPOSURE, START, read_for_model, target_kind
from fastboot.tables._new_rows import AUTO, KINDS, ColumnSpec, read_new_rows
from fastboot.tables._options import Format, Words, checked_format, several, words
from fastboot.tables._read_table import read_table
from fastboot.tables._readers.source import Source
from fastboot.tables._table import CATEGORICAL

if TYPE_CHECKING:
    import pandas as pd


def _with_others(
    source: Source, model: Model, form: Format, others: list[str], target: str | None
) -> pd.DataFrame:
    """The outcomes are then of the type of the model's classes."""
    target = next((name for name in others if target and name_key(name) == name_key(target)), target)
    kinds = {name: target_kind(model) if name == target else AUTO for name in others}
    coding = model._coding
    roles = {coding.exposure_column: EXPOSURE, coding.event_column: EVENT, coding.start_column: START}
    for column, role in roles.items():
        if column is not None:
            # The exposure comes unasked, as the model's predictions need it.
            asked = [name for name in others if name_key(name) == name_key(column)]
            kinds |= dict.fromkeys(asked or [column] * (role == EXPOSURE), role)
    rows = read_for_model(source, model, replace(form, every_row=True), kinds, target).reset_index(drop=True)
    if target in kinds and kinds[target] == CATEGORICAL:
        classes = {str(label): label for label in model.classes.tolist()}
        if model.classes.dtype.kind != "U":
            # A code for no value, such as -999, must be a number among numbers.
            levels = rows[target].cat.categories
            classes = {word: int(word) for word in levels if re.fullmatch("-?[0-9]{2,10}", word)} | classes
        rows[target] = rows[target].cat.rename_categories(classes)
    return rows


@shared_parameters(read_table)
def read_inputs(
    source: Source,
    columns: Model | Mapping[str, str],
    levels: Mapping[str, Iterable[Any]] | None = None,
    *,
    target: str | None = None,
    others: str | Iterable[str] = (),
    pooled: str | Iterable[str] = (),
    header: bool | None = None,
    skip: int = 0,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    missing: Words = (),
    not_missing: Words = (),
) -> pd.DataFrame:
    r"""Read a file of new rows as a trained model needs them.

    This is how ``fastboot-nn predict`` reads its file. Each keyword from `header` on is also a flag of that command,
    and messages name it so: ``not_missing="NA"`` is ``--not-missing NA``, and ``header=False`` is ``--no-header``.

    Parameters
    ----------
    source
    columns : Model or dict
        The model. Without one, give ``{name: "numeric", "categorical", "date" or "duration"}``, such as a table's
        `columns`; "auto" gives numbers or dates where the cells allow. The file must then show its own decimal mark and
        units, as a file to learn from does.
    levels : dict, optional
        ``{name: known levels}`` of the categorical columns, such as a table's `levels`. Cells take the known spelling.
        It cannot go with a model, which knows its own.
    target : str, optional
        The name of the target in training, which a model from the command line knows. It says which of `others` holds
        the outcomes, and which column is gone if a file without a header has one fewer than in training.
    others : str or list of str, optional
        More columns to read, such as the outcomes, the weights or an older score, for `fastboot.validate`. They come
        last, and are read with the decimal mark of training, unless the file shows the other.
    pooled : str or list of str, optional
        Columns of which `levels` has only the commonest, so that any other gets no warning. It cannot go with a model.
    header, skip, separator, decimal, encoding, sheet, missing, not_missing

    Returns
    -------
    pandas.DataFrame of shape (n_rows, n_columns)
        The file's rows in order, with just the columns that were asked for, and a model's column of exposure.

    Raises
    ------
    ValueError
        If the file is damaged, too large or ambiguous, or lacks columns, all of which the message names.

    Warns
    -----
    DataWarning
        For each assumption that may be wrong. Given a model, warnings of new levels, gaps and ranges come when it
        predicts.

    See Also
    --------
    read_table : Read a file to learn from.

    Notes
    -----
    A model keeps each column's kind and how it was written in training, and reads each new cell by that alone. So a row
    gets the same prediction, or is refused, whatever its neighbours and its file's format, and in Python as at the
    command line. The one exception gets a warning: a date such as ``03/04/2021``, for a model that learnt no order of
    day and month. The spellings travel from `read_table` to the model in the frame's `attrs`; a model of any other
    frame knows a decimal point and no unit.

    **Columns** are matched by name, whatever its case and spacing, in any order, and extra ones are ignored. A model
    trained on a file without a header takes the same columns with or without the target, or just its inputs. Any other
    reads such a file with ``header=False``, if it holds just the inputs, in order. A model that was fitted to an array
    takes just its columns, in order, with or without a header.

    **Cells.**

    - A missing cell is taken as the training mean. The `missing` and `not_missing` of training still hold. It gets a
      warning if training had none, but had a level that pandas reads as one, such as ``None``.
    - A number that only one decimal mark can read is read by that mark. ``4.500`` or ``4,500`` is read by the mark of
      training, unless that makes thousands of it, over ten times the largest value of training. If other cells show
      the other mark, an error asks for `decimal`.
    - A number without the unit of training is taken to be in that unit. Fractions for percentages, which
      `pandas.read_excel` gives, get a warning.
    - Another unit, or a word among numbers, is missing, with a warning; if most cells are so, it is an error. Words
      that training had among its numbers are missing without one.
    - A unit where training had none is dropped, with a warning. ``57%`` is 0.57 if nine tenths of training was at most
      2, and otherwise 57.
    - ``1``, ``True`` and ``yes`` are one, in a column that had two such values.
    - A level in another case or spacing, or without its leading zeros, is the known level, if only one can be meant.
    - A code of SPSS, Stata or SAS and its value label are one, whichever of the two training had. The user-missing
      codes of training are missing in a file of any format.
    - A level never seen is taken as the column's average, with a warning. In a column that had over 1,000 levels it
      joins the rare ones, without a warning.
    - A warning names a column that is empty, mostly outside its training range, or five times beyond its outer deciles.

    **Rows.** With a model, every row that has the table's width is kept; one that looks like units or totals gets a
    warning. (The commands ``validate`` and ``explain`` pass over those, as training does.) These are no rows: a
    repeated header, a comment, a blank line, a sheet's row with no cells, and two or more rows of bare separators at
    the end. In a text file of one column, though, a blank line between rows is a row.

    **A model saved by release 0.1.0** (format 1) knows no spellings or ranges, and reads files as that release did: the
    decimal mark and unit come from the new file, a workbook's ``45%`` is 0.45, merged cells stay empty, and units and
    totals are passed over.

    Examples
    --------
    >>> import io
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> model = fb.fit(loans.X[["age", "purpose"]], loans.y)
    >>> file = io.StringIO("Purpose;Age;Note\n CAR ;41,5;called twice\n")
    >>> fb.tables.read_inputs(file, model).to_numpy().tolist()
    [[41.5, 'car']]
    """
    form = checked_format(header, skip, separator, decimal, encoding, sheet, missing, not_missing)
    if isinstance(columns, Model):
        if levels is not None or pooled:
            raise InputError("levels and pooled cannot go with a model, which knows its own")
        return _with_others(source, columns, form, words("others", others), target or columns._coding.target)
    if not isinstance(columns, Mapping) or not columns or not all(isinstance(name, str) for name in columns):
        raise InputTypeError(
            f"columns must be a Model, or map one name or more to a kind such as 'numeric', got {columns!r}"
        )
    pooled, specs = several("pooled", pooled), {}
    for name, kind in columns.items():
        known = [str(level) for level in (levels or {}).get(name, ())]
        specs[name] = ColumnSpec(choice(f"columns[{name!r}]", kind, KINDS), known, name not in pooled)
    specs |= {str(name): ColumnSpec(AUTO) for name in several("others", others) if name not in specs}
    rows = read_new_rows(source, specs, form, target).reset_index(drop=True)
    for name in (name for name, kind in columns.items() if kind == DATE):
        rows[name] = without_placeholders(rows[name].to_numpy())
    return rows
