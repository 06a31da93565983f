"""The third step: pair finalists with decision rules. Each pair is an entry of the comparison."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastboot.engine import Rule
from fastboot.measures import Predictions, best_shifts
from fastboot.tuning._average import Average, constant, loss_gap
from fastboot.tuning._finalists import Finalist
from fastboot.tuning._question import Question

# From the simplest to the most involved; among ties the earliest wins.
_KINDS = ("natural", "mix", "measure")
# Measures for which the rule of least risk is right in theory, so that a tuned one must earn its place.
_RISKS = ("cost", "error", "accuracy")


@dataclass(frozen=True, eq=False)
class Entry:
    """`rank` orders the entries from the simplest, and is None for one that is shown but cannot be chosen."""

    finalist: Finalist | None
    average: Average
    rule: Rule
    rank: tuple[int, int] | None

    @property
    def kind(self) -> str:
        return self.finalist.kind if self.finalist else "constant"

    @cached_property
    def predictions(self) -> Predictions:
        return self.average.predictions(self.rule)

    @cached_property
    def value(self) -> float:
        return float(self.average.question.measure(self.predictions)[0])

    @cached_property
    def penalty(self) -> float:
        """What its value loses by breaking a constraint; 0 if it keeps them all."""
        return float(np.nan_to_num(self.value - self.average.question.scored(self.predictions)[0]))

    @property
    def merit(self) -> float:
        return float(np.nan_to_num(self.average.question.measure.merit_of(self.value), nan=-np.inf))


def make_rule(average: Average, decision: object) -> Rule:
    """The rule for an average, from any value of `Learner.decision`. Its shift is of the corrected logits."""
    question = average.question
    task = question.task
    if decision == "min_risk" and question.measure.name in ("error", "accuracy"):
        task = dataclasses.replace(task, costs=1 - np.eye(task.n_classes))
    rule = Rule.of(decision, task, average.probabilistic, question.measure)  # type: ignore[arg-type]
    if rule.measure is not None:
        return dataclasses.replace(rule, shift=best_shifts(rule.measure, average.predictions(rule))[0])
    if rule.name == "uncorrected" and average.fitted is not None:
        return dataclasses.replace(rule, shift=-average.fitted.offsets.mean(axis=0))
    return rule


def _decisions(question: Question, average: Average) -> list[object]:
    """The rules worth trying on one average, the simplest first."""
    if question.decision != "auto" or not question.measure.uses_decisions:
        return [question.decision]
    if not average.probabilistic:
        return ["tuned", "uncorrected"]
    if not question.tunes_thresholds:
        return ["min_risk", "uncorrected"]
    return (
        ["min_risk", "tuned", "uncorrected"]
        if question.measure.name in _RISKS
        else ["tuned", "min_risk", "uncorrected"]
    )


def _best_constant(question: Question, like: Average) -> Entry:
    task, targets = question.task, question.dataset.targets
    if not task.n_classes:
        averages = [constant(question, centre(targets), like.judged) for centre in (np.mean, np.median)]
        options = [Entry(None, average, make_rule(average, "auto"), None) for average in averages]
    else:
        average = constant(question, question.in_use, like.judged)
        shifts = 1e4 * (np.array([[-1.0], [1.0]]) if task.n_classes == 2 else np.eye(task.n_classes))
        options = [Entry(None, average, Rule("constant", shift), None) for shift in shifts]
    return max(options, key=lambda entry: entry.merit)


def entries(
    question: Question, finalists: list[Finalist], averages: list[Average], searched: bool
) -> list[Entry]:
    """`searched` says whether the size was left open, so that the linear model may be chosen."""
    found: list[Entry] = []
    fixed_mix = question.shares is not None
    fixed_kind = "mix" if any(finalist.kind == "mix" for finalist in finalists) else "natural"
    mixes: list[Entry] = []

    def add(finalist: Finalist, average: Average, decision: object, rank: tuple[int, int] | None) -> None:
        entry = Entry(finalist, average, make_rule(average, decision), rank)
        # With equal costs at the natural mix, least risk and the most likely class are one rule.
        if not any(other.average is average and _same_rule(other.rule, entry.rule) for other in found):
            found.append(entry)

    for finalist, average in zip(finalists, averages, strict=True):
        decisions = _decisions(question, average)
        if finalist.kind == "linear":
            gap, error = loss_gap(average, averages[0])
            # A coarse measure ties easily, so the linear model is simplest only if its probabilities tie too.
            rank = (-1 if gap <= error else 0, len(decisions))
            add(finalist, average, decisions[0], rank if searched and not fixed_mix else None)
        elif finalist.kind == "mix" and not fixed_mix:
            add(finalist, average, decisions[-1], (_KINDS.index("mix"), 0))
            mixes.append(found[-1])
        else:
            eligible = not fixed_mix or finalist.kind == fixed_kind
            for place, decision in enumerate(decisions[:1] if finalist.kind == "measure" else decisions):
                add(finalist, average, decision, (_KINDS.index(finalist.kind), place) if eligible else None)

    if mixes and question.decision == "auto" and "tuned" in _decisions(question, averages[0]):
        best = max(mixes, key=lambda entry: entry.merit)
        assert best.finalist
        add(best.finalist, best.average, "tuned", (_KINDS.index("mix"), 1))
    if "networks" not in question.measure.needs:
        found.append(_best_constant(question, averages[0]))
    return found


def _same_rule(first: Rule, second: Rule) -> bool:
    plain = first.costs is None and second.costs is None and "tuned" not in (first.name, second.name)
    return plain and np.array_equal(first.shift, second.shift)
