"""What training minimises: the usual losses, any measure, or a differentiable function of your own.

Give one as the `objective` of a `fastboot.Learner`. Most are named by text, and the classes here are needed only for
other settings. What you give decides what is trained, and whether a classifier's scores are probabilities. The default
trainer is `fastboot.trainers.LBFGS`, except for a measure with no smooth form.

"auto"
    `CrossEntropy` for classes, and `SquaredError` for a quantity. The scores are probabilities.
"cross_entropy" or "squared_error"; for a quantity also "mse", "rmse" or "r2"
    That loss. The scores are probabilities.
A measure of decisions, such as "f1", "mcc", "gmean" or "cost"
    A `SmoothMeasure`, through a soft confusion matrix. The scores are not probabilities.
A measure of the ranking, such as "auc", "lift" or "average_precision"
    A `SmoothMeasure`, through blurred scores. The scores are not probabilities.
"brier"; for a quantity, "mae"
    A `SmoothMeasure`: the squared error of the probabilities, or the absolute error with a rounded corner.
For classes, sums, constraints, acceptable ranges and weighted goals of those
    Their smooth forms together. The scores are probabilities if one of the parts reads probabilities.
Any other measure
    The measure as it is, by the search of `fastboot.trainers.Genetic`. The scores are probabilities if one of the parts
    reads probabilities. This is the route of your own measure, "gini", "ks", "net_benefit", the measures of calibration
    ("observed_over_expected" among them) and of the networks (such as "size"), goals that are not weighted, and
    decisions together with probabilities. To train for Gini by gradients, ask for "auc".
`FigureOfMerit`, `CostSensitiveError` or `CustomObjective`
    That loss. The scores are not probabilities, unless a `CustomObjective` declares that they are.

Notes
-----
Where the scores are not probabilities, `predict_proba`, ``decision="min_risk"`` and numeric thresholds are refused,
while `predict` and `decision_function` work. Where a combination of measures keeps probabilities, they are only as good
as it demands.

By default, the threshold is tuned on the training rows for the objective's measure, if that reads decisions. Otherwise
probabilities decide by the least expected cost, and other scores get a threshold that is tuned for the measure being
assessed, or else for the cost.

With a class mix (a learner's `proportions`), the mix weights the smooth form, and the exact measure counts the rows as
they were drawn. For a measure, `fastboot.Fits.loss` is minus its `merit` on the training rows.

These are refused, each with a message that names what would work:

- "sensitivity", "specificity" or "precision" alone, which one class for nearly all rows would win. Write
  ``"precision, recall>=0.9"``. With more than two classes, only "precision" is refused.
- "size" or "simplicity" alone, which a network that has learnt nothing would win.
- A gradient trainer for a measure with no smooth form.
- Mini-batches for an objective that needs all rows at once: a `SmoothMeasure` of classes, or a `CustomObjective`.
- A trainer's `must_fit` with an objective that starts from another fit, as a `SmoothMeasure` and `FigureOfMerit` do.
- Costs from a column with a smooth objective that reads the costs.
"""

from fastboot.objectives._custom import CheckedFunction, CustomObjective
from fastboot.objectives._forms import RANKING_FORMS, TABLE_FORMS, smooth_form
from fastboot.objectives._losses import (
    CostSensitiveError,
    CrossEntropy,
    FigureOfMerit,
    Likelihood,
    SquaredError,
    usual_loss,
)
from fastboot.objectives._measured import ExactMeasure, SmoothMeasure, why_not_smooth
from fastboot.objectives._objective import Objective
from fastboot.objectives._resolve import ObjectiveLike, get_objective, read_objective

__all__ = [
    "CostSensitiveError",
    "CrossEntropy",
    "CustomObjective",
    "FigureOfMerit",
    "Objective",
    "SmoothMeasure",
    "SquaredError",
]
