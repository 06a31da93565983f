"""From one learner's fits on one plan to every estimate that the plan supports."""

from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles
from fastboot._inference import HeldOut, Jackknifed, Scoring, defined_mean
from fastboot._training import Fitted
from fastboot.assessment._bootstrap import OutOfBag, bootstrap_figures
from fastboot.assessment._rounds import Rounds
from fastboot.assessment._setup import AUC, BOOTSTRAP, BUDGET, Setup
from fastboot.measures import Measure
from fastboot.resampling import VALIDATION, Plan, ThreeParts


@dataclass(frozen=True, eq=False)
class Tally:
    """The totals of one learner's answers on one plan. `scores[measure][rows]` is (n_resamples,)."""

    kind: str
    rounds: Rounds
    held_out: HeldOut
    out_of_bag: OutOfBag | None
    scores: dict[Measure, dict[str, Doubles]]

    def figures(self, measure: Measure, apparent: float, chance: float) -> dict[str, Jackknifed]:
        scores = self.scores[measure]
        figures: dict[str, Jackknifed] = {
            rows: Jackknifed.mean_of(scores[rows]) for rows in ("population", "validation") if rows in scores
        }
        if self.out_of_bag is None:
            return figures | {self.kind: self.rounds.figure(measure)}
        figures |= bootstrap_figures(measure, apparent, chance, scores, self.out_of_bag)
        if self.kind == BOOTSTRAP:
            return figures
        # Away from the ordinary bootstrap, 0.632 and the optimism lose their basis. A score of the held-out
        # rows is kept where their unnatural mix can be undone, or does not matter.
        fair = (
            self.out_of_bag.averages_by_row(measure)
            or measure == AUC
            or not self.rounds.dataset.task.n_classes
        )
        kept = ("simple", "population", "out_of_bag") if fair else ("simple", "population")
        return {method: figures[method] for method in kept if method in figures}


def held_out_score(setup: Setup, fitted: Fitted, plan: Plan) -> float:
    """The first measure as cross-validation estimates it, without the work of an interval."""
    rounds = Rounds(setup, plan, fitted.rule.probabilistic, redraws=False)
    for answers in Scoring(setup.dataset, fitted, plan, setup.execution, {"held_out": rounds.by_fold}):
        rounds.add(answers)
    return defined_mean(rounds.scores[setup.measures[0]])


def tally(setup: Setup, fitted: Fitted, plan: Plan, kind: str, with_population: bool) -> Tally:
    """Score every fit. Sums run in resample order, so the number of threads cannot change a bit."""
    measures = setup.measures
    rounds, held_out = Rounds(setup, plan, fitted.rule.probabilistic), HeldOut(setup.dataset, fitted)
    sums = OutOfBag(setup, plan.n_resamples, kind == BUDGET) if kind in (BOOTSTRAP, BUDGET) else None
    wanted = {"held_out": tuple(rounds.by_fold)}
    if sums:
        wanted |= {"all": measures, "drawn": measures}
    if isinstance(plan, ThreeParts) and VALIDATION in plan.pattern:
        wanted["validation"] = measures
    if with_population:
        wanted["population"] = measures

    scores = {
        measure: {name: np.empty(plan.n_resamples) for name in wanted if measure in wanted[name]}
        for measure in measures
    }
    with_losses = tuple(sums.losses) if sums else ()
    for answers in Scoring(
        setup.dataset, fitted, plan, setup.execution, wanted, with_losses, setup.population
    ):
        rounds.add(answers)
        held_out.add(answers)
        if sums:
            sums.add(answers)
        for measure, of_measure in scores.items():
            for name, values in of_measure.items():
                values[answers.number] = answers.values[name, measure]
    return Tally(kind, rounds, held_out, sums, scores)
