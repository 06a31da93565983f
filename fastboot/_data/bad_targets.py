"""Rows whose target is a code for no value, or an outlier. They keep their place, and get a weight of 0."""

import numpy as np

from fastboot._arrays import Array, Doubles, Flags, VectorLike, as_vector
from fastboot._checks import listing
from fastboot._data.features import Features
from fastboot._data.outliers import outlying_rows
from fastboot._data.screening.codes import target_codes
from fastboot._outcomes import CLASSIFICATION, read_text, words_for_none
from fastboot._text import Serious, counted, joined

_TO_KEEP_THE_TARGET = "keep='y', or --keep with the target's name, uses them"


def without_codes(y: VectorLike, task: str, weights: Doubles, warnings: list[str]) -> tuple[Array, Doubles]:
    """Return `y` and the weights, without words such as "?" and codes such as -999."""
    values = as_vector("y", y, len(weights))
    is_coded, shown = np.zeros(len(values), bool), list[str]()
    if values.dtype.kind == "U" and (words := words_for_none(values)):
        is_coded, shown = np.isin(values, words), list(map(repr, words))
        values = _with_stand_ins(values, is_coded)
    values = read_text(values, task) if values.dtype.kind == "U" else values
    if codes := target_codes(values, task == CLASSIFICATION):
        is_coded |= np.isin(values, codes)
        values, shown = _with_stand_ins(values, is_coded), [*shown, *(f"{code:.10g}" for code in codes)]
    if shown:
        warnings.append(
            Serious(
                f"y is {joined(shown)} in {counted(int(is_coded.sum()), 'row')}, taken for no value, so they count "
                f"neither in training nor in any score; {_TO_KEEP_THE_TARGET}"
            )
        )
    return values, weights * ~is_coded


def without_outliers(
    targets: Doubles, features: Features, weights: Doubles, warnings: list[str]
) -> tuple[Doubles, Doubles]:
    """Likewise for a quantity's outliers, which the columns may explain."""
    assert features.coding is not None
    if not len(outliers := outlying_rows(targets, weights, features.values, features.coding)):
        return targets, weights
    others, rows = np.delete(targets, outliers), "row" if len(outliers) == 1 else "rows"
    text = (
        f"y is an outlier in {counted(len(outliers), 'row')}, left out of training and of every score: "
        f"{listing(targets[outliers].tolist())} in {rows} {listing(outliers.tolist())} "
        f"(counting from 0), where the others lie from {others.min():.6g} to {others.max():.6g}"
    )
    warnings.append(Serious(f"{text}; {_TO_KEEP_THE_TARGET}"))
    is_outlier = np.isin(np.arange(len(targets)), outliers)
    return _with_stand_ins(targets, is_outlier), weights * ~is_outlier


def _with_stand_ins(values: Array, is_replaced: Flags) -> Array:
    others = np.sort(values[~is_replaced])
    return np.where(is_replaced, others[len(others) // 2], values)
