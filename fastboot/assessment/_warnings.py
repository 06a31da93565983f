"""The cases in which an estimate is known to mislead."""

from collections.abc import Iterator, Sequence

from fastboot._checks import listing
from fastboot._inference import few_periods_warnings
from fastboot.assessment._estimates import SchemeScores
from fastboot.assessment._results import Estimate
from fastboot.assessment._setup import BUDGET, Setup
from fastboot.measures import Measure
from fastboot.resampling import unit_count


def _optimism_remains(measure: Measure, result: Estimate) -> bool:
    if "optimism" not in result.methods or result.interval is None or measure.target is not None:
        return False
    return bool(measure.merit_of(result.methods["optimism"]) > measure.merit_of(result.interval).max())


def estimate_warnings(
    setup: Setup, results: Sequence[Estimate], schemes: Sequence[SchemeScores]
) -> Iterator[str]:
    """The text of each `EstimateWarning`."""
    yield from few_periods_warnings(setup.dataset.rows)
    pairs = zip(setup.measures, results, strict=True)
    if optimistic := [measure.name for measure, result in pairs if _optimism_remains(measure, result)]:
        yield (
            f"the optimism-corrected {', '.join(optimistic)} lies beyond the interval: "
            "that method stays optimistic for a learner that overfits, so do not report it"
        )
    for result in results:
        # .632 and .632+ repeat the count of the estimate that they are made from.
        counts = [f"{n} for {method}" for method, n in result.n_undefined.items() if n and method[0] != "."]
        if counts:
            yield f"{result.measure} is undefined on some resamples, which are left out: {', '.join(counts)}"
    for scheme in schemes:
        if scheme.out_of_bag and (n_never := (scheme.held_out.n_held_out == 0).sum()):
            yield f"{n_never} of {setup.dataset.n_rows} rows were never held out, so out_of_bag omits them"
    if schemes[0].kind == BUDGET and setup.population is None:
        yield (
            "this scheme's held-out rows are no fair sample, and 'simple' scores rows that were trained on. If the "
            "rows are a whole population, pass population=(X, y); if not, put the mix or size in the Learner"
        )
    yield from leave_one_out_bias(setup, schemes[0].rounds.n_folds)


def leave_one_out_bias(setup: Setup, n_folds: int) -> Iterator[str]:
    ranked = [measure.name for measure in setup.measures if "ranking" in measure.needs]
    rows = setup.dataset.rows
    n_cases = unit_count(rows) if rows.as_given.groups is None else rows.n_rows
    if ranked and rows.outcome.decision and n_folds in (n_cases, rows.n_rows):
        yield (
            f"leave-one-out ranks the scores of different fits against each other, which biases {listing(ranked)} "
            "downwards, badly for a weak learner; use KFold(stratify=True)"
        )
