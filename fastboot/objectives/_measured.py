"""Measures as objectives."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from fastboot._checks import real_number
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure, MeasureLike, get_measure
from fastboot.objectives._forms import NoSmoothForm, smooth_form
from fastboot.objectives._objective import Objective

_MAE = get_measure("mae")
_COLDEST = 1e-3


def why_not_smooth(measure: Measure, outcome: Outcome) -> str | None:
    """None if the measure has a smooth form."""
    if outcome.link not in ("identity", "logit"):
        return f"for {outcome.words.noun}, only its own {outcome.words.loss} has one"
    if not outcome.is_categorical:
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
    _has_gradient = False

    @property
    def _probabilistic(self) -> bool:
        # A measure that reads probabilities holds them in place. Any other lets the scores drift.
        return bool(self.measure.needs & {"probabilities", "values"})

    @property
    def _measure(self) -> Measure:
        return self.measure

    def _check(self, outcome: Outcome) -> None:
        self.measure._check_as_goal(outcome)
        if outcome.link == "hazard":
            raise InputError(
                f"a survival model is trained by its likelihood, and not for {self.measure.name!r}; leave the "
                "objective at 'auto'"
            )
        if {single.name for single in self.measure._singles()} <= {"size", "simplicity"}:
            raise InputError(
                f"objective {self.measure.name!r} alone is won by a network that has learnt nothing; combine it "
                "with a measure of fit, as in 'auc, size<=40' or 'accuracy + 0.05*simplicity'"
            )


@dataclass(frozen=True, init=False)
class SmoothMeasure(ExactMeasure):
    """A measure with its steps smoothed away, so that a gradient trainer can train a network for it.

    ``objective="f1"`` is short for ``SmoothMeasure("f1")``, so this class is needed only to set the temperatures.

    Parameters
    ----------
    measure : str or Measure
        For a quantity, "mae". For classes, any of the following, or sums, constraints, acceptable ranges and weighted
        goals of them, so long as they do not read decisions together with probabilities:

        - of decisions: "accuracy", "error", "cost", "sensitivity", "recall", "specificity", "precision", "f1", "fbeta",
          "balanced_accuracy", "gmean" and "mcc";
        - of the ranking: "auc", "partial_auc", "average_precision", "break_even" and "lift";
        - of probabilities: "brier", "mse" and "cross_entropy".
    temperatures : list of float, default (0.5, 0.25)
        The width T of the smoothing at each stage of training, from 0.001 to 1,000. For classes it is in units of the
        logit. Lower temperatures fit the training rows more closely, and act like a weaker weight decay.

    Notes
    -----
    A gradient trainer takes these steps:

    1. Fit cross-entropy (for "mae", squared error), and tune the threshold if the measure reads decisions.
    2. Descend on the smooth form at each temperature in turn. These stages share one `max_iter`.
    3. Keep the network, the first included, with the best exact measure on the training rows. If that is the first, go
       back to step 2 once, at a quarter of each temperature.

    So the training value is never worse than that of cross-entropy with a tuned threshold, and the iterations are at
    most about three times `max_iter`. A descent can stay near its start. A measure of probabilities alone is smooth
    already, and gets one stage and no second try.

    The smooth forms are these:

    Soft confusion matrix, for measures of decisions
        Each row adds softmax(outputs / T), times its weight, to its class's row of the matrix, and the measure is that
        of this matrix. This answers the question of Khalid (2008, section 5.1.2), how one number per epoch can reach
        several outputs: the measure has a slope in every cell, and each row's outputs take the slopes of its own
        class's cells.
    Blurred scores, for measures of the ranking
        A row's log-odds go into bins of width T / 2 by a quadratic spline. Each class's histogram is blurred by a
        two-sided exponential of scale T, and the measure is that of the bins. Log-odds beyond ±64 T tie, and with many
        classes each is taken against the rest. Blurred AUC is a sigmoid averaged over all pairs of a positive and a
        negative row, after Herschtal and Raskutti (2004). It takes linear time without sampling pairs, so it is exact
        under row weights.
    Limits
        A shortfall d from a constraint, or from the worst acceptable end of a range, costs
        ``10 * 0.02 * log(1 + exp(d / 0.02))``. Goals and the desired ends of ranges have weights that sum to 1 in the
        place of the 10.
    Absolute error
        A residual r costs ``w * log(cosh(r / w))``, where w is 0.1 T standard deviations of the target.

    For classes, the measure is multiplied by the entropy of the classes, and divided by its span from a constant
    network to a perfect one (1 for rates, 0.5 for AUC). That puts it on the scale of cross-entropy, so that a weight
    decay means about the same.

    References
    ----------
    Herschtal, A. and Raskutti, B. (2004). Optimising area under the ROC curve using gradient descent.

    Khalid, F. (2008). Measure-based learning algorithms: an analysis of back-propagated neural networks.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=200)
    >>> objective = fb.objectives.SmoothMeasure("f1", temperatures=[1, 0.5])
    >>> model = fb.fit(loans.X, loans.y, fb.Learner(fb.Network(hidden=()), objective=objective))
    >>> model.predict(loans.X).shape
    (200,)
    """

    temperatures: tuple[float, ...]
    _has_gradient = True

    def __init__(self, measure: MeasureLike, temperatures: Iterable[float] = (0.5, 0.25)) -> None:
        if not isinstance(temperatures, Iterable):
            raise InputTypeError(f"temperatures must be a list of numbers, got {temperatures!r}")
        checked = tuple(
            real_number("temperatures", value, at_least=_COLDEST, at_most=1e3) for value in temperatures
        )
        if not checked:
            raise InputError(f"temperatures must hold at least one number, got {temperatures!r}")
        vars(self).update(measure=get_measure(measure), temperatures=checked)

    def _needs_all_rows(self, outcome: Outcome) -> bool:
        return outcome.is_categorical

    @property
    def _has_steps(self) -> bool:
        return bool(self.measure.needs & {"decisions", "ranking"}) or self.measure == _MAE

    @property
    def _stages(self) -> tuple[Objective, ...]:
        return self._at(self.temperatures if self._has_steps else self.temperatures[-1:])

    @property
    def _retry_stages(self) -> tuple[Objective, ...]:
        # Under a heavy decay the logits are small, and the first temperatures blur away all that they tell.
        return self._at(max(value / 4, _COLDEST) for value in self.temperatures) if self._has_steps else ()

    def _at(self, temperatures: Iterable[float]) -> tuple[Objective, ...]:
        return tuple(SmoothMeasure(self.measure, [value]) for value in temperatures)

    def _check(self, outcome: Outcome) -> None:
        super()._check(outcome)
        if reason := why_not_smooth(self.measure, outcome):
            raise InputError(
                f"measure {self.measure.name!r} has no smooth form: {reason}; give the measure itself as the "
                "objective, and trainers.Genetic() will search for it"
            )
