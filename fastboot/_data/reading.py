"""From the arguments of a public call to a `Dataset`: pair the rows, screen the columns, and code them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from fastboot._arrays import (
    Doubles,
    VectorLike,
    VectorOrName,
    described,
    group_numbers,
    row_weights,
    without_unit,
)
from fastboot._checks import choice, listing
from fastboot._data.bad_targets import without_codes, without_outliers
from fastboot._data.censoring import with_censoring_strata
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.cycle_selection import without_unrelated_cycles
from fastboot._data.dataset import Dataset
from fastboot._data.features import Features
from fastboot._data.frames.columns import Columns, TableLike
from fastboot._data.later_follow_up import horizon_for_later_rows, later_follow_up_warnings
from fastboot._data.monotone import against_the_data
from fastboot._data.named_columns import NamedColumns
from fastboot._data.related_rows.duplicates import APART, COPIES
from fastboot._data.related_rows.relate import relate
from fastboot._data.related_rows.time_order import time_ranks
from fastboot._data.row_costs import cost_names, fixed_costs, with_cost_columns
from fastboot._data.rows import Rows
from fastboot._data.screening.file_screening import FileScreening
from fastboot._data.screening.follow_up_names import name_of
from fastboot._data.screening.frames import frame_variables, index_variables, screened_frame
from fastboot._data.screening.rescaled_targets import Rescaled, rescaled_targets
from fastboot._data.screening.screen import Screening, ScreeningOptions, screen
from fastboot._data.screening.variables import TEXT
from fastboot._data.warning import collected_warnings
from fastboot._outcomes import (
    AMOUNT,
    CLASSIFICATION,
    COUNT,
    REGRESSION,
    Costs,
    Horizon,
    Rate,
    Survival,
    is_censored,
    read_targets,
)
from fastboot._text import serious_first
from fastboot.exceptions import InputError

Keep = str | int | Iterable[str | int]
# A call that judges a model screens all that it is given. One that only trains takes an array as it is. One whose
# fits are scored later, on the table as the user has it, must also leave every row its target.
ReadFor = Literal["judge", "train", "score later"]


def names_kept(keep: Keep) -> set[str]:
    return {str(name) for name in ([keep] if isinstance(keep, str | int | np.integer) else keep)}


def _kept(keep: Keep, columns: Columns, y: Any) -> tuple[set[str], bool]:
    """The columns that `keep` names, and whether it names the target."""
    names = names_kept(keep)
    of_target = {"y", str(getattr(y, "name", "y"))} - set(columns.names)
    if unknown := sorted(names - of_target - set(columns.names)):
        raise InputError(
            f"keep names {listing(unknown)}, which is not a column of X: {listing(columns.names)}"
        )
    return names - of_target, bool(names & of_target)


def _rescaled(rows: Rows, weights: Doubles) -> list[Rescaled]:
    if isinstance(rows.outcome, Rate):
        return rescaled_targets(rows.screened, rows.targets["exposure"], weights)
    return rescaled_targets(rows.screened, None, weights) if rows.outcome.task == REGRESSION else []


def _screened(
    columns: Columns, file: FileScreening, rows: Rows, options: ScreeningOptions, warnings: list[str]
) -> tuple[Screening, Any]:
    """Also return the table to learn from."""
    hidden = [*file.hidden(columns.source), *index_variables(columns)]
    variables = frame_variables(columns, options.keep, warnings)
    options = options._replace(hidden=[variable.name for variable in hidden], groups=rows.groups)
    screening = screen([*variables, *hidden], rows.screened, rows.outcome.is_categorical, options)
    if not screening.inputs:
        # Where there is nothing else, dates, and whole numbers that never repeat, were meant as a measurement.
        numbers = [variable.name for variable in variables if variable.kind != TEXT]
        options = options._replace(needed={*options.needed, *numbers})
        screening = screen([*variables, *hidden], rows.screened, rows.outcome.is_categorical, options)
    if not screening.inputs:
        reasons = ", ".join(f"{name!r} ({why})" for name, why in list(screening.left_out.items())[:5])
        raise InputError(f"X has no column to learn from; left out were {reasons}; keep= names one to use")
    warnings += screening.warnings
    return screening, screened_frame(columns, screening.inputs)


def read_dataset(
    X: TableLike,
    y: VectorLike,
    *,
    task: str = "auto",
    groups: VectorOrName | None = None,
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorOrName | None = None,
    time: VectorOrName | None = None,
    exposure: VectorOrName | None = None,
    horizon: Horizon = None,
    copies: str = APART,
    keep: Keep = (),
    needed: Collection[str] = (),
    monotone: dict[str, int] | None = None,
    implied: str | None = None,
    allow_rolling_origin: bool = False,
    purpose: ReadFor = "score later",
) -> Dataset:
    """`needed` are columns that a learner reads by name, and `implied` is as for `infer_task`.

    With `allow_rolling_origin`, a series is judged on later rows.
    """
    choice("copies", copies, COPIES)
    columns = Columns(X)
    n_rows, file = columns.n_rows, FileScreening.of(columns.source)
    is_screened = columns.is_frame or purpose == "judge"
    kept, keeps_target = _kept(keep, columns, y)
    cleans_targets = is_screened and purpose != "score later" and not (keeps_target or file.keeps_target)
    named = NamedColumns(X, y=y, groups=groups, sample_weight=sample_weight, time=time, exposure=exposure)
    vectors, given_names = named.vectors, columns.names
    needed = {*needed, *cost_names(costs).values(), *(monotone or ())}
    if named.names:
        columns = Columns(named.inputs(kept, needed))
    weights = row_weights(vectors["sample_weight"], n_rows)
    # Where the fits are the user's to score, a row that counts once sets the unit.
    weights = weights if purpose == "score later" and (weights == 1).any() else without_unit(weights)

    with collected_warnings() as warnings:
        # The targets.
        y = vectors["y"]
        read = partial(
            read_targets,
            n_rows=n_rows,
            task=task,
            costs=fixed_costs(costs),
            positive=positive,
            implied=implied,
            exposure=vectors["exposure"],
            horizon=horizon,
            name=described("y", y),
        )
        # Whoever names a count or an amount has real ones, whose largest belong to the total.
        is_rate = task in (COUNT, AMOUNT) or exposure is not None
        if cleans_targets := cleans_targets and not (is_rate or is_censored(y)):
            speaks_of_classes = task == "auto" and (costs is not None or positive is not None)
            y, weights = without_codes(y, CLASSIFICATION if speaks_of_classes else task, weights, warnings)
        outcome, targets = read(y, weights=weights)
        weights = weights * outcome.is_informative(targets)
        groups, times = group_numbers(vectors["groups"], n_rows), time_ranks(vectors["time"], n_rows)
        if horizon is None and times is not None and isinstance(outcome, Survival):
            earlier_horizon = horizon_for_later_rows(outcome, targets, times, weights)
            if earlier_horizon < outcome.horizon:
                outcome, targets = read(y, weights=weights, horizon=earlier_horizon)
        rows = Rows(outcome, targets, groups, times)

        # The columns.
        screening, table = Screening([]), columns.source
        if is_screened:
            options = ScreeningOptions(
                keep={*kept, *file.keep},
                needed={*needed, *file.needed},
                rows=None if weights.all() else np.flatnonzero(weights),
                has_time=time is not None,
                is_file=file.is_file,
                is_array=not columns.is_frame,
                target_name=name_of(vectors["y"]) or file.target_name,
                classes=outcome.classes,
                parts_of_target=outcome.parts(targets),
                rescaled_targets=_rescaled(rows, weights),
            )
            screening, table = _screened(columns, file, rows, options, warnings)
        coding = Coding.learn(table, bound=monotone or (), weighted=sample_weight is not None)
        coding, values = without_unrelated_cycles(
            coding, coding.encode(table), rows.screened, outcome, weights
        )
        unused = {*screening.left_out, *named.not_inputs(kept)}
        coding = replace(
            coding,
            by_name=columns.is_frame,
            left_out=tuple(index for index, name in enumerate(given_names) if name in unused),
            weight_column=named.names.get("sample_weight"),
            group_column=named.names.get("groups"),
            exposure_column=named.names.get("exposure"),
            y_name=(name_of(vectors["y"]) or None) if outcome.is_categorical else None,
        )
        features = Features(values, coding, coding.arrange(X))

        # What the targets need of the coded columns.
        if cleans_targets and not outcome.is_categorical:
            cleaned, weights = without_outliers(rows.screened, features, weights, warnings)
            if not np.array_equal(cleaned, rows.screened):
                # An outlier may have passed for a long tail of counts, but those that remain are no classes.
                outcome, targets = read(cleaned, weights=weights)
                if outcome.is_categorical:
                    outcome, targets = read(cleaned, task=REGRESSION)
        targets = with_censoring_strata(outcome, targets, features, weights)
        outcome = with_cost_columns(outcome, costs, values, coding, weights)
        rows = replace(rows, outcome=outcome, targets=targets)

        # How the rows are related.
        dataset = replace(Dataset.of(rows, coding, features, weights), is_judged=purpose == "judge")
        if is_screened:
            rows, weights = relate(dataset, screening, copies, allow_rolling_origin, warnings)
        else:
            rows = rows.with_copies(copies, values, dataset.copies, weights)
        dataset = replace(dataset, rows=rows, weights=weights)
        warnings += outcome.warnings(rows.original_targets)
        warnings += later_follow_up_warnings(outcome, targets, rows.times, weights)
        if monotone and outcome.n_logits == 1:
            warnings += against_the_data(monotone, dataset)

    earlier = {name: why for name, why in file.left_out.items() if name not in columns.names}
    # Screening's come first among those that are equally serious.
    in_order = tuple(serious_first([*screening.warnings, *warnings]))
    return replace(dataset, warnings=in_order, left_out=earlier | screening.left_out)
