"""What is predicted: one protocol, `Outcome`, and a file for each kind. Classes and risks have a `Decision`."""

from fastboot._outcomes.class_mix import Proportions, class_shares, prior_offsets, whole_counts
from fastboot._outcomes.classification import Classification
from fastboot._outcomes.costs import Costs, cost_matrix
from fastboot._outcomes.decision import Decision
from fastboot._outcomes.event_words import is_answer
from fastboot._outcomes.events import read_events
from fastboot._outcomes.follow_up import Surv, as_days, is_censored
from fastboot._outcomes.hazards import LEAST_EXPECTED, MOST_EXPECTED
from fastboot._outcomes.horizon import FEW_AT_HORIZON, Horizon, require_follow_up, usual_horizon
from fastboot._outcomes.kinds import (
    AMOUNT,
    CLASSIFICATION,
    COUNT,
    NO_LOG_LINK,
    OUTCOMES,
    RATES_JUDGED,
    RATIOS_JUDGED,
    REGRESSION,
    SURVIVAL,
    VALUES_JUDGED,
    infer_task,
    read_targets,
    read_text,
)
from fastboot._outcomes.labels import Labels, class_number, default_positive, words_for_none
from fastboot._outcomes.logits import as_outputs, logits_of, probabilities
from fastboot._outcomes.outcome import MeasureUse, Outcome
from fastboot._outcomes.rates import (
    DEVIANCES,
    GAMMA,
    TWEEDIE,
    Rate,
    read_exposure,
    unit_deviances,
    with_exposure,
)
from fastboot._outcomes.recalibration import CalibrationFit, Prior, Recalibration
from fastboot._outcomes.regression import Regression, quantities
from fastboot._outcomes.severity import favourable_class, severity_of, stated_favourable
from fastboot._outcomes.survival import Survival
