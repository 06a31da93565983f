"""Missing-value codes: the numbers that by custom stand for no value, such as -999."""

from collections.abc import Iterable, Sequence

import numpy as np

from fastboot._text import joined

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
# Surveys have several side by side, for "refused" and "does not know".
_LONG_CODES = [
    sign * code
    for sign in (1, -1)
    for nines in _NINES
    for code in (
        *(nines - step for step in range(4)),
        *(round(nines + fraction, 2) for fraction in (0.9, 0.99)),
        *(nines // 9 * digit for digit in (8, 7)),
    )
]
CUSTOMARY_CODES = tuple(sorted([*_LONG_CODES, *map(float, (*range(-9, 0), 7, 8, 9))], key=abs))


def codes_beyond(low: float, high: float, known: Sequence[float]) -> tuple[float, ...]:
    """Return the other customary codes that a column with the `known` ones could not hold as true values.

    Its true values in training ran from `low` to `high`. A new one may pass them a little, as an age of 96 does.
    """

    def is_apart(code: float) -> bool:
        gap = max(low - code, code - high)
        on_same_side = (other for other in known if (other < low) == (code < low))
        is_beside_known = any(0 < 0.75 * max(low - other, other - high) <= gap for other in on_same_side)
        return code < 0 <= low or is_beside_known or (abs(code) > 9 and gap > high - low)

    taken = np.array(known, np.float32)
    return tuple(code for code in CUSTOMARY_CODES if np.float32(code) not in taken and is_apart(code))


def shown_codes(codes: Iterable[float]) -> str:
    return joined(f"{code:.10g}" for code in codes)
