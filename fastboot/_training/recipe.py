"""A learner with everything settled for one table, so that each mistake is found before any training."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from fastboot._data import Dataset
from fastboot._families import EstimatorFamily, Family, NetworkFamily, will_predict
from fastboot._training.learner import Learner, LearnerLike
from fastboot._training.mix import Mix
from fastboot.exceptions import InputTypeError
from fastboot.measures import Measure, Rule


@dataclass(frozen=True, eq=False)
class Recipe:
    """What to train: a `family` with its settings, at a class `mix`, to be read by a decision `rule`.

    start: the position in its job of an earlier recipe, whose fit on the same resample this one starts from.
    """

    mix: Mix
    rule: Rule
    family: Family
    start: int | None = field(default=None, kw_only=True)


def make_recipe(learner: LearnerLike, dataset: Dataset, measure: Measure | None = None) -> Recipe:
    """`measure` is the one that the result will be judged by."""
    outcome = dataset.outcome
    if will_predict(learner):
        estimators = EstimatorFamily.of(learner, dataset)
        decision = "auto"
        if outcome.decision and outcome.decision.has_equal_costs and not estimators.probabilistic:
            decision = "uncorrected"  # There is no reason to overrule the estimator's own choice.
        return Recipe(Mix(), Rule.of(decision, outcome, estimators.probabilistic), estimators)

    learner = Learner() if learner is None else learner
    if not isinstance(learner, Learner):
        raise InputTypeError(f"learner must be a Learner or a scikit-learn estimator, got {learner!r}")
    networks = NetworkFamily.of(learner.network, learner.objective, learner.trainer, dataset)
    if trained_for := networks.objective._measure:
        trained_for._check_targets(dataset.rows.screened, dataset.weights)
    mix = Mix.of(dataset, learner.proportions, learner.size)
    rule = Rule.of(
        learner.decision, outcome, networks.objective._probabilistic, measure, networks.trained_for
    )
    return Recipe(mix, rule, networks)


def unused_costs(recipe: Recipe) -> Iterator[str]:
    """A warning if neither training nor the rule reads the costs, for a job that scores nothing by them either.

    It is no refusal, as the model keeps them for `validate` to score by.
    """
    rule, decision = recipe.rule, recipe.rule.outcome.decision
    if not decision or decision.has_equal_costs or rule.name == "min_risk":
        return
    if not recipe.family.reads_costs and not (rule.measure and rule.measure._reads_costs):
        follows = repr(rule.measure.name) if rule.measure else "the decision that was given"
        remedy = "decision='min_risk'" if rule.probabilistic else "decision=get_measure('cost')"
        yield f"the costs do not set the threshold, which follows {follows}; to decide by them, give {remedy}"
