"""Columns with which the positive class's probability, or the prediction, may only rise or only fall."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import plain
from fastboot._data.dataset import Dataset
from fastboot.exceptions import InputError, InputTypeError

Monotone = Mapping[Any, int] | None


def read_monotone(*given: Monotone) -> dict[str, int] | None:
    """All of them as one {column's name: 1 or -1}, in order; None if no column is bound."""
    found: dict[str, int] = {}
    for monotone in given:
        if not isinstance(monotone, Mapping | None):
            raise InputTypeError(
                f"monotone must be {{column: 1 or -1}}, such as {{'income': -1}}, got {monotone!r}"
            )
        for name, direction in (monotone or {}).items():
            if type(direction := plain(direction)) not in (int, float) or direction not in (1, -1):
                raise InputError(
                    f"monotone[{name!r}] must be 1 (never falls) or -1 (never rises), got {direction!r}"
                )
            if found.setdefault(str(name), int(direction)) != direction:
                raise InputError(
                    f"monotone gives {name!r} one direction, and the learner's network the other"
                )
    return dict(sorted(found.items())) or None


def directions(monotone: Monotone, dataset: Dataset) -> NDArray[np.int8]:
    """(n_columns,) 1 where the output must not fall with the column, -1 where it must not rise, and otherwise 0."""
    outcome, found = dataset.outcome, np.zeros(len(dataset.coding.columns), np.int8)
    if monotone and outcome.n_outputs > 1:
        raise InputError(
            f"monotone needs two classes or a quantity, but y has {len(outcome.classes)} classes"
        )
    for name, direction in (monotone or {}).items():
        found[dataset.coding.numeric("monotone", name, times=True)] = direction
    return found * outcome.output_sign
