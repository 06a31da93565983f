"""A model as a table that can be worked by hand: a scorecard, a rating table, or its own equation.

With `points` or `bins`, `scorecard` makes any model of a risk, a rate or a quantity a card with a few round bins for
each column.

A model with no hidden layer and no trees is a sum over its columns, and so can be applied in a paper, a spreadsheet or
SQL. `scorecard` writes that sum out, as does ``fastboot-nn export MODEL --table points.csv``. For any other model of
fastboot's own, `fastboot.Model.to_onnx` writes a graph that runs without fastboot.

A model of counts or amounts is written as rate ratios (relativities), and one of censored times as hazard ratios.
"""

from fastboot.deployment._averaging import reference_level
from fastboot.deployment._binned import BinnedScorecard
from fastboot.deployment._entry import scorecard
from fastboot.deployment._scorecard import Scorecard

__all__ = ["BinnedScorecard", "Scorecard", "scorecard"]
