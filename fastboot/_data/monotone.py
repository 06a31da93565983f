"""Columns with which the positive class's probability, or the prediction, may only rise or only fall."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import plain
from fastboot._data.dataset import Dataset
from fastboot._data.screening.sample import Sample
from fastboot._data.screening.variables import Variable
from fastboot._text import Serious
from fastboot.exceptions import InputError, InputTypeError

Monotone = Mapping[Any, int] | None

_MOST_OTHERS = 30
# A warning needs a partial correlation that is both significant and large enough to matter.
_CLEAR_Z, _LEAST_CORRELATION = 3.5, 0.05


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
    if monotone and outcome.n_logits > 1:
        raise InputError(
            f"monotone needs two classes or a quantity, but y has {len(outcome.classes)} classes"
        )
    for name, direction in (monotone or {}).items():
        found[dataset.coding.numeric("monotone", name, times=True)] = direction
    return found * outcome.output_sign


def against_the_data(monotone: dict[str, int], dataset: Dataset) -> Iterator[str]:
    """Warn of each constraint that the data go against, as it then all but erases its column."""
    y = dataset.outcome.observed(dataset.targets)
    sample = Sample.of(y.astype(np.float64), False, np.flatnonzero(dataset.weights))
    numbers = {
        code.name: Variable.of(code.name, column)
        for code, column in zip(dataset.coding.columns, dataset.features.values.T, strict=True)
        if code.levels is None or len(code.levels) == 2
    }
    for name, direction in monotone.items():
        if name not in numbers:
            continue
        filled = sample.filled(numbers[name])
        if len(filled) < 3:
            continue
        others = [variable for other, variable in numbers.items() if other != name]
        both = np.column_stack([filled.y_scores, filled.rank_scores([numbers[name]])])
        target, column = filled.residuals(others[: min(_MOST_OTHERS, len(filled) // 10)], of=both).T
        partial = target @ column / max(np.linalg.norm(target) * np.linalg.norm(column), 1e-9)
        if -direction * partial > max(_LEAST_CORRELATION, _CLEAR_Z / len(filled) ** 0.5):
            barred = "rise" if direction < 0 else "fall"
            yield Serious(
                f"monotone says that the prediction never {barred}s with {name!r}, but the data show it to "
                f"{barred}, so the model can make little use of that column; check the sign"
            )
