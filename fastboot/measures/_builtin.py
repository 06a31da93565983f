"""The table of built-in measures."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import choice, real_number
from fastboot.exceptions import InputError
from fastboot.measures import (
    _benefit,
    _borders,
    _calibration,
    _censored,
    _confusion,
    _rates,
    _relative,
    _scores,
)
from fastboot.measures._measure import (
    ANY_TASK,
    FOR_CLASSES,
    FOR_RATES,
    FOR_REGRESSION,
    FOR_SURVIVAL,
    Measure,
    Traits,
    number_text,
)
from fastboot.measures._predictions import Predictions

Formula = Callable[..., Doubles]


@dataclass(frozen=True)
class _Definition:
    """Every formula takes the measure's parameters after its own arguments.

    `with_arguments` takes the place of a measure that has no defaults, if it is given arguments.
    `with_row_costs` takes it where rows have costs of their own, as the confusion table then no longer settles it.
    `for_rates` and `for_survival` take it for those outcomes.
    """

    traits: Traits
    value: Formula
    chance: Formula
    rows: Formula | None = None
    table: Formula | None = None
    defaults: dict[str, float] = field(default_factory=dict)
    leaning: int = 0
    with_arguments: "_Definition | None" = None
    with_row_costs: "_Definition | None" = None
    relative_error: _relative.RelativeError | None = None
    for_rates: "_Definition | None" = None
    for_survival: "_Definition | None" = None


def _of_table(
    formula: Formula,
    direction: str = "higher",
    bounds: tuple[float, float] = (0, 1),
    *,
    rows: Formula | None = None,
    leaning: int = 0,
    **defaults: float,
) -> _Definition:
    def value(predictions: Predictions, *parameters: float) -> Doubles:
        return formula(predictions.confusion, predictions.positive, predictions.costs, *parameters)

    def chance(predictions: Predictions, *parameters: float) -> Doubles:
        tables = _confusion.independent(predictions.confusion)
        return formula(tables, predictions.positive, predictions.costs, *parameters)

    traits = Traits(direction, bounds, _DECISIONS, additive=rows is not None, confusion_only=True)
    return _Definition(traits, value, chance, rows, formula, defaults, leaning)


def _of_cells(by_cell: Callable[[Doubles], Doubles], direction: str, highest: float = 1) -> _Definition:
    """The mean over rows of a number for each cell of the confusion table, which `by_cell` makes from the costs."""

    def table(tables: Doubles, positive: int, costs: Doubles) -> Doubles:
        return _confusion.mean_cost(tables, by_cell(costs))

    def rows(predictions: Predictions) -> Doubles:
        return by_cell(predictions.costs)[predictions.y, predictions.decisions]

    return _of_table(table, direction, (0, highest), rows=rows)


def definition_of(kind: str, has_arguments: bool) -> _Definition:
    plain = DEFINITIONS[kind]
    return plain.with_arguments if has_arguments and plain.with_arguments else plain


def _of_ranking(name: str, chance: Formula, highest: float = 1, **defaults: float) -> _Definition:
    traits = Traits("higher", (0, highest), _RANKING)
    return _Definition(traits, partial(_scores.ranked, name), chance, defaults=defaults)


def _mean_loss(
    rows: Formula, chance: Formula, needs: str, tasks: frozenset[str], highest: float = inf
) -> _Definition:
    traits = Traits("lower", (0, highest), frozenset({needs}), tasks, additive=True)
    return _Definition(traits, lambda predictions: predictions._mean(rows(predictions)), chance, rows)


def _of_benefit(formula: Formula, needs: frozenset[str], **defaults: float) -> _Definition:
    traits = Traits("higher", (-inf, 1), needs)
    return _Definition(traits, formula, partial(formula, chance=True), defaults=defaults)


def _of_calibration(value: Formula, chance: Formula, target: float, lowest: float = -inf) -> _Definition:
    return _Definition(Traits("target", (lowest, inf), _PROBABILITIES, target=target), value, chance)


def _with_variants(
    plain: _Definition,
    for_rates: tuple[Formula, Formula] | None,
    for_survival: tuple[Formula, Formula] | None,
) -> _Definition:
    """Each variant is a value and its chance level."""
    return replace(
        plain,
        traits=replace(plain.traits, tasks=plain.traits.tasks | FOR_RATES) if for_rates else plain.traits,
        for_rates=_Definition(plain.traits, *for_rates) if for_rates else None,
        for_survival=_Definition(plain.traits, *for_survival) if for_survival else None,
    )


def _of_concordance(is_uno: bool) -> _Definition:
    traits = Traits("higher", (0, 1), _RANKING, FOR_SURVIVAL)
    return _Definition(traits, partial(_censored.concordance, is_uno), partial(_scores.level, 0.5))


def _of_deviance(tasks: frozenset[str], **defaults: float) -> _Definition:
    traits = Traits("lower", (0, inf), _VALUES, tasks, additive=True)
    return _Definition(
        traits, _rates.deviance, _rates.deviance_chance, _rates.deviance_rows, defaults=defaults
    )


_VALUES, _NETWORKS, _DECISIONS = frozenset({"values"}), frozenset({"networks"}), frozenset({"decisions"})
_RANKING, _PROBABILITIES = frozenset({"ranking"}), frozenset({"probabilities"})

DEFINITIONS = {
    "accuracy": _of_cells(lambda costs: np.eye(len(costs)), "higher"),
    "error": _of_cells(lambda costs: 1 - np.eye(len(costs)), "lower"),
    "cost": replace(
        _of_cells(lambda costs: costs, "lower", inf),
        with_row_costs=_mean_loss(_scores.cost_rows, _scores.cost_chance, "decisions", FOR_CLASSES),
    ),
    "sensitivity": _of_table(_confusion.recall, leaning=1),
    "specificity": _of_table(_confusion.specificity, leaning=-1),
    "precision": _of_table(_confusion.precision, leaning=-1),
    "recall": _of_table(_confusion.recall, leaning=1),
    "fbeta": _of_table(_confusion.fbeta, beta=1),
    "balanced_accuracy": _of_table(_confusion.balanced_accuracy),
    "gmean": _of_table(_confusion.gmean),
    "mcc": _of_table(_confusion.mcc, bounds=(-1, 1)),
    # Alone it judges the model's decisions at its costs; given a threshold, it cuts the probabilities there.
    "net_benefit": replace(
        _of_table(_benefit.of_tables, bounds=(-inf, 1)),
        with_row_costs=_of_benefit(_benefit.of_row_costs, _DECISIONS),
        with_arguments=_of_benefit(_benefit.at_threshold, _PROBABILITIES, threshold=0.5),
    ),
    "auc": _of_ranking("auc", partial(_scores.level, 0.5)),
    "gini": _with_variants(
        _Definition(Traits("higher", (-1, 1), _RANKING), _scores.gini, partial(_scores.level, 0.0)),
        (_rates.gini, lambda predictions: np.zeros(1)),
        None,
    ),
    "c_index": _of_concordance(is_uno=False),
    "uno_c": _of_concordance(is_uno=True),
    "integrated_brier": _Definition(
        Traits("lower", (0, 1), frozenset({"probabilities", "curves"}), FOR_SURVIVAL),
        _censored.integrated_brier,
        _censored.integrated_brier_chance,
    ),
    # Kolmogorov-Smirnov: the widest gap between the distributions of a class's scores and of the rest's.
    "ks": _of_ranking("ks", partial(_scores.level, 0.0)),
    "partial_auc": _of_ranking("partial_auc", partial(_scores.level, 0.5), max_fpr=0.1),
    "average_precision": _of_ranking("average_precision", _scores.prevalence),
    "break_even": _of_ranking("break_even", _scores.prevalence),
    "lift": _of_ranking("lift", partial(_scores.level, 1.0), inf, share=0.1),
    "brier": _mean_loss(_scores.brier_rows, _scores.brier_chance, "probabilities", FOR_CLASSES, 2),
    "cross_entropy": _mean_loss(
        _scores.cross_entropy_rows, _scores.cross_entropy_chance, "probabilities", FOR_CLASSES
    ),
    "calibration_slope": _with_variants(
        _of_calibration(_calibration.slope, partial(_scores.level, 0.0), target=1),
        None,
        (_censored.calibration_slope, partial(_scores.level, 0.0)),
    ),
    # The intercept depends on the labels only through their shares, which shuffling keeps.
    "calibration_intercept": _of_calibration(_calibration.intercept, _calibration.intercept, target=0),
    "observed_over_expected": _with_variants(
        _of_calibration(
            _calibration.observed_over_expected, _calibration.observed_over_expected, target=1, lowest=0
        ),
        (_rates.observed_over_expected, _rates.observed_over_expected),
        (_censored.observed_over_expected, _censored.observed_over_expected),
    ),
    # Alone it has the outcome's own power; given one, it judges any quantity.
    "deviance": replace(_of_deviance(FOR_RATES), with_arguments=_of_deviance(FOR_REGRESSION, power=1.5)),
    "deviance_explained": _Definition(
        Traits("higher", (-inf, 1), _VALUES, FOR_RATES),
        _rates.explained,
        partial(_rates.explained, chance=True),
    ),
    "mse": _mean_loss(_scores.squared_rows, _scores.squared_chance, "values", ANY_TASK),
    "rmse": _Definition(Traits("lower", (0, inf), _VALUES, ANY_TASK), _scores.rmse, _scores.rmse_chance),
    "mae": _mean_loss(_scores.absolute_rows, _scores.absolute_chance, "values", FOR_REGRESSION),
    "rmsle": _Definition(
        Traits("lower", (0, inf), _VALUES, FOR_REGRESSION),
        _relative.rmsle,
        _relative.rmsle_chance,
        relative_error=_relative.LOG_ERROR,
    ),
    "mape": replace(
        _mean_loss(_relative.percentage_rows, _relative.percentage_chance, "values", FOR_REGRESSION),
        relative_error=_relative.PERCENTAGE_ERROR,
    ),
    "r2": _Definition(Traits("higher", (-inf, 1), _VALUES, FOR_REGRESSION), _scores.r2, _scores.r2_chance),
    "size": _Definition(Traits("lower", (0, inf), _NETWORKS, ANY_TASK), _borders.size, _borders.size),
    "similarity": _Definition(
        Traits("higher", (-1, 1), _NETWORKS),
        _borders.similarity,
        _borders.similarity_chance,
        defaults={"right": 1, "wrong": 1},
    ),
    "simplicity": _Definition(
        Traits("higher", (-inf, 0), _NETWORKS), _borders.simplicity, _borders.simplicity
    ),
}

_LIMITS: dict[str, dict[str, float]] = {
    "beta": {"above": 0, "at_most": 1e6},
    "max_fpr": {"above": 0, "at_most": 1},
    "share": {"above": 0, "at_most": 1},
    "threshold": {"above": 0, "below": 1},
    "power": {"at_least": 1, "at_most": 2},
    "right": {"at_least": 0},
    "wrong": {"at_least": 0},
}


@dataclass(frozen=True, repr=False)
class BuiltinMeasure(Measure):
    """One of the named measures. F1 is of the kind "fbeta", with `parameters` {"beta": 1}."""

    kind: str
    arguments: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        defaults = definition_of(choice("kind", self.kind, DEFINITIONS), bool(self.arguments)).defaults
        if len(self.arguments) > len(defaults):
            takes = f"only {', '.join(defaults)}" if defaults else "no parameters"
            raise InputError(f"measure {self.kind!r} takes {takes}, got {self.arguments}")
        given = defaults | dict(zip(defaults, self.arguments, strict=False))
        checked = [real_number(f"{key} of {self.kind}", given[key], **_LIMITS[key]) for key in given]
        object.__setattr__(self, "arguments", tuple(checked))

    @property
    def parameters(self) -> dict[str, float]:
        """The arguments by name."""
        return dict(zip(self._definition.defaults, self.arguments, strict=True))

    @property
    def name(self) -> str:
        if self.parameters == DEFINITIONS[self.kind].defaults:
            return "f1" if self.kind == "fbeta" else self.kind
        return f"{self.kind}({', '.join(map(number_text, self.arguments))})"

    @property
    def _definition(self) -> _Definition:
        return definition_of(self.kind, bool(self.arguments))

    @property
    def _traits(self) -> Traits:
        if self.kind == "similarity":
            return replace(self._definition.traits, bounds=(-self.arguments[1], self.arguments[0]))
        return self._definition.traits

    @property
    def _reads_costs(self) -> bool:
        return self._definition.with_row_costs is not None

    @property
    def _relative_errors(self) -> dict[str, _relative.RelativeError]:
        return {self.name: error} if (error := self._definition.relative_error) else {}

    def _leanings(self) -> set[int]:
        return {self._definition.leaning} if self.uses_decisions else set()

    def _definition_for(self, predictions: Predictions) -> _Definition:
        if isinstance(predictions, _rates.RatePredictions):
            return self._definition.for_rates or self._definition
        if isinstance(predictions, _censored.CensoredPredictions) and self._definition.for_survival:
            return self._definition.for_survival
        by_row = self._definition.with_row_costs
        return by_row if by_row and predictions.row_costs is not None else self._definition

    def _compute(self, predictions: Predictions) -> Doubles:
        return self._definition_for(predictions).value(predictions, *self.arguments)

    def _chance(self, predictions: Predictions) -> Doubles:
        return self._definition_for(predictions).chance(predictions, *self.arguments)

    def _row_losses(self, predictions: Predictions) -> Doubles:
        rows = self._definition_for(predictions).rows
        assert rows is not None
        return rows(predictions)

    def _from_tables(self, tables: Doubles, positive: int, costs: Doubles) -> Doubles:
        assert self._definition.table is not None
        return self._definition.table(tables, positive, costs, *self.arguments)
