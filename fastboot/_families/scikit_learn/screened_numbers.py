"""The numeric columns that a pipeline gets as screening read them: without codes such as -999, and not as text."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import offers
from fastboot._data import Columns, Features, Transform, by_position, column_means
from fastboot._families.scikit_learn.wrapped import library, members

# What a step may do with a column: code it, or pass it to a user's function; and with a missing cell in it.
_OWN_CODING, _OWN_FUNCTION = "own coding", "own function"
_FILLED, _PASSED_ON, _REFUSED = "filled", "passed on", "refused"


@dataclass(frozen=True)
class ScreenedNumbers:
    """The `positions` of such columns. The `filled` ones get their mean, as the pipeline takes no missing cell."""

    positions: tuple[int, ...] = ()
    filled: tuple[int, ...] = ()

    @classmethod
    def of(cls, estimator: Any, features: Features) -> ScreenedNumbers:
        assert features.coding
        columns, numbers, were_text = Columns(features.source), {}, set[int]()
        for position, code in enumerate(features.coding.given):
            if code.levels is None and not code.time:
                if not isinstance(columns.read(position), np.ndarray):
                    were_text.add(position)
                if position in were_text or code.spelling.missing_codes or code.other_codes:
                    numbers[position] = features.values[:, position]
        table, positions, filled = _replaced(features.source, numbers), [], []
        for position in numbers:
            treatments = set(_treatments(estimator, table, position))
            # A function of the user's own may be there to parse the text.
            if _OWN_CODING not in treatments and not (_OWN_FUNCTION in treatments and position in were_text):
                positions.append(position)
                if _REFUSED in treatments:
                    filled.append(position)
        return cls(tuple(positions), tuple(filled))

    def learn(self, features: Features, transform: Transform) -> None:
        """Write the means of these training rows to `transform`."""
        if self.filled:
            transform.center[0, self._inputs(features)] = column_means(features.values[:, list(self.filled)])

    def table(self, features: Features, transform: Transform) -> Any:
        if not self.positions:
            return features.source
        assert features.coding
        values, filled = features.coding.as_given(features.values), list(self.filled)
        means = transform.center[:, self._inputs(features)].mean(axis=0)
        values[:, filled] = np.where(np.isnan(values[:, filled]), means, values[:, filled])
        return _replaced(features.source, {position: values[:, position] for position in self.positions})

    def _inputs(self, features: Features) -> Any:
        assert features.coding
        return features.coding.owners.searchsorted(self.filled)


def _replaced(source: Any, columns: dict[int, Doubles]) -> Any:
    if not columns:
        return source
    if offers(source, "with_columns"):
        series = sys.modules["polars"].Series
        return source.with_columns(
            series(source.columns[position], cells, nan_to_null=True) for position, cells in columns.items()
        )
    if offers(source, "iloc"):
        table = source.copy(deep=False)
        for position, cells in columns.items():
            table.isetitem(position, cells)
        return table
    table = source.astype(np.float64 if source.dtype.kind in "biuf" else object)
    for position, cells in columns.items():
        table[:, position] = cells
    return table


def _picked(selection: Any, table: Any) -> list[int]:
    """The positions of the columns that a `ColumnTransformer` gives to one branch."""
    names = Columns(table).names
    positions = range(len(names))
    if callable(selection):
        selection = selection(by_position(table)[:100])
    if isinstance(selection, slice):
        start, stop = selection.start, selection.stop
        if isinstance(start, str) or isinstance(stop, str):
            selection = slice(start and names.index(start), stop and names.index(stop) + 1)
        return list(positions[selection])
    chosen = [selection] if np.isscalar(selection) else list(selection)
    if chosen and isinstance(chosen[0], bool | np.bool_):
        return [position for position, is_chosen in enumerate(chosen) if is_chosen]
    # What is not there is for scikit-learn to complain of.
    return [i for i in positions if {names[i], i, i - len(names)}.intersection(chosen)]


def _treatments_in_branches(step: Any, table: Any, position: int) -> Iterator[str]:
    remainder, is_picked = getattr(step, "remainder", "drop"), False
    for _, branch, selection in step.transformers:
        if table is None:
            yield from _treatments(branch, None, position)
        elif position in (picked := _picked(selection, table)):
            is_picked = True
            yield from _treatments(branch, by_position(table)[:, picked], picked.index(position))
    if not is_picked:
        yield from _treatments(remainder, table, position)


def _treatments(step: Any, table: Any, position: int) -> Iterator[str]:
    """What becomes of a missing cell of the column, on each way through `step`.

    `table` is None once a step has rearranged the columns, and then any branch may be the column's.
    """
    if step is None or isinstance(step, str):
        if step != "drop":
            yield _PASSED_ON
    elif hasattr(step, "steps"):
        yield from _treatments_in_turn([part for _, part in step.steps], table, position)
    elif hasattr(step, "transformers"):
        yield from _treatments_in_branches(step, table, position)
    elif branches := members(step) or [part for _, part in getattr(step, "transformer_list", ())]:
        for branch in branches:
            yield from _treatments(branch, table, position)
    else:
        yield from _treatments_in_step(step, is_first=table is not None)


def _treatments_in_turn(steps: list[Any], table: Any, position: int) -> Iterator[str]:
    for number, step in enumerate(steps):
        treatments = set(_treatments(step, table, position))
        yield from treatments - {_PASSED_ON}
        if _FILLED in treatments and table is not None and not hasattr(step, "transformers"):
            # An imputer is often only the way to an encoder.
            later = _treatments_in_turn(steps[number + 1 :], table, position)
            yield from {_OWN_CODING}.intersection(later)
        if _PASSED_ON not in treatments:
            return
        if hasattr(step, "transformers") or hasattr(step, "transformer_list"):
            table = None
    yield _PASSED_ON


def _treatments_in_step(step: Any, *, is_first: bool) -> Iterator[str]:
    from sklearn.utils import get_tags

    name = type(step).__name__
    if name.endswith(("Encoder", "Vectorizer")):
        yield _OWN_CODING if is_first else _PASSED_ON
    elif name.endswith("Imputer"):
        # One that looks for -999 itself must find it.
        mark = getattr(step, "missing_values", np.nan)
        yield _OWN_CODING if isinstance(mark, int | float | str) and mark == mark else _FILLED
    elif name == "FunctionTransformer" or (hasattr(step, "transform") and library(step) != "sklearn"):
        yield from (_OWN_FUNCTION, _PASSED_ON) if is_first else (_PASSED_ON,)
    else:
        takes_missing = hasattr(step, "__sklearn_tags__") and get_tags(step).input_tags.allow_nan
        yield _PASSED_ON if takes_missing else _REFUSED
