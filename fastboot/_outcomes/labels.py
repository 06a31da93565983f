"""The labels of classes: how they are spelt, which one an argument names, and which is the positive one."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Indices
from fastboot._cells import BOOLEAN_WORDS, MissingWords, Texts, tidy, word_key
from fastboot._checks import listing, plain
from fastboot.exceptions import InputError

Labels = Sequence[Any] | Array

# Of two classes, the positive one is that beside a negative label, or else that with a positive one.
NEGATIVE_WORDS = frozenset(
    {"0", "-1", "false", "no", "n", "neg", "negative", "absent", "falsch", "faux", "nein", "non"}
)
POSITIVE_WORDS = frozenset({"true", "yes", "pos", "positive", "present", "wahr", "vrai", "ja", "oui"})


def _number(label: Any) -> Decimal | None:
    """A float would confuse long codes that differ in their last digits."""
    try:
        number = Decimal(str(plain(label)))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _as_boolean(label: Any) -> float | None:
    number = _number(label)
    return (
        float(number) if number is not None and number in (0, 1) else BOOLEAN_WORDS.get(word_key(str(label)))
    )


def class_number(name: str, label: Any, classes: Labels) -> int:
    """Return the position of `label` in `classes`; `name` is the argument that held it.

    A number and its text are one label. So are 1, True and yes, if there are just two classes of that kind.
    """
    for number, known in enumerate(classes):
        if plain(known) == plain(label):
            return number
    if isinstance(label, str):
        # Stray spaces and case count for nothing, unless they are all that tells two classes apart.
        for key in (tidy, word_key):
            alike = [
                i for i, known in enumerate(classes) if isinstance(known, str) and key(known) == key(label)
            ]
            if len(alike) == 1:
                return alike[0]
    meanings = [_number(known) for known in classes]
    if (value := _number(label)) is not None and meanings.count(value) == 1:
        return meanings.index(value)
    booleans = [_as_boolean(known) for known in classes]
    if len(booleans) == 2 and set(booleans) == {0, 1} and (boolean := _as_boolean(label)) is not None:
        return booleans.index(boolean)
    raise InputError(
        f"{name} names {plain(label)!r}, which is not a class; the classes are {listing(classes)}"
    )


def default_positive(classes: Array, counts: Indices) -> int:
    """Of two classes, 1, true or yes. Otherwise the rarest, and the later in a tie."""
    if len(classes) == 2:
        labels = [word_key(str(label)) for label in classes.tolist()]
        # "f" is false only beside "t".
        for is_positive in (
            [label not in NEGATIVE_WORDS for label in labels],
            [label in POSITIVE_WORDS for label in labels],
            [False, labels == ["f", "t"]],
        ):
            if sum(is_positive) == 1:
                return is_positive.index(True)
    return len(classes) - 1 - int(counts[::-1].argmin())


def words_for_none(values: NDArray[np.str_]) -> list[str]:
    """The labels that say that a row has none, such as "?". "NA" is a class among codes such as "EU"."""
    words, counts = np.unique(values, return_counts=True)
    missing = MissingWords(
        not_missing=["NA"] * (sum(word.isupper() for word in words.tolist()) > len(words) / 2)
    )
    is_none = np.array([missing.in_text(word) for word in words.tolist()])
    return (
        words[is_none].tolist()
        if np.count_nonzero(~is_none) > 1 and 2 * counts[is_none].sum() < len(values)
        else []
    )


def as_texts(values: NDArray[np.str_]) -> Texts:
    words = np.unique(values)
    return Texts(words.searchsorted(values), words.tolist())


def in_one_spelling(values: NDArray[np.str_]) -> NDArray[np.str_]:
    """Give each label its commonest spelling, as the reading of a file does."""
    texts = as_texts(values)
    labels = texts.commonest_spellings(MissingWords(not_missing=texts.words))
    if None in labels:
        row = np.argmax(texts.codes == labels.index(None))
        raise InputError(f"y is blank in row {row} (counting from 0)")
    return values if labels == texts.words else np.array(labels)[texts.codes]
