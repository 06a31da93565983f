"""Which columns are inputs, what their codes mean, and which of them show that rows are related."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Places
from fastboot._checks import listing
from fastboot._data.screening.autocorrelation import (
    autocorrelation,
    bears_on_target,
    is_sorted,
    numbers_a_series,
)
from fastboot._data.screening.codes import are_special, find_codes
from fastboot._data.screening.identifiers import (
    FREE_TEXT,
    IDENTIFIER,
    ROW_NUMBER,
    SUBJECT,
    identifier_kind,
    is_named_as_identifier,
    names_a_time,
)
from fastboot._data.screening.leaks import find_leaks
from fastboot._data.screening.sample import Agreement, Sample, polynomials
from fastboot._data.screening.subjects import MOST_STAMPS, NEARLY_ALL, Subjects, find_subjects, stems
from fastboot._data.screening.variables import NUMBER, TEXT, Variable
from fastboot._text import Serious, counted, flag, joined

EMPTY, CONSTANT, WRITTEN_DATE, LEAK = "empty", "constant", "date", "gives the outcome away"
_WHY = {
    EMPTY: "is empty",
    CONSTANT: "is constant",
    WRITTEN_DATE: "holds dates or times that show no bearing on the target,",
    ROW_NUMBER: "looks like a row number, which in a sorted table gives the outcome away,",
    IDENTIFIER: "looks like an identifier",
    FREE_TEXT: "holds free text",
    SUBJECT: "names repeated subjects",
}
_MOST_NAMED, _MOST_LEVELS_OF_A_CODE = 5, 1000
_FINE_VALUES, _CLEAR = 20, 4


class Request(NamedTuple):
    """What the user has settled, by the columns' names.

    keep: to be used as they are. needed: to be used, as another argument names them, but still read for codes.
    hidden: the index, and columns that were left out before. They serve only to show how rows are related.
    rows: those that count, if not all do.
    is_file: whether the table came from a file, so that messages name flags.
    is_reader: whether it is being read, and `first` is the file's first column, where row numbers stand.
    is_array: whether columns go by position, so that none is left out that does no harm.
    """

    keep: Collection[str] = ()
    needed: Collection[str] = ()
    hidden: Collection[str] = ()
    groups: NDArray[np.int32] | None = None
    rows: Places | None = None
    has_time: bool = False
    is_file: bool = False
    is_reader: bool = False
    is_array: bool = False
    first: str | None = None
    is_first_unnamed: bool = False


class Order(NamedTuple):
    """A column in whose order neighbours resemble each other, with its (n_rows,) `times`."""

    column: str
    times: Doubles


@dataclass
class Screening:
    """`stamps` are the inputs, if few, that differ in every row, as one does that was added after rows were copied."""

    inputs: list[Variable]
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    subjects: Subjects | None = None
    order: Order | None = None
    stamps: list[str] = field(default_factory=list)


def _way_to_keep(name: str, request: Request) -> str:
    return flag("--keep", name) if request.is_file else f"keep={name!r}"


def _read_codes(variable: Variable, sample: Sample, request: Request, warnings: list[str]) -> Variable:
    if variable.kind != NUMBER or variable.name in request.keep:
        return variable
    # A workbook shows the code -999 as -99900%.
    for scale in (1, 100) if variable.spelling.unit == "%" else (1,):
        low, high = variable.span
        values = variable.values if scale == 1 else variable.values / scale
        if codes := tuple(scale * code for code in find_codes(values, (low / scale, high / scale))):
            break
    else:
        return variable
    n_rows = int(np.count_nonzero(np.isin(variable.values, codes)))
    is_special = are_special(codes, variable.values[sample.rows], sample.targets)
    reading = "codes, each with an effect of its own" if is_special else "missing"
    if codes != variable.spelling.special_codes:
        warnings.append(
            f"column {variable.name!r} holds {joined(f'{code:.10g}' for code in codes)} in {counted(n_rows, 'row')}, "
            f"apart from its other values, read as {reading}; {_way_to_keep(variable.name, request)} reads them "
            "as numbers"
        )
    return variable.with_codes(*(((), codes) if is_special else (codes, ())))


def _says_nothing(variable: Variable) -> str | None:
    low, high = variable.span
    if np.isnan(low):
        return EMPTY
    # One value and blanks, such as a tick, does tell rows apart.
    return CONSTANT if low == high and not np.isnan(variable.values).any() else None


def _one_row_each(groups: NDArray[np.int32], sample: Sample) -> Sample:
    return sample.where(np.sort(np.unique(groups[sample.rows], return_index=True)[1]))


def _order(variables: Sequence[Variable], reasons: dict[str, str], sample: Sample) -> Order | None:
    inputs = [variable for variable in variables if variable.name not in reasons and variable.dates is None]
    dated = [
        Order(variable.name, variable.dates)
        for variable in variables
        if variable.dates is not None and reasons.get(variable.name) != LEAK
    ]
    shared = [autocorrelation(order.times, inputs, sample) for order in dated]
    if any(shared):
        return dated[int(np.argmax(shared))]
    for variable in variables:
        is_open = (
            variable.kind != TEXT
            and variable.dates is None
            and reasons.get(variable.name) in (None, ROW_NUMBER)
        )
        may_count = is_open and (
            variable.name in reasons or names_a_time(variable) or is_sorted(variable.values)
        )
        if may_count and numbers_a_series(variable, inputs, sample):
            return Order(variable.name, variable.values)
    return None


def _stamps(inputs: Sequence[Variable], agreements: dict[str, Agreement]) -> list[str]:
    own = {variable.name: agreements[variable.name] for variable in inputs if variable.name in agreements}
    distinct = [name for name, agreement in own.items() if not agreement.n_ties]
    n_fine = sum(agreement.n_distinct > _FINE_VALUES for agreement in own.values()) - len(distinct)
    return distinct if len(distinct) <= MOST_STAMPS and n_fine >= 2 else []


def _as_input(variable: Variable, sample: Sample) -> Variable:
    """Whole numbers that are named as an identifier, or held as text, are levels if their effect has no trend."""
    if not (
        variable.kind == NUMBER
        and (variable.was_text or is_named_as_identifier(variable))
        and variable.is_whole
    ):
        return variable
    filled = sample.where(~np.isnan(variable.values[sample.rows]))
    values = variable.values[filled.rows]
    if not _FINE_VALUES / 2 <= len(np.unique(values)) <= min(len(values) / 2, _MOST_LEVELS_OF_A_CODE):
        return variable
    beyond_trend = filled.residuals([], polynomials(values, 5))
    return variable.as_levels() if filled.variance_between(values, beyond_trend)[1] > _CLEAR else variable


def _named(names: list[str]) -> str:
    return f"column{'s' * (len(names) > 1)} {listing(names, most=_MOST_NAMED)}"


def _warnings(
    left_out: dict[str, str], suspected: list[str], unread: set[str], request: Request
) -> Iterator[str]:
    if leaks := [name for name, reason in left_out.items() if reason == LEAK]:
        verbs = ("gives", "was", "it is") if len(leaks) == 1 else ("give", "were", "one is")
        yield Serious(
            f"{_named(leaks)} {verbs[0]} the outcome away and {verbs[1]} left out; if {verbs[2]} known before the "
            f"outcome is, {_way_to_keep(leaks[0], request)} uses it"
        )
    if suspected:
        yield Serious(
            f"{_named(suspected)} all but {'gives' if len(suspected) == 1 else 'give'} the outcome away, so the scores "
            "hold only if that is known before the outcome is"
        )
    for name, reason in left_out.items():
        if name in unread:
            yield (
                f"column {name!r} holds dates that cannot be read without a guess, and was left out; write them as "
                f"YYYY-MM-DD, or {_way_to_keep(name, request)} names the cell at fault"
            )
        elif reason != LEAK:
            way = "" if reason == EMPTY else f"; {_way_to_keep(name, request)} uses it"
            yield f"column {name!r} {_WHY[reason]} and was left out{way}"


class _Table:
    """The variables that vary, and the `reasons` found so far for leaving some of them out."""

    def __init__(self, variables: Sequence[Variable], sample: Sample, request: Request) -> None:
        self.variables, self.sample, self.request = variables, sample, request
        self.agreements = dict(
            zip((variable.name for variable in variables), sample.agreements(variables), strict=True)
        )
        self.reasons: dict[str, str] = {}

    def leave_out(self, name: str, reason: str) -> None:
        if name not in self.request.keep and name not in self.request.needed:
            self.reasons.setdefault(name, reason)

    def find_subjects(self) -> Subjects | None:
        keys = [
            variable
            for variable in self.variables
            if 2 * self.agreements[variable.name].n_ties < len(self.sample)
        ]
        in_keys = [stem for key in keys if (stem := stems(key))]
        agreements = [*self.agreements.values(), *self.sample.agreements(in_keys)]
        found = find_subjects([*self.variables, *in_keys], agreements, self.sample)
        if self.request.has_time:
            # Later rows of the same shops, say, are then what is to be predicted.
            found = [subjects for subjects in found if subjects.has_fixed_target]
        for subjects in found:
            if subjects.is_label:
                self.leave_out(subjects.column, SUBJECT)
        return found[0] if found else None

    def find_identifiers(self) -> None:
        for variable in self.variables:
            n_distinct, is_first = (
                self.agreements[variable.name].n_distinct,
                variable.name == self.request.first,
            )
            kind = identifier_kind(variable, n_distinct, self.sample, is_first, self.request.is_first_unnamed)
            if kind and not variable.is_written_date:
                self.leave_out(variable.name, kind)

    def find_leaks(self, groups: NDArray[np.int32] | None) -> list[str]:
        """Return the columns that stay, though they give the outcome away or nearly do."""
        sample, passed_over = self.sample, {*self.reasons, *self.request.hidden}
        inputs = [
            variable
            for variable in self.variables
            if not (variable.name in passed_over or variable.is_unread)
        ]
        # What is fixed for a subject would seem to give away a target that is fixed too.
        if groups is not None and sample.variance_between(groups[sample.rows])[0] > NEARLY_ALL:
            agreements = (sample := _one_row_each(groups, sample)).agreements(inputs)
        else:
            agreements = [self.agreements[variable.name] for variable in inputs]
        leaks = find_leaks(inputs, agreements, sample, self.request.is_array)
        for name in leaks.certain:
            self.leave_out(name, LEAK)
        kept = [name for name in leaks.certain if name not in self.reasons]
        return kept + [name for name in leaks.suspected if name not in self.request.keep]

    def judge_dates(self, groups: NDArray[np.int32] | None) -> Order | None:
        cases = self.sample if groups is None else _one_row_each(groups, self.sample)
        order = None if self.request.has_time else _order(self.variables, self.reasons, cases)
        for variable in self.variables:
            if not variable.is_written_date or (order and order.column == variable.name):
                continue
            if variable.is_unread or not bears_on_target(variable.values, cases):
                self.leave_out(variable.name, WRITTEN_DATE)
        return order


def screen(
    variables: Sequence[Variable], targets: NDArray[Any], has_classes: bool, request: Request
) -> Screening:
    """`targets` (n_rows,) are class numbers, or the values of a quantity."""
    sample, of_codes = Sample.of(targets, has_classes, request.rows), list[str]()
    variables = [_read_codes(variable, sample, request, of_codes) for variable in variables]
    idle = {variable.name: reason for variable in variables if (reason := _says_nothing(variable))}
    table = _Table([variable for variable in variables if variable.name not in idle], sample, request)

    subjects = table.find_subjects()
    groups = subjects.groups if subjects else request.groups
    table.find_identifiers()
    # A reader gives a leak as it stands in the file, since it is one only for a job with this target.
    suspected = [] if request.is_reader else table.find_leaks(groups)
    order = table.judge_dates(groups)
    for name, reason in idle.items() if not request.is_array else ():
        table.leave_out(name, reason)
        if reason == EMPTY and request.is_reader:
            table.reasons[name] = reason

    shown = [variable for variable in variables if variable.name not in request.hidden]
    left_out = {
        variable.name: table.reasons[variable.name] for variable in shown if variable.name in table.reasons
    }
    as_they_are = {*request.keep, *request.needed}
    inputs = [
        variable if variable.name in as_they_are else _as_input(variable, sample)
        for variable in shown
        if variable.name not in left_out
    ]
    unread = {variable.name for variable in variables if variable.is_unread}
    warnings = [*_warnings(left_out, suspected, unread, request), *of_codes]
    return Screening(inputs, left_out, warnings, subjects, order, _stamps(inputs, table.agreements))


def subjects_in(variables: Sequence[Variable], targets: NDArray[Any], has_classes: bool) -> Screening:
    """Only as much of screening as tells how rows are related."""
    varied = [variable for variable in variables if not _says_nothing(variable)]
    table = _Table(varied, Sample.of(targets, has_classes), Request())
    return Screening([], subjects=table.find_subjects())
