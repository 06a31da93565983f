"""Measures of a batch of networks, functions that combine them, and the threshold that suits each."""

from fastboot.measures._builtin import BuiltinMeasure
from fastboot.measures._custom import CustomMeasure
from fastboot.measures._functions import (
    PENALTY,
    AcceptableRanges,
    Constrained,
    Limit,
    Range,
    Term,
    WeightedSum,
)
from fastboot.measures._goals import Goals
from fastboot.measures._measure import Measure
from fastboot.measures._parse import MeasureLike, get_measure, measure_names
from fastboot.measures._predictions import Predictions
from fastboot.measures._rule import Rule, as_outputs, logits_of, probabilities
from fastboot.measures._score import score
from fastboot.measures._thresholds import best_shifts

__all__ = [
    "AcceptableRanges",
    "Constrained",
    "CustomMeasure",
    "Goals",
    "Limit",
    "Measure",
    "Predictions",
    "Range",
    "Term",
    "WeightedSum",
    "best_shifts",
    "get_measure",
    "measure_names",
    "score",
]
