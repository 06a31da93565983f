"""The third step: the choice among finalists, and a score that is corrected for having made it.

Rows (or groups) are resampled with their out-of-bag outputs, and nothing is refitted. Thresholds and the
winner are chosen again on the drawn rows and scored on the others, after Tsamardinos et al. (2018).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags, Places
from fastboot._checks import listing
from fastboot._parallel import Execution
from fastboot.assessment import redraw
from fastboot.exceptions import InputError
from fastboot.measures import Predictions, best_shifts
from fastboot.resampling import Bootstrap, Plan
from fastboot.tuning._finalists import Finalist, Rank
from fastboot.tuning._question import Question

_REPLICATES, _ROUGH_REPLICATES = 500, 60
_THRESHOLD_REPLICATES = 200
# For many classes, or a user's function, each threshold is a search of its own.
_SEARCHED_THRESHOLD_REPLICATES = 30
_FEW_MERGED_ROWS = 1000
# Keeps these draws apart from those that the networks were trained on.
_OTHER_SEED = 0x5E1EC7
# Rows' outputs are not independent, as each row trains the networks that judge the others. That can up to
# double the variance; half of that is allowed for, and bench/honesty.py checks the coverage.
OVERLAP = 1.5


@dataclass(frozen=True, eq=False)
class Selection:
    """Arrays have an element per finalist.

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


def _spread(deviations: Doubles) -> Doubles:
    """The root mean square over the first axis, scaled so that a huge squared error does not overflow."""
    size = np.abs(np.nan_to_num(deviations, posinf=0, neginf=0)).max() or 1
    return size * np.sqrt(_mean((deviations / size) ** 2))


def spread_of(values: Doubles) -> float:
    """The standard deviation of those that are defined."""
    return float(_spread(values - _mean(values)))


def redraws(question: Question, n_replicates: int = _REPLICATES) -> Plan:
    """A prevalence that was given is not uncertain; that of the rows at hand is."""
    rows, scheme = question.dataset.rows, Bootstrap(n_replicates, stratify=question.prevalence is not None)
    return scheme._plan(replace(rows, groups=rows.units), question.seed ^ _OTHER_SEED)


def _merged(each: list[Predictions]) -> tuple[list[Predictions], Places | None]:
    """Rows of one class on which each finalist decides the same count as one. Also return where each row went."""
    cells = np.column_stack([each[0].y, *(one.decisions[0] for one in each)]).astype(np.int16, order="C")
    _, rows, places = np.unique(
        cells.view(f"V{cells[0].nbytes}").ravel(), return_index=True, return_inverse=True
    )
    return [
        one.replace(
            y=one.y[rows],
            scores=one.scores[:, rows],
            decisions=one.decisions[:, rows],
            weights=None,
            row_costs=None,
        )
        for one in each
    ], places


def _replicates(finalists: list[Finalist], plan: Plan, execution: Execution) -> Doubles:
    """(n_replicates, 2, n_finalists) values on the drawn rows and on the others."""
    measure, each = finalists[0].question.scored, [finalist.predictions for finalist in finalists]
    each, places = _merged(each) if measure._is_tabled(each[0].row_costs) else (each, None)

    def merged(drawn: Doubles, others: Doubles) -> Doubles:
        if places is None:
            return np.stack([drawn, others], axis=1)
        return np.array(
            [[np.bincount(places, row) for row in pair] for pair in zip(drawn, others, strict=True)]
        )

    def values(weights: Doubles) -> Doubles:
        found = [measure(one.replace(weights=weights.reshape(2 * len(weights), -1))) for one in each]
        return np.stack(found, axis=1).reshape(len(weights), 2, -1)

    numbers, weights = range(plan.n_resamples), finalists[0].held_out.weights
    if len(each[0].y) <= _FEW_MERGED_ROWS:
        # Threads would only take turns at the Python around such small arrays.
        return values(redraw(plan, numbers, weights, merged, execution))
    return redraw(plan, numbers, weights, lambda *rows: values(merged(*rows)), execution)


def _threshold_changes(finalist: Finalist, plan: Plan, execution: Execution) -> Doubles:
    """(n_replicates,) changes of the value on other rows when the threshold is chosen without them."""
    question, tuned_for, predictions = finalist.question, finalist.rule.measure, finalist.predictions
    if tuned_for is None or not question.measure.uses_decisions:
        return np.zeros(plan.n_resamples)

    def changes(drawn: Doubles, others: Doubles) -> Doubles:
        shifts, on_others = (
            best_shifts(tuned_for, predictions.replace(weights=drawn)),
            predictions.replace(weights=others),
        )
        return question.scored(on_others.with_shifts(shifts)) - question.scored(on_others)

    exact = question.task.n_classes == 2 and tuned_for._is_tabled(predictions.row_costs)
    n = _THRESHOLD_REPLICATES if exact else _SEARCHED_THRESHOLD_REPLICATES
    if question.is_blend:
        # They take longer than the blend's training, and a risk's tuned rule is seldom the one chosen.
        n //= 3 if question.judges_risk else 1
    found = redraw(plan, range(min(n, plan.n_resamples)), finalist.held_out.weights, changes, execution)
    return np.resize(found, plan.n_resamples)


def _margins(deviations: Doubles) -> Doubles:
    """(n_finalists, n_finalists): row i holds simultaneous 95% margins for each one's difference from the i-th."""
    margins = []
    for own in deviations.T:
        gaps = deviations - own[:, None]
        errors = _spread(gaps)
        largest = (np.abs(np.nan_to_num(gaps)) / np.where(errors > 0, errors, np.inf)).max(axis=1)
        margins.append(max(np.quantile(largest, 0.95), NormalDist().inv_cdf(0.975)) * errors)
    return np.array(margins)


def _choose(merits: Doubles, margins: Doubles, ranks: Doubles) -> NDArray[np.intp]:
    """For each row of `merits` (n, n_finalists), the simplest finalist that is as good as any.

    Start from the simplest, and leave a finalist only for one that clearly beats it. Then go back to a simpler
    one that ties, unless it scores below one that was left: no finalist may win by being too noisy to be beaten.
    """
    merits = np.where(np.isfinite(ranks) & np.isfinite(merits), merits, np.nan)

    def simplest(among: NDArray[np.bool_]) -> NDArray[np.intp]:
        open_ranks = np.where(among, ranks, np.inf)
        first = among & (open_ranks == open_ranks.min(axis=1, keepdims=True))
        return np.where(first, merits, -np.inf).argmax(axis=1)

    chosen, left = simplest(~np.isnan(merits)), np.full((len(merits), 1), np.inf)
    while True:
        own = np.take_along_axis(merits, chosen[:, None], axis=1)
        margin = margins[chosen] + 1e-12 * np.abs(own)
        better = merits - own > margin
        if not better.any():
            return simplest((merits == own) | ((own - merits <= margin) & (merits > left)))
        beaten = np.count_nonzero(better, axis=1) > 0
        chosen, left = np.where(beaten, simplest(better), chosen), np.where(beaten[:, None], own, left)


@dataclass(frozen=True, eq=False)
class Redrawn:
    """The finalists' values, and (n_replicates, n_finalists) those on the `drawn` rows and on the `others`."""

    finalists: list[Finalist]
    values: Doubles
    drawn: Doubles
    others: Doubles
    deviations: Doubles

    @classmethod
    def of(
        cls,
        question: Question,
        finalists: list[Finalist],
        execution: Execution,
        n_replicates: int = _REPLICATES,
    ) -> Redrawn:
        plan = redraws(question, n_replicates)
        changes = np.stack(
            [*execution.each(lambda one, own: _threshold_changes(one, plan, own), finalists)], axis=1
        )
        corrections = _mean(changes)
        values = np.clip(np.array([one.value for one in finalists]) + corrections, *question.measure.bounds)
        penalties = np.array([finalist.penalty for finalist in finalists])
        drawn, others = np.moveaxis(_replicates(finalists, plan, execution) + corrections + penalties, 1, 0)
        # A tuned threshold adds its own uncertainty. The other rows vary e - 1 times as much as a table does.
        deviations = drawn - _mean(drawn) + np.nan_to_num(changes - corrections) / np.sqrt(np.e - 1)
        return cls(finalists, values, drawn, others, deviations * np.sqrt(OVERLAP))

    @cached_property
    def margins(self) -> Doubles:
        return _margins(self.deviations)

    def select(self, given: Sequence[Rank] | None = None) -> Selection:
        """By the finalists' own ranks, or by those `given`."""
        measure, values = self.finalists[0].question.measure, self.values
        given = given or [finalist.rank for finalist in self.finalists]
        order = sorted({rank for rank in given if rank is not None})
        ranks = np.array([np.inf if rank is None else order.index(rank) for rank in given], float)
        penalties = np.array([finalist.penalty for finalist in self.finalists])
        if np.isfinite(ranks[(penalties == 0) & np.isfinite(values)]).any():
            ranks[penalties != 0] = np.inf
        if not np.isfinite(values[np.isfinite(ranks)]).any():
            rows = self.finalists[0].question.dataset.rows
            rarest = rows.task.n_classes and listing([rows.task.classes[rows.class_originals.argmin()]])
            raise InputError(
                f"measure {measure.name!r} is undefined on the held-out rows: "
                + (f"the class {rarest} may be too rare, or a slip" if rarest else "y may be constant")
            )
        chosen = int(_choose(measure.merit_of(values)[None], self.margins, ranks)[0])
        winners = _choose(measure.merit_of(self.drawn), self.margins, ranks)
        correction = _mean(self.others[np.arange(len(winners)), winners] - self.others[:, chosen])
        # A simple finalist is sometimes kept though another scores better. That is no ground to report more.
        if measure.merit_of(values[chosen] + correction) > measure.merit_of(values[chosen]):
            correction = np.zeros(())
        return Selection(chosen, values, _spread(self.deviations), self.margins[chosen], float(correction))


def clear_losers(question: Question, finalists: list[Finalist], execution: Execution) -> Flags:
    """Those that a rough comparison puts below the best by more than their margin."""
    redrawn = Redrawn.of(question, finalists, execution, _ROUGH_REPLICATES)
    merits = np.nan_to_num(question.measure.merit_of(redrawn.values), nan=-np.inf)
    best = int(merits.argmax())
    return merits + redrawn.margins[best] < merits[best]
