"""Find the column whose repeated values mark the rows of one subject, such as a patient with several visits.

A model can recognise such a subject, by that column or by the others, and then recall its outcome. A shop or a
district differs in outcome too, but is an input: it has many rows, which are otherwise little alike, and new rows
will come from the same ones. ICC stands for intraclass correlation. bench/screening.py checks the limits on real
tables.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags, Indices
from fastboot._data.screening.identifiers import (
    are_serial,
    is_named_as_identifier,
    is_named_as_postcode,
    is_named_as_subject,
    is_named_as_time,
)
from fastboot._data.screening.sample import Sample, firsts_of_rows, ranks, standardised
from fastboot._data.screening.variables import NUMBER, TEXT, Variable

_FEWEST_SUBJECTS, _MANY_SUBJECTS, _FEWEST_TIES = 8, 20, 15
_MOST_TRIED, _MOST_COMPARED = 4, 32
# ICCs of the target: from one that can make a score optimistic to one that all but fixes the target.
_SOME_ICC, _HIGH_ICC, FIXED_ICC = 0.15, 0.5, 0.8
# Mean ICCs of the inputs: enough to show subjects of few rows, of many, and of any number.
_A_LITTLE_ALIKE, _ALIKE, _VERY_ALIKE = 0.2, 0.4, 0.65
_FEW_ROWS, _ROWS_OF_A_PANEL, _ROWS_OF_A_RUN = 20, 10, 6
# Subjects have about as many rows as each other, whereas a few occupations or agents have most of the rows.
_EVEN, _UNEVEN = 1.4, 2.2
_CLEAR_Z = 4
_KEY_OF_A_VISIT = re.compile(r"(\S+)[-_./#][A-Za-z]{0,5}\d{1,3}")
# This many serial numbers or time stamps may have been added after rows were duplicated, and differ in every row.
MOST_SERIAL_COLUMNS = 2


class Subjects(NamedTuple):
    """`groups` (n_rows,) number them from 0. The column `is_label` if it only names them, and so is no input.

    `strength` ranks the columns that mark subjects.
    """

    column: str
    groups: NDArray[np.int32]
    is_label: bool
    has_fixed_target: bool
    strength: float


class _Evidence(NamedTuple):
    """What the rows that share a value of one column have in common.

    sizes: the number of rows with each value.
    icc, z: of the target, by an analysis of variance. `local_icc` is what remains of it beyond any trend.
    inputs_icc: the mean for the other inputs. `varying_icc` is that for those which vary within a value.
    """

    sizes: Indices
    icc: float
    z: float
    local_icc: float
    inputs_icc: float
    varying_icc: float

    @property
    def are_many(self) -> bool:
        return bool(np.count_nonzero(self.sizes > 1) >= _MANY_SUBJECTS)

    @property
    def unevenness(self) -> float:
        """The size of the average row's subject, over that of the average subject."""
        return float((self.sizes**2).mean() / self.sizes.mean() ** 2)

    def shows_subjects(self, variable: Variable, is_label: bool, n_classes: int) -> bool:
        is_fixed, are_small = self.icc >= FIXED_ICC, self.sizes.mean() <= _FEW_ROWS
        are_a_little_alike, are_alike = self.inputs_icc >= _A_LITTLE_ALIKE, self.inputs_icc >= _ALIKE
        if is_label and is_named_as_subject(variable) and (are_small or is_fixed or are_a_little_alike):
            return self.z > 2 or are_a_little_alike
        if self.z < _CLEAR_Z or self.icc < _SOME_ICC:
            return False
        is_local = self.local_icc >= _HIGH_ICC
        if is_fixed and (is_label or is_local):
            # Text with large levels that are otherwise unlike is the outcome under more names, and is a leak.
            only_labels = self.are_many and is_local and (are_small or variable.kind != TEXT)
            return len(self.sizes) > 2 * n_classes and (are_alike or only_labels)
        # Neighbours are alike in their coordinates and their town, and new rows will come from the same postcodes.
        if is_named_as_postcode(variable):
            return False
        if self.local_icc < max(_SOME_ICC if is_label else 2 * _SOME_ICC, self.icc / 2):
            return False
        if is_label and self.varying_icc >= _VERY_ALIKE:
            return True
        if not self.are_many or self.unevenness > _UNEVEN:
            return False
        if not are_small and not (are_alike and self.varying_icc >= _ALIKE):
            return False
        if is_label:
            return not are_small or self._look_like_visits(variable)
        # An experiment's settings recur too, but unevenly, and none fixes another.
        return are_alike and (is_local or self.unevenness <= _EVEN or self.varying_icc < self.inputs_icc)

    def _look_like_visits(self, variable: Variable) -> bool:
        """Of subjects with few rows each: the more regular their layout, the less alike they need be."""
        sizes = self.sizes
        are_runs = 1 + np.count_nonzero(np.diff(variable.values)) <= 1.1 * len(sizes)
        is_balanced_panel = np.ptp(sizes) == 0 and sizes.mean() <= _ROWS_OF_A_PANEL
        if is_balanced_panel or (are_runs and sizes.mean() <= _ROWS_OF_A_RUN):
            return True
        is_regular = are_runs or (self.unevenness <= _EVEN and np.mean(sizes > 1) > 0.75)
        return self.inputs_icc >= (_A_LITTLE_ALIKE if is_regular else _ALIKE)


def _local_iccs(labels: Doubles, scores: Doubles, is_ordered: bool) -> Doubles:
    """For each of `scores` (n_rows, n), the variance that rows of one label share, and rows of others do not.

    Ordered labels are compared with their neighbours, or any measurement would pass for a label of what it predicts.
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


def _subjects_of(variable: Variable, others: Sequence[Variable], sample: Sample) -> Subjects | None:
    distinct, sizes = np.unique(variable.values[~np.isnan(variable.values)], return_counts=True)
    is_mostly_missing, is_mostly_one = 4 * sizes.sum() < len(variable.values), 2 * sizes.max() > sizes.sum()
    if np.count_nonzero(sizes > 1) < _FEWEST_SUBJECTS or is_mostly_missing or is_mostly_one:
        return None
    is_named, is_ordered = is_named_as_identifier(variable), variable.kind != TEXT
    is_label = not is_ordered or (variable.is_whole and (is_named or are_serial(distinct)))
    labels = sample.values(variable)
    rows = np.flatnonzero(~np.isnan(labels))
    # Most measurements fail here, which spares ranking the other columns.
    if not is_label and _local_iccs(labels[rows], sample.y_scores[rows], True).sum() < _SOME_ICC:
        return None
    scores = sample.rank_scores(others)
    if not is_label:
        # Duplicate rows repeat every measurement too, and are for another check to find. Each counts once here.
        repeats = np.array([len(np.unique(column)) < len(column) for column in scores.T], bool)
        rest_are_serial = repeats.any() and np.count_nonzero(~repeats) <= MOST_SERIAL_COLUMNS
        keys = np.column_stack([labels, scores[:, repeats] if rest_are_serial else scores, sample.y])[rows]
        rows = rows[firsts_of_rows(keys)]
    labels, scores, y_scores = labels[rows], scores[rows], sample.y_scores[rows]
    if len(rows) - len(np.unique(labels)) < max(_FEWEST_TIES, 0 if is_label else len(rows) / 4):
        return None

    icc, z = sample.anova(labels, y_scores)
    local_icc = float(_local_iccs(labels, y_scores, is_ordered).sum())
    scores = scores[:, np.ptp(scores, axis=0) > 0]
    of_inputs = _local_iccs(labels, scores, is_ordered).clip(max=1)
    # A postcode's rows share its own columns exactly, and are otherwise unlike.
    of_varying = of_inputs[~_are_constant_within(labels, scores)]
    inputs_icc, varying_icc = (float(iccs.mean()) if len(iccs) else 0.0 for iccs in (of_inputs, of_varying))
    evidence = _Evidence(sizes, icc, z, local_icc, inputs_icc, varying_icc)
    if not evidence.shows_subjects(variable, is_label, sample.n_classes):
        return None
    # A subject's own measurement, such as its height, stays an input. Whole numbers without a trend are a label.
    trend = np.abs(standardised(ranks(labels)[:, None]).T @ y_scores).max()
    is_label |= bool(variable.is_whole and distinct[0] >= 1000 and trend / len(rows) < 2 / len(sizes) ** 0.5)
    # A row without a value is a subject by itself.
    groups = np.unique(variable.values, return_inverse=True, equal_nan=False)[1].astype(np.int32)
    return Subjects(variable.name, groups, is_label, icc >= FIXED_ICC, icc + inputs_icc + 0.2 * is_label)


def _priority(variable: Variable, sample: Sample) -> float:
    """Above 0 if it is worth a closer look."""
    if variable.kind not in (NUMBER, TEXT) or variable.is_parsed_date or is_named_as_time(variable):
        return 0
    agreement = sample.agreement(variable)
    if agreement.n_distinct < _FEWEST_SUBJECTS or agreement.n_ties < _FEWEST_TIES:
        return 0
    if is_named_as_subject(variable):
        return 3
    if agreement.icc < max(_SOME_ICC / 2, 2.5 * sample.disagreement_sd / agreement.n_ties**0.5):
        return 0
    if variable.kind == TEXT or is_named_as_identifier(variable):
        return 1 + agreement.icc
    # Between a label's values the target jumps, and along a measurement it changes smoothly.
    roughness = min(agreement.step_disagreement / agreement.n_steps, 1) - (1 - agreement.icc)
    if variable.is_whole and roughness > _SOME_ICC:
        return 1 + roughness
    # Subjects may have been numbered class by class, which leaves no roughness.
    return max(roughness, 0.1 if variable.is_whole and agreement.icc >= FIXED_ICC else 0)


def _stems(variable: Variable, sample: Sample) -> Variable | None:
    """The subjects in keys such as "S12_3", which end in the number of the visit."""
    levels, is_key = variable.levels, 2 * sample.agreement(variable).n_ties < len(sample)
    if not is_key or variable.is_parsed_date or len(levels) < _MANY_SUBJECTS * 2:
        return None
    if not all(map(_KEY_OF_A_VISIT.fullmatch, levels[:: 1 + len(levels) // 20])):
        return None
    stems = [found[1] if (found := _KEY_OF_A_VISIT.fullmatch(level)) else level for level in levels]
    return Variable.of(f"{variable.name}, less its end", variable.texts.renamed(stems))


def find_subjects(variables: Sequence[Variable], sample: Sample) -> list[Subjects]:
    """Return the columns that mark subjects, the one to group by first."""
    sample.agreements(variables)  # all at once, for speed
    variables = [*variables, *filter(None, (_stems(variable, sample) for variable in variables))]
    priorities = [_priority(variable, sample) for variable in variables]
    found: list[Subjects] = []
    for index in np.argsort(priorities, kind="stable")[::-1][:_MOST_TRIED].tolist():
        if priorities[index] < 0.1:
            break
        candidate = variables[index]
        others = [
            other for other in variables if other is not candidate and not is_named_as_identifier(other)
        ]
        if subjects := _subjects_of(candidate, others[:: 1 + len(others) // (_MOST_COMPARED + 1)], sample):
            found.append(subjects)
    return sorted(found, key=lambda subjects: -subjects.strength)
