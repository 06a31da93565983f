"""Step 2, split: the rows on which candidates are compared, and their folds or bootstrap resamples."""

from dataclasses import replace

import numpy as np

from fastboot._arrays import Doubles
from fastboot._choices import FINAL_RESAMPLES
from fastboot._codes import Purpose
from fastboot._data import Dataset
from fastboot.resampling import (
    Bootstrap,
    KFold,
    Plan,
    ResamplingLike,
    RollingOrigin,
    make_plan,
    unit_count,
    unit_strata,
    warn_of_duplicates,
)
from fastboot.tuning._classes.shares import ClassShares
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._request import TuneRequest

COMPARED_ROWS = 30_000
# A rare class gets a larger subsample, up to a limit: its rows are what the comparison rests on.
_RARE_ROWS, _MOST_COMPARED_ROWS = 300, 150_000
_FEWEST_UNITS = 20


def split(
    request: TuneRequest, resampling: ResamplingLike | None, seed: int
) -> tuple[CrossValidation, tuple[str, ...]]:
    """Also return the warnings that have been given of the table, with any about its duplicate rows."""
    dataset, prevalence = request.dataset, request.prevalence
    # A user's scheme may speak of rows by number, and so gets them all.
    if resampling is None or isinstance(resampling, Bootstrap):
        dataset, prevalence = _subsample(dataset, prevalence, request.mix.size, seed)

    has_own_folds = resampling is None and request.is_blend
    if has_own_folds:
        plan = folds(request, dataset, seed)
    elif resampling is None:
        plan = bootstraps(dataset, seed, FINAL_RESAMPLES)
    else:
        plan = make_plan(resampling, dataset, seed)

    warnings = request.dataset.warnings
    if request.dataset.rows.duplicates:
        of_all_rows = plan if dataset is request.dataset else folds(request, request.dataset, seed)
        warnings += warn_of_duplicates(request.dataset.rows, [of_all_rows])
    return CrossValidation(dataset, prevalence, plan, seed, has_own_folds), warnings


def folds(request: TuneRequest, dataset: Dataset, seed: int, n_repeats: int = 1) -> Plan:
    """The folds that judge a blend; forward in time if the rows have an order.

    An extra fold holds out some rows a second time, which shows what averaging gains. Repeats do that anyway.
    """
    if dataset.rows.times is not None:
        return make_plan(RollingOrigin(), dataset, seed)
    n_repeats = min(max(n_repeats, request.effort.fewest_repeats), request.effort.most_repeats)
    plan = stratified_folds(request, dataset, seed, n_repeats)
    return replace(plan, n_resamples=plan.n_resamples + (request.gains_by_averaging and n_repeats == 1))


def stratified_folds(request: TuneRequest, dataset: Dataset, seed: int, n_repeats: int = 1) -> Plan:
    """Stratified folds, in which each fit's probabilities are corrected to the table's class shares.

    Holding a row out lowers its class's share in training, which would bias that row's own prediction.
    """
    scheme = KFold(min(request.effort.n_folds, unit_count(dataset.rows)), n_repeats, stratify=True)
    return replace(scheme._plan(dataset.rows, seed), changes_mix=dataset.outcome.is_categorical)


def bootstraps(dataset: Dataset, seed: int, n_resamples: int) -> Plan:
    """Stratified, or a row's absence would shift its class's prior, and its own score with it."""
    scheme = Bootstrap(n_resamples, stratify=dataset.outcome.is_categorical)
    return make_plan(scheme if dataset.rows.times is None else RollingOrigin(), dataset, seed)


def _subsample(
    dataset: Dataset, prevalence: Doubles | None, budget: int | None, seed: int
) -> tuple[Dataset, Doubles | None]:
    """A random part of a long table, with its class shares and whole groups, and the prevalence to score it at."""
    rows, outcome, shares = dataset.rows, dataset.outcome, ClassShares(dataset, prevalence)
    n_wanted = max(COMPARED_ROWS, 3 * (budget or 0))
    if outcome.is_categorical:
        n_wanted = max(n_wanted, min(_RARE_ROWS / shares.natural.min(), _MOST_COMPARED_ROWS))
    # For a table just over the limit, the second round of training would cost more than it saves.
    if (fraction := n_wanted / dataset.n_rows) > 0.75:
        return dataset, prevalence

    strata = unit_strata(rows, stratify=outcome.is_categorical)
    generator = np.random.default_rng([seed, Purpose.SEARCH])
    kept = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        units = np.flatnonzero(strata == stratum)
        kept[generator.permutation(units)[: max(round(fraction * len(units)), _FEWEST_UNITS)]] = True
    sample = dataset.take(np.flatnonzero(kept if rows.groups is None else kept[rows.groups]))
    if sample.n_rows == dataset.n_rows:
        return dataset, prevalence
    if outcome.is_categorical:
        if not (counts := sample.rows.class_counts).all():
            return dataset, prevalence
        # A very rare class is kept beyond its share, and the held-out rows must still count as the table's do.
        if not np.allclose(counts / sample.n_rows, shares.natural, rtol=0.1):
            return sample, shares.in_use
    return sample, prevalence
