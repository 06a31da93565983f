from abc import ABC, abstractmethod
from typing import ClassVar

from fastboot import _kernels
from fastboot._data.targets import Task


class Objective(ABC):
    """The base of all objectives. Each is frozen settings, from which a kernel is made for a sample."""

    #: Whether a network trained for it estimates the classes' probabilities, or only ranks the rows.
    gives_probabilities: ClassVar[bool] = True

    @abstractmethod
    def _check(self, task: Task) -> None:
        """Raise ValueError if it does not suit the task."""

    @abstractmethod
    def _kernel(self, sample: _kernels.active.Sample, task: Task) -> _kernels.active.Objective: ...
