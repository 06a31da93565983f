"""Each resample's answers and scores. They are made in batches and handed over one by one, in order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Counts, Doubles
from fastboot._kernels import StopFlag
from fastboot._parallel import batch_limit
from fastboot.assessment._setup import Setup
from fastboot.engine import Fitted
from fastboot.measures import Measure
from fastboot.resampling import VALIDATION, Plan, ThreeParts


@dataclass(frozen=True, eq=False)
class Answers:
    """One resample's answers on the n rows. They mean something only on rows that some score reads.

    counts, held_out: (n,). A fit that failed holds out nothing.
    outputs: (n, n_outputs) logits corrected for the mix, or values.
    decisions: (n,) class numbers; zeros for regression.
    scores: for each set of rows asked for, the value of each of its measures.
    losses: (n,) for each additive measure asked for.
    """

    number: int
    failed: bool
    counts: Counts
    held_out: NDArray[np.bool_]
    outputs: Doubles
    decisions: NDArray[np.int32]
    scores: dict[str, dict[Measure, float]]
    losses: dict[Measure, Doubles]


@dataclass(frozen=True, eq=False)
class Scoring:
    """`wanted` gives the measures to take on "held_out", "drawn", "all", "validation" or "population" rows."""

    setup: Setup
    fitted: Fitted
    plan: Plan
    wanted: Mapping[str, Sequence[Measure]]
    with_losses: Sequence[Measure] = ()

    def __iter__(self) -> Iterator[Answers]:
        dataset, population = self.setup.dataset, self.setup.population
        n_rows = max(dataset.n_rows, population.n_rows if population else 0)
        limit = batch_limit(n_rows * (dataset.task.n_outputs + len(self.with_losses)))
        with closing(self.setup.execution.each_batch(self._batch, len(self.fitted), limit)) as batches:
            for _, _, answers in batches:
                yield from answers

    def _batch(self, start: int, stop: int, flag: StopFlag) -> list[Answers]:
        dataset, fitted = self.setup.dataset, self.fitted[start:stop]
        counts, held_out = self.plan.counts(start, stop), self.plan.held_out(start, stop)
        weights: dict[str, Any] = {"held_out": held_out, "drawn": counts, "all": None}
        if isinstance(self.plan, ThreeParts):
            weights["validation"] = self.plan.parts(start, stop) == VALIDATION
        needed = None if "all" in self.wanted else np.ascontiguousarray(counts == 0, dtype=np.int32)
        outputs = fitted.outputs(dataset.features, needed, flag)
        failed = fitted.diverged | (~np.isfinite(outputs).all(axis=2) & held_out).any(axis=1)
        outputs[failed] = np.nan
        on_all = fitted.predictions(dataset, outputs, None)

        values = {}
        for rows, measures in self.wanted.items():
            if rows != "population":
                predictions = on_all.replace(weights=weights[rows])
            elif population := self.setup.population:
                predictions = fitted.predictions(
                    population, fitted.outputs(population.features, None, flag), None
                )
            values[rows] = {measure: np.where(failed, np.nan, measure(predictions)) for measure in measures}
        losses = {measure: measure.row_losses(on_all) for measure in self.with_losses}
        decisions = on_all.decisions if dataset.task.n_classes else np.zeros(counts.shape, dtype=np.int32)
        return [
            Answers(
                start + b,
                bool(failed[b]),
                counts[b],
                held_out[b] & ~failed[b],
                outputs[b] + fitted.offsets[b],
                decisions[b],
                {
                    rows: {m: float(each[b]) for m, each in of_rows.items()}
                    for rows, of_rows in values.items()
                },
                {measure: each[b] for measure, each in losses.items()},
            )
            for b in range(stop - start)
        ]
