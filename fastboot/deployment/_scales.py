"""What a binned card adds up: points on the log odds, relativities of a rate, or parts of a quantity."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fastboot._arrays import Doubles, Flags
from fastboot._checks import plain, real_number
from fastboot._model import Model
from fastboot._outcomes import Decision, Outcome, Rate, class_number, favourable_class, stated_favourable
from fastboot._text import number, percent, printable
from fastboot.deployment._table import digits
from fastboot.exceptions import InputError

MEASURE_NAMES = {
    "auc": "AUC",
    "gini": "Gini",
    "ks": "KS",
    "r2": "R²",
    "rmse": "RMSE",
    "observed_over_expected": "observed over expected",
}
# No prediction is nearer to 0, or a probability to 1, so that each has a link.
_NEAREST = 1e-9


class CardScale(ABC):
    """A card's predictions are one number a row. Its `figures` are what it prints for each bin."""

    title: ClassVar[str]
    # The headings of the figures, of a row's total, and of the bins' observed and expected means.
    figure: ClassVar[str]
    total: ClassVar[str]
    observed: ClassVar[str]
    expected: ClassVar[str]
    # The term of the figure that every row starts with.
    base: ClassVar[str] = "intercept"
    # By which the card is held against the model, and the loss of the first that deserves a warning.
    # Half of it does where the model has interactions, since another model would then avoid it.
    measures: ClassVar[tuple[str, ...]]
    notable_loss: ClassVar[float]
    # How a row's figures make its total.
    combine: ClassVar[np.ufunc] = np.add

    outcome: Outcome

    def of_model(self, scores: Doubles) -> Doubles:
        return self.outcome.headline(scores)

    @abstractmethod
    def link(self, predictions: Doubles) -> Doubles: ...

    @abstractmethod
    def inverse(self, links: Doubles) -> Doubles: ...

    @abstractmethod
    def variance(self, predictions: Doubles) -> Doubles:
        """The link is canonical for it, so that a fit reproduces the mean prediction of each bin."""

    @abstractmethod
    def figures(self, effects: Doubles, commonest: int) -> Doubles:
        """A column's effects, rounded as they are printed. `commonest` is a slot of its largest bin."""

    @abstractmethod
    def base_figure(self, totals: Doubles, predictions: Doubles, weights: Doubles) -> float:
        """That which, combined with the columns' `totals`, best gives the mean of the model's `predictions`."""

    def predictions(self, totals: Doubles) -> Doubles:
        return totals

    def written(self, figure: float) -> str:
        return digits(figure)

    def written_mean(self, mean: float, like: float) -> str:
        """With the decimals that suit `like`."""
        return number(mean, like=like)

    def how_much_lost(self, loss: float) -> str:
        name = self.measures[0]
        in_gini = f", and its Gini {2 * loss:.3f} below" * (name == "auc")
        return f"On new rows, expect the card's {MEASURE_NAMES[name]} to be about {loss:.3f} below the model's{in_gini}"

    @abstractmethod
    def how_to_total(self, base: float) -> str: ...


@dataclass(frozen=True)
class OddsScale(CardScale):
    """A score of `points` stands for `odds` to 1 of the good outcome, and `pdo` more for twice those odds.

    Predictions are probabilities of the other outcome, whose number among the classes is `bad`.
    """

    outcome: Outcome
    decision: Decision
    bad: int
    target: Any
    points: float
    odds: float
    pdo: float
    # Whether neither the user nor the labels said which outcome is good.
    is_assumed: bool

    title, figure, total, observed, expected = (
        "scorecard",
        "points",
        "score",
        "event_rate",
        "expected_event_rate",
    )
    measures, notable_loss = ("auc", "gini", "ks"), 0.01

    @property
    def factor(self) -> float:
        return self.pdo / math.log(2)

    @property
    def offset(self) -> float:
        return self.points - self.factor * math.log(self.odds)

    @property
    def labels(self) -> tuple[Any, Any]:
        """Of the good outcome and the bad."""
        return plain(self.decision.classes[1 - self.bad]), plain(self.decision.classes[self.bad])

    @property
    def names(self) -> list[str]:
        """Of the good decision and the bad, in a sentence. A bare 0 or 1 would be read as a figure."""
        if not self.outcome.is_categorical:
            return ["no event", "the event"][:: 1 if self.bad else -1]
        before = "class " if self.target is None else f"{printable(self.target)} = "
        return [
            repr(label) if isinstance(label, str) and label[:1].isalpha() else f"{before}{printable(label)}"
            for label in self.labels
        ]

    @property
    def event(self) -> str:
        return self.names[1] if self.outcome.is_categorical else f"{self.names[1]} by the horizon"

    @property
    def cost_positions(self) -> list[int]:
        """Those of the coded columns that hold costs."""
        columns = self.decision.cost_columns
        return [] if columns is None else np.unique(columns[columns >= 0]).tolist()

    def regrets(self, of_number: Callable[[float], str], of_column: Callable[[int], str]) -> list[str]:
        """As formulas, what a wrong decision costs more than the right one: for a good row, and for a bad."""
        costs, columns = self.decision.costs, self.decision.cost_columns

        def cost(true: int, decided: int) -> str:
            position = -1 if columns is None else int(columns[true, decided])
            return of_number(costs[true, decided]) if position < 0 else of_column(position)

        pairs = ((cost(true, 1 - true), cost(true, true)) for true in (1 - self.bad, self.bad))
        return [wrong if right == "0" else f"({wrong} - {right})" for wrong, right in pairs]

    def is_good(self, scores: Doubles, row_costs: Doubles) -> Flags:
        """By each row's own costs. Not through logarithms, so that a round amount at its cutoff ties exactly."""
        of_good, of_bad = (
            row_costs[:, true, 1 - true] - row_costs[:, true, true] for true in (1 - self.bad, self.bad)
        )
        return self.odds * 2 ** ((scores - self.points) / self.pdo) * of_good >= of_bad

    def of_model(self, scores: Doubles) -> Doubles:
        return self.outcome.probabilities(scores)[:, self.bad].clip(_NEAREST, 1 - _NEAREST)

    def link(self, predictions: Doubles) -> Doubles:
        return np.log(predictions) - np.log1p(-predictions)

    def inverse(self, links: Doubles) -> Doubles:
        return 1 / (1 + np.exp(-links.clip(-700, 700)))

    def variance(self, predictions: Doubles) -> Doubles:
        return np.maximum(predictions * (1 - predictions), _NEAREST)

    def figures(self, effects: Doubles, commonest: int) -> Doubles:
        return np.round(self.factor * (effects.max() - effects))

    def base_figure(self, totals: Doubles, predictions: Doubles, weights: Doubles) -> float:
        aim = np.average(predictions, weights=weights)
        # The mean probability falls as the base rises, and passes the aim between these two.
        low, high = self.score_at(aim) - totals.max(), self.score_at(aim) - totals.min()
        while high - low > 0.01:
            middle = (low + high) / 2
            is_low = np.average(self.predictions(totals + middle), weights=weights) > aim
            low, high = (middle, high) if is_low else (low, middle)
        return float(round(low))

    def score_at(self, probability: float) -> float:
        return self.offset - self.factor * float(self.link(np.clip(probability, 1e-300, 1 - 1e-16)))

    def predictions(self, totals: Doubles) -> Doubles:
        return self.inverse((self.offset - totals) / self.factor)

    def written_mean(self, mean: float, like: float) -> str:
        return f"{mean:.1%}" if mean >= 0.001 or not mean else percent(mean)

    def how_to_total(self, base: float) -> str:
        points, odds, pdo = map(digits, (self.points, self.odds, self.pdo))
        return (
            f"A row's score is {digits(base)} plus the points of its bin in each column. Higher is safer: at {points} "
            f"the odds are {odds} to 1 against {self.event}, and they double with every {pdo} points. Its "
            f"probability is 1 / (1 + {odds} * 2 ^ ((score - {points}) / {pdo}))."
        )


@dataclass(frozen=True)
class RateScale(CardScale):
    """Amounts too are fitted as Poisson, which is the method of marginal totals."""

    outcome: Rate

    title, figure, total, observed, expected = (
        "rating table",
        "relativity",
        "rate",
        "observed_rate",
        "expected_rate",
    )
    base, measures, notable_loss, combine = "base_rate", ("gini", "observed_over_expected"), 0.02, np.multiply

    def link(self, predictions: Doubles) -> Doubles:
        return np.log(predictions)

    def inverse(self, links: Doubles) -> Doubles:
        return self.outcome.predictions(links[:, None])

    def variance(self, predictions: Doubles) -> Doubles:
        return predictions

    def figures(self, effects: Doubles, commonest: int) -> Doubles:
        return np.array([float(self.written(ratio)) for ratio in np.exp(effects - effects[commonest])])

    def base_figure(self, totals: Doubles, predictions: Doubles, weights: Doubles) -> float:
        return float(f"{weights @ predictions / (weights @ totals):.4g}")

    def written(self, figure: float) -> str:
        return f"{figure:.2f}" if figure >= 0.1 else f"{figure:.2g}"

    def how_to_total(self, base: float) -> str:
        return (
            f"A row's {self.outcome.prediction_name} is the base rate of {digits(base)} times the relativity of its "
            "bin in each column. Each column's largest bin has a relativity of 1."
        )


@dataclass(frozen=True)
class QuantityScale(CardScale):
    """Points are in the quantity's own units, to so many `decimals`."""

    outcome: Outcome
    decimals: int

    title, figure, total, observed, expected = (
        "table of points",
        "points",
        "prediction",
        "observed_mean",
        "expected_mean",
    )
    measures, notable_loss = ("r2", "rmse"), 0.05

    def link(self, predictions: Doubles) -> Doubles:
        return predictions

    def inverse(self, links: Doubles) -> Doubles:
        return links

    def variance(self, predictions: Doubles) -> Doubles:
        return np.ones(len(predictions))

    def figures(self, effects: Doubles, commonest: int) -> Doubles:
        return np.array(
            [round(points, self.decimals) + 0.0 for points in (effects - effects[commonest]).tolist()]
        )

    def base_figure(self, totals: Doubles, predictions: Doubles, weights: Doubles) -> float:
        return round(float(np.average(predictions - totals, weights=weights)), self.decimals)

    def predictions(self, totals: Doubles) -> Doubles:
        return totals.round(self.decimals).clip(*self.outcome.bounds)

    def how_to_total(self, base: float) -> str:
        low, high = self.outcome.bounds
        held = ", and never below 0" * (low == 0) + ", and never above 0" * (high == 0)
        return f"A row's prediction is {digits(base)} plus the points of its bin in each column{held}."


def odds_scale(model: Model, y: Any, points: Any, odds: Any, pdo: Any, good: Any) -> OddsScale | None:
    """None for an outcome that has no odds. Each argument may be None, for its default."""
    points = 600.0 if points is None else real_number("points", points, at_least=-1e9, at_most=1e9)
    odds = 50.0 if odds is None else real_number("odds", odds, above=0)
    pdo = 20.0 if pdo is None else real_number("pdo", pdo, above=0, at_most=1e6)
    outcome = model._rule.outcome
    if (decision := outcome.decision if good is None else outcome.require_decision("good")) is None:
        return None
    if not decision.is_binary:
        raise InputError(
            f"a card in bins needs one good outcome and one bad, but this model has {decision.n_classes} classes; "
            "tune a model of two, or ask for no points or bins, which gives a linear or additive model's equations"
        )
    model._require_probabilities()
    target = model._outcome_name(y)
    wanted = (
        favourable_class(outcome, target) if good is None else class_number("good", good, decision.classes)
    )
    is_assumed = good is None and stated_favourable(outcome, target) is None
    return OddsScale(outcome, decision, 1 - wanted, target, points, odds, pdo, is_assumed)


def scale_without_odds(outcome: Outcome, predictions: Doubles) -> CardScale:
    if isinstance(outcome, Rate):
        return RateScale(outcome)
    # Points are rounded to about a hundredth of the predictions' standard deviation.
    return QuantityScale(outcome, 2 - math.floor(math.log10(3 * predictions.std() or 1)))
