"""What a reader asks of a tuned model, in plain sentences for the terminal, a notebook and the report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fastboot._display import Cells, Passage
from fastboot._inference import INTERVAL_LABEL, ScoredSample, grouped
from fastboot._text import (
    Serious,
    counted,
    expected,
    hidden_units,
    joined,
    number,
    sentence,
    serious_first,
    shortened,
    span,
)
from fastboot.explanation import MOST_COLUMNS_OF_AN_ESTIMATOR, Effect
from fastboot.measures import Measure
from fastboot.tuning._candidate_table import Candidate
from fastboot.tuning._classes.advice import how_to_use
from fastboot.tuning._classes.names import NAME_WIDTH, quoted_positive
from fastboot.tuning._evidence import headline_measures
from fastboot.validation import FEW_EVENTS, describe_calibration

if TYPE_CHECKING:
    from fastboot.tuning._result import Tuned

# By a comparator's kind, its column in the table and its name in a sentence.
_COLUMNS = {"linear": "linear model", "constant": "null model"}
_NAMES = {"constant": "the null model", "linear": "a linear model"}
# What is said of the model, by the comparator's standing.
_AGAINST = {"worse": "clearly better than", "ties": "not clearly better than", "better": "clearly worse than"}
# An effect is called rising if it falls back by less than this fraction of its rise.
_WOBBLE = 0.15
# An effect that acts alone spans at least twice the column's mean move. A flatter one hides interactions or gaps.
_LEAST_SPAN = 1.5


class Summary:
    def __init__(self, tuned: Tuned) -> None:
        outcome = tuned._evidence.rows.outcome
        self.how_good, self.table = " ".join(_how_good(tuned)), _table(tuned)
        self.use = " ".join(how_to_use(tuned, outcome.decision)) if outcome.decision else outcome.words.use
        self.use += tuned._way_to_ratios
        if outcome.is_balanced and tuned._evidence.measure._relative_errors:
            self.use = (
                f"Its predictions are scaled for {tuned.measure}, and so add up to less than the total."
            )
        self.calibration, self.drivers = _calibration(tuned), _drivers(tuned)
        self.cautions = [*_cautions(tuned)]


def summary_passages(tuned: Tuned, other_warnings: Sequence[str] = ()) -> list[Passage]:
    """About fifteen lines. Each warning has been shown already, so only the first minor one is repeated."""
    summary, caution = tuned._summary, tuned._summary.cautions[0]
    every = serious_first([*other_warnings, *tuned.warnings])
    if minor := [text for text in every if not isinstance(text, Serious)]:
        more = f" That is the first of {len(minor)} warnings." if len(minor) > 1 else ""
        caution = f"{sentence(minor[0])}{more} {_no_better_than_null(tuned)}".rstrip()
    made_of = "; ".join(filter(None, [describe_model(tuned), tuned._evidence.rows.outcome.summary]))
    lines = [
        f"Use: {summary.use}",
        f"{tuned._evidence.rows.outcome.words.agreement}: {summary.calibration}",
        f"Drivers: {summary.drivers}",
        f"Caution: {caution}",
        f"Model: {made_of}; scored out-of-fold; seed {tuned.seed}.",
    ]
    return [summary.how_good, summary.table, "\n".join(lines)]


def describe_model(tuned: Tuned) -> str:
    chosen = tuned.chosen
    if tuned.model.family or chosen.hidden is None:
        return tuned.model._made_of("fitted estimator")
    if not chosen.hidden:
        return f"{tuned.model._made_of('linear model')}, decay {chosen.decay:g}"
    return f"{tuned.model._made_of('network')} of {hidden_units(chosen.hidden)}, decay {chosen.decay:g}"


def which_is_better(measure: Measure) -> str:
    better = f"nearer {measure.target:g}" if measure.direction == "target" else measure.direction
    return f"{better} is better"


def _comparators(tuned: Tuned) -> dict[str, Candidate]:
    return {row.kind: row for row in tuned.candidates if row.kind in tuned._evidence.comparators}


def _differs_in_mix(tuned: Tuned, linear: Candidate) -> bool:
    """Whether the mix sets the threshold, and the linear model had another, so that their decisions say little."""
    is_by_mix = tuned.resample and tuned._evidence.measure.uses_decisions and linear.decision == "uncorrected"
    return is_by_mix and linear.proportions != tuned.chosen.proportions


def _how_good(tuned: Tuned) -> Iterator[str]:
    yield expected(tuned, "later" if tuned.by_time else "new")
    comparators = _comparators(tuned)
    standings = {kind: row._standing(tuned._evidence.measure) for kind, row in comparators.items()}
    if is_unfair := "linear" in comparators and _differs_in_mix(tuned, comparators["linear"]):
        del standings["linear"]
    by_verb = grouped((_AGAINST[standings[kind]], _NAMES[kind]) for kind in _NAMES if standings.get(kind))
    clauses = [f"{verb} {(' or ' if 'not' in verb else ' and ').join(of)}" for verb, of in by_verb.items()]
    if clauses:
        yield f"That is {', but '.join(clauses)}."
    if tuned.parts:
        parts = joined(f"{name} is {number(value)}" for name, value in tuned.parts.items())
        yield f"Before the correction for tuning, {parts}."
    if is_unfair:
        yield "The linear model had the table's own mix and threshold, so compare it by AUC."
    if "linear" not in comparators:
        yield "The model is itself linear."
    elif tuned.n_compared < tuned.n_rows:
        yield f"The linear model's gap to it was measured on a sample of {tuned.n_compared:,} rows."


def _table(tuned: Tuned) -> Cells:
    evidence, lines = tuned._evidence, []
    for measure in headline_measures(
        evidence.measure, evidence.rows.outcome, evidence.predictions.probabilistic
    ):
        score = tuned.scores[measure.name]
        others = [number(each[measure.name], like=score.estimate) for each in evidence.comparators.values()]
        name = f"{shortened(measure.name, NAME_WIDTH)} ({which_is_better(measure)})"
        lines.append([name, number(score.estimate), span(score.interval, like=score.estimate), *others])
    comparators = [_COLUMNS[kind] for kind in evidence.comparators]
    return ["measure", "this model", INTERVAL_LABEL, *comparators], lines


def _calibration(tuned: Tuned) -> str:
    predictions, rows = tuned._predictions, tuned._evidence.rows
    judged = np.flatnonzero(predictions._row_weights[0])
    sample = ScoredSample((predictions,), rows.units, rows.outcome).take(judged)
    if rows.outcome.link == "identity":
        return rows.outcome.describe_errors(
            predictions.scores[0, judged], predictions.y[judged], sample.weights
        )
    found = describe_calibration(sample, tuned.scores, tuned.seed)
    return f"{found} They were recalibrated on these rows, so only new ones can confirm that."


def _shape_of_effect(name: str, effect: Effect, move: float) -> tuple[str, str]:
    """What the prediction does as one column changes: a verb, and its object. `move` is its size among the drivers."""
    heights = effect.curves[0, :, 0]
    if not len(heights) or np.ptp(heights) < _LEAST_SPAN * move or effect.n_left_out or effect.cycles:
        return "changes with", name
    if effect.is_category:
        is_missing_highest = effect.missing is not None and effect.missing[0, 0] > heights.max()
        level = "missing" if is_missing_highest else shortened(effect.values[heights.argmax()], NAME_WIDTH)
        return "is highest where", f"{name} is {level}"
    steps = np.diff(heights)
    rise, fall = steps[steps > 0].sum(), -steps[steps < 0].sum()
    if min(rise, fall) < _WOBBLE * max(rise, fall):
        return "rises with" if rise > fall else "falls with", name
    return "both rises and falls with", name


def _drivers(tuned: Tuned) -> str:
    movements, outcome = tuned._drivers.movements, tuned._evidence.rows.outcome
    if not movements.by_column:
        return f"Not worked out for an estimator on over {MOST_COLUMNS_OF_AN_ESTIMATOR} columns; use explain."
    if movements.leading is None:
        return "No column moves its predictions."
    names = {
        name: f"column {name}" if name.isdigit() else shortened(name, NAME_WIDTH) for name in movements.names
    }
    if outcome.n_logits > 1:
        return f"Its predictions move most with {joined(names.values())}."
    subject = outcome.prediction_name
    if decision := outcome.class_decision:
        subject = f"{subject if tuned.model._rule.probabilistic else 'score'} of {quoted_positive(decision)}"
    effects, moves = movements.leading._effects, movements.by_column
    shapes = grouped(_shape_of_effect(shown, effects[name], moves[name]) for name, shown in names.items())
    *others, last = (f"{verb} {joined(columns)}" for verb, columns in shapes.items())
    changes = f"{', '.join(others)}, and {last}" if others else last
    return f"Mainly, the {subject} {changes}."


def _no_better_than_null(tuned: Tuned) -> str:
    """What to make of a model that does not beat the null model; nothing if it does."""
    null = _comparators(tuned).get("constant")
    if not null or null._standing(tuned._evidence.measure) not in ("ties", "better"):
        return ""
    skill, by_chance = tuned._evidence.rows.outcome.skill
    if not (interval := tuned.scores[skill].interval) or interval[0] <= by_chance:
        return "The columns may say nothing of the target, and what drives the model may be chance."
    text = f"It predicts better than chance, but that is no clear gain in {tuned.measure}."
    if tuned.measure in ("error", "accuracy"):
        text += " If one mistake costs more than another, give the costs."
    return text


def _cautions(tuned: Tuned) -> Iterator[str]:
    """Those beside the warnings, the most serious first. There is always one."""
    if caution := _no_better_than_null(tuned):
        yield caution
    if tuned.n_copies:
        yield f"Of the {tuned.n_rows:,} rows, {tuned.n_copies:,} are duplicates of others."
    if (n_rarest := min(tuned.classes.values(), default=FEW_EVENTS)) < FEW_EVENTS:
        few = (
            "The rarest class has only"
            if tuned._evidence.rows.outcome.is_categorical
            else "The outcome at the horizon is rare, with only"
        )
        yield f"{few} {counted(n_rarest, 'row')}, so go by the intervals."
    yield "This holds for rows like these, so validate the model on later ones before you rely on it."
