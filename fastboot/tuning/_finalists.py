"""The second step: train everything that is to be compared, on the same resamples."""

from __future__ import annotations

from dataclasses import dataclass

from fastboot._data import Doubles
from fastboot._parallel import Execution
from fastboot.engine import Recipe, train, training_job
from fastboot.network import Network
from fastboot.objectives import get_objective, usual_loss
from fastboot.resampling import Plan
from fastboot.trainers import Genetic
from fastboot.tuning._average import Average, average
from fastboot.tuning._mixes import NamedMix, distance
from fastboot.tuning._question import TRAINER, Question

# A full genetic search on each of 100 resamples would take minutes.
_SHORT_SEARCH = Genetic(16, 10, warm_start=TRAINER)


@dataclass(frozen=True, eq=False)
class Finalist:
    """kind: "natural", "mix", "linear" or "measure" (trained for it).
    network: None for an estimator. start: the number of the finalist that it is warm-started from.
    """

    kind: str
    network: Network | None
    recipe: Recipe
    names: tuple[str, ...] = ()
    start: int | None = None

    @property
    def shares(self) -> Doubles | None:
        return self.recipe.mix.shares


def _trained_for_measure(question: Question, network: Network | None) -> Recipe | None:
    """None if the user fixed what it would change, or if it is the usual training anyway."""
    free = question.learner is None and question.shares is None and question.decision == "auto"
    if not free or (question.measure.uses_decisions and not question.tunes_thresholds):
        return None
    objective = get_objective(question.measure, question.task)
    if objective == usual_loss(question.task):
        return None
    trainer = TRAINER if objective._has_gradient else _SHORT_SEARCH
    return question.recipe(network, question.prevalence, objective=objective, trainer=trainer)


def finalists(
    question: Question, network: Network | None, linear: Network, mixes: list[NamedMix]
) -> list[Finalist]:
    """The natural mix comes first."""
    found = [Finalist("natural", network, question.recipe(network), mixes[0].names[1:] if mixes else ())]
    for i, mix in enumerate(mixes[1:], 1):
        # A network of the same resample at the nearest mix has seen no held-out row, and is nearly there.
        nearest = min(range(i), key=lambda earlier: distance(mixes[earlier].shares, mix.shares))
        start = nearest if question.learner is None else None
        found.append(Finalist("mix", network, question.recipe(network, mix.shares), mix.names, start))
    if network != linear:
        found.append(Finalist("linear", linear, question.plain_recipe(linear)))
    if for_measure := _trained_for_measure(question, network):
        found.append(Finalist("measure", network, for_measure, start=0))
    return found


def train_finalists(
    question: Question, entrants: list[Finalist], plan: Plan, execution: Execution, label: str
) -> list[Average]:
    recipes, starts = [entrant.recipe for entrant in entrants], [entrant.start for entrant in entrants]
    [fits] = train(
        execution, training_job(question.dataset, recipes, plan, question.seed, starts=starts, label=label)
    )
    return [average(question, fitted, plan, execution) for fitted in fits]
