"""The protocol of all objectives."""

from abc import ABC, abstractmethod
from typing import ClassVar

from fastboot._outcomes import Outcome
from fastboot.measures import Measure


class Objective(ABC):
    """The base class of all objectives, for use in type hints and with `isinstance`.

    An objective holds only frozen settings, and is given as the `objective` of a `fastboot.Learner`. To train for a
    loss of your own, use `CustomObjective` rather than a subclass.
    """

    _has_gradient: ClassVar[bool] = True

    @property
    def _probabilistic(self) -> bool:
        """Whether a network trained for it estimates the classes' probabilities, or only ranks the rows."""
        return True

    @property
    def _measure(self) -> Measure | None:
        """The measure that it stands for, which then decides between networks."""
        return None

    def _needs_all_rows(self, outcome: Outcome) -> bool:
        """Whether no row's gradient is known until all rows have been seen."""
        return False

    @property
    def _stages(self) -> tuple["Objective", ...]:
        """The kernels to descend in turn after a fit to the outcome's usual loss; none if its own will do."""
        return ()

    @property
    def _retry_stages(self) -> tuple["Objective", ...]:
        """Those to try from the same fit, if none of `_stages` has improved `_measure`."""
        return ()

    @abstractmethod
    def _check(self, outcome: Outcome) -> None:
        """Raise InputError if it does not suit the outcome."""
