"""Turn the target column into labels or a quantity."""

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_CLASSES, Array
from fastboot._cells import Texts, Where, number_warnings, shown, spells_number
from fastboot._outcomes import AMOUNT, CLASSIFICATION, COUNT, OUTCOMES, infer_task
from fastboot._text import flag
from fastboot.exceptions import InputError
from fastboot.tables._columns import Column, check_finite

_LONGEST_LABEL = 1000
_MANY_CLASSES = 20


def asks_for_classes(task: str) -> bool:
    return task != "auto" and OUTCOMES[task].is_categorical


def asks_for_numbers(task: str) -> bool:
    return task != "auto" and not OUTCOMES[task].is_categorical


def _check_classes(name: str, n_classes: int, example: str, advice: str) -> None:
    if n_classes < 2:
        raise InputError(f"the target {name!r} holds only {example}, so there is nothing to learn")
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"the target {name!r} has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}; {advice}"
        )


def text_array(name: str, column: Texts) -> NDArray[np.str_]:
    """Return (n_rows,) str. Every row takes the room of the longest."""
    if len(longest := max(column.words, key=len)) > _LONGEST_LABEL:
        raise InputError(
            f"column {name!r} holds {shown(longest)}, over the limit of {_LONGEST_LABEL:,} characters"
        )
    return np.array(column.words)[column.codes]


def _from_texts(where: Where, column: Texts, task: str) -> NDArray[np.str_]:
    name, lines = where
    if asks_for_numbers(task):
        code = next((code for code, word in enumerate(column.words) if not spells_number(word)), 0)
        asker = "a count or an amount" if task in (COUNT, AMOUNT) else f"--task {task}"
        raise InputError(
            f"{asker} needs plain numbers, but the target {name!r} holds "
            f"{shown(column.words[code])} on line {lines[np.argmax(column.codes == code)]}; "
            "if that means no value, name it with --missing"
        )
    n_classes = len(column.words)
    _check_classes(name, n_classes, shown(column.words[0]), "is it the right --target?")
    if task == "auto" and n_classes > max(_MANY_CLASSES, len(lines) / 2):
        raise InputError(
            f"the target {name!r} has {n_classes:,} labels in {len(lines):,} rows, like an identifier; "
            "check --target, or give --task classification"
        )
    return text_array(name, column)


def target_values(where: Where, column: Column, task: str, warnings: list[str]) -> tuple[Array, str]:
    """Return (y, task) from a column that has no missing cell."""
    if isinstance(column, Texts):
        return _from_texts(where, column, task), CLASSIFICATION if task == "auto" else task
    name = where.name
    if len(column.stray_rows):
        raise InputError(
            f"the target {name!r} has {column.strays(where)}; name a word with --missing to drop its rows, "
            f"or give {flag('--categorical', name)} if the words are classes"
        )
    check_finite(where, values := column.values)
    warnings += number_warnings(where, column)
    are_whole, n_distinct = not (values % 1).any() and np.abs(values).max() < 2**53, len(np.unique(values))
    settled = infer_task(values) if task == "auto" else task
    are_labels = OUTCOMES[settled].is_categorical
    if task == "auto" and are_labels and are_whole and n_distinct > 2:
        warnings.append(
            f"the target {name!r} holds {n_distinct} different whole numbers, taken as classes; "
            "--task regression, or a measure such as rmse, takes them as a quantity"
        )
    # One total for all rows still has a rate to learn, if their exposures differ.
    if are_labels or (n_distinct < 2 and task not in (COUNT, AMOUNT)):
        _check_classes(name, n_distinct, f"{values[0]:g}", "for a quantity, give --task regression")
    return values.astype(np.int64) if are_labels and are_whole else values, settled
