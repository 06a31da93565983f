"""Each row's averaged out-of-bag output: what a model that averages these networks does on a new row."""

from __future__ import annotations

import dataclasses
import math
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import listing
from fastboot._data import Doubles, Features
from fastboot._kernels import StopFlag
from fastboot._parallel import Execution, batch_limit
from fastboot.engine import Fitted, FittedView, Networks, Rule
from fastboot.measures import Predictions, class_fields, decide, logits_of
from fastboot.resampling import Plan
from fastboot.tuning._question import Question


@dataclass(frozen=True, eq=False)
class Average:
    """scores: (n_rows, n_classes) or (n_rows,), the mean over the networks that held each row out.
    spread: the same shape, their standard deviation. judged: (n_rows,), whether any network held it out.
    fitted: the networks, corrected to the prevalence in use; None for a constant answer.
    """

    question: Question
    fitted: Fitted | None
    scores: Doubles
    spread: Doubles
    judged: NDArray[np.bool_]

    @property
    def probabilistic(self) -> bool:
        return self.fitted is None or self.fitted.probabilistic

    @property
    def unjudged_classes(self) -> NDArray[Any]:
        """The labels of which no row was ever held out."""
        task = self.question.task
        seen = self.question.dataset.targets[self.judged]
        return task.classes[~np.isin(np.arange(task.n_classes), seen)]

    @cached_property
    def logits(self) -> Doubles:
        return logits_of(self.scores)

    @cached_property
    def weights(self) -> Doubles:
        return self.question.weights * self.judged

    def decisions(self, rule: Rule) -> NDArray[np.int32]:
        return decide(self.logits[None], rule.shift[None], rule.costs)

    def predictions(self, rule: Rule) -> Predictions:
        """The one averaged answer, for a measure to score."""
        dataset = self.question.dataset
        fields: dict[str, Any] = {"weights": self.weights}
        if "networks" in self.question.measure.needs and isinstance(self.fitted, Networks):
            fields["networks"] = _AverageView(FittedView(self.fitted, dataset.inputs), rule)
        if not dataset.task.n_classes:
            return Predictions(dataset.targets, self.scores[None], **fields)
        fields |= class_fields(dataset.task, self.probabilistic)
        return Predictions.from_logits(
            dataset.targets, self.logits[None], decisions=self.decisions(rule), **fields
        )

    @cached_property
    def row_losses(self) -> Doubles:
        """(n_rows,) cross-entropy or squared error. It is smooth, so it ranks settings with the least noise."""
        targets = self.question.dataset.targets
        if not self.question.task.n_classes:
            return (self.scores - targets) ** 2
        return -np.log(np.maximum(self.scores[np.arange(len(targets)), targets], 1e-12))

    @property
    def loss(self) -> float:
        return float(np.average(self.row_losses, weights=self.weights))


@dataclass(frozen=True, eq=False)
class _AverageView:
    """An average of networks, as the measures of size and shape see it."""

    members: FittedView
    rule: Rule

    @property
    def n_weights(self) -> Doubles:
        return self.members.n_weights.mean(keepdims=True)

    @property
    def inputs(self) -> Doubles:
        return self.members.inputs

    def decide(self, points: Doubles) -> NDArray[np.int32]:
        networks, features = self.members.networks, Features(np.ascontiguousarray(points, np.float64), None)
        singles = (networks[b : b + 1] for b in range(len(networks)))
        total = sum(single.scores(single.outputs(features)) for single in singles)
        return decide(logits_of(np.asarray(total) / len(networks)), self.rule.shift[None], self.rule.costs)


def average(question: Question, fitted: Fitted, plan: Plan, execution: Execution) -> Average:
    """Average the networks that did not diverge; `train` has warned of those that did."""
    dataset = question.dataset
    fitted = dataclasses.replace(fitted, offsets=fitted.offsets + question.offset)
    if fitted.diverged.all():
        raise ValueError("every network of a candidate diverged; try a lower learning_rate")

    def held_out_scores(start: int, stop: int, flag: StopFlag) -> list[tuple[NDArray[np.intp], Doubles]]:
        part, held_out = fitted[start:stop], plan.held_out(start, stop)
        outputs = part.outputs(dataset.features, held_out.astype(np.int32, order="C"), flag)
        rows = {b: np.flatnonzero(held_out[b]) for b in np.flatnonzero(~part.diverged)}
        return [(own, part[b : b + 1].scores(outputs[b : b + 1, own])[0]) for b, own in rows.items()]

    n_classes = dataset.task.n_classes
    shape = (dataset.n_rows, n_classes) if n_classes else (dataset.n_rows,)
    # A quantity is summed about its mean, or the spread of one near 1e9 would cancel.
    origin = 0.0 if n_classes else float(dataset.targets.mean())
    total, squares, counts = np.zeros(shape), np.zeros(shape), np.zeros(dataset.n_rows)
    limit = batch_limit(dataset.n_rows * max(n_classes, 1))
    with closing(execution.each_batch(held_out_scores, len(fitted), limit)) as batches:
        for _, _, networks in batches:
            # One network after another, so that no sum depends on the batches.
            for rows, scores in networks:
                total[rows] += scores - origin
                squares[rows] += (scores - origin) ** 2
                counts[rows] += 1
    if not counts.any():
        raise ValueError("the resampling scheme held out no row, so no candidate can be judged")

    divisor = np.maximum(counts, 1).reshape(-1, *[1] * (len(shape) - 1))
    means = total / divisor
    spread = np.sqrt(np.maximum(squares / divisor - means**2, 0))
    means[counts == 0] = question.in_use if n_classes else 0
    return Average(question, fitted[~fitted.diverged], means + origin, spread, counts > 0)


def require_both_classes_judged(average: Average) -> None:
    """With a single class left, any score is perfect for a model that always answers that class."""
    unjudged = average.unjudged_classes
    if len(unjudged) and average.question.task.n_classes - len(unjudged) < 2:
        raise ValueError(
            f"no row of class {listing(unjudged)} is ever held out, so no model can be judged; "
            "each class needs at least two rows, in different groups if there are groups"
        )


def constant(question: Question, answer: Any, judged: NDArray[np.bool_]) -> Average:
    """The same `answer` for every row: a value, or (n_classes,) probabilities."""
    scores = np.tile(answer, (len(judged), 1)) if question.task.n_classes else np.full(len(judged), answer)
    return Average(question, None, scores, np.zeros_like(scores), judged)


def loss_gap(first: Average, second: Average) -> tuple[float, float]:
    """How much more loss `first` has than `second`, and the standard error of that over rows or groups."""
    weights = first.weights * second.judged
    gaps = first.row_losses - second.row_losses
    mean = np.average(gaps, weights=weights)
    terms = (gaps - mean) * weights / weights.sum()
    groups = first.question.dataset.rows.groups
    return float(mean), math.hypot(*(terms if groups is None else np.bincount(groups, terms)))
