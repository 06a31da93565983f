"""From the entries of the comparison to the candidates that a user reads."""

from __future__ import annotations

from collections import Counter

import numpy as np

from fastboot._data import Doubles
from fastboot._text import number, shortened
from fastboot.measures import logits_of, probabilities
from fastboot.tuning._entries import Entry
from fastboot.tuning._question import Question
from fastboot.tuning._result import Candidate
from fastboot.tuning._selection import Selection


def percent(share: float) -> str:
    return f"{100 * share:.0f}%" if share >= 0.0995 else f"{100 * share:.2g}%"


def class_name(question: Question, which: int) -> str:
    """A label that is a number would read badly after another number."""
    label = shortened(question.task.classes[which], 30)
    return f"class {label}" if label.lstrip("-")[:1].isdigit() else label


def by_label(question: Question, values: Doubles) -> dict[object, float]:
    return dict(zip(question.task.classes.tolist(), values.tolist(), strict=True))


def trained_shares(entry: Entry) -> Doubles | None:
    """The mix that was trained on. Under a budget a class may run out, so it is read from the corrections."""
    question, fitted = entry.average.question, entry.average.fitted
    if entry.finalist is None or fitted is None or not question.task.n_classes:
        return None
    if question.size is not None:
        return probabilities(logits_of(question.in_use) - fitted.offsets).mean(axis=0)
    return question.natural if entry.finalist.shares is None else entry.finalist.shares


def threshold(entry: Entry) -> float | None:
    task = entry.average.question.task
    if task.n_classes != 2 or entry.finalist is None or not entry.average.probabilistic:
        return None
    return float(probabilities(-entry.rule.shift)[task.positive])


def _rule_name(entry: Entry) -> str:
    question, rule = entry.average.question, entry.rule
    if not question.measure.uses_decisions or (entry.kind == "mix" and rule.name == "uncorrected"):
        return ""
    two = question.task.n_classes == 2
    if rule.name == "tuned":
        return ", best threshold" if two else ", best thresholds"
    if rule.name == "threshold":
        return f", threshold {threshold(entry):g}"
    if rule.name == "min_risk" and question.prevalence is not None:
        return ", corrected for the prevalence"
    if rule.name == "min_risk" and (rule.shift.any() or rule.costs is not None):
        return ", threshold from the costs" if two else ", least expected cost"
    if rule.name == "uncorrected" and (question.prevalence is not None or not entry.average.probabilistic):
        return ", its own decision"
    return ", threshold 0.5" if two else ", most likely class"


def _name(entry: Entry) -> str:
    question, task = entry.average.question, entry.average.question.task
    if entry.finalist is None:
        if not task.n_classes:
            return f"always {number(entry.average.scores[0])}"
        decided = class_name(question, entry.predictions.decisions[0, 0])
        return f"always {decided}" if question.measure.uses_decisions else "a constant answer"
    if entry.kind == "linear":
        return "linear model" + _rule_name(entry)
    if entry.kind == "measure":
        return f"trained for {question.measure.name if len(question.measure.name) <= 20 else 'the measure'}"
    shares = trained_shares(entry)
    if shares is None:
        network = entry.finalist.network
        return "estimator" if network is None else "network" if network.hidden else "linear model"
    mix = (
        "natural mix"
        if entry.kind == "natural"
        else f"{percent(shares[task.positive])} {class_name(question, task.positive)}"
    )
    names = entry.finalist.names if entry.kind == "mix" and entry.rule.name != "tuned" else ()
    return mix + (f" ({', '.join(names)})" if names else "") + _rule_name(entry)


def _display_order(entry: Entry) -> tuple[int, float]:
    shares = trained_shares(entry)
    share = shares[entry.average.question.task.positive] if shares is not None and entry.kind == "mix" else 0
    return ("natural", "mix", "measure", "linear", "constant").index(entry.kind), share


def candidates(entries: list[Entry], selection: Selection) -> tuple[Candidate, ...]:
    found: list[Candidate] = []
    merits = entries[0].average.question.measure.merit_of(selection.values)
    seen: Counter[str] = Counter()
    for i, entry in sorted(enumerate(entries), key=lambda pair: _display_order(pair[1])):
        network = entry.finalist.network if entry.finalist else None
        shares = trained_shares(entry)
        difference, margin = (
            float(selection.values[i] - selection.values[selection.chosen]),
            float(selection.margins[i]),
        )
        # With many classes, one class's share does not tell all mixes apart.
        seen[name := _name(entry)] += 1
        found.append(
            Candidate(
                name=name if seen[name] == 1 else f"{name}, variant {seen[name]}",
                kind=entry.kind,
                hidden=network.hidden if network else None,
                decay=network.decay if network else None,
                proportions=None if shares is None else by_label(entry.average.question, shares),
                stands_for=entry.finalist.names if entry.finalist else (),
                decision=entry.rule.name,
                threshold=threshold(entry),
                estimate=float(selection.values[i]),
                difference=difference,
                difference_interval=(difference - margin, difference + margin)
                if np.isfinite(difference)
                else None,
                tied=bool(abs(merits[i] - merits[selection.chosen]) <= margin + 1e-12 * abs(merits[i])),
                chosen=i == selection.chosen,
            )
        )
    return tuple(found)
