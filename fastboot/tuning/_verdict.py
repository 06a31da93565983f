"""`Tuned.verdict`: what to train, and how the simpler candidates did, in plain words."""

from collections.abc import Iterator, Sequence

from fastboot._families import BLENDABLE
from fastboot.measures import Rule
from fastboot.tuning._candidate_table import Candidate, best_other, chosen_of
from fastboot.tuning._classes.advice import how_mixes_did, how_to_train
from fastboot.tuning._cross_validation import loses_no_more
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._selection import Selection

# The families that a user may prefer for being easy to read, the simplest first.
_SIMPLE = {"linear": "A linear model", "additive": "An additive model"}


def findings(
    request: TuneRequest,
    selection: Selection,
    rule: Rule,
    table: Sequence[Candidate],
    of_mixes: Sequence[Candidate],
) -> Iterator[str]:
    """The verdict, point by point. `rule` is the model's, and `of_mixes` the candidates that compared the mixes."""
    chosen, measure = chosen_of(table), request.measure
    if (null := best_other(table, measure, "constant")) and null._standing(measure) != "worse":
        subject = "No model is" if request.mix.shares is None else "This model is not"
        yield f"{subject} clearly better at {measure.name} than the null model."

    if decision := request.dataset.outcome.class_decision:
        yield how_to_train(chosen, rule, measure, decision, request.compares_mixes)
        yield from how_mixes_did(of_mixes, measure, decision)
    elif chosen.kind == "measure":
        yield f"Train for {measure.name} itself, which clearly wins."
    else:
        yield f"Use the {BLENDABLE[chosen.family].noun if chosen.family in BLENDABLE else chosen.name}."

    if request.is_blend:
        yield from _how_simpler_families_did(selection, table)
    elif chosen.kind == "linear" and (network := best_other(table, measure, "natural")):
        yield network._comparison(measure, "A network")
    elif linear := best_other(table, measure, "linear"):
        yield linear._comparison(measure, "A linear model")


def _how_simpler_families_did(selection: Selection, table: Sequence[Candidate]) -> Iterator[str]:
    measure, family = selection.winner.measure, chosen_of(table).family
    chosen = "the blend" if family == "blend" else "the chosen model"
    if family != "trees" and (trees := best_other(table, measure, "trees")):
        yield trees._comparison(measure, "Boosting alone", chosen)
    for name, subject in _SIMPLE.items():
        if name == family:
            yield f'It is {subject.lower()} and nothing else, which models="{name}" asks for.'
            return
        if (simple := best_other(table, measure, name)) and simple.tied:
            held_out = next(each.held_out for each in selection.candidates if each.kind == name)
            is_as_good = loses_no_more(held_out, selection.winner.held_out, n_errors=2)
            caveat = "" if is_as_good else f", though its {held_out.dataset.outcome.words.loss} is worse"
            advice = f'For that simpler model{caveat}, ask for models="{name}" (--models {name}).'
            yield f"{simple._comparison(measure, subject, chosen)} {advice}"
            if is_as_good:
                return
        elif simple and name == "linear":
            yield simple._comparison(measure, subject, chosen)
