"""From one learner's fits to every estimate that the schemes support, and to the one that is recommended."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Dataset
from fastboot._inference import HeldOut, Jackknifed, Scoring, Uncertainty, defined_mean, null_model_score
from fastboot._parallel import Execution
from fastboot._training import Fitted
from fastboot.assessment._out_of_bag import OutOfBag
from fastboot.assessment._results import METHODS, Estimate
from fastboot.assessment._rounds import BootstrappedRounds, Rounds
from fastboot.assessment._setup import AUC, BOOTSTRAP, BUDGET, CV, Setup
from fastboot.measures import Measure, Predictions
from fastboot.resampling import VALIDATION, HoldOutParts, Plan

# The methods to recommend, in order. Any other kind of scheme has one method, of its own name.
_PREFERENCES = {BUDGET: ("population", "out_of_bag", "simple"), BOOTSTRAP: (".632+", "out_of_bag")}


class SchemeScores:
    """One learner's fits on one plan, scored in resample order, so that the number of threads cannot change a bit.

    `scores[measure][rows]` is (n_resamples,), for each set of rows that `Scoring` was asked for.
    """

    def __init__(self, setup: Setup, fitted: Fitted, plan: Plan, kind: str, with_population: bool) -> None:
        self.kind, self.held_out = kind, HeldOut(setup.dataset, fitted)
        self.rounds = BootstrappedRounds(setup, plan, fitted.rule.probabilistic)
        self.out_of_bag = None
        wanted = {"held_out": tuple(self.rounds.by_fold)}
        if kind in (BOOTSTRAP, BUDGET):
            self.out_of_bag = OutOfBag(setup, plan.n_resamples, restore_mix=kind == BUDGET)
            wanted |= {"all": setup.measures, "drawn": setup.measures}
        if isinstance(plan, HoldOutParts) and VALIDATION in plan.pattern:
            wanted["validation"] = setup.measures
        if with_population and setup.population is not None:
            wanted["population"] = setup.measures

        self.scores: dict[Measure, dict[str, Doubles]] = defaultdict(dict)
        for rows, measures in wanted.items():
            for measure in measures:
                self.scores[measure][rows] = np.empty(plan.n_resamples)
        losses = tuple(self.out_of_bag.losses) if self.out_of_bag else ()
        for fit in Scoring(setup.dataset, fitted, plan, setup.execution, wanted, losses, setup.population):
            self.rounds.add(fit)
            self.held_out.add(fit)
            if self.out_of_bag:
                self.out_of_bag.add(fit)
            for (rows, measure), value in fit.values.items():
                self.scores[measure][rows][fit.number] = value

    def by_method(self, measure: Measure, apparent: float, chance: float) -> dict[str, Jackknifed]:
        """Every estimate of the measure that this scheme supports."""
        scores, rounds = self.scores[measure], self.rounds
        methods = {
            rows: Jackknifed.mean_of(scores[rows]) for rows in scores.keys() & {"population", "validation"}
        }
        if self.out_of_bag is None:
            methods[self.kind] = Jackknifed.mean_of(rounds.scores[measure], rounds.n_undefined[measure])
            return methods
        bootstrap = self.out_of_bag.by_method(measure, apparent, chance, scores)
        if self.kind == BOOTSTRAP:
            return methods | bootstrap
        # Away from the ordinary bootstrap, 0.632 and the optimism lose their basis. A score of the held-out
        # rows is kept where their unnatural mix can be undone, or does not matter.
        methods["simple"] = bootstrap["simple"]
        if (
            self.out_of_bag.averages_by_row(measure)
            or measure == AUC
            or not rounds.dataset.outcome.is_categorical
        ):
            methods["out_of_bag"] = bootstrap["out_of_bag"]
        return methods


def _recommended(kind: str, methods: dict[str, Jackknifed]) -> str:
    """The first method that has a value. The fit to all rows can lack one, as precision does if it flags nothing."""
    *preferred, fallback = _PREFERENCES.get(kind, (kind,))
    return next(
        (name for name in preferred if name in methods and not math.isnan(methods[name].value)), fallback
    )


def estimate(measure: Measure, on_all_rows: Predictions, schemes: Sequence[SchemeScores]) -> Estimate:
    """The first of the `schemes` gives the recommended estimate and its interval."""
    apparent, chance = float(measure(on_all_rows)[0]), float(measure.chance(on_all_rows)[0])
    methods = {"apparent": Jackknifed(apparent, np.zeros(2))}
    for scheme in schemes:
        methods |= scheme.by_method(measure, apparent, chance)
    methods = {name: methods[name] for name in METHODS if name in methods}
    first = schemes[0]
    method = _recommended(first.kind, methods)
    value = methods[method].value
    # .632+ is optimistic for a learner that memorises, and out-of-bag pessimistic for any: the interval spans both.
    centres = (methods[method], methods["out_of_bag"]) if first.kind == BOOTSTRAP else (methods[method],)
    variation = None if first.kind == BUDGET else first.rounds.variation(measure)
    if variation:
        uncertainty = variation.uncertainty(centres)
    elif method == "population":
        uncertainty = Uncertainty(
            reason="the whole population was scored, which leaves only Monte Carlo error"
        )
    elif first.kind == BUDGET:
        uncertainty = Uncertainty(reason="this scheme's held-out rows are no fair sample of new rows")
    else:
        uncertainty = Uncertainty(reason="the measure reads the networks themselves, not their predictions")
    out_of_bag = next((scheme.out_of_bag for scheme in schemes if scheme.kind == BOOTSTRAP), None)
    return Estimate(
        measure=measure.name,
        estimate=value,
        **uncertainty._asdict(),
        method=method,
        chance=chance,
        constant=null_model_score(measure, on_all_rows, first.held_out.dataset.outcome),
        methods={name: result.value for name, result in methods.items()},
        monte_carlo_errors={name: result.monte_carlo_error for name, result in methods.items()},
        n_undefined={name: result.n_undefined for name, result in methods.items()},
        delta_error=out_of_bag.delta_error(measure) if out_of_bag else None,
        scores=first.rounds.scores[measure],
        _centres=centres,
        _variation=variation,
        _merit=-math.inf if math.isnan(value) else float(measure.merit_of(value)),
    )


def held_out_estimate(setup: Setup, on_all_rows: Predictions, fitted: Fitted, plan: Plan) -> Estimate:
    """The first measure from the out-of-fold predictions alone, whatever the scheme."""
    return estimate(setup.measures[0], on_all_rows, [SchemeScores(setup, fitted, plan, CV, False)])


def held_out_score(
    dataset: Dataset, measure: Measure, fitted: Fitted, plan: Plan, execution: Execution
) -> float:
    """The value of `held_out_estimate`, without the work of an interval."""
    rounds = Rounds(dataset, [measure], plan, fitted.rule.probabilistic)
    for fit in Scoring(dataset, fitted, plan, execution, {"held_out": rounds.by_fold}):
        rounds.add(fit)
    return defined_mean(rounds.scores[measure])
