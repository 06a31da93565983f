include "trees/scoring.pxi"
