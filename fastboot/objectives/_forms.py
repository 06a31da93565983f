"""The smooth form of a measure: which kernels stand for its parts, and how their values are combined."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fastboot import _kernels
from fastboot._data import Task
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

_OF_TABLE = {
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
_OF_RANKING = {
    "auc": "AREA",
    "partial_auc": "AREA",
    "average_precision": "AVERAGE_PRECISION",
    "break_even": "BREAK_EVEN",
    "lift": "LIFT",
}
_OF_ROWS = ("cross_entropy", "brier", "mse")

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

    def kernel(
        self, sample: _kernels.active.Sample, task: Task, temperature: float
    ) -> _kernels.active.Objective:
        parts = list(dict.fromkeys([*self.gains, *(part for hinge in self.hinges for part in hinge.terms)]))
        limits = [[*(terms.get(part, 0) for part in parts), *rest] for terms, *rest in self.hinges]
        return _kernels.active.SmoothFunction(
            sample,
            [part_kernel(part, sample, task, temperature) for part in parts],
            np.array([self.gains.get(part, 0) for part in parts], dtype=np.float64),
            np.array(limits, dtype=np.float64).reshape(-1, len(parts) + 2),
        )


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
    if isinstance(measure, BuiltinMeasure) and measure.kind in (*_OF_TABLE, *_OF_RANKING, *_OF_ROWS):
        return {measure: factor}
    if not isinstance(measure, WeightedSum):
        raise NoSmoothForm(f"{measure.name!r} has none" + " inside another measure" * bool(measure.parts))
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


def part_kernel(
    part: BuiltinMeasure, sample: _kernels.active.Sample, task: Task, temperature: float
) -> _kernels.active.SmoothPart:
    kernels, n_classes = _kernels.active, task.n_classes
    every_class = n_classes > 2 or part.kind == "balanced_accuracy"
    judged = np.array(range(n_classes) if every_class else [task.positive], dtype=np.int32)
    setting = part.arguments[0] if part.arguments else 1.0
    if part.kind in _OF_RANKING:
        ranking = kernels.RankMeasure[_OF_RANKING[part.kind]]
        return kernels.SmoothRanking(sample, ranking, temperature, judged, setting)
    if part.kind in _OF_TABLE:
        costs = {"accuracy": np.eye(n_classes), "error": 1 - np.eye(n_classes)}.get(part.kind, task.costs)
        table = kernels.TableMeasure[_OF_TABLE[part.kind]]
        return kernels.SoftConfusion(sample, table, temperature, judged, np.ascontiguousarray(costs), setting)
    factor = {"cross_entropy": 1, "brier": 2, "mse": 2 / len(judged)}[part.kind]
    return kernels.MeanLoss(sample, part.kind == "cross_entropy", factor)
