"""The events of new rows, which may have labels that training did not, or another coding altogether."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array
from fastboot._checks import listing
from fastboot._outcomes.event_words import (
    is_answer,
    is_event,
    is_usually_censored,
    label_key,
    names_censoring,
)
from fastboot._outcomes.events import (
    AS_IN_R,
    RECODE,
    EventCodes,
    coding_warnings,
    event_labels,
    read_events,
)
from fastboot.exceptions import InputError

_AS_NUMBERS = {"false": "0", "true": "1"}


def _known_codes(labels: list[str], known: EventCodes) -> dict[str, int]:
    """A model of booleans knows 0 and 1, but one of numbers knows no booleans: its 1 may be censored."""
    by_key = {label_key(label): code for label, code in known.items()}
    by_key |= {_AS_NUMBERS[key]: code for key, code in by_key.items() if key in _AS_NUMBERS}
    return {label: by_key[label_key(label)] for label in labels if label_key(label) in by_key}


def _is_reversed(known: EventCodes) -> bool:
    return any(code == 1 and is_usually_censored(label) for label, code in known.items())


def _is_coded_anew(labels: list[str], kept: EventCodes, known: EventCodes) -> bool:
    """Whether the labels are a whole coding of their own, and not that of training with strays."""
    if not all(label.isdigit() for label in labels):
        return all(label.isdigit() or label_key(label) in _AS_NUMBERS for label in known) or (
            not kept and all(map(is_answer, labels)) and not _is_reversed(known)
        )
    if labels == list(AS_IN_R):
        return kept == {"1": 1} or not kept
    return not any(map(is_answer, known)) or (known == AS_IN_R and set(labels) <= {"0", "1"})


def _added_codes(labels: list[str], kept: EventCodes, known: EventCodes) -> dict[str, int]:
    """For those of the unseen labels whose meaning is plain beside the known ones."""
    unseen = [label for label in labels if label not in kept]
    if _is_reversed(known):
        return {}
    if all(label.isdigit() for label in labels):
        is_usual = all(int(label) == code for label, code in known.items() if label.isdigit())
        # With a new 2 and no 0, it may be R's coding with strays.
        is_plain = is_usual and ("0" in labels or "2" not in unseen)
        return {label: int(label) for label in unseen if is_plain}
    added = {label: 0 for label in unseen if is_usually_censored(label)}
    others = [label for label in unseen if label not in added]
    is_synonym = len(others) == 1 and is_event(others[0]) and 1 not in kept.values()
    return added | ({others[0]: 1} if is_synonym and max(known.values()) == 1 else {})


def read_new_events(
    name: str, values: Array, known: EventCodes, was_named_for_censoring: bool, positive: Any = None
) -> tuple[NDArray[np.int32], tuple[str, ...]]:
    """Return each row's code, and warnings. The `known` codes are those of training, which `positive` overrides."""
    labels, inverse, _ = event_labels(name, values)
    kept = _known_codes(labels, known)
    is_named_otherwise = name != "event" and names_censoring(name) != was_named_for_censoring
    # A flag of censoring after one of events, or the other way round, has the same labels with opposite meanings.
    may_be_opposite = is_named_otherwise and _is_reversed(known) == was_named_for_censoring
    if positive is None and may_be_opposite and was_named_for_censoring and any(map(is_answer, kept)):
        raise InputError(
            f"the model was trained on a flag of censoring, but {name} is not named as one; name the label of its "
            "event with validate's positive= (--positive), or name and code it as in training"
        )
    is_doubted = may_be_opposite and any(map(is_answer, kept))
    if (
        positive is not None
        or is_doubted
        or (len(kept) < len(labels) and _is_coded_anew(labels, kept, known))
    ):
        events, codes = read_events(name, values, positive)
        return events, tuple(coding_warnings(codes)) if positive is None or codes != AS_IN_R else ()
    codes = kept | _added_codes(labels, kept, known)
    if len(rows := np.flatnonzero(np.array([label not in codes for label in labels])[inverse])):
        label = labels[inverse[rows[0]]]
        event, censored = (listing([key for key in known if known[key] == code]) for code in (1, 0))
        raise InputError(
            f"{name} is {label if label.isdigit() else repr(label)} in row {rows[0]} (counting from 0), which training "
            f"did not have: there the event was {event}{f', and censored rows were {censored}' * bool(censored)}. "
            f"Code it as in training, or {RECODE} and give validate positive=1 (--positive 1)"
        )
    new_causes = [label for label in labels if label not in kept and codes[label] > 1]
    warnings = [f"{name} holds {listing(new_causes)}, which training did not, taken for a competing event"]
    return np.array([codes[label] for label in labels], np.int32)[inverse], tuple(warnings * bool(new_causes))
