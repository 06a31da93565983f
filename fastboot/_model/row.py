"""The rows that a model is given: a table, or one row as a mapping."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import is_missing
from fastboot._checks import offers
from fastboot._data import Coding, ColumnSummary, Features, TableLike
from fastboot.exceptions import InputError, InputTypeError

RowsLike = TableLike | Mapping[Any, Any]


class _OneRow:
    """As much of a frame as `Coding` reads."""

    def __init__(self, names: list[Any], cells: NDArray[np.object_]) -> None:
        self.names, self.cells = names, cells

    @property
    def columns(self) -> list[Any]:
        return self.names

    @property
    def shape(self) -> tuple[int, ...]:
        return self.cells.shape

    def __getitem__(self, index: Any) -> NDArray[np.object_]:
        return self.cells[index]


def _one_row(row: Any, coding: Coding) -> _OneRow:
    keys, given = zip(*row.items(), strict=True) if len(row) else ((), ())
    names, cells = list(map(str, keys)), np.empty((1, len(coding.names)), object)
    positions, has_repeats = coding.find_columns(names), len(set(names)) < len(names)
    for column, position in enumerate(positions):
        name, cell = names[position], given[position]
        if has_repeats and names.count(name) > 1:
            raise InputError(f"X has more than one column named {name!r}")
        if hasattr(cell, "__len__") and not isinstance(cell, str | bytes):
            raise InputTypeError(
                f"a mapping is one row, but its {name!r} holds a {type(cell).__name__}; "
                "pass several rows as a data frame"
            )
        cells[0, column] = np.nan if is_missing(cell) else cell
    return _OneRow([keys[position] for position in positions], cells)


def _is_row(X: Any, coding: Coding) -> bool:
    if isinstance(X, Mapping) or not (offers(X, "iloc") and X.ndim == 1):
        return isinstance(X, Mapping)
    # A series with a numbered index may as well be one column, whose first cells must not be taken for a row.
    return X.index.dtype.kind not in "iu" or len(X) == len(coding.names)


def read_rows(X: Any, coding: Coding, summaries: Sequence[ColumnSummary], needs_source: bool) -> Features:
    if not _is_row(X, coding):
        return Features(coding.encode(X, summaries), coding, coding.arrange(X))
    row = _one_row(X, coding)
    features = Features(coding.encode(row, summaries), coding)
    if not needs_source:
        return features
    if not coding.by_name:
        return replace(features, source=row.cells)
    import pandas as pd

    return replace(features, source=pd.DataFrame(row.cells.tolist(), columns=row.columns))
