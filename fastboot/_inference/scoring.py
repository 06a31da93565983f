"""Each resample's fit, predicted and scored on the rows that it held out.

A row always counts as many times as the dataset's weight says, besides any count of its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Indices
from fastboot._codes import StopFlag
from fastboot._data import Dataset
from fastboot._parallel import Execution, batch_limit
from fastboot._training import Fitted
from fastboot.measures import Measure
from fastboot.resampling import VALIDATION, HoldOutParts, Plan


class FitPredictions(NamedTuple):
    """One resample's fit on its m held-out `rows`. A fit that failed has none.

    counts: (n_rows,) draws. outputs: (m, n_outputs) logits corrected for the mix, or values.
    scores: (m, n_classes) probabilities, or (m,) values. decisions: (m,) class numbers, if there are classes.
    values: for each (set of rows, measure) asked for.
    losses: (n_rows,) for each additive measure asked for.
    """

    number: int
    failed: bool
    counts: Counts
    rows: Indices
    outputs: Doubles
    scores: Doubles
    decisions: NDArray[np.int32]
    values: dict[tuple[str, Measure], float]
    losses: dict[Measure, Doubles]


@dataclass(frozen=True, eq=False)
class Scoring:
    """Yields each fit's `FitPredictions`. They are made in batches and come in order, so no sum depends on the batches.

    `wanted` gives the measures to take on "held_out", "drawn", "all", "validation" or "population" rows.
    """

    dataset: Dataset
    fitted: Fitted
    plan: Plan
    execution: Execution
    wanted: Mapping[str, Sequence[Measure]] = field(default_factory=dict)
    with_losses: Sequence[Measure] = ()
    population: Dataset | None = None

    def __iter__(self) -> Iterator[FitPredictions]:
        n_rows = max(self.dataset.n_rows, self.population.n_rows if self.population else 0)
        limit = batch_limit(n_rows * (self.dataset.outcome.n_outputs + len(self.with_losses)))
        with closing(self.execution.each_batch(self._batch, len(self.fitted), limit)) as done:
            for _, _, batch in done:
                yield from batch

    def _batch(self, start: int, stop: int, flag: StopFlag) -> list[FitPredictions]:
        dataset, fitted = self.dataset, self.fitted[start:stop]
        counts, held_out = self.plan.counts(start, stop), self.plan.held_out(start, stop)
        sets: dict[str, Any] = {"held_out": held_out, "drawn": counts, "all": 1}
        if isinstance(self.plan, HoldOutParts):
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

        # All the batch's held-out cells in one go, each as a fit with one row.
        flat_indices = np.flatnonzero(held_out & ~failed[:, None])
        owners, rows = np.divmod(flat_indices, dataset.n_rows)
        rule, cells = fitted.rule[owners], outputs.reshape(-1, 1, outputs.shape[2]).take(flat_indices, axis=0)
        costs = None if dataset.row_costs is None else dataset.row_costs[rows, None]
        corrected = cells[:, 0] + rule.offsets
        scores, decisions = rule.scores(cells), rule.decide(cells, costs)
        batch = []
        for b, (first, end) in enumerate(pairwise(owners.searchsorted(range(len(fitted) + 1)))):
            on_rows = rows[first:end], corrected[first:end], scores[first:end, 0], decisions[first:end, 0]
            fit_values = {key: float(by_fit[b]) for key, by_fit in values.items()}
            fit_losses = {measure: by_fit[b] for measure, by_fit in losses.items()}
            batch.append(
                FitPredictions(start + b, bool(failed[b]), counts[b], *on_rows, fit_values, fit_losses)
            )
        return batch
