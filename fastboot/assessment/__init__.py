"""How well a learner will do on new rows: estimates, intervals and paired comparisons.

A learner is a recipe for a model: a `fastboot.Learner`, or any scikit-learn classifier or regressor. `assess` trains
one on resamples of a table, and `compare` trains several on the same resamples. Nothing is tuned.

`assess` returns an `Assessment`, which maps each measure to an `Estimate`. It also holds a `Decomposition` of the loss
into bias and variance, and each row's `Instability`. `compare` returns a `Comparison`, which maps each learner's name
to its `Assessment`, and gives the paired `Difference` between any two.

`Score` and `Scores` hold the measures of one finished model, in the results of `fastboot.tune`, `fastboot.validate` and
`fastboot.explain`.
"""

from fastboot._inference import Score, Scores
from fastboot.assessment._assess import assess, compare
from fastboot.assessment._comparison import Comparison, Difference
from fastboot.assessment._descriptions import scheme_as_code
from fastboot.assessment._estimates import held_out_estimate, held_out_score
from fastboot.assessment._results import Assessment, Estimate
from fastboot.assessment._run_details import RunDetails, run_details
from fastboot.assessment._setup import BUDGET, GivenTable, Setup, default_schemes, read_measures
from fastboot.assessment._stability import Decomposition, Instability
from fastboot.assessment._warnings import leave_one_out_bias

__all__ = [
    "Assessment",
    "Comparison",
    "Decomposition",
    "Difference",
    "Estimate",
    "Instability",
    "Score",
    "Scores",
    "assess",
    "compare",
]
