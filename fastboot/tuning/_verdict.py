"""The advice, in plain words."""

from collections.abc import Iterator, Sequence

from fastboot._checks import plain
from fastboot._text import Interval, number, percent, span
from fastboot.measures import Measure
from fastboot.tuning._candidates import class_name
from fastboot.tuning._question import Question
from fastboot.tuning._result import Candidate

SIMPLE = {"linear": "A linear model", "additive": "An additive model"}
_LOSS = {True: "probabilities are", False: "squared error is"}


def _share(question: Question, candidate: Candidate) -> float:
    assert candidate.proportions
    return candidate.proportions[plain(question.task.classes[question.task.positive])]


def _mix(question: Question, candidate: Candidate) -> str:
    return f"{percent(_share(question, candidate))} {class_name(question, question.task.positive)}"


def tied_proportions(question: Question, candidates: Sequence[Candidate]) -> Interval | None:
    """The range of the mixes that tie with the chosen candidate when each decides by its own outputs."""
    plain_rule = "uncorrected" if question.measure.uses_decisions else None
    tied = [c for c in candidates if c.tied and c.kind == "mix" and plain_rule in (None, c.decision)]
    shares = [_share(question, candidate) for candidate in tied]
    return (min(shares), max(shares)) if shares else None


def _rule(question: Question, chosen: Candidate) -> str:
    if not question.measure.uses_decisions:
        return ""
    tuned_for = question.decision if isinstance(question.decision, Measure) else question.measure
    if chosen.threshold is not None:
        why = {"min_risk": ", as the costs imply", "tuned": f", the best cut for {tuned_for.name}"}
        positive = class_name(question, question.task.positive)
        reason = "" if chosen.threshold == 0.5 else why.get(chosen.decision, "")
        return f", and answer {positive} when its probability is above {number(chosen.threshold)}{reason}"
    at_own = ", at each row's own costs" * (question.task.cost_columns is not None)
    return {
        "min_risk": f", and answer with the class of least expected cost{at_own}",
        "tuned": f", with cuts tuned for {tuned_for.name}",
    }.get(chosen.decision, ", and take the most likely class at that mix")


def _advice(question: Question, chosen: Candidate, compared_mixes: bool) -> str:
    if chosen.kind == "measure":
        lead = "Do not resample; train" if compared_mixes else "Train"
        return f"{lead} for {question.measure.name} itself, which clearly wins{_rule(question, chosen)}."
    if not question.task.n_classes:
        return (
            "Use the linear model."
            if chosen.hidden == () and not chosen.family
            else f"Use the {chosen.name}."
        )
    if chosen.kind == "mix":
        lead = "Resample: train on" if compared_mixes else "As asked, train on"
        return f"{lead} {_mix(question, chosen)}{_rule(question, chosen)}."
    what = "Train a linear model" if chosen.kind == "linear" else "Train"
    lead = "Do not resample. " if compared_mixes else ""
    return f"{lead}{what} on the natural mix ({_mix(question, chosen)}){_rule(question, chosen)}."


def _against(question: Question, subject: str, other: Candidate, chosen: str | None = None) -> str:
    """`chosen` names what it is held against, where that is not the model itself."""
    outcome = "does better" if other._beats_chosen(question.measure) else "does worse"
    outcome = (
        f"ties with {chosen or 'it'}" if other.tied else f"{outcome} than {chosen}" if chosen else outcome
    )
    difference = number(other.difference, "+", other.estimate)
    interval = span(other.difference_interval, "+", other.estimate)
    return f"{subject} {outcome}: {number(other.estimate)}, a difference of {difference} (95% interval {interval})."


def _best(question: Question, candidates: Sequence[Candidate], *kinds: str) -> Candidate | None:
    others = [c for c in candidates if c.kind in kinds and not c.chosen and c.difference_interval]
    return max(others, key=lambda c: float(question.measure.merit_of(c.estimate)), default=None)


def _of_mixes(question: Question, candidates: Sequence[Candidate], compared_mixes: bool) -> Iterator[str]:
    """`candidates` are those that answered the question of the mix, with the best of them as the chosen one."""
    chosen = next(candidate for candidate in candidates if candidate.chosen)
    natural, mix = _best(question, candidates, "natural", "small"), _best(question, candidates, "mix")
    if mix and mix.family == "small" and chosen.kind != "mix":
        best = "the natural one" if chosen.kind == "small" else "training for the measure"
        yield _against(
            question, f"With small networks, the best other mix, {_mix(question, mix)},", mix, best
        )
    elif chosen.kind == "mix" and natural and natural.kind == "small":
        subject = "With small networks, the natural mix"
        yield _against(question, subject, natural, _mix(question, chosen))
    elif chosen.kind == "mix" and natural:
        yield _against(question, "The natural mix, with its best rule,", natural)
    elif mix:
        yield _against(question, f"The best other mix, {_mix(question, mix)},", mix)
    if compared_mixes and (tied := tied_proportions(question, candidates)) and tied[0] < tied[1]:
        positive = class_name(question, question.task.positive)
        yield f"Mixes from {percent(tied[0])} to {percent(tied[1])} {positive} tie."


def _of_challengers(
    question: Question, candidates: Sequence[Candidate], as_good: set[str], chosen: str
) -> Iterator[str]:
    own = next(candidate.family for candidate in candidates if candidate.chosen)
    if own != "trees" and (trees := _best(question, candidates, "trees")):
        yield _against(question, "LightGBM alone", trees, chosen)
    for family, subject in SIMPLE.items():
        if family == own:
            yield f'It is {subject.lower()} and nothing else, which models="{family}" asks for.'
            return
        if (simple := _best(question, candidates, family)) and simple.tied:
            caveat = "" if family in as_good else f", though its {_LOSS[bool(question.task.n_classes)]} worse"
            advice = f'For that simpler model{caveat}, ask for models="{family}" (--models {family}).'
            yield f"{_against(question, subject, simple, chosen)} {advice}"
            if family in as_good:
                return
        elif simple and family == "linear":
            yield _against(question, subject, simple, chosen)


def compares_mixes(question: Question) -> bool:
    return bool(question.task.n_classes) and question.mix.shares is None


def findings(
    question: Question, candidates: Sequence[Candidate], of_mixes: Sequence[Candidate], as_good: set[str]
) -> tuple[str, ...]:
    """The verdict, point by point. `as_good` are the simple families whose loss is not clearly worse."""
    chosen = next(candidate for candidate in candidates if candidate.chosen)
    compared_mixes = compares_mixes(question)
    sentences = [_advice(question, chosen, compared_mixes), *_of_mixes(question, of_mixes, compared_mixes)]
    if (constant := _best(question, candidates, "constant")) and (
        constant.tied or constant._beats_chosen(question.measure)
    ):
        subject = "This model is not" if question.mix.shares is not None else "No model is"
        sentences.insert(0, f"{subject} clearly better at {question.measure.name} than a constant answer.")
    if chosen.kind == "linear" and (natural := _best(question, candidates, "natural")):
        sentences.append(_against(question, "A network", natural))
    elif chosen.family:
        name = "the blend" if chosen.family == "blend" else "the chosen model"
        sentences += _of_challengers(question, candidates, as_good, name)
    elif linear := _best(question, candidates, "linear"):
        sentences.append(_against(question, "A linear model", linear))
    return tuple(sentences)
