"""Measures of how good a model's predictions are, ways to combine them, and the threshold that suits each.

The same text or object serves as a training objective, a stopping rule, a threshold rule and a score: pass it as
``objective=``, ``measure=`` or ``measures=``, or as ``--measure`` on the command line. `score` computes a measure from
plain labels and scores, `get_measure` reads one from text, and `CustomMeasure` wraps a function of your own.

.. rubric:: Measures of decisions

These depend on the threshold.

===================== ====== =================================================================================
Name                  Better Definition
===================== ====== =================================================================================
`accuracy`            higher The share of rows that are classified correctly
`error`               lower  The share of rows that are misclassified
`cost`                lower  The mean cost per row
`sensitivity`         higher The share of positives that are found
`recall`              higher The same as `sensitivity`
`specificity`         higher The share of negatives that are predicted negative
`precision`           higher The share of predicted positives that are positive
`f1`                  higher The harmonic mean of precision and recall
``fbeta(beta=1)``     higher The same, with recall weighing ``beta**2`` times as much as precision
`balanced_accuracy`   higher The arithmetic mean of the classes' recalls
`gmean`               higher The geometric mean of the classes' recalls
`mcc`                 higher The Matthews correlation coefficient
`net_benefit`         higher True positives per row, less false positives weighed by the costs
===================== ====== =================================================================================

Calling every row positive wins sensitivity, and calling hardly any row positive wins specificity and precision. These
can be reported, but to optimise one you must add a constraint, as in ``"precision, recall>=0.9"``.

.. rubric:: Measures of the ranking

These depend only on the order of the scores. Higher is better for all of them.

============================ =================================================================================
Name                         Definition
============================ =================================================================================
`auc`                        The area under the ROC curve; a tie counts a half
`gini`                       2 * `auc` - 1, also called the accuracy ratio
`ks`                         The Kolmogorov-Smirnov statistic: the widest gap, in either direction, between
                             the two classes' distributions of scores
``partial_auc(max_fpr=0.1)`` The area up to that false positive rate, rescaled so that chance is 0.5 and the
                             best is 1
`average_precision`          The precision at each threshold, weighted by the recall that it adds
`break_even`                 The precision when as many rows are predicted positive as there are positives
``lift(share=0.1)``          The precision in the top `share` of rows, divided by the prevalence
============================ =================================================================================

In `break_even` and `lift`, rows that are tied across the threshold count in proportion. `lift` rounds the number of
rows up, unless the weights are fractions.

.. rubric:: Measures of probabilities

Here p is the predicted probability.

========================== ====== ============================================================================
Name                       Better Definition
========================== ====== ============================================================================
`brier`                    lower  The mean squared error of the positive class's p; with many classes, the sum
                                  of those of all classes
`cross_entropy`            lower  The mean of -log p of the true class, with p at least 2.2e-16
`calibration_slope`        near 1 b in the fit logit P(y) = a + b logit p; below 1, the model is overconfident
`calibration_intercept`    near 0 a in the fit logit P(y) = a + logit p; above 0, p is too low
`observed_over_expected`   near 1 The number of positives divided by the sum of p; above 1, p is too low
``net_benefit(threshold)`` higher The net benefit of acting on the rows whose p is at least `threshold`
========================== ====== ============================================================================

.. rubric:: Measures of predicted values

======= ====== ===============================================================================================
Name    Better Definition
======= ====== ===============================================================================================
`mse`   lower  The mean squared error; for classes, that of the probabilities, averaged over the classes
`rmse`  lower  The square root of `mse`
`mae`   lower  The mean absolute error, for regression only
`rmsle` lower  The root mean squared logarithmic error, which is the `rmse` of log(1 + y), for regression only
`mape`  lower  The mean absolute percentage error, as a fraction (0.1 is 10%), for regression only
`r2`    higher The coefficient of determination R², for regression only
======= ====== ===============================================================================================

`rmsle` refuses a target of -1 or less, and `mape` one of 0, unless that row has no weight. In `rmsle`, a negative
prediction counts as 0. If some targets are negative, the lowest of them takes the place of that 0.
The null model of either is the constant that scores best by it, which for a skewed target lies far below the mean.

Scores that only rank the rows, such as those of a network trained for AUC, are refused by the measures of
probabilities and of predicted values.

.. rubric:: Measures of counts and amounts

They judge each row's expected total, and so do the measures of predicted values.

======================== ====== ==============================================================================
Name                     Better Definition
======================== ====== ==============================================================================
`deviance`               lower  The mean deviance: Poisson for a count; for an amount gamma, or Tweedie of
                                power 1.5 if training or these rows have zeros
``deviance(power)``      lower  The mean Tweedie deviance of a power from 1 to 2, for any quantity
`deviance_explained`     higher 1 less the deviance over that of one rate for all rows
`gini`                   higher Twice the area between the diagonal and the Lorenz curve, which gives the share
                                of the total against that of the exposure, from the lowest predicted rate up
`observed_over_expected` near 1 The total divided by the sum of the predictions
======================== ====== ==============================================================================

.. rubric:: Measures of censored times

Every measure of two classes judges the risk at the horizon, with weights that allow for censoring. So `auc` is the
time-dependent (cumulative/dynamic) AUC. A competing event counts as no event.

======================== ====== ==============================================================================
Name                     Better Definition
======================== ====== ==============================================================================
`c_index`                higher Harrell's C: of the pairs in which one row is seen to have the event first, and
                                by the horizon, the share in which it has the higher risk
`uno_c`                  higher The same, with weights that free it from the pattern of censoring
`integrated_brier`       lower  The mean of `brier` over all times from 0 to the horizon
`observed_over_expected` near 1 The Kaplan-Meier or Aalen-Johansen risk, divided by the mean predicted one
`calibration_slope`      near 1 Cox's coefficient of log(-log(1 - risk)), to the horizon
======================== ====== ==============================================================================

.. rubric:: Measures of the networks

These look at a network itself, and so cannot be computed from its scores. Lower is better for `size`, and higher for
the others.

`size`
    The number of non-zero weights.
``similarity(right=1, wrong=1)``
    How far the rows lie from the decision borders. Of n rows, one at distance d from the nearest border has the
    clearance ``1 - 2**(-sqrt(n) * d)``. The measure is the mean over rows of `right` times the clearance if the row is
    classified correctly, and of minus `wrong` times the clearance if it is not.
`simplicity`
    Minus the mean number of times that the predicted class changes along 200 segments between random points, each
    taken in 100 steps.
``andersson(fit=1, similarity=0.5, simplicity=0.05)``
    The sum of `accuracy`, `similarity` and `simplicity`, with these weights.

The last three are after Andersson, Davidsson and Linden (1999); the constants and the way of probing are fastboot's.
Inputs are scaled to [0, 1] by their range over the rows given, and all networks are probed at the same points.
`similarity` seeks borders along the axes and 50 random directions, at 16 radii, from at most 500 rows. A border that
none of these meets is missed, so d is overestimated when there are many inputs. It asks each network for up to
8,000 * (50 + 2 * n_inputs) decisions, which is slow inside a genetic search.

.. rubric:: Net benefit

After Vickers and Elkin (2006), net benefit is (true positives - harm * false positives) / rows. Treating nobody scores
0, and a perfect model scores the prevalence.

``net_benefit(0.1)``
    Acts on the rows with a probability of at least 0.1, whatever the model's own decision rule. The harm is the odds of
    that threshold, here 1/9.
`net_benefit`
    Acts on the rows that the model predicts positive. The harm is the cost of a false positive divided by that of a
    false negative, which is 1 without costs. With costs from a column, each row gains or loses its own, in units of the
    mean cost of a false negative.

The two agree for a model that decides by the least expected cost, at the threshold that its costs imply. For a model
without costs, `fastboot.validate` takes a bare `net_benefit` at that model's threshold.

.. rubric:: Combinations

================== ========================================================================= ==================
Kind               Text                                                                      Class
================== ========================================================================= ==================
Sum                ``0.7*auc + 0.3*f1 - brier``                                              `WeightedSum`
Constraints        ``precision, recall>=0.9, size<=40``                                      `Constrained`
Acceptable ranges  ``0.7*sensitivity[0.8:1] + 0.3*size[100:20]``                             `AcceptableRanges`
Goals              ``goals(recall>=0.9, precision>=0.6, method=chebyshev, weights=[2, 1])``  `Goals`
================== ========================================================================= ==================

.. rubric:: Undefined values

A measure that is undefined is NaN, where scikit-learn may give 0. That is so for precision when no row is predicted
positive, the MCC of a constant prediction, a ranking measure with a class missing, the R² of a constant target, and a
calibration slope when the classes' scores do not overlap. A model with NaN scores gets NaN from every measure.

.. rubric:: Many classes

With more than two classes, a measure of the positive class is averaged over each class against the rest (a macro
average). Measures of decisions skip a class for which they are undefined, but `gmean` and the measures of ranking and
calibration need every class. Calibration errors of opposite sign cancel in that average.

References
----------
Andersson, A., Davidsson, P. and Linden, J. (1999). Measure-based classifier performance evaluation.

Vickers, A. J. and Elkin, E. B. (2006). Decision curve analysis: a novel method for evaluating prediction models.
"""

from fastboot.measures._builtin import BuiltinMeasure
from fastboot.measures._censored import CensoredPredictions
from fastboot.measures._combinations import (
    PENALTY,
    AcceptableRanges,
    Constrained,
    Goals,
    Limit,
    Range,
    Term,
    WeightedSum,
)
from fastboot.measures._custom import CustomMeasure
from fastboot.measures._measure import Measure
from fastboot.measures._parse import MeasureLike, default_measures, get_measure, measure_names, stored_measure
from fastboot.measures._predictions import Predictions
from fastboot.measures._rates import RatePredictions
from fastboot.measures._rule import Rule
from fastboot.measures._score import read_predictions, score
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
