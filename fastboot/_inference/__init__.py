"""Estimates and their confidence intervals, for every job.

`fastboot._confidence` has their level, and `estimate` the base of every value that is reported with an interval.
`scoring` and `out_of_fold` turn fits into the predictions that are scored, and `warnings` says when an estimate may
mislead. The rest is a file for each method:

==================== ======================================= ==================================================
For                  Variation from                          Interval
==================== ======================================= ==================================================
`assess`, `compare`  `bootstrap` of the held-out rows        `resampled_interval`
`tune`               `bootstrap` of the held-out rows        `score_interval`; `bootstrap.simultaneous_margins`
`validate`           `bayesian_bootstrap` of a `sample`      `percentile_interval`, put to use by `fixed_model`
`explain`            `jackknife` of blocks of rows           `jackknife.jackknife_interval`
`internal_external`  the sites, and each one's own interval  `random_effects`
==================== ======================================= ==================================================
"""

from fastboot._confidence import ALPHA, FEWEST_UNITS, INTERVAL_LABEL, LEVEL_TEXT, Z, t_quantile
from fastboot._inference.bootstrap import (
    bootstrap_replicates,
    bootstrap_standard_error,
    central_range,
    replicate_mean,
    root_mean_square,
    simultaneous_margins,
)
from fastboot._inference.estimate import IntervalEstimate, Uncertainty, grouped, public_fields
from fastboot._inference.fixed_model import (
    COMPARATOR,
    MODEL,
    PairedDifference,
    Performance,
    Unscorable,
    score_sample,
)
from fastboot._inference.jackknife import (
    Jackknifed,
    block_count,
    defined_mean,
    jackknife_interval,
    mean_of_blocks,
)
from fastboot._inference.out_of_fold import BlendHeldOut, HeldOut
from fastboot._inference.percentile_interval import small_sample_factor
from fastboot._inference.random_effects import random_effects
from fastboot._inference.resampled_interval import SamplingVariation
from fastboot._inference.sample import ScoredSample
from fastboot._inference.score_interval import effective_share, score_interval, wilson
from fastboot._inference.scores import ByMeasure, Score, Scores, null_model_score, null_predictions
from fastboot._inference.scoring import FitPredictions, Scoring
from fastboot._inference.shares import Share, share_difference, share_ratio, subgroup_shares
from fastboot._inference.warnings import few_periods_warnings, warn_of_estimates
