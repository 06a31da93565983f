"""The bootstrap of rows or groups with the fits held fixed, and summaries of its replicates.

A replicate on which a measure is undefined is NaN or infinite, and the summaries leave it out.
"""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from fastboot._arrays import Doubles
from fastboot._codes import StopFlag
from fastboot._confidence import LEVEL, TAILS
from fastboot._parallel import Execution, batch_limit, batches
from fastboot._text import Interval
from fastboot.resampling import Plan


def bootstrap_replicates(
    plan: Plan,
    numbers: range,
    weights: Doubles,
    statistic: Callable[[Doubles, Doubles], Doubles],
    execution: Execution | None = None,
) -> Doubles:
    """The `statistic` on each of the resamples `numbers` of `plan`. Nothing is refitted.

    `statistic(in_bag, out_of_bag)` takes the (n, n_rows) `weights` of the rows drawn and of the rest, and returns
    (n, ...). Without an `execution` it runs in this thread, for a caller whose threads are busy.
    """

    def work(start: int, stop: int, _: StopFlag | None = None) -> Doubles:
        counts = plan.counts(numbers[start], numbers[stop - 1] + 1)
        return statistic(counts * weights, (counts == 0) * weights)

    n, limit = len(numbers), batch_limit(2 * plan.n_rows)
    if execution is None:
        return np.concatenate([work(start, stop) for start, stop in batches(n, limit, 1)])
    return execution.gather(work, n, limit)


def replicate_mean(replicates: Doubles) -> Doubles:
    """The mean over the first axis; 0 where no replicate is defined."""
    defined = np.isfinite(replicates)
    return np.where(defined, replicates, 0).sum(axis=0) / np.maximum(defined.sum(axis=0), 1)


def root_mean_square(deviations: Doubles) -> Doubles:
    """Over the first axis. They are scaled first, so that a huge squared error does not overflow."""
    size = np.abs(np.nan_to_num(deviations, posinf=0, neginf=0)).max() or 1
    return size * np.sqrt(replicate_mean((deviations / size) ** 2))


def bootstrap_standard_error(replicates: Doubles) -> float:
    """The standard deviation of (n_replicates,) values."""
    return float(root_mean_square(replicates - replicate_mean(replicates)))


def simultaneous_margins(deviations: Doubles) -> Doubles:
    """Half-widths of paired intervals that hold together, by the bootstrap's largest t statistic (max-t).

    `deviations` is (n_replicates, n_models): each model's replicates less their mean. Row i of the
    (n_models, n_models) result is for every model's difference from the i-th.
    """
    margins = []
    for reference in deviations.T:
        differences = deviations - reference[:, None]
        errors = root_mean_square(differences)
        largest_t = (np.abs(np.nan_to_num(differences)) / np.where(errors > 0, errors, np.inf)).max(axis=1)
        margins.append(max(np.quantile(largest_t, LEVEL), NormalDist().inv_cdf(TAILS[1])) * errors)
    return np.array(margins)


def central_range(values: Doubles) -> Interval:
    """The two of the `values` between which the middle `LEVEL` of them lie."""
    low, high = np.quantile(values, TAILS, method="nearest").tolist()
    return low, high
