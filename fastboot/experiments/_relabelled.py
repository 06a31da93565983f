"""The job of a permutation test: cross-validation on each labelling."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from fastboot._checkpoints import Results
from fastboot._codes import StopFlag, poll
from fastboot._data import (
    Dataset,
)
from fastboot._parallel import Execution, Span, batches
from fastboot._training import Fitted, Training
from fastboot.assessment import Setup, held_out_score
from fastboot.experiments._labellings import Labellings
from fastboot.experiments._study import Study
from fastboot.measures import Measure
from fastboot.resampling import Scheme, make_plan

_FILLS_OF_LANES = 2


class _Few(Training):
    """One labelling's fits. They share their vectors with no others, so a few are faster one at a time."""

    @property
    def _is_alone(self) -> bool:
        return self.plan.n_resamples < _FILLS_OF_LANES * self.grain


@dataclass(eq=False)
class Relabelled(Training):
    """Its resamples are labellings. Of each it keeps only the held-out score, and how the fits ended.

    `resampling` is applied anew to each labelling, or None where the `plan` was listed. Folds that were stratified
    on the true labels alone would favour those.
    """

    labellings: Labellings = field(kw_only=True)
    resampling: Any = field(kw_only=True)
    measure: Measure = field(kw_only=True)
    n_labellings: int = field(kw_only=True)

    def __post_init__(self) -> None:
        # Another library's splitter is given X as the user gave it.
        if isinstance(self.resampling, Scheme | None):
            super().__post_init__()

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_labellings, 1

    @property
    def grain(self) -> int:
        return 1

    @property
    def _kept_bytes(self) -> int:
        return 8 + self.plan.n_resamples

    @property
    def settings(self) -> list[dict[str, Any]]:
        shared, learner = super().settings
        own = {"keeps": "scores", "permuted": self.labellings.kind, "n_resamples": self.n_labellings}
        own |= {
            "resampling.n_resamples": self.plan.n_resamples,
            "resampling.scheme": type(self.resampling).__name__,
        }
        if self.resampling is None:
            own["folds"] = "carried" if self.labellings.moves_folds else "shuffled within"
        return [shared | own, learner | {"measure": self.measure}]

    def __call__(self, span: Span, flag: StopFlag) -> Results:
        scores, statuses = zip(*(self._one(number, flag) for number in span.numbers), strict=True)
        return {(0, "score"): np.array(scores), (0, "status"): np.array(statuses)}

    def _one(self, number: int, flag: StopFlag) -> tuple[float, Any]:
        poll(flag)
        dataset = self.labellings.applied(self.dataset, number)
        # A copy, since a splitter may hold a generator that it advances.
        plan = (
            self.labellings.carried(self.plan, number)
            if self.resampling is None
            else make_plan(copy.deepcopy(self.resampling), dataset, self.seed)
        )
        job = _Few(dataset, self.recipes, plan, self.seed)
        ranges = batches(plan.n_resamples, job.batch_limit, 1)
        fitted = reduce(Fitted.followed_by, (job.fit(Span(0, *ends, (0,)), flag)[0] for ends in ranges))
        setup = Setup(dataset, (self.measure,), None, self.seed, Execution(1, flag=flag))
        return held_out_score(setup, fitted, plan), fitted.ensemble.status


def are_folds_listed(study: Study, labellings: Labellings, dataset: Dataset, seed: int) -> bool:
    """Whether the resamples are written out, even if behind a splitter such as scikit-learn's `PredefinedSplit`."""
    splitter = study.resampling
    if not hasattr(splitter, "split"):
        return True
    # scikit-learn's others make their folds without the targets, or anew from them.
    is_made = type(splitter).__module__.startswith("sklearn.") and not {"test_fold", "cv"} & set(
        dir(splitter)
    )
    if is_made or isinstance(splitter, Scheme):
        return False
    shuffled = make_plan(copy.deepcopy(splitter), labellings.applied(dataset, 1), seed)
    return np.array_equal(study.plan.held_out(0, 1), shuffled.held_out(0, 1))
