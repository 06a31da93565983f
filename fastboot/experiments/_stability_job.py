"""The job of `stability`: `tune` on each bootstrap resample of the table."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fastboot._arrays import Indices
from fastboot._checkpoints import Results
from fastboot._codes import Purpose, StopFlag, poll
from fastboot._data import Dataset
from fastboot._parallel import Execution, Footprint, Span
from fastboot._storage import MODEL_FORMAT, Provenance, StoredModel
from fastboot._training import Blend, Fitted, Training
from fastboot.exceptions import InputError
from fastboot.experiments._lockstep import in_lockstep
from fastboot.experiments._pooled_training import Order, PooledCrossValidation, train_pooled
from fastboot.experiments._repeats import Repeat
from fastboot.measures import Rule
from fastboot.resampling import Scheme, unit_of_rows
from fastboot.tuning import TuneRequest, repeat_development, split

# Each repeat of a span has a thread.
_MOST_IN_LOCKSTEP, _BYTES_IN_LOCKSTEP = 64, 2**27
# While it searches, a repeat holds about so many times the fits and predictions of its final model.
_SEARCHED_PER_KEPT = 10
_KEPT = ("model", "unshrunk", "failure")


def resample_of(table: Dataset, rows: Indices) -> Dataset:
    """The table's `rows`, some of them several times. Copies of a row, or of a group, are then one group."""
    grouped = replace(table.rows, groups=unit_of_rows(table.rows), duplicates=None)
    return replace(table, rows=grouped).take(rows)


@dataclass(eq=False, kw_only=True)
class StabilityJob(Training):
    """Its resamples are the repeats, and of each it keeps the model.

    It has no recipes, since each repeat searches for its own. The repeats of a span go through the steps of `tune` in
    lockstep, and `train_pooled` trains together what they ask for at each.

    may_vary: as in `TuneRequest`. model_bytes: the size of the model of the whole table.
    stores: whether models are returned as their files, for a checkpoint.
    """

    request: TuneRequest
    resampling: Scheme | None
    may_vary: bool
    model_bytes: int
    stores: bool

    def __post_init__(self) -> None:
        # Only a scikit-learn pipeline reads X as the user gave it.
        if not hasattr(self.request.learner, "fit"):
            super().__post_init__()
        self.request = self.request.repeated_on(self.dataset, self.may_vary)

    @property
    def shape(self) -> tuple[int, int]:
        return self.plan.n_resamples, 1

    @property
    def batch_limit(self) -> int:
        return max(1, min(_BYTES_IN_LOCKSTEP // self._repeat_bytes, _MOST_IN_LOCKSTEP))

    @property
    def _repeat_bytes(self) -> int:
        """A repeat holds a copy of the table, with the order of its columns, and what it has searched."""
        predictions = 8 * self.dataset.n_rows * math.prod(self.dataset.outcome.prediction_shape)
        return 2 * self.dataset.features.values.nbytes + _SEARCHED_PER_KEPT * (
            self.model_bytes + 2 * predictions
        )

    @cached_property
    def footprint(self) -> Footprint:
        table = self.dataset.features.values.nbytes
        thread = table + self.batch_limit * self._repeat_bytes
        return Footprint(table, self.plan.n_resamples * self.model_bytes, thread)

    @property
    def settings(self) -> list[dict[str, Any]]:
        [shared], request = super().settings, self.request
        named = (
            "learner",
            "families",
            "effort",
            "hidden",
            "decay",
            "measure",
            "decision",
            "prevalence",
            "monotone",
        )
        tuning = {name: getattr(request, name) for name in named}
        tuning |= {"proportions": request.mix.shares, "size": request.mix.size, "variants": self.may_vary}
        rest = {"keeps": "models", "data.times": self.dataset.rows.times}
        return [shared | rest, tuning | {"folds": self.resampling}]

    def independent_parts(self, parts: tuple[int, ...]) -> list[tuple[int, ...]]:
        return [parts]

    def __call__(self, span: Span, flag: StopFlag) -> Results:
        calls = [partial(self._repeat, number, flag) for number in span.numbers]
        results = {(0, name): np.empty(len(calls), object) for name in _KEPT}
        for position, kept in enumerate(in_lockstep(calls, partial(train_pooled, self, flag))):
            for name, value in zip(_KEPT, kept, strict=True):
                results[0, name][position] = value
        return results

    def _repeat(
        self, number: int, flag: StopFlag, ask: Callable[[list[Order]], list[list[Fitted]]]
    ) -> tuple[Blend | bytes | None, Blend | bytes | None, bytes]:
        poll(flag)
        rows = np.repeat(np.arange(self.dataset.n_rows), self.plan.counts(number, number + 1)[0])
        seed = int(np.random.default_rng([self.seed, Purpose.SEARCH, number]).integers(2**63))
        try:
            if not np.ptp(unit_of_rows(self.dataset.rows)[rows]):
                raise InputError("the resample drew only one group")
            resample = resample_of(self.dataset, rows)
            if resample.outcome.is_categorical and not resample.class_weights.all():
                raise InputError("the resample drew no row of some class")
            request = self.request.repeated_on(resample, self.may_vary)
            cv, _ = split(request, self.resampling, seed)
            own = {field.name: getattr(cv, field.name) for field in fields(cv)}
            pooled = PooledCrossValidation(**own, ask=ask, table=self.dataset, resample=resample, rows=rows)
            model, unshrunk = repeat_development(request, pooled, Execution(1, flag=flag))
        except InputError as refusal:
            # `tune` took the whole table, so the fault is this resample's, and must not cost the others.
            return self._packed(None), self._packed(None), str(refusal).encode(errors="replace")
        return self._packed(model), self._packed(unshrunk), b""

    def _packed(self, fits: Blend | None) -> Blend | bytes | None:
        if not self.stores:
            return fits
        if fits is None:
            return b""
        rule = Rule.plain(self.dataset.outcome, True)
        return MODEL_FORMAT.bytes_of(StoredModel(fits, rule, self.dataset.coding, self.seed, Provenance()))

    def _unpacked(self, kept: Any) -> Blend | None:
        if not self.stores:
            return kept
        return MODEL_FORMAT.from_bytes(kept, "a model in the checkpoint").blend if kept else None

    def repeats(self, results: Results) -> tuple[list[Repeat], list[str]]:
        """Those that gave a model, and why each of the others did not."""
        models, unshrunk = (map(self._unpacked, results[0, name]) for name in ("model", "unshrunk"))
        repeats = [
            Repeat(model, its) for model, its in zip(models, unshrunk, strict=True) if model is not None
        ]
        return repeats, [failure.decode() for failure in results[0, "failure"] if failure]
