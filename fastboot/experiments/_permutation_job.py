"""The job of a permutation test: cross-validation on each permutation of the target."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._checkpoints import Results
from fastboot._codes import StopFlag, poll
from fastboot._parallel import Execution, Span, batches
from fastboot._training import Fitted, Training
from fastboot.assessment import held_out_score
from fastboot.experiments._study import Study
from fastboot.experiments._target_permutations import TargetPermutations
from fastboot.measures import Measure
from fastboot.resampling import Scheme, make_plan

# Networks are trained side by side in SIMD lanes only if they would fill the lanes this many times.
_FILLS_OF_LANES = 2


class _CrossValidation(Training):
    """The fits of one permutation. No others have their targets to share the lanes, so a few are faster singly."""

    @property
    def _is_alone(self) -> bool:
        return self.plan.n_resamples < _FILLS_OF_LANES * self.n_lanes


@dataclass(eq=False, kw_only=True)
class PermutationJob(Training):
    """Its resamples are the true target and then its permutations. Of each it keeps the score and the fits' status.

    `resampling` is applied anew to each permutation, because folds that were stratified on the true target alone
    would favour it. It is None where the user listed the `plan`.
    """

    permutations: TargetPermutations
    resampling: Any
    measure: Measure
    n_permutations: int

    def __post_init__(self) -> None:
        # Another library's splitter is given X as the user gave it.
        if isinstance(self.resampling, Scheme | None):
            super().__post_init__()

    @property
    def shape(self) -> tuple[int, int]:
        return 1 + self.n_permutations, 1

    @property
    def n_lanes(self) -> int:
        return 1

    @property
    def _kept_bytes(self) -> int:
        return 8 + self.plan.n_resamples

    @property
    def settings(self) -> list[dict[str, Any]]:
        shared, learner = super().settings
        shared |= {"keeps": "scores", "permuted": self.permutations.kind, "n_resamples": self.shape[0]}
        shared["resampling.n_resamples"] = self.plan.n_resamples
        shared["resampling.scheme"] = type(self.resampling).__name__
        if self.resampling is None:
            shared["folds"] = "carried" if self.permutations.moves_folds else "shuffled within"
        return [shared, learner | {"measure": self.measure}]

    def __call__(self, span: Span, flag: StopFlag) -> Results:
        scores, statuses = zip(*(self._cross_validate(number, flag) for number in span.numbers), strict=True)
        return {(0, "score"): np.array(scores), (0, "status"): np.array(statuses)}

    def _cross_validate(self, number: int, flag: StopFlag) -> tuple[float, Any]:
        poll(flag)
        dataset = self.permutations.permuted_dataset(self.dataset, number)
        if self.resampling is None:
            plan = self.permutations.permuted_plan(self.plan, number)
        else:
            # A copy, since a splitter may hold a generator that it advances.
            plan = make_plan(copy.deepcopy(self.resampling), dataset, self.seed)
        job = _CrossValidation(dataset, self.recipes, plan, self.seed)
        ranges = batches(plan.n_resamples, job.batch_limit, 1)
        fitted = Fitted.joined([job.fit(Span(0, *ends, (0,)), flag)[0] for ends in ranges])
        score = held_out_score(dataset, self.measure, fitted, plan, Execution(1, flag=flag))
        return score, fitted.ensemble.status


def are_folds_listed(study: Study, permutations: TargetPermutations) -> bool:
    """Whether the resamples are written out, even if behind a splitter such as scikit-learn's `PredefinedSplit`."""
    splitter = study.resampling
    if not hasattr(splitter, "split"):
        return True
    # scikit-learn's other splitters make their folds without the targets, or anew from them.
    is_sklearns = type(splitter).__module__.startswith("sklearn.")
    if isinstance(splitter, Scheme) or (is_sklearns and not {"test_fold", "cv"} & set(dir(splitter))):
        return False
    permuted = make_plan(copy.deepcopy(splitter), permutations.permuted_dataset(study.dataset, 1), study.seed)
    return np.array_equal(study.plan.held_out(0, 1), permuted.held_out(0, 1))
