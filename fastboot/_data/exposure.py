"""The exposure of new rows: that which is given, or else the column that gave it in training."""

from collections.abc import Mapping
from typing import Any

from fastboot._cells import name_key
from fastboot._checks import offers
from fastboot._data.coding.coding import Coding
from fastboot._data.frames.columns import Columns
from fastboot._data.named_columns import NamedColumns, remembered_column
from fastboot._outcomes import Outcome, Rate
from fastboot.exceptions import InputError


def exposure_of(X: Any, given: Any, coding: Coding, outcome: Outcome) -> Any:
    """None if the model has none. X may be a single row, as a mapping or a series."""
    if not isinstance(outcome, Rate):
        if given is not None:
            raise InputError(f"exposure is for a count or an amount, but the task is {outcome.task}")
        return None
    is_row = isinstance(X, Mapping) or (offers(X, "iloc") and X.ndim == 1)
    if given is not None and not (is_row and isinstance(given, str)):
        return given if is_row else NamedColumns(X, exposure=given).vectors["exposure"]
    if given is None and not outcome.has_exposure:
        return None
    if (name := given or coding.exposure_column) is None:
        raise InputError(
            "the model was trained with exposure; give each row's as exposure=, or exposure=1 for the rate"
        )
    if is_row:
        cells = [cell for key, cell in X.items() if key == name] or [
            cell for key, cell in X.items() if name_key(str(key)) == name_key(name)
        ]
        found = cells if len(cells) == 1 else None
    else:
        found = remembered_column(Columns(X), name)
    if found is None:
        raise InputError(
            f"X lacks the column {name!r}, which is the exposure; add it, or give exposure=1 for the rate"
        )
    return found
