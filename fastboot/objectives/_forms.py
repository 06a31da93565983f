"""The smooth form of a measure: which kernels stand for its parts, and how their values are combined."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot.measures import (
    PENALTY,
    AcceptableRanges,
    BuiltinMeasure,
    Constrained,
    Goals,
    Limit,
    Measure,
    WeightedSum,
)

# The smooth form of each kind of built-in measure.
TABLE_FORMS = {
    "accuracy": "COST",
    "error": "COST",
    "cost": "COST",
    "sensitivity": "RECALL",
    "recall": "RECALL",
    "balanced_accuracy": "RECALL",
    "specificity": "SPECIFICITY",
    "precision": "PRECISION",
    "fbeta": "FBETA",
    "gmean": "GMEAN",
    "mcc": "MCC",
}
RANKING_FORMS = {
    "auc": "AREA",
    "partial_auc": "AREA",
    "average_precision": "AVERAGE_PRECISION",
    "break_even": "BREAK_EVEN",
    "lift": "LIFT",
}
_ROW_FORMS = ("cross_entropy", "brier", "mse")

# A weighted sum of built-in measures.
Sum = dict[BuiltinMeasure, float]


class NoSmoothForm(Exception):
    """Its message says why."""


class Hinge(NamedTuple):
    """A penalty of `weight` for each unit by which `terms` falls short of `bound`."""

    terms: Sum
    bound: float
    weight: float


class Form(NamedTuple):
    """Maximise `gains`, less the penalties of the `hinges`."""

    gains: Sum
    hinges: tuple[Hinge, ...] = ()

    def as_arrays(self) -> tuple[list[BuiltinMeasure], Doubles, Doubles]:
        """The parts, their (n_parts,) gains, and for each hinge its terms, bound and weight."""
        parts = list(dict.fromkeys([*self.gains, *(part for hinge in self.hinges for part in hinge.terms)]))
        limits = [[*(terms.get(part, 0) for part in parts), *rest] for terms, *rest in self.hinges]
        gains = np.array([self.gains.get(part, 0) for part in parts], dtype=np.float64)
        return parts, gains, np.array(limits, dtype=np.float64).reshape(-1, len(parts) + 2)


def smooth_form(measure: Measure) -> Form:
    """Raise `NoSmoothForm` if there is none."""
    if "decisions" in measure.needs and measure.needs & {"probabilities", "values"}:
        raise NoSmoothForm("its decisions need a threshold apart from its probabilities")
    if isinstance(measure, Constrained):
        gains, hinges = smooth_form(measure.measure)
        return Form(gains, (*hinges, *(_hinge(limit, PENALTY) for limit in measure.constraints)))
    if isinstance(measure, Goals):
        if measure.method != "weighted":
            raise NoSmoothForm(f"{measure.method} goals have none")
        shares = np.array(measure.weights) / sum(measure.weights)
        return Form({}, tuple(map(_hinge, measure.goals, shares)))
    if isinstance(measure, AcceptableRanges):
        return Form({}, _range_hinges(measure))
    return Form(_sum(measure, 1 if measure.direction == "higher" else -1))


def _sum(measure: Measure, factor: float) -> Sum:
    if isinstance(measure, BuiltinMeasure) and measure.kind in (*TABLE_FORMS, *RANKING_FORMS, *_ROW_FORMS):
        return {measure: factor}
    if not isinstance(measure, WeightedSum):
        where = " inside another measure" if measure.parts else ""
        raise NoSmoothForm(f"{measure.name!r} has none{where}")
    terms: Sum = defaultdict(float)
    for weight, term in measure.terms:
        for part, coefficient in _sum(term, factor * weight).items():
            terms[part] += coefficient
    return dict(terms)


def _hinge(limit: Limit, weight: float) -> Hinge:
    factor = (1 if limit.relation == ">=" else -1) / limit.scale
    return Hinge(_sum(limit.measure, factor), factor * limit.value, weight)


def _range_hinges(measure: AcceptableRanges) -> tuple[Hinge, ...]:
    """Each range is a mild demand for the desired value, and a stern one for the worst acceptable."""
    mild, stern = [], []
    for weight, part, worst, desired in measure.ranges:
        unit = 1.0 if np.isfinite(part.bounds).all() else abs(worst) or 1.0
        factor = float(np.sign(desired - worst)) / unit
        terms = _sum(part, factor)
        mild.append(Hinge(terms, factor * desired, weight * unit / abs(desired - worst)))
        stern.append(Hinge(terms, factor * worst, PENALTY))
    total = sum(hinge.weight for hinge in mild)
    return *(hinge._replace(weight=hinge.weight / total) for hinge in mild), *stern
