"""What becomes of a model's decision rule when its probabilities move."""

from dataclasses import replace

from fastboot._arrays import Doubles
from fastboot._data import Dataset
from fastboot._outcomes import Recalibration
from fastboot.measures import Measure, Predictions, Rule, best_shifts

# A threshold for each of more classes than this takes minutes to search for, and is mostly noise.
MOST_TUNED_CLASSES = 12
# For these the rule of least expected cost is right in theory, so that a tuned one must earn its place.
EQUAL_COST_RISKS = ("error", "accuracy")
RISKS = ("cost", *EQUAL_COST_RISKS)


def predictions_of(rule: Rule, dataset: Dataset, scores: Doubles) -> Predictions:
    return rule.averaged(dataset.targets, scores[None], dataset.weights, dataset.row_costs)


def moved_rule(
    old: Rule, tuned_for: Measure | None, line: Recalibration, dataset: Dataset, scores: Doubles
) -> tuple[Rule, str]:
    """The rule for the new `scores`, and a sentence on it. `tuned_for` is the measure by which `tune` chose."""
    outcome = dataset.outcome
    rule, plain = replace(old, outcome=outcome, probabilistic=True), Rule.plain(outcome, True)
    if not (decision := outcome.decision):
        return rule, ""
    goal = old.measure
    is_the_users = old.name == "threshold" or (old.name == "min_risk" and not decision.has_equal_costs)
    if goal is None and tuned_for and tuned_for.uses_decisions and not is_the_users:
        goal = tuned_for
    if goal and goal.name in RISKS:
        best = Rule.of("min_risk", outcome, True) if goal.name == "cost" else replace(plain, name="min_risk")
        return best, f"It decides by the least expected {'cost' if goal.name == 'cost' else 'error'}."
    if goal and "networks" not in goal.needs and decision.n_classes <= MOST_TUNED_CLASSES:
        rule = replace(plain, name="tuned", measure=goal)
        rule = rule.shifted(best_shifts(goal, predictions_of(rule, dataset, scores)))
        return rule, f"Its decision rule was tuned again for {goal.name}, on these rows."
    is_a_border = old.name == "tuned" or (old.name == "uncorrected" and old.shifts.any())
    if outcome.is_categorical and (is_a_border or not old.probabilistic):
        rule = replace(rule, name="tuned", shifts=line.slope * old.shifts - line.intercepts)
        return rule, "Its decision rule moved with the probabilities, so that rows are decided as before."
    return rule, "Its decision rule is the same, and now acts on the new probabilities."
