"""From what a learner names to an objective."""

from fastboot._checks import choice
from fastboot._data.targets import Task
from fastboot.objectives._losses import CrossEntropy, SquaredError
from fastboot.objectives._objective import Objective

ObjectiveSpec = str | Objective

_NAMED = {"cross_entropy": CrossEntropy(), "squared_error": SquaredError(), "mse": SquaredError()}


def get_objective(spec: ObjectiveSpec, task: Task) -> Objective:
    if not isinstance(spec, Objective):
        by_task = "cross_entropy" if task.n_classes else "squared_error"
        spec = _NAMED[by_task if choice("objective", spec, ["auto", *_NAMED]) == "auto" else spec]
    spec._check(task)
    return spec
