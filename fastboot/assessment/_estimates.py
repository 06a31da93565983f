"""Choosing the estimate to recommend, and saying what may mislead."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fastboot._checks import listing
from fastboot._inference import Jackknifed, Uncertainty, few_periods_warnings, null_model_score
from fastboot._training import Fitted
from fastboot.assessment._methods import Tally, tally
from fastboot.assessment._results import METHODS, Estimate
from fastboot.assessment._setup import BOOTSTRAP, BUDGET, CV, Setup
from fastboot.measures import Measure, Predictions
from fastboot.resampling import Plan, unit_count


def _recommended(kind: str, figures: dict[str, Jackknifed]) -> str:
    if kind == BUDGET:
        usable = (
            m for m in ("population", "out_of_bag") if m in figures and not math.isnan(figures[m].value)
        )
        return next(usable, "simple")
    if kind == BOOTSTRAP:
        # The fit to all rows can lack a value, such as the precision when it flags nothing.
        return "out_of_bag" if math.isnan(figures[".632+"].value) else ".632+"
    return kind


def estimate(measure: Measure, on_all_rows: Predictions, tallies: Sequence[Tally]) -> Estimate:
    """The first of the `tallies` gives the recommended estimate and its interval."""
    apparent, chance = float(measure(on_all_rows)[0]), float(measure.chance(on_all_rows)[0])
    found = {"apparent": Jackknifed(apparent, np.zeros(2))}
    for one in tallies:
        found |= one.figures(measure, apparent, chance)
    figures = {method: found[method] for method in METHODS if method in found}
    first = tallies[0]
    method = _recommended(first.kind, figures)
    noise = None if first.kind == BUDGET else first.rounds.noise(measure)
    # .632+ flatters a learner that memorises, and out of bag is hard on any, so the interval spans both.
    centres = (figures[method], figures["out_of_bag"]) if first.kind == BOOTSTRAP else (figures[method],)
    if noise:
        sure = noise.uncertainty(centres)
    elif method == "population":
        sure = Uncertainty(reason="the whole population was scored, which leaves only Monte Carlo error")
    elif first.kind == BUDGET:
        sure = Uncertainty(reason="this scheme's held-out rows are no fair sample of new rows")
    else:
        sure = Uncertainty(reason="the measure reads the networks themselves, not their answers on rows")
    bagged = next((one.out_of_bag for one in tallies if one.kind == BOOTSTRAP), None)
    return Estimate(
        measure=measure.name,
        estimate=figures[method].value,
        interval=sure.interval,
        reason=sure.reason,
        method=method,
        standard_error=sure.standard_error,
        chance=chance,
        constant=null_model_score(measure, on_all_rows),
        methods={name: figure.value for name, figure in figures.items()},
        monte_carlo_errors={name: figure.monte_carlo_error for name, figure in figures.items()},
        n_undefined={name: figure.n_undefined for name, figure in figures.items()},
        delta_error=bagged.delta_error(measure) if bagged else None,
        scores=first.rounds.scores[measure],
        _centres=centres,
        _variation=noise,
        _merit=-math.inf if math.isnan(value := figures[method].value) else float(measure.merit_of(value)),
    )


def held_out_estimate(setup: Setup, on_all_rows: Predictions, fitted: Fitted, plan: Plan) -> Estimate:
    """The first measure from the held-out rows alone, whatever the scheme."""
    return estimate(setup.measures[0], on_all_rows, [tally(setup, fitted, plan, CV, False)])


def _flatters(measure: Measure, result: Estimate) -> bool:
    if "optimism" not in result.methods or result.interval is None or measure.target is not None:
        return False
    return bool(measure.merit_of(result.methods["optimism"]) > measure.merit_of(result.interval).max())


def cautions(setup: Setup, estimates: Sequence[Estimate], tallies: Sequence[Tally]) -> Iterator[str]:
    """The text of each `EstimateWarning`."""
    yield from few_periods_warnings(setup.dataset.rows)
    pairs = list(zip(setup.measures, estimates, strict=True))
    if flattered := [measure.name for measure, result in pairs if _flatters(measure, result)]:
        yield (
            f"the optimism-corrected {', '.join(flattered)} lies beyond the interval: "
            "that method flatters a learner that overfits, so do not report it"
        )
    for result in estimates:
        # .632 and .632+ repeat the count of the estimate that they are made from.
        counts = [f"{n} for {method}" for method, n in result.n_undefined.items() if n and method[0] != "."]
        if counts:
            yield f"{result.measure} is undefined on some resamples, which are left out: {', '.join(counts)}"
    for one in tallies:
        if one.out_of_bag and (n_rows := np.count_nonzero(one.held_out.times == 0)):
            yield f"{n_rows} of {len(one.held_out.times)} rows were never held out, so out_of_bag omits them"
    if tallies[0].kind == BUDGET and setup.population is None:
        yield (
            "this scheme's held-out rows are no fair sample, and 'simple' scores rows that were trained on. If the "
            "rows are a whole population, pass population=(X, y); if not, put the mix or size in the Learner"
        )
    yield from leave_one_out_bias(setup, tallies[0].rounds.n_folds)


def leave_one_out_bias(setup: Setup, n_folds: int) -> Iterator[str]:
    ranked = [measure.name for measure in setup.measures if "ranking" in measure.needs]
    rows = setup.dataset.rows
    n_cases = unit_count(rows) if rows.as_given.groups is None else rows.n_rows
    if ranked and rows.task.n_classes and n_folds in (n_cases, rows.n_rows):
        yield (
            f"leave-one-out ranks the scores of different fits against each other, which biases {listing(ranked)} "
            "downwards, badly for a weak learner; use KFold(stratify=True)"
        )
