"""Find the column whose repeated values mark the rows of one subject, such as a patient with several visits.

A model can know such a subject again, by that column or by the others, and then recall its outcome. A shop or a
district differs in outcome too, but is an input: it has many rows, which are otherwise little alike, and new rows
will come from the same ones. bench/screening.py checks the limits on real tables.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags
from fastboot._data.screening.identifiers import (
    are_serial,
    is_named_as_identifier,
    names_a_time,
    names_subjects,
)
from fastboot._data.screening.sample import Agreement, Sample, ranks, standardised
from fastboot._data.screening.variables import NUMBER, TEXT, Variable

_FEWEST_SUBJECTS, _MANY_SUBJECTS, _FEWEST_TIES = 8, 20, 15
_MOST_TRIED, _MOST_COMPARED = 4, 32
# Intraclass correlations of the target: from one that can flatter a score to one that all but fixes it.
_SOME, _MUCH, NEARLY_ALL = 0.15, 0.5, 0.8
# Mean intraclass correlations of the inputs: that make subjects of few rows, of many, and of any number.
_A_LITTLE_ALIKE, _ALIKE, _VERY_ALIKE = 0.2, 0.4, 0.65
_FEW_ROWS, _ROWS_OF_A_PANEL, _ROWS_OF_A_RUN = 20, 10, 6
# Subjects have about as many rows as each other, where of occupations or agents a few have most.
_EVEN, _UNEVEN = 1.4, 2.2
_CLEAR = 4
_KEY_OF_A_VISIT = re.compile(r"(\S+)[-_./#][A-Za-z]{0,5}\d{1,3}")
# So many columns may have been added after rows were copied, and then differ in every row.
MOST_STAMPS = 2


class Subjects(NamedTuple):
    """`groups` (n_rows,) number them from 0. The column `is_label` if it only names them, and so is no input."""

    column: str
    groups: NDArray[np.int32]
    is_label: bool
    has_fixed_target: bool


def _correlations(labels: Doubles, scores: Doubles, is_ordered: bool) -> Doubles:
    """For each of `scores` (n_rows, n), the variance that rows of one label share, and rows of others do not.

    Ordered labels are held against the next ones, or any measurement would pass for a label of what it predicts.
    """
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    sizes = sizes[:, None]
    means = np.add.reduceat(scores[order], starts) / sizes
    variances = np.add.reduceat(scores[order] ** 2, starts) / sizes - means**2
    if is_ordered and len(sizes) > 1:
        to_next = (variances[1:] + variances[:-1] + np.diff(means, axis=0) ** 2) / 2
        between = (np.r_[to_next[:1], to_next] + np.r_[to_next, to_next[-1:]]) / 2
    else:
        between = (variances + means**2 + scores.var(axis=0)) / 2
    # No one large label may outvote the rest.
    weights = np.minimum(sizes - 1, 5)
    within = variances * sizes / np.maximum(sizes - 1, 1)
    return (weights * (between - within)).sum(axis=0) / weights.sum()


def _are_constant_within(labels: Doubles, scores: Doubles) -> Flags:
    _, firsts, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return (scores == scores[firsts[numbers]]).mean(axis=0) > 0.98


class _Candidate(NamedTuple):
    """`correlation` is the target's within its values, and `resemblance` the other inputs'."""

    subjects: Subjects
    correlation: float
    resemblance: float


def _numbered(values: Doubles) -> NDArray[np.int32]:
    """A row without a value is a subject by itself."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1].astype(np.int32)


def _judged(variable: Variable, others: Sequence[Variable], sample: Sample) -> _Candidate | None:
    distinct, sizes = np.unique(variable.values[~np.isnan(variable.values)], return_counts=True)
    if (
        (n_repeated := np.count_nonzero(sizes > 1)) < _FEWEST_SUBJECTS
        or sizes.max() > 0.5 * sizes.sum()
        or 4 * sizes.sum() < len(variable.values)
    ):
        return None
    is_named = is_named_as_identifier(variable)
    is_label = variable.kind == TEXT or (variable.is_whole and (is_named or are_serial(distinct)))
    labels = variable.values[sample.rows]
    rows = np.flatnonzero(~np.isnan(labels))
    # Most measurements fail so, which spares ranking the other columns.
    if not is_label and _correlations(labels[rows], sample.targets[rows], True).sum() < _SOME:
        return None
    scores = sample.scores(others)
    if not is_label:
        # Copies repeat every measurement, but perhaps for a stamp or two, and are found as what they are.
        repeats = np.array([len(np.unique(column)) < len(column) for column in scores.T], bool)
        are_stamps = repeats.any() and np.count_nonzero(~repeats) <= MOST_STAMPS
        keys = np.column_stack([labels, scores[:, repeats | (not are_stamps)], sample.y])[rows]
        rows = rows[np.unique(keys, axis=0, return_index=True)[1]]
    labels, scores, targets = labels[rows], scores[rows], sample.targets[rows]
    if len(rows) - len(np.unique(labels)) < max(_FEWEST_TIES, 0 if is_label else len(rows) / 4):
        return None

    correlation, z = sample.variance_between(labels, targets)
    beyond_trend = float(_correlations(labels, targets, variable.kind != TEXT).sum())
    scores = scores[:, np.ptp(scores, axis=0) > 0]
    shared = _correlations(labels, scores, variable.kind != TEXT).clip(max=1)
    # A postcode's rows share its own columns exactly, and are otherwise unlike.
    resemblance, in_others = (
        float(some.mean()) if len(some) else 0.0
        for some in (shared, shared[~_are_constant_within(labels, scores)])
    )
    is_fixed, is_many = correlation >= NEARLY_ALL, bool(n_repeated >= _MANY_SUBJECTS)
    is_small = bool(sizes.mean() <= _FEW_ROWS)
    if is_label and names_subjects(variable) and (is_small or is_fixed or resemblance >= _A_LITTLE_ALIKE):
        found = z > 2 or resemblance >= _A_LITTLE_ALIKE
    elif z < _CLEAR or correlation < _SOME:
        found = False
    elif is_fixed and (is_label or beyond_trend >= _MUCH):
        # Text with large levels that are otherwise unlike is the outcome under more names, and is a leak.
        only_labels = is_many and beyond_trend >= _MUCH and (is_small or variable.kind != TEXT)
        found = len(sizes) > 2 * sample.n_classes and (resemblance >= _ALIKE or only_labels)
    elif beyond_trend < max(_SOME if is_label else 2 * _SOME, correlation / 2):
        found = False
    elif is_label:
        found = in_others >= _VERY_ALIKE or (
            is_many and _look_like_visits(variable, sizes, resemblance, in_others)
        )
    else:
        # An experiment's settings recur too, but unevenly, and none fixes another.
        is_own = beyond_trend >= _MUCH or _unevenness(sizes) <= _EVEN or in_others < resemblance
        found = (
            is_many
            and is_own
            and resemblance >= _ALIKE
            and _unevenness(sizes) <= _UNEVEN
            and (is_small or in_others >= _ALIKE)
        )
    if not found:
        return None
    # A subject's own measurement, such as its height, stays an input. Whole numbers without a trend are a label.
    trend = np.abs(standardised(ranks(labels)[:, None]).T @ targets).max()
    is_label |= variable.is_whole and distinct[0] >= 1000 and trend / len(rows) < 2 / len(sizes) ** 0.5
    subjects = Subjects(variable.name, _numbered(variable.values), bool(is_label), is_fixed)
    return _Candidate(subjects, correlation, resemblance)


def _unevenness(sizes: NDArray[np.intp]) -> float:
    """The size of the average row's label, over that of the average label."""
    return float((sizes**2).mean() / sizes.mean() ** 2)


def _look_like_visits(
    variable: Variable, sizes: NDArray[np.intp], resemblance: float, in_others: float
) -> bool:
    """`in_others` is the resemblance in the inputs that vary within a label."""
    if _unevenness(sizes) > _UNEVEN:
        return False
    if sizes.mean() > _FEW_ROWS:
        return resemblance >= _ALIKE and in_others >= _ALIKE
    are_runs = 1 + np.count_nonzero(np.diff(variable.values)) <= 1.1 * len(sizes)
    if sizes.mean() <= (_ROWS_OF_A_PANEL if np.ptp(sizes) == 0 else _ROWS_OF_A_RUN * are_runs):
        return True
    is_regular = are_runs or (_unevenness(sizes) <= _EVEN and np.mean(sizes > 1) > 0.75)
    return resemblance >= (_A_LITTLE_ALIKE if is_regular else _ALIKE)


def _promise(variable: Variable, agreement: Agreement, sample: Sample) -> float:
    """Above 0 if it is worth a closer look."""
    if (
        variable.dates is not None
        or variable.kind not in (NUMBER, TEXT)
        or variable.is_written_date
        or names_a_time(variable)
    ):
        return 0
    if agreement.n_distinct < _FEWEST_SUBJECTS or agreement.n_ties < _FEWEST_TIES:
        return 0
    if names_subjects(variable):
        return 3
    if agreement.correlation < max(_SOME / 2, 2.5 * sample.spread / agreement.n_ties**0.5):
        return 0
    if variable.kind == TEXT or is_named_as_identifier(variable):
        return 1 + agreement.correlation
    rougher = min(agreement.in_steps / agreement.n_steps, 1) - (1 - agreement.correlation)
    # Subjects may have been numbered class by class, which leaves no roughness.
    return max(
        rougher, 0.1 * (agreement.correlation >= NEARLY_ALL and variable.is_whole)
    ) + variable.is_whole * (rougher > _SOME)


def stems(variable: Variable) -> Variable | None:
    """The subjects in keys such as "S12_3", which end in the number of the visit."""
    if variable.kind != TEXT or variable.is_written_date or len(variable.levels) < _MANY_SUBJECTS * 2:
        return None
    if not all(map(_KEY_OF_A_VISIT.fullmatch, variable.levels[:: 1 + len(variable.levels) // 20])):
        return None
    texts = variable.texts.renamed(
        [(_KEY_OF_A_VISIT.fullmatch(level) or [level] * 2)[1] for level in variable.levels]
    )
    return Variable.of_texts(f"{variable.name}, less its end", texts)


def find_subjects(
    variables: Sequence[Variable], agreements: Sequence[Agreement], sample: Sample
) -> list[Subjects]:
    """Return the columns that mark subjects, the one to group by first."""
    promises = [
        _promise(variable, agreement, sample)
        for variable, agreement in zip(variables, agreements, strict=True)
    ]
    candidates: list[_Candidate] = []
    for place in np.argsort(promises, kind="stable")[::-1][:_MOST_TRIED].tolist():
        if promises[place] < 0.1:
            break
        others = [
            variable
            for other, variable in enumerate(variables)
            if other != place and not is_named_as_identifier(variable)
        ]
        others = others[:: 1 + len(others) // (_MOST_COMPARED + 1)]
        candidates += filter(None, [_judged(variables[place], others, sample)])
    candidates.sort(
        key=lambda found: -(found.correlation + found.resemblance + 0.2 * found.subjects.is_label)
    )
    return [candidate.subjects for candidate in candidates]
