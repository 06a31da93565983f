"""Scores of rounds. A round tests no row twice: it is one repeat of k folds, or else a single resample."""

from dataclasses import replace
from functools import cache

import numpy as np

from fastboot._arrays import Doubles
from fastboot._codes import Purpose
from fastboot._inference import (
    FitPredictions,
    Jackknifed,
    SamplingVariation,
    bootstrap_replicates,
    defined_mean,
    effective_share,
)
from fastboot.assessment._setup import AUC, COST, Setup
from fastboot.measures import Measure, Predictions, Rule
from fastboot.resampling import Draws, Plan, unit_numbers

# (first rounds, redraws of each), which settle an interval's width to within about 3%. Repeats of k folds
# test the same rows, so they meet the same redraws; single resamples each have their own.
_FOLD_REDRAWS, _SINGLE_REDRAWS = (5, 500), (50, 20)
# The fewest rows, over all repeats, that a row must meet in its folds for AUC to be taken within them.
_FEWEST_MET = 10


class Rounds:
    """Joins the held-out answers of each round's folds, scores them, and sees how a redraw of the rows moves that.

    scores: for each measure, (n_rounds,).
    n_undefined: for each measure, the resamples that gave it nothing.
    """

    def __init__(self, setup: Setup, plan: Plan, probabilistic: bool, redraws: bool = True) -> None:
        self.setup, self.n_folds, self.redraws = setup, plan.n_folds, redraws
        dataset = self.dataset = setup.dataset
        self.rule = Rule.plain(dataset.task, probabilistic)
        self.n_rounds = plan.n_resamples // plan.n_folds
        self.scores = {measure: np.full(self.n_rounds, np.nan) for measure in setup.measures}
        self.n_undefined = dict.fromkeys(setup.measures, 0)
        most, each = _FOLD_REDRAWS if self.n_folds > 1 else _SINGLE_REDRAWS
        n_redrawn = min(self.n_rounds, most)
        self.shape = (n_redrawn, each if self.n_folds > 1 else each * most // n_redrawn)
        self.moves = {m: np.full(self.shape, np.nan) for m in setup.measures if "networks" not in m.needs}
        self.n_tested = np.zeros(n_redrawn)
        self.tested, self.ever_tested = np.zeros((2, dataset.n_rows), dtype=bool)
        self.outputs = np.zeros((1, dataset.n_rows, dataset.task.n_outputs))
        self.decisions = np.zeros((1, dataset.n_rows), dtype=np.int32)
        self.table = np.zeros((dataset.task.n_classes,) * 2)
        self.folds: list[tuple[dict[Measure, float], float, bool]] = []
        self.by_fold = self._measures_by_fold()

    def _measures_by_fold(self) -> list[Measure]:
        if self.n_folds == 1:
            return list(self.setup.measures)
        # Scores of different fits do not rank alike, so joining them biases AUC downwards. Within a fold
        # it is unbiased, unless groups make many of the pairs those of one subject.
        n_met = self.dataset.n_rows / self.n_folds * self.n_rounds
        pairs = self.dataset.rows.as_given.groups is None and n_met >= _FEWEST_MET
        singles = {single for measure in self.setup.measures for single in measure._singles()}
        return [single for single in singles if "networks" in single.needs or (pairs and single == AUC)]

    def add(self, answers: FitPredictions) -> None:
        number, fold = divmod(answers.number, self.n_folds)
        rows = answers.rows
        self.tested[rows], self.outputs[0, rows], self.decisions[0, rows] = (
            True,
            answers.outputs,
            answers.decisions,
        )
        targets, weights = self.dataset.targets[rows], self.dataset.weights[rows]
        n_pairs = (
            np.bincount(targets, weights, 2).prod() if self.dataset.task.n_classes == 2 else weights.sum()
        )
        values = {measure: answers.values["held_out", measure] for measure in self.by_fold}
        self.folds.append((values, float(n_pairs), answers.failed))
        if fold == self.n_folds - 1:
            self._score(number)
            if self.redraws and number < len(self.n_tested) and self.tested.any():
                self._redraw(number)
            self.ever_tested |= self.tested
            self.tested[:], self.folds = False, []

    def _joined(self) -> Predictions:
        dataset, rows = self.dataset, np.flatnonzero(self.tested)
        outputs, decisions = self.outputs[:, rows], self.decisions.take(rows, axis=1)
        return self.rule.predictions(
            dataset.targets[rows], outputs, dataset.weights[rows], dataset.costs_of(rows), decisions=decisions
        )

    def _score(self, number: int) -> None:
        single_score = cache(self._single_score)
        for measure, scores in self.scores.items():
            if self.n_folds == 1:
                scores[number], n_undefined = self.folds[0][0][measure], 0
            else:
                scores[number] = measure._value(lambda single: np.array([single_score(single)[0]]))[0]
                n_undefined = max(single_score(single)[1] for single in measure._singles())
            self.n_undefined[measure] += self.n_folds if np.isnan(scores[number]) else n_undefined

    def _single_score(self, single: Measure) -> tuple[float, int]:
        """The round's value of a measure that has no parts, and the number of folds that gave it nothing."""
        if single in self.by_fold:
            values = np.array([scores[single] for scores, _, _ in self.folds])
            defined = ~np.isnan(values)
            if single != AUC:
                return defined_mean(values), int((~defined).sum())
            # With many classes, one rare class would void most folds for all the others.
            if defined.any() if self.dataset.task.n_classes == 2 else defined.all():
                pairs = np.array([n_pairs for _, n_pairs, _ in self.folds])
                return float(np.average(values[defined], weights=pairs[defined])), int((~defined).sum())
        value = float(single(self._joined())[0]) if self.tested.any() else np.nan
        return value, sum(failed for _, _, failed in self.folds)

    def _redraw(self, number: int) -> None:
        """Redraw the rows (or groups) with no regard to class, as a new table would, and keep the fits."""
        tested, units = np.unique(unit_numbers(self.dataset.rows)[self.tested], return_inverse=True)
        self.n_tested[number], joined = len(tested), self._joined()
        if joined.n_classes:
            self.table += joined.confusion[0]

        def values(weights: Doubles, _: Doubles) -> Doubles:
            redrawn = joined.replace(weights=weights)
            return np.reshape([measure(redrawn) for measure in self.moves], (-1, len(weights))).T

        n_draws, seed = self.shape[1], self.setup.seed
        plan = Draws.of(
            0 * tested, [len(tested)], replace=True, seed=seed, groups=units, purpose=Purpose.SEARCH
        )
        first = 0 if self.n_folds > 1 else number * n_draws
        found = bootstrap_replicates(plan, range(first, first + n_draws), joined._weights[0], values)
        for (measure, moves), redrawn in zip(self.moves.items(), found.T, strict=True):
            moves[number] = redrawn - measure(joined)

    def figure(self, measure: Measure) -> Jackknifed:
        return Jackknifed.mean_of(self.scores[measure], self.n_undefined[measure])

    def noise(self, measure: Measure) -> SamplingVariation | None:
        """None for a measure of the networks themselves, which no redraw of the rows can show."""
        if measure not in self.moves:
            return None
        units = unit_numbers(self.dataset.rows)[self.ever_tested]
        n_units = len(np.unique(units))
        # A round that tests a share of the units varies more, by that share, than all rounds together.
        shares = self.n_tested / max(n_units, 1)
        bessel = self.n_tested / np.maximum(self.n_tested - 1, 1)
        bounds = self._bounds(measure)
        return SamplingVariation(
            deviations=self.moves[measure] * np.sqrt(shares * bessel)[:, None],
            shares_replicates=self.n_folds > 1,
            n_units=n_units,
            n_trials=self._n_trials(measure, bounds)
            * effective_share(self.dataset.weights[self.ever_tested]),
            bounds=bounds,
            partial=bool((shares < 1).any()),
        )

    def _bounds(self, measure: Measure) -> tuple[float, float]:
        if self.dataset.row_costs is not None:
            return measure.bounds
        costs = self.dataset.task.costs
        return (float(costs.min()), float(costs.max())) if measure == COST else measure.bounds

    def _n_trials(self, measure: Measure, bounds: tuple[float, float]) -> float:
        """The n for which one more row, or group, can move the measure by 1/n of its range."""
        task, rows = self.dataset.task, self.dataset.rows
        # A period is redrawn whole, but a surprise still comes a row, or a group, at a time.
        units = unit_numbers(replace(rows, times=None))[self.ever_tested]
        n_units = len(np.unique(units))
        if measure.additive or not task.n_classes or not self.table.any():
            return n_units
        if measure.confusion_only and task.n_classes == 2:
            table = self.table * n_units / self.table.sum()
            tables = np.array([table, *(table + np.eye(4).reshape(4, 2, 2))])
            values = measure.from_confusion(tables, task.positive, task.costs)
            largest = np.nan_to_num(np.abs(values[1:] - values[0])).max()
            return min(n_units, (bounds[1] - bounds[0]) / largest) if largest else n_units
        # A row of the rarest class that the fit knows nothing of is ranked wrongly half the time.
        targets = self.dataset.targets[self.ever_tested]
        rarest = min(len(np.unique(units[targets == number])) for number in range(task.n_classes))
        return min(n_units, max(1, rarest) * task.n_classes)
