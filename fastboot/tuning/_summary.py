"""What a reader asks of a tuned model, answered in plain sentences for the terminal, a notebook and the report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastboot._checks import listing
from fastboot._display import Cells, Passage
from fastboot._text import (
    Serious,
    counted,
    expected,
    hidden_units,
    joined,
    number,
    percent,
    sentence,
    serious_first,
    shortened,
    span,
)
from fastboot.explanation import MOST_COLUMNS_OF_AN_ESTIMATOR, Effect
from fastboot.measures import Measure
from fastboot.tuning._evidence import headline_measures
from fastboot.validation import FEW_EVENTS, Cases, calibration_scores, how_calibrated

if TYPE_CHECKING:
    from fastboot.tuning._result import Candidate, Tuned

_REFERENCES = {"linear": "linear model", "constant": "constant answer"}
# What is said of the model, by the other's standing.
_AGAINST = {"worse": "clearly better than", "ties": "not clearly better than", "better": "clearly worse than"}
# An effect is called rising if it falls back by less than this share of its rise.
_WOBBLE = 0.15
# An effect that acts alone spans at least twice the column's mean move. A flatter one hides interactions or gaps.
_LEAST_SPAN = 1.5
_UNEVEN_ERRORS, _ROWS_TO_TELL = 1.5, 40
_NAME_WIDTH = 30


class Summary(NamedTuple):
    how_good: str
    table: Cells
    use: str
    calibration: str
    drivers: str
    cautions: list[str]

    @classmethod
    def of(cls, tuned: Tuned) -> Summary:
        return cls(
            _how_good(tuned),
            _table(tuned),
            _use(tuned),
            _calibration(tuned),
            _drivers(tuned),
            _cautions(tuned),
        )


def summary_passages(tuned: Tuned, other_warnings: Sequence[str] = ()) -> list[Passage]:
    """About fifteen lines. Each warning has been shown already, so only the first minor one is repeated."""
    summary, every = tuned._summary, serious_first([*other_warnings, *tuned.warnings])
    warnings = [text for text in every if not isinstance(text, Serious)]
    caution = summary.cautions[0]
    if warnings:
        more = f" That is the first of {len(warnings)} warnings." * (len(warnings) > 1)
        caution = f"{sentence(warnings[0])}{more} {_doubt(tuned)}".rstrip()
    lines = [
        f"Use: {summary.use}",
        f"{'Calibration' if tuned.classes else 'Errors'}: {summary.calibration}",
        f"Drivers: {summary.drivers}",
        f"Caution: {caution}",
        f"Model: {describe_model(tuned)}; seed {tuned.seed}.",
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
    return f"{f'nearer {measure.target:g}' if measure.direction == 'target' else measure.direction} is better"


def standing(tuned: Tuned, candidate: Candidate) -> str:
    """How it compares with the chosen one: "chosen", "ties", "better", "worse", or "" if that is undefined."""
    if candidate.chosen or candidate.difference_interval is None:
        return "chosen" if candidate.chosen else ""
    return (
        "ties"
        if candidate.tied
        else "better"
        if candidate._beats_chosen(tuned._evidence.measure)
        else "worse"
    )


def _reference(tuned: Tuned, kind: str) -> Candidate | None:
    if kind not in tuned._evidence.references:
        return None
    return next(candidate for candidate in tuned.candidates if candidate.kind == kind)


def _differs_in_mix(tuned: Tuned) -> bool:
    """Whether the mix sets the threshold, and the linear model had another, so that their decisions say little."""
    if not (linear := _reference(tuned, "linear")) or not tuned._evidence.measure.uses_decisions:
        return False
    return (
        tuned.resample and linear.decision == "uncorrected" and linear.proportions != tuned.chosen.proportions
    )


def _how_good(tuned: Tuned) -> str:
    text = expected(tuned, "later" if tuned.by_time else "new")
    others = {
        kind: standing(tuned, one) for kind in reversed(_REFERENCES) if (one := _reference(tuned, kind))
    }
    if is_unfair := _differs_in_mix(tuned):
        others["linear"] = ""
    by_verb = _by_verb(
        (_AGAINST[theirs], f"a {_REFERENCES[kind]}") for kind, theirs in others.items() if theirs
    )
    clauses = [f"{verb} {(' or ' if 'not' in verb else ' and ').join(of)}" for verb, of in by_verb.items()]
    text += f" That is {', but '.join(clauses)}." * bool(clauses)
    if tuned.parts:
        parts = joined(f"{name} is {number(value)}" for name, value in tuned.parts.items())
        text += f" Before the correction for tuning, {parts}."
    text += " The linear model had the table's own mix and threshold, so compare it by AUC." * is_unfair
    if "linear" not in others:
        return f"{text} The model is itself linear."
    if tuned.n_compared < tuned.n_rows:
        text += f" The others were judged on a sample of {tuned.n_compared:,} rows."
    return text


def _table(tuned: Tuned) -> Cells:
    evidence, lines = tuned._evidence, []
    for measure in headline_measures(evidence.measure, evidence.predictions):
        score = tuned.scores[measure.name]
        others = [
            number(values[measure.name], like=score.estimate) for values in evidence.references.values()
        ]
        name = f"{shortened(measure.name, _NAME_WIDTH)} ({which_is_better(measure)})"
        lines.append([name, number(score.estimate), span(score.interval, like=score.estimate), *others])
    return [
        "measure",
        "this model",
        "95% interval",
        *(_REFERENCES[kind] for kind in evidence.references),
    ], lines


def _label(tuned: Tuned) -> str:
    label = tuned.positive
    return listing([shortened(label, _NAME_WIDTH)]) if isinstance(label, str) else f"class {label}"


def _rule(tuned: Tuned) -> str:
    rule, decision, threshold = tuned.model._rule, tuned.chosen.decision, tuned.model.threshold
    name = rule.measure.name if rule.measure else tuned.measure
    tuned_for = f"tuned for {'error' if name == 'cost' and rule.task.has_equal_costs else name}"
    if len(tuned.classes) == 2 and threshold is not None:
        why = {"min_risk": ", as the costs imply" * (threshold != 0.5), "tuned": f", a threshold {tuned_for}"}
        cut = number(threshold, like=min(threshold, 1 - threshold))
        return f"Answer {_label(tuned)} when its probability is above {cut}{why.get(decision, '')}."
    if rule.by_risk and rule.task.cost_columns is not None:
        return "Answer with the class of least expected cost, at each row's own costs."
    if decision == "tuned":
        return f"Take its own decisions, whose rule was {tuned_for}."
    if decision == "min_risk" and (rule.by_risk or rule.shifts.any()):
        return "Answer with the class of least expected cost."
    return f"Answer with the most likely class{' at the mix trained on' * bool(rule.shifts.any())}."


def _use(tuned: Tuned) -> str:
    if not tuned.classes:
        return "Take its predictions as they are. Each can come with an interval for that row's own value."
    parts, scores = [_rule(tuned)], tuned.scores
    if len(tuned.classes) > 2:
        parts.append(f"That is right for {percent(scores['accuracy'].estimate)} of the rows.")
    else:
        found, flagged = scores["sensitivity"].estimate, 1 - scores["specificity"].estimate
        parts.append(
            f"That finds {percent(found)} of the true cases, and flags {percent(flagged)} of the others."
        )
    is_default = tuned.chosen.decision == "min_risk" and tuned.model._rule.task.has_equal_costs
    if is_default and len(tuned.classes) == 2 and not tuned._evidence.measure.uses_decisions:
        parts.append(
            f"No threshold changes {tuned.measure}, so give the costs of mistakes to set a better one."
        )
    if tuned.chosen.kind == "measure":
        parts.append(f"It was trained for {tuned.measure} itself.")
    if tuned.resample and tuned.chosen.proportions:
        share = percent(tuned.chosen.proportions[tuned.positive])
        why = (
            "which did clearly better than the table's own mix"
            if tuned._evidence.compared_mixes
            else "as asked"
        )
        parts.append(f"It was trained on {share} {_label(tuned)}, {why}.")
    elif tuned._evidence.compared_mixes:
        parts.append("Do not resample the classes: it brings no clear gain.")
    return " ".join(parts)


def _calibration(tuned: Tuned) -> str:
    predictions = tuned._predictions
    cases = Cases((predictions,), tuned._evidence.rows.units).take(np.flatnonzero(predictions._weights[0]))
    if tuned.classes:
        found = how_calibrated(cases, calibration_scores(cases, tuned.scores, tuned.seed))
        return f"{found} They were recalibrated on these rows, so only new ones can confirm that."
    # The mean of held-out errors is near 0 whatever the model, so their size says more.
    errors = np.abs(cases.own.scores[0] - cases.own.y)
    order = np.argsort(errors)
    shares = np.cumsum(cases.weights[order]) / cases.weights.sum()
    half, most = errors[order][shares.searchsorted([0.5, 0.9])]
    text = (
        f"Half of the predictions were within {number(half)} of the truth, and 9 in 10 within {number(most)}."
    )
    by_prediction = np.argsort(cases.own.scores[0], kind="stable")
    fifth = max(1, len(errors) // 5)
    low, high = (
        np.average(errors[rows], weights=cases.weights[rows])
        for rows in (by_prediction[:fifth], by_prediction[-fifth:])
    )
    if fifth >= _ROWS_TO_TELL and max(low, high) > _UNEVEN_ERRORS * min(low, high):
        text += f" The mean error is {number(low)} for the lowest predictions, and {number(high)} for the highest."
    return text


def _course(name: str, effect: Effect, move: float) -> tuple[str, str]:
    """What the answer does as one column changes: a verb, and its object. `move` is its size among the drivers."""
    heights = effect.curves[0, :, 0]
    if not len(heights) or np.ptp(heights) < _LEAST_SPAN * move or effect.n_left_out or effect.cycles:
        return "changes with", name
    if effect.is_category:
        is_gap = effect.missing is not None and effect.missing[0, 0] > heights.max()
        level = "missing" if is_gap else shortened(effect.values[heights.argmax()], _NAME_WIDTH)
        return "is highest where", f"{name} is {level}"
    steps = np.diff(heights)
    rise, fall = steps[steps > 0].sum(), -steps[steps < 0].sum()
    if min(rise, fall) < _WOBBLE * max(rise, fall):
        return "rises with" if rise > fall else "falls with", name
    return "both rises and falls with", name


def _by_verb(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    objects: dict[str, list[str]] = {}
    for verb, what in pairs:
        objects.setdefault(verb, []).append(what)
    return objects


def _drivers(tuned: Tuned) -> str:
    movements = tuned._drivers.movements
    if not movements.by_column:
        return f"Not worked out for an estimator on over {MOST_COLUMNS_OF_AN_ESTIMATOR} columns; use explain."
    if movements.leading is None:
        return "No column moves its answer."
    names = {name: "column " * name.isdigit() + shortened(name, _NAME_WIDTH) for name in movements.names}
    if len(tuned.classes) > 2:
        return f"Its answer moves most with {joined(names.values())}."
    what = "probability" if tuned.model._rule.probabilistic else "score"
    subject = f"the {what} of {_label(tuned)}" if tuned.classes else "the prediction"
    courses = _by_verb(
        _course(short, movements.leading._effects[name], movements.by_column[name])
        for name, short in names.items()
    )
    *others, last = (f"{verb} {joined(of)}" for verb, of in courses.items())
    return f"Mainly, {subject} {', '.join([*others, 'and ' * bool(others) + last])}."


def _doubt(tuned: Tuned) -> str:
    """What to make of a model that does not beat a constant answer; nothing if it does."""
    if not (constant := _reference(tuned, "constant")) or standing(tuned, constant) not in ("ties", "better"):
        return ""
    interval, chance = (
        (tuned.scores["auc"].interval, 0.5) if tuned.classes else (tuned.scores["r2"].interval, 0)
    )
    if not interval or interval[0] <= chance:
        return "The columns may say nothing of the target, and what drives the model may be chance."
    text = f"It predicts better than chance, but that is no clear gain in {tuned.measure}."
    if tuned.measure in ("error", "accuracy"):
        text += " If one mistake is dearer than another, give the costs."
    return text


def _cautions(tuned: Tuned) -> list[str]:
    """Those beside the warnings, the gravest first. There is always one."""
    cautions = [doubt] if (doubt := _doubt(tuned)) else []
    if tuned.n_copies:
        cautions.append(f"Of the {tuned.n_rows:,} rows, {tuned.n_copies:,} are copies of others.")
    if tuned.classes and (count := min(tuned.classes.values())) < FEW_EVENTS:
        cautions.append(f"The rarest class has only {counted(count, 'row')}, so go by the intervals.")
    return [
        *cautions,
        "This holds for rows like these, so validate the model on later ones before you rely on it.",
    ]
