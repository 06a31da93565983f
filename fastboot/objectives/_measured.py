"""Measures as objectives."""

from collections.abc import Iterable
from dataclasses import dataclass

from fastboot._checks import real_number
from fastboot._data import Task
from fastboot.measures import Measure, MeasureLike, get_measure
from fastboot.objectives._forms import NoSmoothForm, smooth_form
from fastboot.objectives._objective import Objective

_MAE = get_measure("mae")
_COLDEST = 1e-3


def why_not_smooth(measure: Measure, task: Task) -> str | None:
    """None if the measure has a smooth form."""
    if not task.n_classes:
        return None if measure == _MAE else "for a quantity, only 'mae' and the squared errors have one"
    try:
        smooth_form(measure)
    except NoSmoothForm as reason:
        return str(reason)
    return None


@dataclass(frozen=True)
class ExactMeasure(Objective):
    """A measure as it is, which only a search without gradients can train for."""

    measure: Measure

    @property
    def _probabilistic(self) -> bool:
        # A measure that reads probabilities holds them in place. Any other lets the scores drift.
        return bool(self.measure.needs & {"probabilities", "values"})

    @property
    def _measure(self) -> Measure:
        return self.measure

    @property
    def _has_gradient(self) -> bool:
        return False

    def _check(self, task: Task) -> None:
        self.measure.check(task.name)
        if task.n_classes:
            self.measure.require_nontrivial(task.n_classes)
        if {single.name for single in self.measure._singles()} <= {"size", "simplicity"}:
            raise ValueError(
                f"objective {self.measure.name!r} alone is won by a network that has learnt nothing; combine it "
                "with a measure of fit, as in 'auc, size<=40' or 'accuracy + 0.05*simplicity'"
            )


@dataclass(frozen=True, init=False)
class SmoothMeasure(ExactMeasure):
    """A measure with its steps smoothed away, so that gradient trainers can follow it.

    measure: a measure of decisions (through a soft confusion matrix) or of the ranking (through blurred
        scores), "brier", "mae", or sums of and limits on those for classes.
    temperatures: the widths of the smoothing, in units of the logit. Training starts from a cross-entropy
        fit, descends at each temperature in turn, and keeps the network with the best exact measure. If
        that is still the first, it tries once more at a quarter of each temperature.
    """

    temperatures: tuple[float, ...]

    def __init__(self, measure: MeasureLike, temperatures: Iterable[float] = (0.5, 0.25)) -> None:
        if not isinstance(temperatures, Iterable):
            raise TypeError(f"temperatures must be a list of numbers, got {temperatures!r}")
        checked = tuple(
            real_number("temperatures", one, at_least=_COLDEST, at_most=1e3) for one in temperatures
        )
        if not checked:
            raise ValueError(f"temperatures must hold at least one number, got {temperatures!r}")
        vars(self).update(measure=get_measure(measure), temperatures=checked)

    @property
    def _has_gradient(self) -> bool:
        return True

    def _needs_all_rows(self, task: Task) -> bool:
        return bool(task.n_classes)

    @property
    def _has_steps(self) -> bool:
        return bool(self.measure.needs & {"decisions", "ranking"}) or self.measure == _MAE

    @property
    def _stages(self) -> tuple[Objective, ...]:
        return self._at(self.temperatures if self._has_steps else self.temperatures[-1:])

    @property
    def _retry_stages(self) -> tuple[Objective, ...]:
        # Under a heavy decay the logits are small, and the first temperatures blur away all that they tell.
        return self._at(max(one / 4, _COLDEST) for one in self.temperatures) if self._has_steps else ()

    def _at(self, temperatures: Iterable[float]) -> tuple[Objective, ...]:
        return tuple(SmoothMeasure(self.measure, [one]) for one in temperatures)

    def _check(self, task: Task) -> None:
        super()._check(task)
        if reason := why_not_smooth(self.measure, task):
            raise ValueError(
                f"measure {self.measure.name!r} has no smooth form: {reason}; give the measure itself as the "
                "objective, and trainers.Genetic() will search for it"
            )
