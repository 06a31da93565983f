"""How a saved model does on labelled rows: measures, calibration, net benefit, subgroups and drift."""

from fastboot._inference import ScoredSample as Cases
from fastboot.validation._answers import require_no_codes
from fastboot.validation._curves import net_benefits, smooth_calibration
from fastboot.validation._drift import MODERATE_DRIFT, STRONG_DRIFT
from fastboot.validation._result import Validation
from fastboot.validation._scoring import PairedDifference
from fastboot.validation._subgroups import Subgroup
from fastboot.validation._validate import validate
from fastboot.validation._verdict import FEW_EVENTS, calibration_scores, how_calibrated

__all__ = ["PairedDifference", "Subgroup", "Validation", "validate"]
