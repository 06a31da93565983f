"""Model selection: the choice among candidates, and the correction of the winner's score for having made it.

Rows (or groups) are bootstrapped with their out-of-fold predictions, and nothing is refitted. Thresholds and the winner
are chosen again on each replicate's in-bag rows and scored on its out-of-bag rows, after Tsamardinos et al. (2018).
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices
from fastboot._checks import listing
from fastboot._data import Rows
from fastboot._inference import bootstrap_replicates, replicate_mean, root_mean_square, simultaneous_margins
from fastboot._outcomes import SURVIVAL
from fastboot._parallel import Execution
from fastboot.exceptions import InputError
from fastboot.measures import Predictions
from fastboot.resampling import Bootstrap, Plan
from fastboot.tuning._candidates import CandidateModel, TrainedModel
from fastboot.tuning._classes.rules import threshold_optimism
from fastboot.tuning._cross_validation import CrossValidation, loses_no_more
from fastboot.tuning._request import TuneRequest, unconstrained

_REPLICATES, _ROUGH_REPLICATES = 500, 60
_FEW_MERGED_ROWS = 1000
# Keeps these draws apart from those that the models were trained on.
_OTHER_SEED = 0x5E1EC7
# Rows' predictions are not independent, as each row trains the fits that judge the others. That can up to double the
# variance; half of that is allowed for, and bench/honesty.py checks the coverage.
VARIANCE_INFLATION = 1.5
# The kinds that can win, by how involved they are. A linear model is simplest of all if its loss is as good.
_COMPLEXITY = {"good linear": 0, "natural": 1, "small": 1, "linear": 2, "mix": 3, "measure": 4}
# More than any model has.
_MOST_RULES = 10


@dataclass(frozen=True, eq=False)
class Selection:
    """Arrays have an element for each of the `candidates`, of which `chosen` is the index of the winner.

    values: each corrected for its own threshold. errors: their standard errors.
    margins: half the width of the paired intervals against the winner, which hold for all at once.
    correction: what to add to the winner's value for its having been chosen.
    of_sweep: the selection among the small networks alone, if they tried the class mixes for a blend.
    """

    candidates: list[CandidateModel]
    chosen: int
    values: Doubles
    errors: Doubles
    margins: Doubles
    correction: float
    of_sweep: Selection | None = None

    @property
    def winner(self) -> CandidateModel:
        return self.candidates[self.chosen]


def replicate_plan(rows: Rows, seed: int, has_prevalence: bool, n_replicates: int = _REPLICATES) -> Plan:
    """A prevalence that was given is not uncertain; that of the rows at hand is."""
    scheme = Bootstrap(n_replicates, stratify=has_prevalence)
    return scheme._plan(replace(rows, groups=rows.units), seed ^ _OTHER_SEED)


class BootstrapComparison:
    """The candidates' `values` (n_candidates,). The other arrays are (n_replicates, n_candidates): the values on each
    replicate's rows and on those that it left out, and the `deviations` that stand for the values' sampling errors.
    """

    def __init__(
        self,
        request: TuneRequest,
        cv: CrossValidation,
        candidates: list[CandidateModel],
        execution: Execution,
        n_replicates: int = _REPLICATES,
    ) -> None:
        self.request, self.candidates = request, candidates
        plan = replicate_plan(cv.dataset.rows, cv.seed, cv.prevalence is not None, n_replicates)
        optimism_of = partial(threshold_optimism, plan, request.is_blend)
        optimism = np.stack([*execution.each(optimism_of, candidates)], axis=1)
        corrections = replicate_mean(optimism)
        self.values = np.clip(corrections + [each.value for each in candidates], *request.measure.bounds)
        penalties = [candidate.penalty for candidate in candidates]
        replicates = _replicates(candidates, plan, execution) + corrections + penalties
        self.in_bag, self.out_of_bag = replicates[:, 0], replicates[:, 1]
        # A tuned threshold adds its own uncertainty. Out-of-bag rows vary e - 1 times as much as a table does.
        of_thresholds = np.nan_to_num(optimism - corrections) / np.sqrt(np.e - 1)
        self.deviations = (self.in_bag - replicate_mean(self.in_bag) + of_thresholds) * np.sqrt(
            VARIANCE_INFLATION
        )

    @cached_property
    def margins(self) -> Doubles:
        return simultaneous_margins(self.deviations)

    def select(self, among_variants: bool = False) -> Selection:
        measure, values = self.request.measure, self.values
        ranks = _ranks(self.request, self.candidates, among_variants)
        keeps_constraints = np.array([candidate.penalty == 0 for candidate in self.candidates])
        if np.isfinite(ranks[keeps_constraints & np.isfinite(values)]).any():
            ranks[~keeps_constraints] = np.inf
        if not np.isfinite(values[np.isfinite(ranks)]).any():
            rows, cause = self.candidates[0].held_out.dataset.rows, "y may be constant"
            if decision := rows.outcome.class_decision:
                rarest = listing([decision.classes[rows.class_originals.argmin()]])
                cause = f"the class {rarest} may be too rare, or a slip"
            elif rows.outcome.task == SURVIVAL:
                cause = (
                    "too few have the event by the horizon, or are followed beyond it; give another horizon"
                )
            raise InputError(f"measure {measure.name!r} is undefined on the held-out rows: {cause}")

        chosen = int(_choose(measure.merit_of(values)[None], self.margins, ranks)[0])
        winners = _choose(measure.merit_of(self.in_bag), self.margins, ranks)
        losses = self.out_of_bag[np.arange(len(winners)), winners] - self.out_of_bag[:, chosen]
        correction = float(replicate_mean(losses))
        # A simple candidate is sometimes kept though another scores better. That is no ground to report more.
        if measure.merit_of(values[chosen] + correction) > measure.merit_of(values[chosen]):
            correction = 0.0
        errors = root_mean_square(self.deviations)
        return Selection(self.candidates, chosen, values, errors, self.margins[chosen], correction)


def clear_losers(
    request: TuneRequest, cv: CrossValidation, candidates: list[CandidateModel], execution: Execution
) -> Flags:
    """Those that a rough comparison puts below the best by more than their margin."""
    comparison = BootstrapComparison(request, cv, candidates, execution, _ROUGH_REPLICATES)
    merits = np.nan_to_num(request.measure.merit_of(comparison.values), nan=-np.inf)
    best = int(merits.argmax())
    return merits + comparison.margins[best] < merits[best]


def can_win(request: TuneRequest, model: TrainedModel, among_variants: bool = False) -> bool:
    """The others are only shown."""
    if model.kind not in _COMPLEXITY:
        return False
    if among_variants:
        return model.is_beside_a_blend
    if model.is_beside_a_blend:
        return model.kind == "measure" and "small" in request.families
    if model.kind == "linear":
        is_size_open = not request.is_blend and request.learner is None and request.hidden is None
        return is_size_open and request.mix.shares is None
    return model.kind != "natural" or request.other_mix is None


def _ranks(request: TuneRequest, candidates: list[CandidateModel], among_variants: bool) -> Doubles:
    """The lower rank wins a tie: that of the simpler kind, and then of the earlier rule. Infinity cannot win."""
    ranks, n_rules = np.full(len(candidates), np.inf), Counter[TrainedModel]()
    for index, model in enumerate(candidate.model for candidate in candidates):
        if can_win(request, model, among_variants):
            # A measure such as the error rate ties easily, so it is the linear model's loss that must tie.
            is_good = model.kind == "linear" and loses_no_more(model.held_out, candidates[0].model.held_out)
            complexity = _COMPLEXITY["good linear" if is_good else model.kind]
            ranks[index] = complexity * _MOST_RULES + n_rules[model]
            n_rules[model] += 1
    return ranks


def _choose(merits: Doubles, margins: Doubles, ranks: Doubles) -> Indices:
    """For each row of `merits` (n, n_candidates), the simplest candidate that is as good as any.

    Start from the simplest, and leave a candidate only for one that clearly beats it. Then go back to a simpler
    one that ties, unless it scores below one that was left: no candidate may win by being too noisy to be beaten.
    """
    merits = np.where(np.isfinite(ranks) & np.isfinite(merits), merits, np.nan)

    def simplest(among: Flags) -> Indices:
        open_ranks = np.where(among, ranks, np.inf)
        first = among & (open_ranks == open_ranks.min(axis=1, keepdims=True))
        return np.where(first, merits, -np.inf).argmax(axis=1)

    chosen, last_left = simplest(~np.isnan(merits)), np.full((len(merits), 1), np.inf)
    while True:
        current = np.take_along_axis(merits, chosen[:, None], axis=1)
        margin = margins[chosen] + 1e-12 * np.abs(current)
        better = merits - current > margin
        if not better.any():
            return simplest((merits == current) | ((current - merits <= margin) & (merits > last_left)))
        beaten = np.count_nonzero(better, axis=1) > 0
        chosen = np.where(beaten, simplest(better), chosen)
        last_left = np.where(beaten[:, None], current, last_left)


def _replicates(candidates: list[CandidateModel], plan: Plan, execution: Execution) -> Doubles:
    """(n_replicates, 2, n_candidates) the values on the in-bag rows, and on the out-of-bag rows."""
    measure, predictions = unconstrained(candidates[0].measure), [each.predictions for each in candidates]
    merged_rows = None
    if candidates[0].rule.outcome.is_categorical and measure._is_tabled(predictions[0].row_costs):
        predictions, merged_rows = _merged(predictions)

    def merged_weights(in_bag: Doubles, out_of_bag: Doubles) -> Doubles:
        if merged_rows is None:
            return np.stack([in_bag, out_of_bag], axis=1)
        pairs = zip(in_bag, out_of_bag, strict=True)
        return np.array([[np.bincount(merged_rows, weights) for weights in pair] for pair in pairs])

    def values(weights: Doubles) -> Doubles:
        first = predictions[0].replace(weights=weights.reshape(2 * len(weights), -1))
        found = [measure(each._weighted_as(first)) for each in predictions]
        return np.stack(found, axis=1).reshape(len(weights), 2, -1)

    numbers, weights = range(plan.n_resamples), candidates[0].held_out.weights
    if len(predictions[0].y) <= _FEW_MERGED_ROWS:
        # Threads would only take turns at the Python around such small arrays.
        return values(bootstrap_replicates(plan, numbers, weights, merged_weights, execution))
    return bootstrap_replicates(
        plan, numbers, weights, lambda *bags: values(merged_weights(*bags)), execution
    )


def _merged(predictions: list[Predictions]) -> tuple[list[Predictions], Indices | None]:
    """Rows of one class on which each candidate decides the same count as one. Also return where each row went."""
    y, decisions = predictions[0].y, [each.decisions[0] for each in predictions]
    cells = np.column_stack([y, *decisions]).astype(np.int16, order="C")
    patterns = cells.view(f"V{cells[0].nbytes}").ravel()
    _, rows, merged_rows = np.unique(patterns, return_index=True, return_inverse=True)
    common = {"y": y[rows], "weights": None, "row_costs": None}
    merged = [
        each.replace(scores=each.scores[:, rows], decisions=each.decisions[:, rows], **common)
        for each in predictions
    ]
    return merged, merged_rows
