"""Which labels of an event column mean censored, the event, or a competing event."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array
from fastboot._checks import listing, plain
from fastboot._outcomes.event_words import (
    is_answer,
    is_event,
    is_surely_censored,
    is_usually_censored,
    label_key,
    names_censoring,
)
from fastboot._outcomes.labels import class_number, in_one_spelling, words_for_none
from fastboot._outcomes.regression import spelt_numbers
from fastboot._text import Serious
from fastboot.exceptions import InputError

MOST_CAUSES = 20
AS_IN_R = {"1": 0, "2": 1}
RECODE = "code it as 0 for censored, 1 for the event, and 2 and up for competing events"

# {label: 0 if it is censored, 1 for the event, and 2 and up for competing events}. Labels are text.
EventCodes = Mapping[str, int]


def event_labels(name: str, values: Array) -> tuple[list[str], NDArray[np.intp], bool]:
    """The different labels, each row's number among them, and whether they are numbers."""
    if values.dtype.kind == "b":
        labels, inverse = np.unique(values, return_inverse=True)
        return [str(label) for label in labels], inverse, False
    if values.dtype.kind == "U" and (numbers := spelt_numbers(values)) is not None:
        values = numbers
    if values.dtype.kind == "U":
        if len(
            unknown := np.flatnonzero(
                np.isin(values, [w for w in words_for_none(values) if label_key(w) != "none"])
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
    # CDISC's CNSR is 0 for the event, and numbers the reasons for censoring from 1.
    if positive is not None and (len(labels) <= 2 or (names_censoring(name) and str(positive) == "0")):
        chosen = labels[class_number("positive", positive, [*map(int, labels)])]
        return {label: int(label == chosen) for label in labels}
    if positive is not None and labels[class_number("positive", positive, [*map(int, labels)])] != "1":
        raise InputError(
            f"with competing events, the event is 1 in {name}; recode it, as positive is {positive!r}"
        )
    return dict(AS_IN_R) if labels == list(AS_IN_R) else {label: int(label) for label in labels}


def _evident_event(labels: list[str], censored: list[str]) -> str | None:
    """A label is the event by elimination only beside sure words: of "stayed" and "moved", either may be."""
    others = [label for label in labels if label not in censored]
    if censored and len(others) == 1 and all(map(is_surely_censored, censored)):
        return others[0]
    named = [label for label in others if is_event(label)]
    return named[0] if len(named) == 1 and (len(others) == 1 or len(labels) == 2) else None


def _codes_of_words(name: str, labels: list[str], positive: Any) -> dict[str, int]:
    event = None if positive is None else labels[class_number("positive", positive, labels)]
    censored = [label for label in labels if is_usually_censored(label) and label != event]
    others = [label for label in labels if label not in censored]
    event = _evident_event(labels, censored) if event is None else event
    if len(labels) == 2 and event is not None:
        return {label: int(label == event) for label in labels}
    may_have_events = bool(others) or not all(map(is_surely_censored, censored))
    if may_have_events and (event is None or (not censored and len(labels) > 1)):
        remedy = "name the event with positive= (--positive), or " if censored or len(labels) == 2 else ""
        raise InputError(
            f"{name} holds {listing(labels)}, which do not say which is the event and which is censored; {remedy}"
            f"{RECODE}"
        )
    if len(others) > MOST_CAUSES:
        raise InputError(f"{name} holds {len(others):,} kinds of event, and the limit is {MOST_CAUSES}")
    in_order = sorted(others, key=lambda label: label != event)
    return dict.fromkeys(censored, 0) | {label: code for code, label in enumerate(in_order, 1)}


def read_events(name: str, values: Array, positive: Any = None) -> tuple[NDArray[np.int32], EventCodes]:
    """Return each row's code, and those of the labels."""
    labels, inverse, are_numbers = event_labels(name, values)
    # No name settles it: GBSG2's "cens" is 1 for the event, and 1 - table["CNSR"] keeps the name that it reverses.
    if positive is None and names_censoring(name) and any(map(is_answer, labels)):
        raise InputError(
            f"{name} holds {listing(labels)}, and by its name may mark either the censored rows or the events; name "
            "the label of the event with positive= (--positive): 0, no or False if it marks the censored rows, as "
            "CDISC's CNSR does, and 1, yes or True if it marks the events"
        )
    codes = (_codes_of_numbers if are_numbers else _codes_of_words)(name, labels, positive)
    return np.array([codes[label] for label in labels], np.int32)[inverse], codes


def competing_labels(codes: EventCodes) -> str:
    """In the order of their causes; empty if there are none."""
    labels = sorted((label for label in codes if codes[label] > 1), key=codes.__getitem__)
    return ", ".join(label if label.isdigit() else repr(label) for label in labels)


def coding_warnings(codes: EventCodes) -> Iterator[str]:
    if codes == AS_IN_R:
        yield (
            "the events are coded 1 and 2, and were read as in R: 1 is censored and 2 the event. If 1 is the "
            "event, give positive=1 (--positive 1); if 2 is a competing event and no row is censored, code it 3"
        )
    elif any(code > 1 and not label.isdigit() for label, code in codes.items()):
        yield Serious(
            f"these were taken for competing events, after which the event cannot happen: {competing_labels(codes)}. "
            "If one only means that follow-up ended, write it as 'censored', or the risks are too low"
        )
    elif "2" in codes and 0 not in codes.values() and codes["2"] > 1:
        yield Serious(
            "no event is coded 0, so no row was taken for censored: 1 is the event, and these compete with it: "
            f"{competing_labels(codes)}. If one of them means censored, code it 0"
        )
