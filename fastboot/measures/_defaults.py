"""The measures that a call takes when it is given none."""

from fastboot._outcomes import MeasureUse, Outcome
from fastboot.measures._measure import Measure
from fastboot.measures._parse import get_measure


def default_measures(outcome: Outcome, use: MeasureUse, probabilistic: bool = True) -> list[Measure]:
    """The foremost comes first. Scores that are not `probabilistic` only rank the rows."""
    measures = map(get_measure, outcome.default_measures[use])
    return [measure for measure in measures if probabilistic or "probabilities" not in measure.needs]
