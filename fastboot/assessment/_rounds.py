"""Scores of rounds. A round tests no row twice: it is one repeat of k folds, or else a single resample."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._codes import Purpose
from fastboot._data import Dataset
from fastboot._inference import (
    FitPredictions,
    SamplingVariation,
    bootstrap_replicates,
    defined_mean,
    effective_share,
)
from fastboot.assessment._setup import AUC, COST, Setup
from fastboot.measures import Measure, Predictions, Rule
from fastboot.resampling import Draws, Plan, unit_numbers

# (first rounds, replicates of each), which settle an interval's width to within about 3%. Repeats of k folds
# test the same rows, so they share their bootstrap resamples; single resamples each have their own.
_FOLD_REPLICATES, _SINGLE_REPLICATES = (5, 500), (50, 20)
# The fewest rows, over all repeats, that a row must meet in its folds for AUC to be taken within them.
_FEWEST_MET = 10


class _Fold(NamedTuple):
    rows: Indices
    values: dict[tuple[str, Measure], float]
    failed: bool


class Rounds:
    """Pools the out-of-fold predictions of each round's folds, and scores them.

    scores: for each measure, (n_rounds,).
    n_undefined: for each measure, the number of resamples on which it had no value.
    by_fold: the measures that are taken within each fold, and not on the pooled predictions.
    """

    def __init__(
        self, dataset: Dataset, measures: Sequence[Measure], plan: Plan, probabilistic: bool
    ) -> None:
        self.dataset, self.rule = dataset, Rule.plain(dataset.outcome, probabilistic)
        self.n_folds, self.n_rounds = plan.n_folds, plan.n_resamples // plan.n_folds
        self.scores = {measure: np.full(self.n_rounds, np.nan) for measure in measures}
        self.n_undefined = dict.fromkeys(measures, 0)
        self.by_fold = self._measures_by_fold()
        # Of the round under way.
        self.folds: list[_Fold] = []
        self.tested = np.zeros(dataset.n_rows, dtype=bool)
        self.outputs = np.zeros((1, dataset.n_rows, dataset.outcome.n_outputs))
        self.decisions = np.zeros((1, dataset.n_rows), dtype=np.int32)

    def _measures_by_fold(self) -> list[Measure]:
        if self.n_folds == 1:
            return list(self.scores)
        # Scores of different fits do not rank alike, so pooling them biases AUC downwards. Within a fold
        # it is unbiased, unless groups make many of the pairs those of one subject.
        n_met = self.dataset.n_rows / self.n_folds * self.n_rounds
        auc_by_fold = (
            self.dataset.outcome.is_categorical
            and self.dataset.rows.as_given.groups is None
            and n_met >= _FEWEST_MET
        )
        singles = {single for measure in self.scores for single in measure._singles()}
        return [single for single in singles if "networks" in single.needs or (auc_by_fold and single == AUC)]

    def add(self, fit: FitPredictions) -> None:
        self.tested[fit.rows] = True
        self.outputs[0, fit.rows], self.decisions[0, fit.rows] = fit.outputs, fit.decisions
        self.folds.append(_Fold(fit.rows, fit.values, fit.failed))
        if len(self.folds) == self.n_folds:
            self._end_round(fit.number // self.n_folds)
            self.tested[:], self.folds = False, []

    def _pooled(self, rows: Indices) -> Predictions:
        dataset = self.dataset
        outputs, decisions = self.outputs[:, rows], self.decisions.take(rows, axis=1)
        return self.rule.predictions(
            dataset.targets[rows], outputs, dataset.weights[rows], dataset.costs_of(rows), decisions=decisions
        )

    def _end_round(self, number: int) -> None:
        single_score = cache(self._single_score)
        for measure, scores in self.scores.items():
            if self.n_folds == 1:
                scores[number], n_undefined = self.folds[0].values["held_out", measure], 0
            else:
                scores[number] = measure._value(lambda single: np.array([single_score(single)[0]]))[0]
                n_undefined = max(single_score(single)[1] for single in measure._singles())
            self.n_undefined[measure] += self.n_folds if np.isnan(scores[number]) else n_undefined

    def _single_score(self, single: Measure) -> tuple[float, int]:
        """The round's value of a measure that has no parts, and the number of folds on which it had none."""
        if single in self.by_fold:
            values = np.array([fold.values["held_out", single] for fold in self.folds])
            value = self._auc_within_folds(values) if single == AUC else defined_mean(values)
            if single != AUC or not np.isnan(value):
                return value, int(np.isnan(values).sum())
        value = float(single(self._pooled(np.flatnonzero(self.tested)))[0]) if self.tested.any() else np.nan
        return value, sum(fold.failed for fold in self.folds)

    def _auc_within_folds(self, values: Doubles) -> float:
        """The mean of the folds' AUCs, weighted by their pairs of rows or, with many classes, by their rows."""
        targets, weights, defined = self.dataset.targets, self.dataset.weights, ~np.isnan(values)
        if self.dataset.outcome.require_decision("auc").is_binary:
            sizes = [np.bincount(targets[fold.rows], weights[fold.rows], 2).prod() for fold in self.folds]
        else:
            # One rare class would void most folds for all the others, so every fold must have a value.
            sizes, defined = [weights[fold.rows].sum() for fold in self.folds], defined & defined.all()
        return (
            float(np.average(values[defined], weights=np.array(sizes)[defined])) if defined.any() else np.nan
        )


class BootstrappedRounds(Rounds):
    """Also bootstraps the rows that the first rounds tested, with the fits fixed, for the scores' intervals.

    deviations: for each measure of predictions, (n_bootstrapped, n_replicates) the replicates less the round's score.
    """

    def __init__(self, setup: Setup, plan: Plan, probabilistic: bool) -> None:
        super().__init__(setup.dataset, setup.measures, plan, probabilistic)
        self.seed = setup.seed
        most, each = _FOLD_REPLICATES if self.n_folds > 1 else _SINGLE_REPLICATES
        n_bootstrapped = min(self.n_rounds, most)
        self.n_replicates = each if self.n_folds > 1 else each * most // n_bootstrapped
        measures = [measure for measure in setup.measures if "networks" not in measure.needs]
        self.deviations = {
            measure: np.full((n_bootstrapped, self.n_replicates), np.nan) for measure in measures
        }
        self.n_tested = np.zeros(n_bootstrapped)
        self.ever_tested = np.zeros(self.dataset.n_rows, dtype=bool)
        self.confusion = np.zeros((len(self.dataset.outcome.decided_classes),) * 2)

    def _end_round(self, number: int) -> None:
        super()._end_round(number)
        self.ever_tested |= self.tested
        if number >= len(self.n_tested) or not self.tested.any():
            return
        # In the order of their scores, or a ranking measure would sort them again for each batch of replicates.
        rows = np.flatnonzero(self.tested)
        rows = rows[np.argsort(self.outputs[0, rows, 0], kind="stable")]
        tested, units = np.unique(unit_numbers(self.dataset.rows)[rows], return_inverse=True)
        self.n_tested[number], pooled = len(tested), self._pooled(rows)
        if self.dataset.outcome.decision:
            self.confusion += pooled.confusion[0]

        def values(in_bag: Doubles, _: Doubles) -> Doubles:
            resampled = pooled.replace(weights=in_bag)
            return np.reshape([measure(resampled) for measure in self.deviations], (-1, len(in_bag))).T

        # One stratum, since the class shares would vary in a new table too.
        strata, seed = 0 * tested, self.seed
        plan = Draws.of(strata, [len(tested)], replace=True, seed=seed, groups=units, purpose=Purpose.SEARCH)
        first = 0 if self.n_folds > 1 else number * self.n_replicates
        replicates = bootstrap_replicates(
            plan, range(first, first + self.n_replicates), pooled._row_weights[0], values
        )
        for measure, of_measure in zip(self.deviations, replicates.T, strict=True):
            self.deviations[measure][number] = of_measure - measure(pooled)

    def variation(self, measure: Measure) -> SamplingVariation | None:
        """None for a measure of the networks themselves, which no bootstrap of the rows can move."""
        if measure not in self.deviations:
            return None
        dataset, decision, bounds = self.dataset, self.dataset.outcome.decision, measure.bounds
        if decision and measure == COST and dataset.row_costs is None:
            bounds = float(decision.costs.min()), float(decision.costs.max())
        n_units = len(np.unique(unit_numbers(dataset.rows)[self.ever_tested]))
        # A round that tests a share of the units varies more, by that share, than all rounds together.
        shares = self.n_tested / max(n_units, 1)
        bessel = self.n_tested / np.maximum(self.n_tested - 1, 1)
        return SamplingVariation(
            deviations=self.deviations[measure] * np.sqrt(shares * bessel)[:, None],
            shares_replicates=self.n_folds > 1,
            n_units=n_units,
            n_trials=self._n_trials(measure, bounds) * effective_share(dataset.weights[self.ever_tested]),
            bounds=bounds,
            partial=bool((shares < 1).any()),
        )

    def _n_trials(self, measure: Measure, bounds: tuple[float, float]) -> float:
        """The n for which one more row, or group, can move the measure by 1/n of its range."""
        decision, rows = self.dataset.outcome.decision, self.dataset.rows
        # A period is resampled whole, but a mistake still comes a row, or a group, at a time.
        units = unit_numbers(replace(rows, times=None))[self.ever_tested]
        n_units = len(np.unique(units))
        if measure.additive or not decision or not self.confusion.any():
            return n_units
        if measure.confusion_only and decision.is_binary:
            table = self.confusion * n_units / self.confusion.sum()
            with_one_more = table + np.eye(4).reshape(4, 2, 2)
            values = measure.from_confusion(
                np.array([table, *with_one_more]), decision.positive, decision.costs
            )
            largest = np.nan_to_num(np.abs(values[1:] - values[0])).max()
            return min(n_units, (bounds[1] - bounds[0]) / largest) if largest else n_units
        # A row of the rarest class that the fit knows nothing of is ranked wrongly half the time.
        targets = rows.outcome.strata(rows.targets)[self.ever_tested]
        rarest = min(len(np.unique(units[targets == number])) for number in range(decision.n_classes))
        return min(n_units, max(1, rarest) * decision.n_classes)
