"""Scoring fits on their held-out rows, and redrawing those rows, for `tune` and `assess` alike.

A row always counts as many times as the dataset's weight says, besides any count of its own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Places
from fastboot._backend import NetworksOnRows
from fastboot._codes import StopFlag
from fastboot._data import Dataset, Features
from fastboot._model import Blend
from fastboot._parallel import Execution, batch_limit, batches
from fastboot._training import Fitted, averaged_outputs
from fastboot.measures import Measure, Predictions, Rule
from fastboot.resampling import VALIDATION, Plan, ThreeParts


class Answers(NamedTuple):
    """One resample's fit on its m held-out `rows`. A fit that failed has none.

    counts: (n_rows,) draws. outputs: (m, n_outputs) logits corrected for the mix, or values.
    scores: (m, n_classes) probabilities, or (m,) values. decisions: (m,) class numbers, if there are classes.
    values: for each (set of rows, measure) asked for.
    losses: (n_rows,) for each additive measure asked for.
    """

    number: int
    failed: bool
    counts: Counts
    rows: Places
    outputs: Doubles
    scores: Doubles
    decisions: NDArray[np.int32]
    values: dict[tuple[str, Measure], float]
    losses: dict[Measure, Doubles]


@dataclass(frozen=True, eq=False)
class Scoring:
    """Each fit's `Answers`, made in batches and handed over in order, so that no sum depends on the batches.

    `wanted` gives the measures to take on "held_out", "drawn", "all", "validation" or "population" rows.
    """

    dataset: Dataset
    fitted: Fitted
    plan: Plan
    execution: Execution
    wanted: Mapping[str, Sequence[Measure]] = field(default_factory=dict)
    with_losses: Sequence[Measure] = ()
    population: Dataset | None = None

    def __iter__(self) -> Iterator[Answers]:
        n_rows = max(self.dataset.n_rows, self.population.n_rows if self.population else 0)
        limit = batch_limit(n_rows * (self.dataset.task.n_outputs + len(self.with_losses)))
        with closing(self.execution.each_batch(self._batch, len(self.fitted), limit)) as done:
            for _, _, answers in done:
                yield from answers

    def _batch(self, start: int, stop: int, flag: StopFlag) -> list[Answers]:
        dataset, fitted = self.dataset, self.fitted[start:stop]
        counts, held_out = self.plan.counts(start, stop), self.plan.held_out(start, stop)
        sets: dict[str, Any] = {"held_out": held_out, "drawn": counts, "all": 1}
        if isinstance(self.plan, ThreeParts):
            sets["validation"] = self.plan.parts(start, stop) == VALIDATION
        read = held_out | sets.get("validation", False)
        needed = None if "all" in self.wanted else read.astype(np.int32, order="C")
        outputs = fitted.ensemble.outputs(dataset.features, needed, flag)
        failed = fitted.diverged | (~np.isfinite(outputs).all(axis=2) & held_out).any(axis=1)
        outputs[failed] = np.nan

        values: dict[tuple[str, Measure], Doubles] = {}
        losses = {}
        if self.wanted:
            on_all = fitted.rule.predictions(
                dataset.targets, outputs, dataset.weights, dataset.row_costs, fitted.view(dataset)
            )
            losses = {measure: measure.row_losses(on_all) for measure in self.with_losses}
        for name, measures in self.wanted.items():
            if name == "population" and self.population:
                on_set = fitted.predictions(self.population, None, flag)
            else:
                on_set = on_all.replace(weights=sets[name] * dataset.weights)
            values |= {(name, measure): np.where(failed, np.nan, measure(on_set)) for measure in measures}

        # All the batch's held-out cells in one go, each as a network with one row.
        places = np.flatnonzero(held_out & ~failed[:, None])
        owners, rows = np.divmod(places, dataset.n_rows)
        rule, cells = fitted.rule[owners], outputs.reshape(-1, 1, outputs.shape[2]).take(places, axis=0)
        costs = None if dataset.row_costs is None else dataset.row_costs[rows, None]
        corrected, scores, decisions = (
            cells[:, 0] + rule.offsets,
            rule.scores(cells),
            rule.decide(cells, costs),
        )
        answers = []
        for b, (first, end) in enumerate(pairwise(owners.searchsorted(range(len(fitted) + 1)))):
            own = rows[first:end], corrected[first:end], scores[first:end, 0], decisions[first:end, 0]
            own_values = {key: float(each[b]) for key, each in values.items()}
            own_losses = {measure: each[b] for measure, each in losses.items()}
            answers.append(Answers(start + b, bool(failed[b]), counts[b], *own, own_values, own_losses))
        return answers


class HeldOut:
    """Per-row totals of the held-out answers of `fitted`. Their mean is what an average of it says of a new row.

    times: (n_rows,) how often each row was held out. votes: (n_rows, n_classes) how often each class was decided.
    """

    fitted: Fitted | Blend

    def __init__(self, dataset: Dataset, fitted: Fitted) -> None:
        n_rows, n_classes = dataset.n_rows, dataset.task.n_classes
        self.dataset, self.fitted = dataset, fitted
        self.times, self.votes = np.zeros(n_rows, np.int64), np.zeros((n_rows, n_classes), np.int32)
        # Flat, class after class: NumPy is several times slower along an axis as short as two classes.
        self._starts = n_rows * np.arange(max(n_classes, 1))[:, None]
        self._totals, self._squares = np.zeros((2, n_rows * len(self._starts)))
        # A quantity is summed about its mean, or one near 1e9 would lose its digits.
        self._origin = 0.0 if n_classes else float(dataset.targets.mean())

    def add(self, answers: Answers) -> None:
        rows, scores = answers.rows, np.subtract(np.atleast_2d(answers.scores.T), self._origin, order="C")
        cells = rows + self._starts
        times, totals = self.times[rows], self._totals.take(cells)
        # Welford's update, in which the variance does not cancel.
        self._squares[cells] += (scores - totals / np.maximum(times, 1)) ** 2 * (times / (times + 1))
        self._totals[cells], self.times[rows] = totals + scores, times + 1
        if self.dataset.task.n_classes:
            self.votes[rows, answers.decisions] += 1

    def _per_row(self, sums: Doubles, divisors: NDArray[Any]) -> Doubles:
        shares = np.ascontiguousarray((sums.reshape(-1, len(divisors)) / np.maximum(divisors, 1)).T)
        return shares if self.dataset.task.n_classes else shares[:, 0]

    @property
    def plain(self) -> Fitted:
        """The fits or, of a blend, its heaviest."""
        return Blend.of(self.fitted).heaviest.fitted

    @property
    def weights(self) -> Doubles:
        """(n_rows,), with 0 for a row that was never held out."""
        return self.dataset.weights * (self.times > 0)

    @cached_property
    def scores(self) -> Doubles:
        """(n_rows, n_classes) or (n_rows,) means. A row that was never held out gets the whole table's."""
        means = self._per_row(self._totals, self.times) + self._origin
        if self.dataset.task.n_classes:
            means[self.times == 0] = self.dataset.class_weights / self.dataset.weights.sum()
        return means

    def variance(self, ddof: int = 0) -> Doubles:
        """Of the answers behind each of `scores`; 0 where there are too few."""
        return self._per_row(self._squares, self.times - ddof)

    def predictions(self, rule: Rule) -> Predictions:
        """The averaged answer as `rule` reads it."""
        members = self.plain.view(self.dataset)
        view = members and _AverageOnRows(
            members.networks, rule, members.features, slice(None), fitted=self.plain
        )
        dataset, outputs = self.dataset, averaged_outputs(self.scores)
        return rule.predictions(dataset.targets, outputs, self.weights, dataset.row_costs, view)

    @property
    def loss_inputs(self) -> Doubles:
        """(n_rows,) the probability of each row's class, or its error. Those of a blend are a weighted mean."""
        targets = self.dataset.targets
        return (
            self.scores[np.arange(len(targets)), targets]
            if self.dataset.task.n_classes
            else self.scores - targets
        )

    @cached_property
    def row_losses(self) -> Doubles:
        return row_losses(self.loss_inputs, bool(self.dataset.task.n_classes))


def row_losses(loss_inputs: Doubles, has_classes: bool) -> Doubles:
    """Cross-entropy or squared error. It is smooth, so it ranks settings with the least noise."""
    return -np.log(np.maximum(loss_inputs, 1e-12)) if has_classes else loss_inputs**2


class BlendHeldOut(HeldOut):
    """The answers of `blend`, as the sum of those of `parts` times each row's own `shares` (n_rows, n_parts)."""

    def __init__(self, blend: Blend, parts: Sequence[HeldOut], shares: Doubles) -> None:
        self.dataset, self.fitted, self.times = (
            parts[0].dataset,
            blend,
            np.min([one.times for one in parts], axis=0),
        )
        by_part = shares.T[..., None] if self.dataset.task.n_classes else shares.T
        self.scores = sum(
            (share * part.scores for share, part in zip(by_part, parts, strict=True)), np.zeros(())
        )
        self._spread = sum(
            (
                share * (part.variance() + (part.scores - self.scores) ** 2)
                for share, part in zip(by_part, parts, strict=True)
            ),
            np.zeros(()),
        )

    def variance(self, ddof: int = 0) -> Doubles:
        """Among all the fits that answered a row, each counted by its share."""
        return self._spread


@dataclass(frozen=True, eq=False)
class _AverageOnRows(NetworksOnRows):
    fitted: Fitted = field(kw_only=True)

    @property
    def n_weights(self) -> Doubles:
        return super().n_weights.mean(keepdims=True)

    def decide(self, points: Doubles) -> NDArray[np.int32]:
        return self.rule.decide(averaged_outputs(self.fitted.average(Features.of(points))))


def redraw(
    plan: Plan, numbers: range, weights: Doubles, score: Callable[..., Doubles], execution: Execution | None
) -> Doubles:
    """How a score varies when the rows are drawn again, as resamples `numbers` of `plan`, and nothing is refitted.

    `score(drawn, others)` takes the (n, n_rows) `weights` of the rows drawn and of the rest, and returns (n, ...).
    Without an `execution` it runs in this thread, for a caller whose threads are busy.
    """

    def work(start: int, stop: int, _: StopFlag | None = None) -> Doubles:
        counts = plan.counts(numbers[start], numbers[stop - 1] + 1)
        return score(counts * weights, (counts == 0) * weights)

    n, limit = len(numbers), batch_limit(2 * plan.n_rows)
    if execution is None:
        return np.concatenate([work(start, stop) for start, stop in batches(n, limit, 1)])
    return execution.gather(work, n, limit)
