"""The arguments of `tune`, checked against the table."""

import copy
from dataclasses import replace
from typing import Any

from fastboot._arrays import Doubles
from fastboot._checks import whole_number
from fastboot._data import Dataset, Monotone, directions, read_monotone
from fastboot._families import AUTO_FAMILIES, Effort, Family
from fastboot._outcomes import Proportions
from fastboot._training import Learner, LearnerLike, Mix, Recipe, made_monotone, make_recipe
from fastboot.exceptions import InputError
from fastboot.measures import Constrained, Measure, MeasureLike, Rule, default_measures, get_measure
from fastboot.network import Network
from fastboot.tuning._classes.shares import ClassShares, distance

_FEWEST_ROWS = 10


class TuneRequest:
    """What the user asked for.

    dataset: all the rows. learner: the user's own, with the other arguments set in it, or None.
    families: those to blend; empty if one plain network or estimator is wanted.
    hidden, decay: what the user fixed of that network, or None.
    mix: any class shares and budget of rows that the user fixed. decision: a rule as in `Learner`, or "auto".
    prevalence: (n_classes,) the class shares where the model will be used, or None for the table's own.
    is_repeat: whether only the model is wanted, with nothing to show beside it.
    may_vary: False rules out other class mixes and training for the measure, whatever the effort.
    """

    is_repeat, may_vary = False, True

    def __init__(
        self,
        dataset: Dataset,
        learner: LearnerLike,
        families: tuple[str, ...],
        effort: Effort,
        hidden: Any,
        decay: float | None,
        measure: MeasureLike | None,
        proportions: Any,
        decision: str | float | Measure,
        prevalence: Proportions | None,
        size: int | None,
        monotone: Monotone,
    ) -> None:
        outcome = dataset.outcome
        if learner is not None:
            learner = made_monotone(learner, monotone)
        if isinstance(learner, Learner):
            monotone = learner.network.monotone
            proportions = learner.proportions if proportions is None else proportions
            decision = learner.decision if decision == "auto" else decision
            size = learner.size if size is None else size
        self.dataset, self.decision, self.monotone = dataset, decision, read_monotone(monotone)
        directions(self.monotone, dataset)  # It refuses a column that cannot be monotone.
        if dataset.n_rows < _FEWEST_ROWS:
            raise InputError(f"tune needs at least {_FEWEST_ROWS} rows to judge on, got {dataset.n_rows}")

        self.measure = default_measures(outcome, "tune")[0] if measure is None else get_measure(measure)
        probabilistic = make_recipe(learner, dataset, self.measure).rule.probabilistic
        self.measure._check_as_goal(outcome, probabilistic)
        # It refuses a decision that does not suit the outcome or the learner.
        Rule.of(Learner(decision=decision).decision, outcome, probabilistic, self.measure)

        if isinstance(proportions, str) and proportions == "natural":
            proportions = ClassShares(dataset).natural if outcome.is_categorical else None
        self.mix = Mix.of(dataset, proportions, None if size is None else whole_number("size", size, 2))
        self.prevalence: Doubles | None = None
        if prevalence is not None:
            classes = outcome.require_classes("prevalence")
            self.prevalence = classes.class_mix("prevalence", prevalence, dataset.rows.class_counts)

        self.hidden, self.decay, self.effort = hidden, decay, effort
        self.learner = _with_settings(learner, decision, _given(hidden=hidden, decay=decay))
        plain = _given(learner=learner, hidden=hidden, decay=decay)
        self.families = _families_to_blend(families, [*plain], self.measure)

    def repeated_on(self, resample: Dataset, may_vary: bool) -> "TuneRequest":
        """The same request of a resample of the table."""
        repeat = copy.copy(self)
        repeat.dataset, repeat.is_repeat, repeat.may_vary = resample, True, may_vary
        if self.mix.shares is not None and self.other_mix is None:
            repeat.mix = replace(self.mix, shares=ClassShares(resample).natural)
        return repeat

    @property
    def tries_variants(self) -> bool:
        """Whether anything is trained at other class mixes, or for the measure."""
        return (self.effort.tries_variants and self.may_vary) or not self.is_blend

    @property
    def compares_mixes(self) -> bool:
        return self.tries_variants and self.mix.shares is None and self.dataset.outcome.is_categorical

    @property
    def is_blend(self) -> bool:
        return bool(self.families)

    @property
    def other_mix(self) -> Mix | None:
        """The class mix that the user fixed, unless it is the table's own."""
        if self.mix.shares is None or distance(self.mix.shares, ClassShares(self.dataset).natural) < 1e-9:
            return None
        return self.mix

    @property
    def gains_by_averaging(self) -> bool:
        """Whether a blend is judged by a smooth loss. On any other the gain is small, and hard to measure."""
        measure = unconstrained(self.measure)
        is_smooth = not self.dataset.outcome.decision or (measure.additive and not measure.uses_decisions)
        return self.is_blend and is_smooth

    def recipe(self, family: Family, probabilistic: bool = True) -> Recipe:
        """One of `tune`'s own families, at the natural mix and within any budget of rows."""
        outcome, mix = self.dataset.outcome, Mix(size=self.mix.size)
        if self.learner is None:
            # The decision rule is chosen later, for the average of the fits.
            return Recipe(mix, Rule.plain(outcome, probabilistic), family)
        return Recipe(mix, Rule.of(self.decision, outcome, probabilistic, self.measure), family)


def unconstrained(measure: Measure) -> Measure:
    """The measure without its constraints, whose penalty would swamp every interval."""
    return measure.measure if isinstance(measure, Constrained) else measure


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _with_settings(learner: LearnerLike, decision: Any, settings: dict[str, Any]) -> LearnerLike:
    """`settings` are those of its network. Its mix and budget are taken out, as the request holds them."""
    if isinstance(learner, Learner):
        network = replace(learner.network, **settings)
        return replace(learner, network=network, decision=decision, proportions=None, size=None)
    if learner is not None and settings:
        raise InputError(f"{' and '.join(settings)} cannot be set for a scikit-learn estimator")
    Network(**settings)  # It refuses bad values.
    return learner


def _families_to_blend(families: tuple[str, ...], plain: list[str], measure: Measure) -> tuple[str, ...]:
    """`plain` names the arguments that were given and ask for one plain model."""
    if "networks" in measure.needs:
        plain = [*plain, f"the measure {measure.name!r}"]
    if plain and families != AUTO_FAMILIES:
        raise InputError(f"models cannot go with {plain[0]}, which asks for one plain model and not a blend")
    return () if plain else families
