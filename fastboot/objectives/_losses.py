"""The two plain losses."""

from dataclasses import dataclass

from fastboot import _kernels
from fastboot._data.targets import Task
from fastboot.objectives._objective import Objective


@dataclass(frozen=True)
class CrossEntropy(Objective):
    """Minus the log of the probability given to the true class."""

    def _check(self, task: Task) -> None:
        task.require_classes("the objective 'cross_entropy'")

    def _kernel(self, sample: _kernels.active.Sample, task: Task) -> _kernels.active.Objective:
        return _kernels.active.CrossEntropy(sample)


@dataclass(frozen=True)
class SquaredError(Objective):
    """Half the squared error of the standardised target, or of the probabilities."""

    def _check(self, task: Task) -> None:
        """It suits every task."""

    def _kernel(self, sample: _kernels.active.Sample, task: Task) -> _kernels.active.Objective:
        return _kernels.active.SquaredError(sample)
