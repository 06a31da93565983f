"""Flags that name classes. What is typed is text, while the classes may be numbers or booleans."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any

from fastboot._checks import listing, plain
from fastboot._outcomes import Labels
from fastboot.exceptions import InputError

if TYPE_CHECKING:
    from fastboot.tables import Table


_NUMBER_LIKE = re.compile(r"[\d\s.,_+-]*(\d[eE][+-]?\d+)?\s*|\s*[+-]?(nan|inf|infinity)\s*", re.IGNORECASE)


def _folded(text: str) -> str:
    return " ".join(text.split()).casefold()


def _as_number(text: str) -> Decimal | None:
    # A float would confuse long codes that differ in their last digits.
    try:
        number = Decimal({"False": "0", "True": "1"}.get(text, text))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _matches(text: str, classes: Labels) -> list[Any]:
    """Return the classes that `text` names under the strictest reading that finds any."""
    readings: tuple[Callable[[str], Any], ...] = (str, str.strip, _folded, _as_number)
    for read in readings:
        typed = read(text)
        matches = [plain(label) for label in classes if typed is not None and read(str(label)) == typed]
        if matches:
            return matches
    return []


def find_label(flag: str, text: str, classes: Labels) -> Any:
    """Return the class that `text` names: exactly, or ignoring spaces and case, or as an equal number."""
    matches = _matches(text, classes)
    if not matches:
        raise InputError(f"{flag} names {text!r}, which is not a class; the classes are {listing(classes)}")
    if len(matches) > 1:
        raise InputError(f"{flag} names {text!r}, which could be any of {listing(matches)}; type one exactly")
    return matches[0]


def _split(flag: str, text: str, form: str) -> tuple[str, float]:
    # The last "=" is ours, as a label such as "<=50K" may hold others.
    label, equals, value = text.rpartition("=")
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not equals or not math.isfinite(number):
        raise InputError(f"{flag} must be {form}, with a number after the '=', got {text!r}")
    return label, number


def _cost_key(text: str, classes: Labels) -> Any:
    """Return a label, or else a (true, predicted) pair; labels may hold colons of their own."""
    if ":" not in text or _matches(text, classes):
        return find_label("--cost", text, classes)
    cuts = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ":"]
    known = [sum(bool(_matches(side, classes)) for side in cut) for cut in cuts]
    if known.count(2) > 1:
        raise InputError(f"--cost names {text!r}, which can be read as TRUE:PREDICTED in more than one way")
    # Failing a cut with two known sides, the closest one gives the most useful message.
    return tuple(find_label("--cost", side, classes) for side in cuts[known.index(max(known))])


def _cost(text: str, table: Table | None) -> tuple[str, float | str]:
    """What follows the "=" is a number or, if it does not look like one, a column of the `table`."""
    name, _, value = text.rpartition("=")
    if table is not None and name and not _NUMBER_LIKE.fullmatch(value):
        return name, table._input("--cost", value)
    name, cost = _split("--cost", text, "LABEL=C or TRUE:PREDICTED=C")
    if cost < 0:
        raise InputError(f"--cost must not be negative, got {text!r}")
    return name, cost


def parse_costs(
    texts: Sequence[str] | None, classes: Labels, table: Table | None = None
) -> dict[Any, Any] | None:
    """Turn the values of `--cost` into the `costs` argument, or None if there are none."""
    costs: dict[Any, float | str] = {}
    for text in texts or ():
        name, cost = _cost(text, table)
        key = _cost_key(name, classes)
        if key in costs:
            raise InputError(f"--cost names {name!r} twice")
        costs[key] = cost
    return costs or None


def parse_shares(flag: str, texts: Sequence[str] | None, classes: Labels) -> dict[Any, float] | None:
    """Turn the LABEL=SHARE values of `flag` into {label: share}, or None if there are none."""
    shares: dict[Any, float] = {}
    for text in texts or ():
        name, share = _split(flag, text, "LABEL=SHARE")
        if not 0 <= share <= 1:
            raise InputError(f"{flag} must give a share between 0 and 1, such as 0.05 for 5%, got {text!r}")
        label = find_label(flag, name, classes)
        if label in shares:
            raise InputError(f"{flag} names {name!r} twice")
        shares[label] = share
    return shares or None
