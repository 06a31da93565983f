"""Checks of single arguments. Each error names the argument and shows the value."""

import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from fastboot.exceptions import InputError, InputTypeError

Seed = int | np.integer | np.random.Generator | np.random.RandomState | None


def whole_number(name: str, value: Any, low: int = 0, high: int = 2**31 - 1) -> int:
    """Return `value` as an int in [low, high]."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputTypeError(f"{name} must be a whole number, got {value!r}")
    if not low <= int(value) <= high:
        limit = f"at least {low}" if int(value) < low else f"at most {high}"
        raise InputError(f"{name} must be {limit}, got {int(value)}")
    return int(value)


def real_number(
    name: str,
    value: Any,
    *,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
) -> float:
    """Return `value` as a finite float within the limits given."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputTypeError(f"{name} must be a number, got {value!r}")
    number = float(value)
    for broken, limit in (
        (not math.isfinite(number), "finite"),
        (at_least is not None and number < at_least, f"at least {at_least}"),
        (above is not None and number <= above, f"above {above}"),
        (at_most is not None and number > at_most, f"at most {at_most}"),
        (below is not None and number >= below, f"below {below}"),
    ):
        if broken:
            raise InputError(f"{name} must be {limit}, got {value}")
    return number


def flag(name: str, value: Any) -> bool:
    """Return `value` as a bool; a string such as "no" must not count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputTypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices, most=len(choices))}, got {value!r}")
    return value


def seed_from(rng: Seed) -> int:
    """Reduce `rng` to the one number that addresses every draw. None takes fresh entropy."""
    if rng is None:
        rng = np.random.default_rng()
    # 53 bits survive a trip through JSON, whose readers may hold numbers as doubles.
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**53))
    if isinstance(rng, np.random.RandomState):
        return int(rng.randint(2**53, dtype=np.int64))
    return whole_number("rng", rng, high=2**64 - 1)


def offers(value: Any, *names: str) -> bool:
    """Whether its type has these attributes. A frame or a series itself has one for each of its labels."""
    return all(hasattr(type(value), name) for name in names)


def is_estimator(learner: Any) -> bool:
    return not isinstance(learner, type) and all(
        hasattr(learner, name) for name in ("fit", "predict", "get_params")
    )


def plain(value: Any) -> Any:
    """Turn a NumPy scalar into its Python twin, which prints without its type."""
    return value.item() if isinstance(value, np.generic) else value


def listing(values: Iterable[Any], most: int = 12) -> str:
    """Show the first few of `values` for a message."""
    shown = [repr(plain(value)) for value in values]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest
