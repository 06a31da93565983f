"""What a statistics package's value labels say of a column of numbers: categories, or a quantity with some codes."""

import re
from collections.abc import Mapping

import numpy as np

from fastboot._arrays import Doubles
from fastboot._cells import spells_number

_NO_ANSWER = re.compile(
    r"\b(refus\w*|declined|missing|unknown|inap\w*|skip\w*|blank|invalid|undetermined|n/?a|dk|niu|nap|iap"
    r"|(don.?t|do(es)? not|doesn.?t) (know|apply|remember)|no (answer|response|data|information)|prefer not"
    r"|not (applicable|answered|asked|ascertained|available|known|stated|reported|recorded|measured|done|sure"
    r"|in universe))\b",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\d|\b(more|over|above|older|higher|less|under|below|top|bottom)", re.IGNORECASE)
_CUSTOMARY = re.compile(r"9+[5-9]|77+|88+")
_MOSTLY_LABELLED, _FEW_ROWS = 0.75, 0.05


def unanswered(labels: Mapping[float, str]) -> list[float]:
    """The codes whose labels say that there is no value, such as 99 for "refused"."""
    return [code for code, label in labels.items() if _NO_ANSWER.search(label)]


def are_categories(values: Doubles, labels: Mapping[float, str]) -> bool:
    """Not if only a scale's ends or a few codes have labels, nor if the labels repeat the numbers."""
    present, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_value = ~np.isin(present, unanswered(labels))
    present, counts = present[is_value], counts[is_value]
    is_named = np.isin(present, [code for code, label in labels.items() if not _repeats(code, label)])
    if 2 * is_named.sum() <= len(present):
        return False
    return bool(is_named.mean() >= _MOSTLY_LABELLED or counts[~is_named].sum() <= _FEW_ROWS * counts.sum())


def _repeats(code: float, label: str) -> bool:
    return spells_number(label) and bool(re.match(rf"{re.escape(f'{code:g}')}(?![\d.,])", label))


def codes_apart(values: Doubles, labels: Mapping[float, str]) -> list[float]:
    """The labelled codes of a quantity that are no amounts, whatever the language of their labels."""
    plain = values[~np.isnan(values) & ~np.isin(values, list(labels))]
    if not len(plain):
        return []
    least, most = plain.min(), plain.max()
    return [
        code
        for code, label in labels.items()
        if not _AMOUNT.search(re.sub(r"^\W*\d+[.:)\]]\s", "", label))
        if code < 0 <= least or (code > most + 1 and _CUSTOMARY.fullmatch(f"{code:.15g}"))
    ]
