"""Step 7, score: the final model, the score to expect of it on new rows, and the result that holds them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fastboot._data import Dataset, ErrorSummary, RowDigest, summarise, summarise_scores, with_thinner_tails
from fastboot._inference import (
    HeldOut,
    few_periods_warnings,
    null_predictions,
    score_interval,
    warn_of_estimates,
)
from fastboot._model import Model
from fastboot._parallel import Execution
from fastboot._storage import Provenance
from fastboot._text import Interval
from fastboot._training import Blend, unfilled_budget
from fastboot.explanation import Drivers
from fastboot.measures import Measure, Predictions
from fastboot.tuning._averaging import gain_from_averaging
from fastboot.tuning._candidate_table import candidate_table, model_fields
from fastboot.tuning._candidates import CandidateModel
from fastboot.tuning._classes.advice import rare_class_warnings, tied_proportions
from fastboot.tuning._classes.mixes import MixSweep
from fastboot.tuning._classes.rules import unused_cost_warnings
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._evidence import Evidence, headline_measures
from fastboot.tuning._refit import final_fits
from fastboot.tuning._request import TuneRequest, unconstrained
from fastboot.tuning._result import Tuned, held_out_levels
from fastboot.tuning._search import Trial
from fastboot.tuning._selection import Selection, replicate_plan
from fastboot.tuning._verdict import findings

# Past this ratio of the predictions' top decile to their bottom one, fits to log(y) had less relative error.
_WIDE_SPAN = 10
# The rows that show how the whole model's scores differ from the held-out ones.
_MOST_RESCORED = 2000


def score(
    request: TuneRequest,
    compared: CrossValidation,
    selection: Selection,
    trials: Sequence[Trial],
    sweep: MixSweep | None,
    warnings: tuple[str, ...],
    execution: Execution,
) -> Tuned:
    """The candidates were `compared` on all rows or on a subsample. The `warnings` have been given already."""
    dataset, measure, decision = request.dataset, request.measure, request.dataset.outcome.decision
    fits, winner, cv = final_fits(request, compared, selection.winner, execution)
    estimate, interval = _corrected_score(selection, winner, cv, request.gains_by_averaging)
    provenance = _provenance(dataset, winner.held_out, measure.name, estimate, interval)
    aim = winner.model.recipe.family.trained_for
    provenance = provenance._replace(
        has_prevalence=request.prevalence is not None, trained_for=aim.name if aim else None
    )
    provenance = _with_scores_of(fits, provenance, dataset, winner.held_out)
    model = Model(fits, dataset.coding, winner.rule, cv.seed, execution.n_threads, provenance)
    warnings += warn_of_estimates(_warnings(request, compared, winner))

    table = candidate_table(request, compared.shares, sweep, selection)
    of_mixes = table = tuple(replace(row, **model_fields(winner)) if row.chosen else row for row in table)
    if selection.of_sweep:
        in_sweep = candidate_table(request, compared.shares, sweep, selection.of_sweep)
        of_mixes = tuple(row for row in in_sweep if row.family == "small")
    verdict = tuple(findings(request, selection, winner.rule, table, of_mixes))
    # Without the view of the networks, which would keep the whole table alive.
    predictions, (held_out, spread) = winner.predictions.replace(networks=None), winner.held_out.reported()
    held_out = held_out.copy()
    held_out[winner.held_out.n_held_out == 0] = np.nan
    replicates = replicate_plan(dataset.rows, cv.seed, request.prevalence is not None)
    comparators = _comparators(selection, winner)
    return Tuned(
        model=model,
        measure=measure.name,
        estimate=estimate,
        interval=interval,
        parts={part.name: float(part(winner.predictions)[0]) for part in measure.parts},
        verdict=" ".join(verdict),
        resample=winner.kind == "mix",
        candidates=table,
        tied_proportions=tied_proportions(of_mixes, measure, decision) if decision and sweep else None,
        optimum=sweep.optimum if sweep else None,
        optimum_bounds=sweep.optimum_bounds if sweep else None,
        search=tuple(trials),
        n_rows=dataset.n_rows,
        n_copies=dataset.rows.n_copies,
        n_compared=compared.dataset.n_rows,
        left_out=dict(dataset.left_out),
        n_resamples=compared.plan.n_resamples,
        classes=dataset.outcome.rows_by_class(dataset.targets),
        positive=decision.positive_label if decision else None,
        prevalence=decision.by_label(request.prevalence)
        if decision and request.prevalence is not None
        else None,
        seed=cv.seed,
        instruction_sets=execution.instruction_sets,
        releases=execution.releases,
        warnings=warnings,
        held_out=held_out,
        monotone=request.monotone,
        weighted=dataset.is_weighted,
        by_time=dataset.rows.times is not None,
        _findings=verdict,
        _predictions=predictions,
        _evidence=Evidence(
            dataset.rows,
            predictions,
            winner.rule,
            replicates,
            measure,
            estimate,
            interval,
            comparators,
            request.compares_mixes,
        ),
        _drivers=Drivers.of(model, dataset),
        _by_level=held_out_levels(predictions, dataset),
        _spread=spread,
    )


def _corrected_score(
    selection: Selection, winner: CandidateModel, cv: CrossValidation, is_smooth: bool
) -> tuple[float, Interval | None]:
    """`winner` is the selection's, or the same trained again on all rows. `cv` is what judged it.

    The gain from averaging is allowed for only if the measure `is_smooth`.
    """
    correction = selection.values[selection.chosen] + selection.correction - selection.winner.value
    averaging = gain_from_averaging(winner, cv) if winner.model.members and is_smooth else 0
    # The choice and the error rest on the compared rows, and both fade as the other rows join them.
    fraction = selection.winner.held_out.dataset.n_rows / cv.dataset.n_rows
    estimate = float(np.clip(winner.value + averaging + fraction * correction, *winner.measure.bounds))
    error, measure = float(selection.errors[selection.chosen] * fraction**0.5), unconstrained(winner.measure)
    return estimate, score_interval(measure, winner.predictions, cv.dataset.rows, estimate, error)


def _provenance(
    dataset: Dataset, held_out: HeldOut, measure: str, estimate: float, interval: Interval | None
) -> Provenance:
    """What the model's file keeps of its training."""
    scores, weights, outcome = held_out.scores, held_out.weights, dataset.outcome
    defined = (estimate, interval) if np.isfinite([estimate, *(interval or ())]).all() else (None, None)
    return Provenance(summarise(dataset), measure, *defined)._replace(
        score_summary=summarise_scores(scores, weights, outcome),
        errors=ErrorSummary.of(dataset, held_out.reported()[0], weights)
        if outcome.has_prediction_intervals
        else None,
        digest=RowDigest.of(dataset),
    )


def _with_scores_of(fits: Blend, provenance: Provenance, dataset: Dataset, held_out: HeldOut) -> Provenance:
    """Estimators are too slow to be asked again."""
    if fits.is_black_box or provenance.score_summary is None:
        return provenance
    rows = np.flatnonzero(held_out.weights)
    rows = rows[:: 1 + len(rows) // _MOST_RESCORED]
    held, own = map(
        dataset.outcome.headline, (held_out.scores[rows], fits.average(dataset.features.take(rows)))
    )
    return provenance._replace(
        score_summary=with_thinner_tails(provenance.score_summary, held, own, held_out.weights[rows])
    )


def _comparators(selection: Selection, winner: CandidateModel) -> dict[str, dict[str, float]]:
    """The headline measures of what a reader holds the winner against. A linear winner is not held against itself."""
    outcome, found = winner.held_out.dataset.outcome, {}
    tuned_for, *others = headline_measures(winner.measure, outcome, winner.predictions.probabilistic)
    for candidate, value in zip(selection.candidates, selection.values.tolist(), strict=True):
        references = [selection.winner.predictions, winner.predictions]
        if candidate.kind == "linear" and "linear" not in (winner.kind, winner.model.family):
            predictions = candidate.predictions
        elif candidate.kind == "constant":
            references = [null_predictions(each, outcome) for each in references]
            predictions = references[0]
        else:
            continue
        values = [value, *(each(predictions)[0] for each in others)]
        found[candidate.kind] = {
            each.name: float(score if winner is selection.winner else _carried_over(score, each, *references))
            for each, score in zip((tuned_for, *others), values, strict=True)
        }
    return found


def _carried_over(value: float, measure: Measure, on_sample: Predictions, on_all: Predictions) -> float:
    """A subsample may be easier than the table. So a score on it moves as far as that of a model judged on both."""
    return float(np.clip(value + np.nan_to_num(measure(on_all) - measure(on_sample))[0], *measure.bounds))


def _warnings(request: TuneRequest, compared: CrossValidation, winner: CandidateModel) -> Iterator[str]:
    """Of whatever makes the score rough, and of settings that the winner does not honour."""
    dataset, measure, decision = request.dataset, request.measure, request.dataset.outcome.decision
    if compared.dataset is not dataset:
        yield (
            f"the candidates were compared on a subsample of {compared.dataset.n_rows:,} of the {dataset.n_rows:,} "
            "rows; the model and its score come from all rows"
        )
    elif dataset.rows.times is None and (n_unjudged := np.count_nonzero(winner.held_out.n_held_out == 0)):
        yield f"{n_unjudged:,} of {dataset.n_rows:,} rows were never held out, and are in no score"
    yield from few_periods_warnings(dataset.rows)
    if decision and dataset.outcome.is_categorical:
        yield from rare_class_warnings(winner.held_out, dataset.rows, decision)
    if measure._relative_errors and dataset.outcome.link == "identity" and dataset.outcome.bounds[0] == 0:
        low, high = 1 + np.quantile(winner.held_out.scores[winner.held_out.weights > 0], [0.1, 0.9])
        if high > _WIDE_SPAN * low:
            yield (
                "the predictions span orders of magnitude, and training by squared error neglects the small ones; "
                f"task='amount' trains on a log link, and may have a far better {measure.name}"
            )
    if winner.penalty:
        yield f"no candidate meets the constraints of {measure.name!r}; the score is penalised"
    elif unconstrained(measure) is not measure and winner.rule.name == "tuned":
        yield "the threshold just meets the constraints on these rows, so on new ones it may just miss"
    if decision and not measure._reads_costs:
        yield from unused_cost_warnings(request.decision, measure, winner.model.recipe)
    yield from unfilled_budget(request.mix, compared.dataset, compared.plan)
