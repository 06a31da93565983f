"""Weighted tallies behind the measures: ROC curves, confusion tables and means, for a batch of networks.

Every 2-D argument is (B, n) or (1, n); a single row serves the whole batch. A weight of 0 leaves a row out.
"""

include "measures/ranking.pxi"
include "measures/calibration.pxi"
include "measures/censored.pxi"
