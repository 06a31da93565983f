"""What a learning curve and a permutation test both check before they train."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fastboot._arrays import Array
from fastboot._data import Dataset
from fastboot._faults import warn
from fastboot._parallel import Execution
from fastboot._training import LearnerLike
from fastboot.assessment import BUDGET, Setup, read_plans, run_details
from fastboot.exceptions import EstimateWarning, InputError, InputTypeError
from fastboot.measures import Measure, MeasureLike, default_measures, get_measure
from fastboot.resampling import KFold, unit_count, warn_of_duplicates

STUDY_PARAMETERS = """
learner : Learner or scikit-learn estimator, optional
    What to train: any classifier, regressor or pipeline. The default is ``Learner()``, a network of 8 hidden
    units with a weight decay of 1.
measure : str, callable or Measure, optional
    What to score by. The default is "cost" if there are `costs`, else "auc" for classes and "r2" for a quantity.
    A measure with a target value, such as "calibration_slope", or of the networks themselves is refused.
"""


class Study:
    """One learner, judged by one measure on the held-out rows of one plan."""

    def __init__(
        self,
        dataset: Dataset,
        learner: LearnerLike,
        measure: MeasureLike | None,
        resampling: Any,
        default_folds: KFold,
        seed: int,
        execution: Execution,
    ) -> None:
        dataset.require_each_class()
        self.dataset, self.learner, self.seed = dataset, learner, seed
        self.measure = _read_measure(measure, dataset)
        self.setup = Setup(dataset, (self.measure,), None, seed, execution)
        self.recipe = self.setup.recipe(learner)
        if resampling is None and dataset.rows.times is None:
            n_splits = min(default_folds.n_splits, max(2, unit_count(dataset.rows)))
            resampling = replace(default_folds, n_splits=n_splits)
        plans, self._schemes = read_plans(resampling, dataset, seed)
        if len(plans) > 1 or BUDGET in plans:
            raise InputError(
                "resampling must be one scheme whose held-out rows are a fair sample, such as KFold, HoldOut or "
                f"Bootstrap, got {', '.join(scheme.code for scheme in self._schemes)}"
            )
        [self.plan] = plans.values()
        is_list_of_one_scheme = isinstance(resampling, list | tuple) and hasattr(resampling[0], "split")
        self.resampling = resampling[0] if is_list_of_one_scheme else resampling
        self.warnings = dataset.warnings + warn_of_duplicates(dataset.rows, [self.plan])

    def warn_of_estimates(self, messages: Iterable[str]) -> None:
        for message in messages:
            warn(message, EstimateWarning)
            self.warnings += (message,)

    def facts(self, statuses: Iterable[Array]) -> dict[str, Any]:
        """The fields that a result has from `RunDetails`. `statuses` say how the fits ended."""
        return run_details(self.setup, self.learner, self._schemes, statuses) | {"warnings": self.warnings}


def _read_measure(spec: MeasureLike | None, dataset: Dataset) -> Measure:
    if isinstance(spec, list | tuple):
        raise InputTypeError(f"measure must be a single measure, got {spec!r}")
    default = default_measures(dataset.outcome, "study")[0]
    measure = default if spec is None else get_measure(spec)
    if measure.direction == "target" or "networks" in measure.needs:
        raise InputError(
            f"measure {measure.name!r} does not say how well a learner predicts; use one such as {default.name!r}"
        )
    return measure
