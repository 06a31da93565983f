"""The choice among entries, and a score that is corrected for having made it.

Rows (or groups) are resampled with their out-of-bag outputs, and nothing is refitted. Thresholds and the
winner are chosen again on the drawn rows and scored on the others, after Tsamardinos et al. (2018).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._data.arrays import Doubles
from fastboot._kernels import StopFlag
from fastboot.engine._execution import Execution, batch_limit
from fastboot.measures import best_shifts
from fastboot.resampling import Bootstrap
from fastboot.resampling._scheme import Plan
from fastboot.tuning._entries import Entry
from fastboot.tuning._question import Question

_REPLICATES = 500
_THRESHOLD_REPLICATES = 200
# For many classes, or a user's function, each threshold is a search of its own.
_SEARCHED_THRESHOLD_REPLICATES = 30
# Keeps these draws apart from those that the networks were trained on.
_OTHER_SEED = 0x5E1EC7
# Rows' outputs are not independent, as each row trains the networks that judge the others. That can up to
# double the variance; half of that is allowed for, and bench/tuning_study.py checks the coverage.
_OVERLAP = 1.5
_Z_95 = 1.959964


@dataclass(frozen=True, eq=False)
class Selection:
    """Arrays have an element per entry.

    values: each corrected for its own threshold. errors: their standard errors.
    margins: half the width of the paired intervals against the chosen one, which hold for all at once.
    correction: what to add to the chosen one's value for its having been chosen.
    """

    chosen: int
    values: Doubles
    errors: Doubles
    margins: Doubles
    correction: float


def _mean(values: Doubles) -> Doubles:
    """The mean over the first axis of the values that are defined; 0 if there are none."""
    defined = np.isfinite(values)
    return np.where(defined, values, 0).sum(axis=0) / np.maximum(defined.sum(axis=0), 1)


def _replicates(entries: list[Entry], plan: Plan, execution: Execution) -> Doubles:
    """(n_replicates, 2, n_entries) values on the drawn rows and on the others."""
    measure = entries[0].average.question.measure
    answers = [entry.predictions for entry in entries]

    def work(start: int, stop: int, _: StopFlag) -> Doubles:
        counts = plan.counts(start, stop)
        sides = np.stack([counts, counts == 0], axis=1).reshape(-1, plan.n_rows)
        weights = sides * entries[0].average.weights
        values = [measure(predictions.replace(weights=weights)) for predictions in answers]
        return np.stack(values, axis=1).reshape(stop - start, 2, -1)

    return execution.gather(work, plan.n_resamples, batch_limit(2 * plan.n_rows))


def _threshold_changes(entry: Entry, plan: Plan, execution: Execution) -> Doubles:
    """(n_replicates,) changes of the value on other rows when the threshold is chosen without them."""
    question, tuned_for, predictions = entry.average.question, entry.rule.measure, entry.predictions
    if tuned_for is None or not question.measure.uses_decisions:
        return np.zeros(plan.n_resamples)

    def work(start: int, stop: int, _: StopFlag) -> Doubles:
        counts = plan.counts(start, stop)
        shifts = best_shifts(tuned_for, predictions.replace(weights=counts * entry.average.weights))
        others = predictions.replace(weights=(counts == 0) * entry.average.weights)
        return question.measure(others.with_shifts(shifts)) - question.measure(others)

    exact = question.task.n_classes == 2 and tuned_for.confusion_only
    n = _THRESHOLD_REPLICATES if exact else _SEARCHED_THRESHOLD_REPLICATES
    changes = execution.gather(work, n, batch_limit(plan.n_rows * question.task.n_outputs))
    return np.resize(changes, plan.n_resamples)


def _margins(deviations: Doubles) -> Doubles:
    """(n_entries, n_entries): row i holds simultaneous 95% margins for each entry's difference from entry i."""
    margins = []
    for own in deviations.T:
        gaps = deviations - own[:, None]
        errors = np.sqrt(_mean(gaps**2))
        largest = (np.abs(np.nan_to_num(gaps)) / np.where(errors > 0, errors, np.inf)).max(axis=1)
        margins.append(max(np.quantile(largest, 0.95), _Z_95) * errors)
    return np.array(margins)


def _choose(merits: Doubles, margins: Doubles, ranks: Doubles) -> NDArray[np.intp]:
    """For each row of `merits` (n, n_entries), start from the simplest entry, and leave one only for the
    simplest of those that clearly beat it. An entry cannot then win by being too noisy to be beaten.
    """
    merits = np.where(np.isfinite(ranks) & np.isfinite(merits), merits, np.nan)
    chosen, challengers = np.zeros(len(merits), dtype=np.intp), ~np.isnan(merits)
    while challengers.any():
        open_ranks = np.where(challengers, ranks, np.inf)
        simplest = challengers & (open_ranks == open_ranks.min(axis=1, keepdims=True))
        chosen = np.where(challengers.any(axis=1), np.where(simplest, merits, -np.inf).argmax(axis=1), chosen)
        own = np.take_along_axis(merits, chosen[:, None], axis=1)
        challengers = merits - own > margins[chosen] + 1e-12 * np.abs(own)
    return chosen


def select(question: Question, entries: list[Entry], execution: Execution) -> Selection:
    measure = question.measure
    # A prevalence that was given is not uncertain; that of the rows at hand is.
    scheme = Bootstrap(_REPLICATES, stratify=question.prevalence is not None)
    plan = scheme._plan(question.dataset.rows, question.seed ^ _OTHER_SEED)
    changes = np.stack([_threshold_changes(entry, plan, execution) for entry in entries], axis=1)
    corrections = _mean(changes)
    values = np.clip(np.array([entry.value for entry in entries]) + corrections, *measure.bounds)
    drawn, others = np.moveaxis(_replicates(entries, plan, execution) + corrections, 1, 0)

    order = sorted({entry.rank for entry in entries if entry.rank is not None})
    ranks = np.array([np.inf if entry.rank is None else order.index(entry.rank) for entry in entries])
    if not np.isfinite(values[np.isfinite(ranks)]).any():
        raise ValueError(
            f"measure {measure.name!r} is undefined on the held-out rows; a class may have too few rows"
        )
    # A tuned threshold adds its own uncertainty. The other rows vary e - 1 times as much as a table does.
    deviations = drawn - _mean(drawn) + np.nan_to_num(changes - corrections) / np.sqrt(np.e - 1)
    deviations *= np.sqrt(_OVERLAP)
    margins = _margins(deviations)
    chosen = int(_choose(measure.merit_of(values)[None], margins, ranks)[0])
    winners = _choose(measure.merit_of(drawn), margins, ranks)
    correction = _mean(others[np.arange(len(others)), winners] - others[:, chosen])
    # A simple entry is sometimes kept though another scores better. That is no ground to report more.
    if measure.merit_of(values[chosen] + correction) > measure.merit_of(values[chosen]):
        correction = np.zeros(())
    return Selection(chosen, values, np.sqrt(_mean(deviations**2)), margins[chosen], float(correction))
