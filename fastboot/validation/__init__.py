"""How a saved model does on labelled rows: measures, calibration, net benefit, subgroups and drift.

`monitor` needs no outcomes, and gives the drift alone, by period.
"""

from fastboot._data import RecalibrationRecord
from fastboot._inference import PairedDifference
from fastboot.validation._bins import quantile_bins
from fastboot.validation._calibration import FEW_EVENTS, describe_calibration
from fastboot.validation._comparator import require_no_codes
from fastboot.validation._curves import net_benefits, smooth_calibration
from fastboot.validation._decision_rates import FOUR_FIFTHS, DecisionRate, DecisionRates
from fastboot.validation._drift import (
    MODERATE_DRIFT,
    STRONG_DRIFT,
    Drift,
    reference_name,
    reference_summaries,
)
from fastboot.validation._levels import LevelTables, level_tables
from fastboot.validation._lift import double_lift_table, lift_table, lorenz_table
from fastboot.validation._monitor import monitor
from fastboot.validation._monitoring import Monitoring, Period
from fastboot.validation._result import Validation
from fastboot.validation._risk_groups import cumulative_incidence, risk_group_table, round_times
from fastboot.validation._roc import positives_by_threshold, spaced_points
from fastboot.validation._subgroups import Subgroup, bin_names, numbered_levels
from fastboot.validation._validate import validate

__all__ = [
    "DecisionRate",
    "DecisionRates",
    "Monitoring",
    "PairedDifference",
    "Period",
    "RecalibrationRecord",
    "Subgroup",
    "Validation",
    "monitor",
    "validate",
]
