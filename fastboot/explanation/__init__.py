"""What each column does in a model: its permutation importance, and its effect (partial dependence)."""

from fastboot.explanation._drivers import MOST_COLUMNS_OF_AN_ESTIMATOR, Drivers
from fastboot.explanation._effects import Effect, typical_rows
from fastboot.explanation._explain import explain
from fastboot.explanation._reasons import Reasons, reasons_of, strongest
from fastboot.explanation._result import Explanation

__all__ = ["Explanation", "explain"]
