"""Which labels of an event column mean censored, the event, or a competing event."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array
from fastboot._checks import listing, plain
from fastboot._outcomes.labels import (
    NEGATIVE_WORDS,
    POSITIVE_WORDS,
    class_number,
    in_one_spelling,
    words_for_none,
)
from fastboot._outcomes.regression import spelt_numbers
from fastboot.exceptions import InputError

MOST_CAUSES = 20
_CENSORED = NEGATIVE_WORDS | frozenset({
    "active", "alive", "censor", "censored", "current", "disease free", "diseasefree", "event free", "f", "free",
    "living", "lost", "lost to follow up", "ned", "no event", "no recurrence", "no relapse", "none", "ongoing", "open",
    "right censored", "running", "survived", "survivor", "working",
})  # fmt: skip
_EVENTS = POSITIVE_WORDS | frozenset({
    "1", "churn", "churned", "dead", "death", "deceased", "default", "defaulted", "died", "event", "expired", "fail",
    "failed", "failure", "lapse", "lapsed", "progressed", "progression", "recurred", "recurrence", "relapse",
    "relapsed", "t", "uncensored", "y",
})  # fmt: skip

# {label: 0 if it is censored, 1 for the event, and 2 and up for competing events}. Labels are text.
EventCodes = Mapping[str, int]


def _key(label: str) -> str:
    """Registries write "0:LIVING"."""
    return " ".join(label.casefold().replace("_", " ").replace("-", " ").rpartition(":")[2].split())


def _labels(name: str, values: Array) -> tuple[list[str], NDArray[np.intp], bool]:
    """The different labels, each row's number among them, and whether they are numbers."""
    if values.dtype.kind == "U" and (numbers := spelt_numbers(values)) is not None:
        values = numbers
    if values.dtype.kind == "U":
        if len(
            unknown := np.flatnonzero(
                np.isin(values, [w for w in words_for_none(values) if _key(w) != "none"])
            )
        ):
            raise InputError(
                f"{name} is missing ({plain(values[unknown[0]])!r}) in row {unknown[0]} (counting from 0)"
            )
        labels, inverse = np.unique(in_one_spelling(values), return_inverse=True)
        return labels.tolist(), inverse, False
    numbers = values.astype(np.float64)
    if len(bad := np.flatnonzero(~np.isin(numbers, np.arange(MOST_CAUSES + 1)))):
        raise InputError(
            f"{name} is {numbers[bad[0]]:g} in row {bad[0]} (counting from 0); it must be 0 for a censored row, 1 for "
            f"the event, and from 2 to {MOST_CAUSES} for a competing event. Are the time and the event swapped?"
        )
    labels, inverse = np.unique(numbers, return_inverse=True)
    return [str(int(label)) for label in labels], inverse, True


def _codes_of_numbers(name: str, labels: list[str], positive: Any) -> dict[str, int]:
    if positive is not None and len(labels) <= 2:
        chosen = labels[class_number("positive", positive, [*map(int, labels)])]
        return {label: int(label == chosen) for label in labels}
    if positive is not None and labels[class_number("positive", positive, [*map(int, labels)])] != "1":
        raise InputError(
            f"with competing events, the event is 1 in {name}; recode it, as positive is {positive!r}"
        )
    # As in R's Surv.
    return {"1": 0, "2": 1} if labels == ["1", "2"] else {label: int(label) for label in labels}


def _codes_of_words(name: str, labels: list[str], positive: Any) -> dict[str, int]:
    event = None if positive is None else labels[class_number("positive", positive, labels)]
    censored = [label for label in labels if _key(label) in _CENSORED and label != event]
    others = [label for label in labels if label not in censored]
    known = [label for label in others if _key(label) in _EVENTS]
    if event is None and (len(others) == 1 if censored else len(known) == 1 and len(labels) <= 2):
        event = (others if censored else known)[0]
    if len(labels) == 2 and event is not None:
        return {label: int(label == event) for label in labels}
    if others and (event is None or (not censored and len(labels) > 1)):
        remedy = "name the event with positive= (--positive), or " if censored or len(labels) == 2 else ""
        raise InputError(
            f"{name} holds {listing(labels)}, which do not say which is the event and which is censored; {remedy}"
            "code it as 0 for censored, 1 for the event, and 2 and up for competing events"
        )
    if len(others) > MOST_CAUSES:
        raise InputError(f"{name} holds {len(others):,} kinds of event, and the limit is {MOST_CAUSES}")
    in_order = sorted(others, key=lambda label: label != event)
    return dict.fromkeys(censored, 0) | {label: code for code, label in enumerate(in_order, 1)}


def read_events(
    name: str, values: Array, positive: Any = None, known: EventCodes | None = None
) -> tuple[NDArray[np.int32], EventCodes]:
    """Return each row's code, and those of the labels. New rows are read by the `known` codes if those suffice."""
    labels, inverse, are_numbers = _labels(name, values)
    by_key = {_key(label): code for label, code in (known or {}).items()}
    if all(_key(label) in by_key for label in labels):
        codes = {label: by_key[_key(label)] for label in labels}
    elif are_numbers:
        codes = _codes_of_numbers(name, labels, positive)
    else:
        event = next((label for label in labels if by_key.get(_key(label)) == 1), positive)
        codes = _codes_of_words(name, labels, event)
    return np.array([codes[label] for label in labels], np.int32)[inverse], codes
