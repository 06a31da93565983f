"""The rows that a model is given: a table, or one row as a mapping."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import listing
from fastboot._data import Coding, Features, TableLike, is_missing
from fastboot.engine._blend import Blend
from fastboot.engine._estimators import Estimators
from fastboot.engine._fitted import Fitted

RowsLike = TableLike | Mapping[Any, Any]


@dataclass(frozen=True)
class _OneRow:
    """As much of a frame as `Coding` reads."""

    columns: list[Any]
    cells: NDArray[np.object_]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.cells.shape

    def __getitem__(self, index: Any) -> NDArray[np.object_]:
        return self.cells[index]


def needs_source(fitted: Fitted | Blend) -> bool:
    """Whether it holds a scikit-learn pipeline, which reads the user's own table."""
    ensembles = (member.fitted.ensemble for member in Blend.of(fitted).members)
    return any(isinstance(one, Estimators) and one.feed.needs_source for one in ensembles)


def _one_row(row: Any, coding: Coding) -> _OneRow:
    names, found = [code.name for code in coding.columns], dict[str, list[tuple[Any, Any]]]()
    for key, cell in row.items():
        found.setdefault(str(key), []).append((key, cell))
    if absent := [name for name in names if name not in found]:
        raise ValueError(f"X lacks columns that were used in training: {listing(absent, most=50)}")
    cells = np.empty((1, len(names)), object)
    for place, name in enumerate(names):
        (_, cell), *others = found[name]
        if others:
            raise ValueError(f"X has more than one column named {name!r}")
        if hasattr(cell, "__len__") and not isinstance(cell, str | bytes):
            raise TypeError(
                f"a mapping is one row, but its {name!r} holds a {type(cell).__name__}; "
                "pass several rows as a data frame"
            )
        cells[0, place] = np.nan if is_missing(cell) else cell
    return _OneRow([found[name][0][0] for name in names], cells)


def _is_row(X: Any, coding: Coding) -> bool:
    if isinstance(X, Mapping) or not (hasattr(X, "iloc") and X.ndim == 1):
        return isinstance(X, Mapping)
    # A series with a numbered index may as well be one column, whose first cells must not be taken for a row.
    return X.index.dtype.kind not in "iu" or len(X) == len(coding.columns)


def read_rows(X: Any, coding: Coding, fitted: Fitted | Blend) -> Features:
    if not _is_row(X, coding):
        return Features.read(X, coding)
    row = _one_row(X, coding)
    features = Features(coding.encode(row), coding)
    if not needs_source(fitted):
        return features
    if not coding.by_name:
        return replace(features, source=row.cells)
    import pandas as pd

    return replace(features, source=pd.DataFrame(row.cells.tolist(), columns=row.columns))
