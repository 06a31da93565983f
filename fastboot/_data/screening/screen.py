"""Decide which columns are inputs, what their missing-value codes are, and which show that rows are related."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Indices
from fastboot._cells import shown_codes
from fastboot._checks import listing
from fastboot._data.screening import identifiers
from fastboot._data.screening.autocorrelation import affects_target, find_time_order
from fastboot._data.screening.codes import are_special, find_codes
from fastboot._data.screening.follow_up import FOLLOW_UP, find_follow_up, suspect_follow_up
from fastboot._data.screening.follow_up_names import Target
from fastboot._data.screening.leaks import find_leaks
from fastboot._data.screening.rescaled_targets import Rescaled, find_leaks_of_rescaled
from fastboot._data.screening.sample import Sample, polynomials
from fastboot._data.screening.subjects import FIXED_ICC, MOST_SERIAL_COLUMNS, Subjects, find_subjects
from fastboot._data.screening.target_parts import TargetParts, find_leaks_of_parts
from fastboot._data.screening.variables import NUMBER, Variable
from fastboot._text import Serious, counted, flag

EMPTY, CONSTANT, DATE_WITHOUT_EFFECT, LEAK = "empty", "constant", "date", "gives the outcome away"
_WHY = {
    EMPTY: "is empty",
    CONSTANT: "is constant",
    DATE_WITHOUT_EFFECT: "holds dates or times that show no bearing on the target,",
    identifiers.ROW_NUMBER: "looks like a row number, which in a sorted table gives the outcome away,",
    identifiers.IDENTIFIER: "looks like an identifier",
    identifiers.FREE_TEXT: "holds free text",
    identifiers.SUBJECT: "names repeated subjects",
}
_MOST_NAMED, _FEWEST_LEVELS_OF_A_CODE, _MOST_LEVELS_OF_A_CODE = 5, 10, 1000
_MANY_VALUES, _CLEAR_Z = 20, 4


class ScreeningOptions(NamedTuple):
    """What the user has settled, and where the table comes from. Columns go by their names.

    keep: columns to use as they are.
    needed: columns to use because another argument names them. They are still searched for codes.
    hidden: the index, and columns that were left out before. They serve only to show how rows are related.
    rows: those that have any weight, if not all do.
    is_file: whether the table came from a file, so that messages name flags.
    is_being_read: whether `read_table` is asking, and not a job.
    is_array: whether columns go by position, so that none is left out that does no harm.
    first_column: the name of a file's first column, where row numbers stand.
    target_name, classes: the target's name, and its labels by class number, which may show it to be an event flag.
    parts_of_target: what the targets were made from, such as a time and an event, each as its (n_rows,) values and
        whether it is categorical. No input may give one away. Class 0 means that no event was seen.
    rescaled_targets: a quantity as a rate or as a total, which no input may give away either.
    """

    keep: Collection[str] = ()
    needed: Collection[str] = ()
    hidden: Collection[str] = ()
    groups: NDArray[np.int32] | None = None
    rows: Indices | None = None
    has_time: bool = False
    is_file: bool = False
    is_being_read: bool = False
    is_array: bool = False
    first_column: str | None = None
    is_first_unnamed: bool = False
    target_name: str | None = None
    classes: Sequence[object] | Array = ()
    parts_of_target: TargetParts = ()
    rescaled_targets: Sequence[Rescaled] = ()

    def must_use(self, name: str) -> bool:
        return name in self.keep or name in self.needed

    def way_to_keep(self, name: str) -> str:
        return flag("--keep", name) if self.is_file else f"keep={name!r}"


@dataclass
class Screening:
    """What was found. `left_out` is {column: reason}.

    order: a column along which the target is autocorrelated.
    serial_columns: the inputs, if few, that differ in every row, as one does that was added after rows were duplicated.
    """

    inputs: list[Variable]
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    subjects: Subjects | None = None
    order: Variable | None = None
    serial_columns: list[str] = field(default_factory=list)


def screen(
    variables: Sequence[Variable], targets: Array, is_categorical: bool, options: ScreeningOptions
) -> Screening:
    """`targets` (n_rows,) are class numbers if the outcome `is_categorical`, and otherwise ordered numbers."""
    sample, code_warnings = Sample.of(targets, is_categorical, options.rows), list[str]()
    variables = [_with_codes(variable, sample, options, code_warnings) for variable in variables]
    checks = _Checks(variables, sample, options)

    follow_up = checks.find_follow_up()
    subjects = checks.find_subjects()
    groups = subjects.groups if subjects else options.groups
    checks.find_identifiers()
    # `read_table` keeps a leak, since it is one only for a job with this target.
    suspected = [] if options.is_being_read else checks.find_leaks(groups)
    order = checks.check_dates(groups)
    if not options.is_array:
        checks.find_constants()
    possible_follow_up = None if follow_up or options.is_being_read else checks.suspect_follow_up()

    shown = [variable for variable in variables if variable.name not in options.hidden]
    left_out = {column: checks.reasons[column.name] for column in shown if column.name in checks.reasons}
    used = [variable for variable in shown if variable not in left_out]
    return Screening(
        inputs=[column if options.must_use(column.name) else _as_input(column, sample) for column in used],
        left_out={variable.name: reason for variable, reason in left_out.items()},
        warnings=[
            *_follow_up_warnings(follow_up, possible_follow_up, options),
            *_warnings(left_out, suspected, options),
            *code_warnings,
        ],
        subjects=subjects,
        order=order,
        serial_columns=_serial_columns([variable for variable in used if variable.varies], sample),
    )


class _Checks:
    """Each check adds to the `reasons` for leaving columns out, and the first reason stands."""

    def __init__(self, variables: Sequence[Variable], sample: Sample, options: ScreeningOptions) -> None:
        self.variables = [variable for variable in variables if variable.varies]
        self.constants = [variable for variable in variables if not variable.varies]
        self.sample, self.options, self.reasons = sample, options, dict[str, str]()

    def _leave_out(self, name: str, reason: str) -> None:
        if not self.options.must_use(name):
            self.reasons.setdefault(name, reason)

    def _target(self) -> Target:
        labels = list(self.options.classes) or list(range(int(self.sample.y.max()) + 1))
        return Target.of(self.options.target_name, labels)

    def find_follow_up(self) -> list[str]:
        """Return the times of follow-up. They are hidden from later checks, which might see a label or a series."""
        sample, options = self.sample, self.options
        if not sample.is_categorical:
            return []
        shown = [variable for variable in self.variables if variable.name not in options.hidden]
        found = find_follow_up(shown, sample, self._target())
        self.variables = [variable for variable in self.variables if variable.name not in found]
        # As with a leak, `read_table` leaves it to the job.
        if options.is_being_read:
            return []
        for name in found:
            self._leave_out(name, FOLLOW_UP)
        return found

    def suspect_follow_up(self) -> str | None:
        """Return an input that may be a time of follow-up, unless the user has vouched for it."""
        if not self.sample.is_categorical:
            return None
        skipped = {*self.reasons, *self.options.hidden}
        inputs = [variable for variable in self.variables if variable.name not in skipped]
        name = suspect_follow_up(inputs, self.sample, self._target())
        return None if name in self.options.keep else name

    def find_subjects(self) -> Subjects | None:
        found = find_subjects(self.variables, self.sample)
        if self.options.has_time:
            # Later rows of the same shops, say, are then what is to be predicted.
            found = [subjects for subjects in found if subjects.has_fixed_target]
        for subjects in found:
            if subjects.is_label:
                self._leave_out(subjects.column, identifiers.SUBJECT)
        return found[0] if found else None

    def find_identifiers(self) -> None:
        for variable in self.variables:
            is_first = variable.name == self.options.first_column
            kind = identifiers.identifier_kind(variable, self.sample, is_first, self.options.is_first_unnamed)
            if kind and not variable.is_parsed_date:
                self._leave_out(variable.name, kind)

    def find_leaks(self, groups: NDArray[np.int32] | None) -> list[str]:
        """Return the columns that stay, though they give the outcome away or nearly do."""
        sample, skipped = self.sample, {*self.reasons, *self.options.hidden}
        inputs = [
            column for column in self.variables if not (column.name in skipped or column.is_unreadable_date)
        ]
        # What is fixed for a subject would seem to give away a target that is fixed too.
        if groups is not None and sample.anova(groups[sample.rows]).icc > FIXED_ICC:
            sample = sample.one_row_each(groups[sample.rows])
        leaks = find_leaks(inputs, sample, self.options.is_array)
        of_parts, entries = find_leaks_of_parts(
            inputs, self.options.parts_of_target, sample, self.options.is_array
        )
        rescaled = find_leaks_of_rescaled(
            inputs, self.options.rescaled_targets, sample, self.options.is_array
        )
        found = of_parts.union(leaks.certain, rescaled.certain) - entries
        certain = [column.name for column in inputs if column.name in found]
        for name in certain:
            self._leave_out(name, LEAK)
        kept = [name for name in certain if name not in self.reasons]
        settled = {*self.options.keep, *certain, *entries}
        suspected = dict.fromkeys([*leaks.suspected, *rescaled.suspected])
        return kept + [name for name in suspected if name not in settled]

    def check_dates(self, groups: NDArray[np.int32] | None) -> Variable | None:
        """Leave out the parsed dates that the target does not depend on. Return the order of a series, if it is one."""
        cases = self.sample if groups is None else self.sample.one_row_each(groups[self.sample.rows])
        not_leaks = [variable for variable in self.variables if self.reasons.get(variable.name) != LEAK]
        order = None if self.options.has_time else find_time_order(not_leaks, self.reasons, cases)
        for date in self.variables:
            if not date.is_parsed_date or (order and order.name == date.name):
                continue
            if date.is_unreadable_date or not affects_target(date, cases):
                self._leave_out(date.name, DATE_WITHOUT_EFFECT)
        return order

    def find_constants(self) -> None:
        for variable in self.constants:
            is_empty = np.isnan(variable.span[0])
            self._leave_out(variable.name, EMPTY if is_empty else CONSTANT)
            if is_empty and self.options.is_being_read:  # even if the user would keep it
                self.reasons[variable.name] = EMPTY


def _with_codes(
    variable: Variable, sample: Sample, options: ScreeningOptions, warnings: list[str]
) -> Variable:
    """Find its missing-value codes, and take them out of its values."""
    if variable.kind != NUMBER or variable.name in options.keep:
        return variable
    codes = find_codes(variable.values, variable.span)
    if not codes and variable.spelling.unit == "%":
        # A workbook shows the code -999 as -99900%.
        low, high = variable.span
        codes = tuple(100 * code for code in find_codes(variable.values / 100, (low / 100, high / 100)))
    if not codes:
        return variable
    is_special = are_special(codes, sample.values(variable), sample.y_scores)
    if codes != variable.spelling.special_codes:
        rows = counted(int(np.count_nonzero(np.isin(variable.values, codes))), "row")
        reading = "codes, each with an effect of its own" if is_special else "missing"
        warnings.append(
            f"column {variable.name!r} holds {shown_codes(codes)} in {rows}, apart from its other values, "
            f"read as {reading}; {options.way_to_keep(variable.name)} reads them as numbers"
        )
    return variable.with_codes(special=codes) if is_special else variable.with_codes(missing=codes)


def _as_input(variable: Variable, sample: Sample) -> Variable:
    """Whole numbers that are named as an identifier, or held as text, are levels if their effect is no trend."""
    if not ((variable.was_text or identifiers.is_named_as_identifier(variable)) and variable.is_whole):
        return variable
    filled = sample.filled(variable)
    values = filled.values(variable)
    if not _FEWEST_LEVELS_OF_A_CODE <= len(np.unique(values)) <= min(len(values) / 2, _MOST_LEVELS_OF_A_CODE):
        return variable
    beyond_trend = filled.residuals([], polynomials(values, 5))
    return variable.as_levels() if filled.anova(values, beyond_trend).z > _CLEAR_Z else variable


def _serial_columns(inputs: Sequence[Variable], sample: Sample) -> list[str]:
    serial = [variable.name for variable in inputs if not sample.agreement(variable).n_ties]
    n_continuous = sum(agreement.n_distinct > _MANY_VALUES for agreement in sample.agreements(inputs))
    return serial if len(serial) <= MOST_SERIAL_COLUMNS and n_continuous - len(serial) >= 2 else []


def _named(names: list[str]) -> str:
    return f"{'column' if len(names) == 1 else 'columns'} {listing(names, most=_MOST_NAMED)}"


def _follow_up_warnings(names: list[str], suspected: str | None, options: ScreeningOptions) -> Iterator[str]:
    if options.is_file:
        call = f"--target TIME {flag('--event', options.target_name or 'FLAG')} --horizon T"
    else:
        call = "y=fb.Surv(time, event) and horizon="
    why = "the time of follow-up, which an event cuts short and so is known only with the outcome"
    advice = f"to predict the risk of the event by a given time, give {call}"
    if left_out := [name for name in names if not options.must_use(name)]:
        looks, was, it_is = ("looks", "was", "it is") if len(left_out) == 1 else ("look", "were", "one is")
        yield Serious(
            f"{_named(left_out)} {looks} like {why}, and {was} left out; {advice}; if {it_is} known at the "
            f"start, {options.way_to_keep(left_out[0])} uses it"
        )
    if used := [name for name in names if options.must_use(name)]:
        looks = "looks" if len(used) == 1 else "look"
        yield Serious(f"{_named(used)} {looks} like {why}; if so, the scores are too good; {advice}")
    if suspected is not None:
        yield Serious(
            f"column {suspected!r} may be {why}; if so, the scores are too good; {advice}; if it is known at the "
            f"start, {options.way_to_keep(suspected)} says so"
        )


def _warnings(
    left_out: dict[Variable, str], suspected: list[str], options: ScreeningOptions
) -> Iterator[str]:
    if leaks := [variable.name for variable, reason in left_out.items() if reason == LEAK]:
        gives, was, it_is = ("gives", "was", "it is") if len(leaks) == 1 else ("give", "were", "one is")
        yield Serious(
            f"{_named(leaks)} {gives} the outcome away and {was} left out; if {it_is} known before the "
            f"outcome is, {options.way_to_keep(leaks[0])} uses it"
        )
    if suspected:
        yield Serious(
            f"{_named(suspected)} all but {'gives' if len(suspected) == 1 else 'give'} the outcome away, so the scores "
            "hold only if that is known before the outcome is"
        )
    for variable, reason in left_out.items():
        column, keep = f"column {variable.name!r}", options.way_to_keep(variable.name)
        if variable.is_unreadable_date:
            yield (
                f"{column} holds dates that cannot be read without a guess, and was left out; write them as "
                f"YYYY-MM-DD, or {keep} names the cell at fault"
            )
        elif reason not in (LEAK, FOLLOW_UP):
            advice = "" if reason == EMPTY else f"; {keep} uses it"
            yield f"{column} {_WHY[reason]} and was left out{advice}"
