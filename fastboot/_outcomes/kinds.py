"""The kinds of outcome, and which of them a `y` is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Indices, VectorLike, as_vector, described
from fastboot._checks import choice
from fastboot._choices import TASKS
from fastboot._outcomes.classification import Classification
from fastboot._outcomes.costs import Costs
from fastboot._outcomes.follow_up import as_surv, is_censored
from fastboot._outcomes.horizon import Horizon
from fastboot._outcomes.labels import in_one_spelling
from fastboot._outcomes.outcome import Outcome
from fastboot._outcomes.rates import Amount, Count
from fastboot._outcomes.regression import Regression, quantities, spelt_numbers
from fastboot._outcomes.survival import Survival
from fastboot.exceptions import InputError

OUTCOMES: dict[str, type[Outcome]] = {
    kind.task: kind for kind in (Classification, Regression, Count, Amount, Survival)
}
CLASSIFICATION, REGRESSION = Classification.task, Regression.task
COUNT, AMOUNT, SURVIVAL = Count.task, Amount.task, Survival.task
# What a measure of a quantity implies.
VALUES_JUDGED = "values"
# What an exposure, or a deviance, implies.
RATES_JUDGED = "rates"
# What a measure of relative errors implies: a quantity, on a log link if it spans orders of magnitude.
RATIOS_JUDGED = "ratios"
# What a loss of the user's own implies: it takes its outputs with no link.
NO_LOG_LINK = "no log link"

_MOST_INFERRED_CLASSES = 20
# A value that so few rows hold may be a slip.
_STRAY_ROWS = 2
# The largest of some counts is held by at most this share of the rows, or by a handful.
_TAIL_SHARE, _HANDFUL = 0.01, 4
_LONG_TAIL, _MANY_COUNTS = 8, 10
# Counts with a long tail have at least this skewness, and this standard deviation over their mean.
_LEAST_SKEWNESS, _LEAST_VARIATION = 0.5, 0.5
# The ninth decile over the first, past which least squares neglects the small values.
_WIDE_SPAN = 10


def _are_counts(distinct: Array, n_rows: Indices) -> bool:
    """Whether whole numbers rise to one peak and thin out into a tail, as counts do and codes of classes do not."""
    starts_low = distinct[0] in (0, 1) or (distinct[0] > 0 and len(distinct) >= _MANY_COUNTS)
    if distinct.tolist() == [0, 1, 2]:
        # Rare events, such as claims in a year.
        return bool(
            _STRAY_ROWS < n_rows[2] < min(n_rows[1] / 8, _TAIL_SHARE / 2 * n_rows.sum())
            and n_rows[1] < n_rows[0] / 8
        )
    if len(distinct) < 4 or not starts_low or np.median(np.diff(distinct)) > 1:
        return False
    # Zeros may be in excess, and make a peak of their own.
    body = n_rows[1:] if distinct[0] == 0 else n_rows
    # So may the last value, if it stands for all beyond it.
    is_long = len(distinct) >= _LONG_TAIL
    body = body[:-1] if is_long else body
    steps = np.diff(body) / np.sqrt(body[1:] + body[:-1])
    peak = body.argmax()
    has_one_peak = (steps[:peak] > -3).all() and (steps[peak:] < 3).all()
    has_tail = n_rows[-1] <= min(max(_HANDFUL, _TAIL_SHARE * n_rows.sum()), n_rows.max() / 5)
    has_tail |= is_long and n_rows[-3:].min() <= n_rows.max() / 4
    # Two classes and a few slips have no third common value.
    return bool(has_one_peak and has_tail and np.sort(n_rows)[-3] > _STRAY_ROWS)


def _are_dense(distinct: Array) -> bool:
    """Whether whole numbers take most of the low values, as counts do and sums of money do not."""
    return len(distinct) < 2 or bool(np.median(np.diff(distinct[: max(len(distinct) // 2, 2)])) <= 1)


def _have_a_long_tail(values: Array, distinct: Array) -> bool:
    """Whether whole numbers start at 0 or 1 and reach far above their mean. Least squares serves such counts badly."""
    if distinct[0] not in (0, 1) or not _are_dense(distinct):
        return False
    gaps = values / values.mean() - 1
    return bool(
        gaps.std() >= _LEAST_VARIATION and np.mean(gaps**2 * gaps) >= _LEAST_SKEWNESS * gaps.std() ** 3
    )


def infer_task(values: Array, implied: str | None = None) -> str:
    """Text, two values, and up to 20 whole numbers that repeat are classes, unless they tail off as counts do.

    Counts with a long tail are "count". Whole numbers are otherwise what the job's other arguments have `implied`: a
    task, or one of the hints above.
    """
    if values.dtype.kind not in "iuf":
        return CLASSIFICATION
    distinct, n_rows = np.unique(values, return_counts=True)
    whole = bool((distinct == np.round(distinct)).all())
    if implied == RATES_JUDGED:
        return COUNT if whole and distinct[0] <= _MANY_COUNTS and _are_dense(distinct) else AMOUNT
    if implied == RATIOS_JUDGED:
        low, high = np.quantile(values, [0.1, 0.9])
        if distinct[0] >= 0 and high > _WIDE_SPAN * (low or 1):
            return AMOUNT
        implied = VALUES_JUDGED
    # 0 and 1 stay classes: the squared error of the probability is that of the value, and other measures may be a slip.
    if implied == REGRESSION or (implied == VALUES_JUDGED and distinct.tolist() != [0, 1]):
        return REGRESSION
    if len(distinct) <= 2 or (whole and implied == CLASSIFICATION):
        return CLASSIFICATION
    few = len(distinct) <= min(_MOST_INFERRED_CLASSES, len(values) / 2)
    if few and whole and not _are_counts(distinct, n_rows):
        return CLASSIFICATION
    return COUNT if whole and implied != NO_LOG_LINK and _have_a_long_tail(values, distinct) else REGRESSION


def read_text(values: NDArray[np.str_], task: str) -> Array:
    """A `y` of text is numbers if it spells a quantity, and otherwise labels, both as in a file."""
    numbers = None if task == CLASSIFICATION else spelt_numbers(values)
    if numbers is None or (task == "auto" and infer_task(numbers) == CLASSIFICATION):
        return in_one_spelling(values)
    return numbers


def read_targets(
    y: VectorLike,
    n_rows: int | None = None,
    *,
    task: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    implied: str | None = None,
    exposure: VectorLike | None = None,
    horizon: Horizon = None,
    weights: Doubles | None = None,
    name: str | None = None,
) -> tuple[Outcome, Array]:
    """Settle the outcome on all rows, and return it with their targets.

    `implied` is as for `infer_task`, and `name` is what messages call `y`.
    """
    is_auto = choice("task", task, TASKS) == "auto"
    task = SURVIVAL if is_auto and is_censored(y) else task
    if is_censored(y) and task != SURVIVAL:
        raise InputError(f"y holds times and events, but the task is {task}; leave task out")
    if horizon is not None and task != SURVIVAL:
        raise InputError(
            "horizon is for a survival model, whose y is Surv(time, event) (--target TIME --event FLAG)"
        )
    if exposure is not None and task not in ("auto", COUNT, AMOUNT):
        raise InputError(f"exposure is for a count or an amount, but the task is {task}")
    is_rate = task in (COUNT, AMOUNT) or exposure is not None
    name = name or described("y", y)
    values = as_surv(y, n_rows) if task == SURVIVAL else as_vector(name if is_rate else "y", y, n_rows)
    if len(values) < 2:
        raise InputError("at least 2 rows are needed, got 1 sample")
    if task == SURVIVAL:
        return Survival.read(values, horizon, costs, positive, weights)
    speaks_of_classes = costs is not None or positive is not None
    if values.dtype.kind == "U":
        values = read_text(
            values, COUNT if is_rate else CLASSIFICATION if speaks_of_classes and is_auto else task
        )
    if is_auto and is_rate:
        task = infer_task(quantities(name, values), RATES_JUDGED)
    elif is_auto:
        task = infer_task(values, CLASSIFICATION if speaks_of_classes else implied)
    if speaks_of_classes and task != CLASSIFICATION:
        raise InputError(f"costs and positive apply to classes, but the task is {task}")
    if task == CLASSIFICATION:
        may_be_a_quantity = is_auto and not speaks_of_classes and values.dtype.kind in "iuf"
        return Classification.read(values, costs, positive, may_be_a_quantity)
    if task in (COUNT, AMOUNT):
        return (Count if task == COUNT else Amount).read(values, exposure, name, weights)
    return OUTCOMES[task].read(values)
