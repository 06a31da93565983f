"""What a learning curve and a permutation test both check before they train."""

from dataclasses import replace
from typing import Any

from fastboot._data import Dataset
from fastboot._parallel import Execution
from fastboot._training import LearnerLike
from fastboot.assessment import BUDGET, Setup, scheme_as_code
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure, MeasureLike, default_measures, get_measure
from fastboot.resampling import KFold, unit_count

STUDY_PARAMETERS = """
learner : Learner or scikit-learn estimator, optional
    What to train: any classifier, regressor or pipeline. The default is ``Learner()``, a network of 8 hidden
    units with a weight decay of 1.
measure : str, callable or Measure, optional
    What to score by. The default is "cost" if there are `costs`, else "auc" for classes and "r2" for a quantity.
    A measure with a target value, such as "calibration_slope", or of the networks themselves is refused.
"""


class Study(Setup):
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
        self.measure = _read_measure(measure, dataset)
        if resampling is None and dataset.rows.times is None:
            n_splits = min(default_folds.n_splits, max(2, unit_count(dataset.rows)))
            resampling = replace(default_folds, n_splits=n_splits)
        super().__init__(dataset, [learner], self.measure, resampling, seed, execution)
        if len(self.plans) > 1 or BUDGET in self.plans:
            raise InputError(
                "resampling must be one scheme whose held-out rows are a fair sample, such as KFold, HoldOut or "
                f"Bootstrap, got {', '.join(scheme_as_code(scheme, plan) for scheme, plan in self.schemes)}"
            )
        [(self.resampling, self.plan)] = self.schemes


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
