"""What the verdict, the summary and the warnings say of the classes, their mix and the decision rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fastboot._checks import listing
from fastboot._data import Rows
from fastboot._inference import HeldOut
from fastboot._outcomes import Decision
from fastboot._text import Interval, percent
from fastboot.measures import Measure, Rule
from fastboot.tuning._candidate_table import Candidate, best_other, chosen_of
from fastboot.tuning._classes.names import class_name, how_to_decide, quoted_positive
from fastboot.tuning._classes.rules import unjudged_classes

if TYPE_CHECKING:
    from fastboot.tuning._result import Tuned

_FEW_ROWS = 10


def _positive_share(row: Candidate, decision: Decision) -> float:
    assert row.proportions
    return row.proportions[decision.positive_label]


def _mix(row: Candidate, decision: Decision) -> str:
    return f"{percent(_positive_share(row, decision))} {class_name(decision)}"


def tied_proportions(table: Sequence[Candidate], measure: Measure, decision: Decision) -> Interval | None:
    """The range of the mixes that tie with the chosen candidate when each decides by its own outputs."""
    tied = [row for row in table if row.tied and row.kind == "mix"]
    if measure.uses_decisions:
        tied = [row for row in tied if row.decision == "uncorrected"]
    shares = [_positive_share(row, decision) for row in tied]
    return (min(shares), max(shares)) if shares else None


def how_to_train(
    chosen: Candidate, rule: Rule, measure: Measure, decision: Decision, compared_mixes: bool
) -> str:
    if chosen.kind == "measure":
        verb = "Do not resample; train" if compared_mixes else "Train"
        text = f"{verb} for {measure.name} itself, which clearly wins"
    elif chosen.kind == "mix":
        text = f"{'Resample:' if compared_mixes else 'As asked,'} train on {_mix(chosen, decision)}"
    else:
        verb = "Train a linear model" if chosen.kind == "linear" else "Train"
        text = f"{'Do not resample. ' if compared_mixes else ''}{verb} on the natural mix ({_mix(chosen, decision)})"
    return f"{text}, and {how_to_decide(rule, decision)}." if measure.uses_decisions else f"{text}."


def how_mixes_did(table: Sequence[Candidate], measure: Measure, decision: Decision) -> Iterator[str]:
    """`table` has the candidates among which the mixes were compared, with the best of them as the chosen one."""
    chosen = chosen_of(table)
    natural, mix = best_other(table, measure, "natural", "small"), best_other(table, measure, "mix")
    if mix and mix.family == "small" and chosen.kind != "mix":
        subject = f"With small networks, the best other mix, {_mix(mix, decision)},"
        best = "the natural one" if chosen.kind == "small" else "training for the measure"
        yield mix._comparison(measure, subject, best)
    elif chosen.kind == "mix" and natural and natural.kind == "small":
        yield natural._comparison(measure, "With small networks, the natural mix", _mix(chosen, decision))
    elif chosen.kind == "mix" and natural:
        yield natural._comparison(measure, "The natural mix, with its best rule,")
    elif mix:
        yield mix._comparison(measure, f"The best other mix, {_mix(mix, decision)},")
    if (tied := tied_proportions(table, measure, decision)) and tied[0] < tied[1]:
        yield f"Mixes from {percent(tied[0])} to {percent(tied[1])} {class_name(decision)} tie."


def how_to_use(tuned: Tuned, decision: Decision) -> Iterator[str]:
    """The sentences of the summary's "Use"."""
    chosen, evidence, instruction = tuned.chosen, tuned._evidence, how_to_decide(tuned.model._rule, decision)
    if not (outcome := evidence.rows.outcome).is_categorical:
        yield f"It gives the {outcome.summary}, and whole survival curves."
        if "sensitivity" not in tuned.scores or "specificity" not in tuned.scores:
            yield "To act on that risk, give the costs of mistakes or a threshold."
            return
        instruction = instruction.replace("class 1 when its probability", "the event when its risk")
    yield f"{instruction[0].upper()}{instruction[1:]}."
    if decision.is_binary:
        rates = (f"{name} {percent(tuned.scores[name].estimate)}" for name in ("sensitivity", "specificity"))
        yield f"That gives {' and '.join(rates)}."
        if chosen.decision == "min_risk" and decision.has_equal_costs and not evidence.measure.uses_decisions:
            yield f"No threshold changes {tuned.measure}, so give the costs of mistakes to set a better one."
    else:
        yield f"That gives accuracy {percent(tuned.scores['accuracy'].estimate)}."
    if chosen.kind == "measure":
        yield f"It was trained for {tuned.measure} itself."
    if chosen.kind == "mix":
        why = "which did clearly better than the table's own mix" if evidence.compared_mixes else "as asked"
        yield f"It was trained on {percent(_positive_share(chosen, decision))} {quoted_positive(decision)}, {why}."
    elif evidence.compared_mixes:
        yield "Do not resample the classes: it brings no clear gain."


def rare_class_warnings(held_out: HeldOut, rows: Rows, decision: Decision) -> Iterator[str]:
    if len(unjudged := unjudged_classes(held_out)):
        yield f"no score counts mistakes on {listing(unjudged)}, of which no row was held out"
    if len(rare := decision.classes[rows.class_originals < _FEW_ROWS]):
        yield f"with fewer than {_FEW_ROWS} rows of {listing(rare)}, scores are rough and may be optimistic"
