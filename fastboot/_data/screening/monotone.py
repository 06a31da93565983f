"""Whether the data go against a monotone constraint, which then all but erases its column."""

from collections.abc import Iterator

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._data.coding.coding import Coding
from fastboot._data.screening.sample import Sample
from fastboot._data.screening.variables import NUMBER, Variable
from fastboot._text import Serious

_MOST_OTHERS = 30
# A warning needs a partial correlation that is both significant and large enough to matter.
_CLEAR_Z, _LEAST_CORRELATION = 3.5, 0.05


def against_the_data(
    monotone: dict[str, int], values: Doubles, coding: Coding, y: Array, weights: Doubles
) -> Iterator[str]:
    """`y` (n_rows,) is the quantity, or whether the row is of the positive class."""
    sample = Sample.of(y.astype(np.float64), False, np.flatnonzero(weights))
    numbers = {
        code.name: Variable(code.name, NUMBER, column)
        for code, column in zip(coding.columns, values.T, strict=True)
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
