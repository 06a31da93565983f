"""From the arguments of a public call to a `Dataset`: pair the rows, screen the columns, and code them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags, VectorLike, as_vector, group_numbers, row_weights, without_unit
from fastboot._checks import choice, listing
from fastboot._data.coding import Coding
from fastboot._data.columns import Columns, TableLike
from fastboot._data.dataset import Dataset, Features
from fastboot._data.duplicates import APART, COPIES
from fastboot._data.indexes import aligned
from fastboot._data.order import time_ranks
from fastboot._data.outliers import wild_remark, wild_rows
from fastboot._data.related import CodedRows, relate
from fastboot._data.row_costs import amounts, cost_columns, named_columns
from fastboot._data.rows import Rows
from fastboot._data.screening.codes import target_codes
from fastboot._data.screening.frames import Frames, index_variables
from fastboot._data.screening.monotone import against_the_data
from fastboot._data.screening.reader_notes import ReaderNotes
from fastboot._data.screening.screen import Request, Screening, screen
from fastboot._data.screening.variables import TEXT
from fastboot._data.warning import collected_warnings
from fastboot._outcomes import (
    CLASSIFICATION,
    Costs,
    Outcome,
    cost_matrix,
    read_targets,
    read_text,
    words_for_none,
)
from fastboot._primitives import find_copies
from fastboot._text import Serious, counted, joined, serious_first
from fastboot.exceptions import InputError

Keep = str | int | Iterable[str | int]
# A call that judges a model screens all that it is given. One that only trains takes an array as it is. One whose
# fits are scored later, on the table as the user has it, must also leave every row its target.
Use = Literal["judge", "train", "score later"]
_TARGET = "y"
_TO_KEEP_THE_TARGET = f"keep={_TARGET!r}, or --keep with the target's name, uses them"


def _kept(keep: Keep, columns: Columns, y: Any) -> tuple[set[str], bool]:
    """The columns that `keep` names, and whether it names the target."""
    names = {str(name) for name in ([keep] if isinstance(keep, str | int | np.integer) else keep)}
    of_target = {_TARGET, str(getattr(y, "name", _TARGET))} - set(columns.names)
    if unknown := sorted(names - of_target - set(columns.names)):
        raise InputError(
            f"keep names {listing(unknown)}, which is not a column of X: {listing(columns.names)}"
        )
    return names - of_target, bool(names & of_target)


def _without_codes(
    y: VectorLike, task: str, weights: Doubles, warnings: list[str]
) -> tuple[NDArray[Any], Doubles]:
    """A row whose target is a word or a code for no value keeps its place, and counts for nothing."""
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


def _with_stand_ins(values: NDArray[Any], is_replaced: Flags) -> NDArray[Any]:
    others = np.sort(values[~is_replaced])
    return np.where(is_replaced, others[len(others) // 2], values)


def _task_and_targets(
    y: VectorLike, n_rows: int, task: str, costs: Costs, positive: Any, implied: str | None
) -> tuple[Outcome, NDArray[Any]]:
    """Costs that name a column wait until the columns are coded."""
    if isinstance(costs, Mapping):
        costs = {key: 1 if isinstance(cost, str) else cost for key, cost in costs.items()}
    return read_targets(y, n_rows, task=task, costs=costs, positive=positive, implied=implied)


def _with_row_costs(
    outcome: Outcome, costs: Costs, features: Features, coding: Coding, weights: Doubles
) -> Outcome:
    if not (isinstance(costs, Mapping) and (named := named_columns(costs, coding))):
        return outcome
    columns = {key: amounts(features.values, column, coding) for key, column in named.items()}
    means = {**costs, **{key: np.average(column, weights=weights) for key, column in columns.items()}}
    decision, classes = outcome.require_decision("costs"), outcome.classes
    decision = replace(
        decision, costs=cost_matrix(means, classes), cost_columns=cost_columns(means, named, classes)
    )
    return replace(outcome, decision=decision)  # type: ignore[type-var]


def _screened(
    columns: Columns, notes: ReaderNotes, rows: Rows, request: Request, warnings: list[str]
) -> tuple[Screening, Any]:
    """Also return the table to learn from."""
    frames, hidden = Frames(columns), [*notes.hidden(columns.source), *index_variables(columns)]
    variables = frames.variables(request.keep, warnings)
    request = request._replace(hidden=[variable.name for variable in hidden], groups=rows.groups)
    screening = screen([*variables, *hidden], rows.targets, rows.outcome.is_categorical, request)
    if not screening.inputs:
        # Where there is nothing else, dates, and whole numbers that never repeat, were meant as a measurement.
        numbers = [variable.name for variable in variables if variable.kind != TEXT]
        request = request._replace(needed={*request.needed, *numbers})
        screening = screen([*variables, *hidden], rows.targets, rows.outcome.is_categorical, request)
    if not screening.inputs:
        reasons = ", ".join(f"{name!r} ({why})" for name, why in list(screening.left_out.items())[:5])
        raise InputError(f"X has no column to learn from; left out were {reasons}; keep= names one to use")
    warnings += screening.warnings
    return screening, frames.screened(screening.inputs)


def read_dataset(
    X: TableLike,
    y: VectorLike,
    *,
    task: str = "auto",
    groups: VectorLike | None = None,
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    time: VectorLike | None = None,
    copies: str = APART,
    keep: Keep = (),
    needed: Collection[str] = (),
    monotone: dict[str, int] | None = None,
    implied: str | None = None,
    may_go_forward: bool = False,
    purpose: Use = "score later",
) -> Dataset:
    """`needed` are columns that a learner reads by name, and `implied` is as for `infer_task`.

    If it `may_go_forward`, a series is judged on later rows.
    """
    choice("copies", copies, COPIES)
    columns = Columns(X)
    n_rows, notes = columns.n_rows, ReaderNotes.of(columns.source)
    is_screened = columns.is_frame or purpose == "judge"
    kept, keeps_target = _kept(keep, columns, y)
    mends_target = is_screened and purpose != "score later" and not (keeps_target or notes.keeps_target)
    vectors = aligned(X, y=y, groups=groups, sample_weight=sample_weight, time=time)
    weights = row_weights(vectors["sample_weight"], n_rows)
    # Where the fits are the user's to score, a row that counts once sets the unit.
    weights = weights if purpose == "score later" and (weights == 1).any() else without_unit(weights)

    with collected_warnings() as warnings:
        y = vectors["y"]
        if mends_target:
            speaks_of_classes = task == "auto" and (costs is not None or positive is not None)
            y, weights = _without_codes(y, CLASSIFICATION if speaks_of_classes else task, weights, warnings)
        settled, targets = _task_and_targets(y, n_rows, task, costs, positive, implied)
        rows = Rows(
            settled, targets, group_numbers(vectors["groups"], n_rows), time_ranks(vectors["time"], n_rows)
        )

        screening, table = Screening([]), columns.source
        if is_screened:
            in_costs = (
                [cost for cost in costs.values() if isinstance(cost, str)]
                if isinstance(costs, Mapping)
                else []
            )
            request = Request(
                keep={*kept, *notes.keep},
                needed={*needed, *notes.needed, *in_costs, *(monotone or ())},
                rows=None if weights.all() else np.flatnonzero(weights),
                has_time=time is not None,
                is_file=notes.is_file,
                is_array=not columns.is_frame,
            )
            screening, table = _screened(columns, notes, rows, request, warnings)
        coding = Coding.learn(table, bound=monotone or (), weighted=sample_weight is not None)
        coding, values = coding.without_idle_cycles(
            coding.encode(table), targets, len(settled.classes), weights
        )
        places = tuple(place for place, name in enumerate(columns.names) if name in screening.left_out)
        coding = replace(coding, by_name=columns.is_frame, left_out=places)
        features = Features(values, coding, coding.arrange(X))

        if (
            mends_target
            and not settled.is_categorical
            and len(wild := wild_rows(targets, weights, values, coding))
        ):
            warnings.append(Serious(f"{wild_remark(targets, wild)}; {_TO_KEEP_THE_TARGET}"))
            is_wild = np.isin(np.arange(n_rows), wild)
            targets, weights = _with_stand_ins(targets, is_wild), weights * ~is_wild
            settled, targets = settled.read(targets)
        settled = _with_row_costs(settled, costs, features, coding, weights)
        rows, firsts = replace(rows, outcome=settled, targets=targets), find_copies(values, targets)
        if is_screened:
            rows, weights = relate(
                rows,
                screening,
                CodedRows(coding, values, firsts),
                weights,
                warnings,
                copies=copies,
                may_go_forward=may_go_forward,
                may_drop_rows=purpose == "judge",
            )
        else:
            rows = rows.with_copies(copies, values, firsts, weights)
        warnings += settled.warnings(rows.original_targets)
        if monotone and settled.n_outputs == 1:
            warnings += against_the_data(monotone, values, coding, settled.observed(targets), weights)

    earlier = {name: why for name, why in notes.left_out.items() if name not in columns.names}
    in_order = tuple(serious_first([*screening.warnings, *warnings]))
    return Dataset(
        rows, coding, features, weights, firsts, in_order, earlier | screening.left_out, purpose == "judge"
    )
