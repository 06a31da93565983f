"""How a saved model does on labelled rows: measures, calibration, net benefit, subgroups and drift."""

from typing import Any

from fastboot._inference import PairedDifference
from fastboot._inference import ScoredSample as Cases
from fastboot.validation._calibration import FEW_EVENTS, describe_calibration
from fastboot.validation._comparator import require_no_codes
from fastboot.validation._curves import net_benefits, smooth_calibration
from fastboot.validation._drift import MODERATE_DRIFT, STRONG_DRIFT
from fastboot.validation._result import Validation
from fastboot.validation._subgroups import Subgroup
from fastboot.validation._validate import validate


def calibration_scores(cases: Cases, scores: Any, seed: int) -> Any:  # TRANSITIONAL
    return scores, seed


def how_calibrated(cases: Cases, scores: Any) -> str:  # TRANSITIONAL
    return describe_calibration(cases, *scores)


__all__ = ["PairedDifference", "Subgroup", "Validation", "validate"]
