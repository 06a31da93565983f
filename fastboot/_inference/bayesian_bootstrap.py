"""Rubin's (1981) Bayesian bootstrap of a fixed model's scores, with two pseudo-rows as a prior.

Mistakes that happen not to occur leave no spread to resample. So each replicate has one more row of each of two
classes, which is predicted rightly or wrongly by the toss of a coin. For a share, that gives the mid-p interval.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Indices
from fastboot._inference.sample import ScoredSample
from fastboot._outcomes import Outcome
from fastboot.measures import BuiltinMeasure, CensoredPredictions, CustomMeasure, Measure, Predictions

_N_REPLICATES, _FEWEST_REPLICATES = 1000, 200
# Rows x replicates: in all, which only large groups exceed, and in one batch.
_MOST_CELLS, _CELLS_PER_BATCH, _FEWEST_PER_BATCH = 2 * 10**8, 2**18, 8
# A long table is subsampled to about so many rows, which its subgroups share.
_MOST_ROWS, _MOST_OF_SUBGROUPS = 1000, 20_000
# The order of the errors tells nearly all of a row with a class, and less of a total or a time.
_FEWEST_WITH_CLASSES, _FEWEST_ROWS = 200, 400
# That order tells little of groups, of where two models differ, or of the rows at one cut of a ranking.
_MOST_UNORDERED, _FEWEST_PER_STRATUM = 4000, 50
_AT_A_CUT = ("lift", "partial_auc", "break_even")
# Each pseudo-row is one of so many choices: for each toss of the two models' coins, some quantiles of the scores.
_N_QUANTILES = 8
_N_CHOICES = 4 * _N_QUANTILES
# Without classes, a pseudo-row is there in one replicate of so many.
_ONE_IN = 4
# Without classes, a pseudo-row has this multiple of the largest error.
_PSEUDO_ERROR = 1.25
_LOGISTIC_REGRESSIONS = ("calibration_slope", "calibration_intercept")
_BINS_PER_DEVIATION, _MOST_UNBINNED = 8, 100

# A model's index in `ScoredSample.by_model`, and a measure of it.
ModelMeasure = tuple[int, Measure]
# What each row adds to a measure of relative errors, if that is what is bootstrapped.
RelativeLosses = Callable[[Predictions], Doubles] | None


class Bootstrapped(NamedTuple):
    """An estimate, and how far it moves: (n_replicates,) in each replicate, and at the mean of their weights."""

    estimate: float
    deviations: Doubles
    at_mean_weights: float

    def minus(self, other: Bootstrapped) -> Bootstrapped:
        with np.errstate(invalid="ignore"):
            return Bootstrapped(
                self.estimate - other.estimate,
                self.deviations - other.deviations,
                self.at_mean_weights - other.at_mean_weights,
            )


def bayesian_bootstrap(
    sample: ScoredSample,
    wanted: Sequence[ModelMeasure],
    estimates: Sequence[float],
    seed: int,
    n_subgroups: int = 1,
) -> list[Bootstrapped]:
    """Bootstrap each of `wanted`, whose `estimates` are given. All get the same weights, which pairs them.

    Other rows make the tail of a relative error, so a measure that has one gets a subsample and pseudo-rows of its own.
    So does one that needs more rows. The `sample` is one of `n_subgroups`.
    """
    subsamples = [
        (min(measure._relative_errors, default=None), _n_kept(sample, measure, n_subgroups))
        for _, measure in wanted
    ]
    results: dict[int, Bootstrapped] = {}
    for tail, n_kept in dict.fromkeys(subsamples):
        indices = [index for index, other in enumerate(subsamples) if other == (tail, n_kept)]
        row_losses = wanted[indices[0]][1]._relative_errors[tail].row_losses if tail else None
        alike = [wanted[i] for i in indices], [estimates[i] for i in indices]
        results |= dict(zip(indices, _bootstrap(sample, *alike, seed, n_kept, row_losses), strict=True))
    return [results[index] for index in range(len(wanted))]


def _n_kept(sample: ScoredSample, measure: Measure, n_subgroups: int) -> int:
    """A user's function may look at any part of the rows."""
    is_local = any(
        not isinstance(part, BuiltinMeasure) or part.kind in _AT_A_CUT for part in measure._singles()
    )
    if is_local or sample.groups is not None or len(sample.by_model) > 1:
        return _MOST_UNORDERED
    fewest = _FEWEST_WITH_CLASSES if sample.outcome.is_categorical else _FEWEST_ROWS
    return int(np.clip(_MOST_OF_SUBGROUPS // n_subgroups, fewest, _MOST_ROWS))


def _bootstrap(
    sample: ScoredSample,
    wanted: Sequence[ModelMeasure],
    estimates: Sequence[float],
    seed: int,
    n_kept: int,
    relative_losses: RelativeLosses,
) -> list[Bootstrapped]:
    rng = np.random.default_rng([seed, 0])
    kept, stands_for = _subsample(sample, n_kept, rng, relative_losses)
    if sample.outcome.is_categorical:
        by_model, labels = _with_pseudo_classes(kept, stands_for[kept.units], rng)
        # Heavy rows are the likelier to be kept, so only the whole sample tells what a typical one weighs.
        pseudo_weights = sample.observation_weights[labels]
    elif sample.outcome.link != "identity":
        by_model, pseudo_weights = _with_worst_rows(kept, relative_losses)
    else:
        by_model, pseudo_weights = _with_pseudo_errors(kept, relative_losses)
    results = {}
    for as_counts in (False, True):
        indices = [index for index, (_, measure) in enumerate(wanted) if _needs_counts(measure) == as_counts]
        if not indices:
            continue
        batches = _weight_batches(kept, stands_for, pseudo_weights, seed, as_counts)
        values = np.hstack([_values(by_model, [wanted[i] for i in indices], weights) for weights in batches])
        with np.errstate(invalid="ignore"):
            for index, deviations in zip(indices, values[:, 1:] - values[:, :1], strict=True):
                results[index] = Bootstrapped(estimates[index], deviations[1:], deviations[0])
    return [results[index] for index in range(len(wanted))]


def _needs_counts(measure: Measure) -> bool:
    """A user's function that takes no weights is given repeated rows."""
    return any(isinstance(part, CustomMeasure) and not part.sample_weight for part in measure._singles())


def _row_losses(model: Predictions, outcome: Outcome, relative_losses: RelativeLosses) -> Iterator[Doubles]:
    if relative_losses:
        yield relative_losses(model)[0]
    if outcome.link == "log":
        yield np.nan_to_num(BuiltinMeasure("deviance").row_losses(model)[0], posinf=0)
    if not outcome.decision:
        of_model, of_mean = ((model.y - centre) ** 2 for centre in (model.scores[0], model.y.mean()))
        # Where a model explains little, R-squared rests on their difference.
        yield from (of_model, of_mean, np.abs(of_model - of_mean))
    elif model.probabilistic:
        yield BuiltinMeasure("cross_entropy").row_losses(model)[0]


def _row_sizes(sample: ScoredSample, relative_losses: RelativeLosses) -> list[Doubles]:
    """What each row can add to a sum, in the ways that may have a long tail."""
    sizes = [np.ones(len(sample.weights))]
    for model in sample.by_model:
        sizes += _row_losses(model, sample.outcome, relative_losses)
    if len(sample.by_model) > 1:
        # Two models may differ in only a few rows.
        gaps = np.abs(sample.by_model[0].scores[0] - sample.by_model[1].scores[0])
        sizes.append(gaps.reshape(len(gaps), -1).max(axis=1))
    if (costs := sample.predictions.row_costs) is not None:
        sizes.append(costs[np.arange(len(costs)), sample.predictions.y].max(axis=1))
    return [sample.weights * size for size in sizes]


def _subsample(
    sample: ScoredSample, n_kept: int, rng: np.random.Generator, relative_losses: RelativeLosses
) -> tuple[ScoredSample, Doubles]:
    """Some units, and (n_units,) how many each stands for, as in the bag of little bootstraps.

    A unit is the likelier to stay, the rarer its class and decisions are and the larger its weight or loss. The
    draw is systematic, in order of the models' errors, so that those which stay are spread as all are.
    """
    if sample.n_units <= n_kept:
        return sample, np.ones(sample.n_units)
    strata = sample.strata.astype(np.intp)
    if sample.outcome.decision:
        for model in sample.by_model:
            strata = 2 * strata + (model.decisions[0] == model.y)
    counts = np.bincount(strata)
    quota = max(n_kept / np.count_nonzero(counts), _FEWEST_PER_STRATUM)
    shares = 1 / counts[strata]
    for sizes in _row_sizes(sample, relative_losses):
        totals = np.bincount(strata, sizes)
        shares = np.maximum(shares, sizes / np.where(totals > 0, totals, 1)[strata])
    chances = np.minimum(np.bincount(sample.units, quota * shares), 1)
    # Ties are shuffled, or the steps of the draw could keep time with a pattern in the table.
    order = rng.permutation(len(chances))
    if sample.groups is None:
        order = order[np.lexsort((sample.errors.sum(axis=0)[order], strata[order]))]
    kept = np.empty(len(chances), bool)
    kept[order] = np.diff(np.floor(np.cumsum(chances[order]) + rng.random()), prepend=0) > 0
    return sample.take(np.flatnonzero(kept[sample.units])), 1 / chances[kept]


def _rows_at_quantiles(rows: Indices, values: Doubles, weights: Doubles) -> Indices:
    """(_N_QUANTILES,) of the `rows`, at evenly spaced weighted quantiles of their `values`."""
    order = rows[np.argsort(values[rows], kind="stable")]
    running = np.cumsum(weights[order])
    return order[np.searchsorted(running, running[-1] * (np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES)]


def _with_pseudo_classes(
    sample: ScoredSample, stands_for: Doubles, rng: np.random.Generator
) -> tuple[list[Predictions], Indices]:
    """Each model's predictions, followed by the choices for two pseudo-rows; and those choices' classes."""
    first, n_classes = sample.predictions, sample.predictions.n_classes
    tosses = np.tile(np.repeat(np.arange(4), _N_QUANTILES), 2)
    labels = np.repeat([0, 1], _N_CHOICES) if n_classes == 2 else rng.integers(n_classes, size=len(tosses))
    wrong_labels = (labels + rng.integers(1, n_classes, len(labels))) % n_classes
    # Each model has its own coin, as rows on which they disagree may be missing from the sample too.
    decided = [np.where(tosses & bit, wrong_labels, labels) for bit in (1, 2)]
    quantiles, all_rows = np.arange(len(tosses)) % _N_QUANTILES, np.arange(len(first.y))
    # A pseudo-row takes its scores from a row of the class decided, and its costs from one of its true class.
    score_donors, cost_donors = np.empty((2, len(tosses)), np.intp)
    for number in np.unique([labels, wrong_labels]):
        rows = np.flatnonzero(first.y == number) if (first.y == number).any() else all_rows
        by_score = _rows_at_quantiles(rows, first._ranking_of(number)[0], stands_for * sample.weights)
        score_donors[decided[0] == number] = by_score[quantiles[decided[0] == number]]
        costs = np.ones(len(first.y)) if first.row_costs is None else first.row_costs[:, number].max(axis=1)
        by_cost = _rows_at_quantiles(rows, costs, stands_for * costs)
        cost_donors[labels == number] = by_cost[quantiles[labels == number]]
    by_model = [
        model._take(
            np.append(all_rows, score_donors),
            np.append(first.y, labels),
            decisions=np.append(model.decisions[0], decisions)[None],
            row_costs=first._costs_of(np.append(all_rows, cost_donors)),
        )
        for model, decisions in zip(sample.by_model, decided, strict=False)
    ]
    return by_model, labels


def _with_pseudo_errors(
    sample: ScoredSample, relative_losses: RelativeLosses
) -> tuple[list[Predictions], Doubles]:
    """As `_with_pseudo_classes`, but with the choices' weights.

    Each model's worst row recurs in half of the replicates, a little worse. Under a relative error it recurs as it is,
    since a target that is moved could reach 0, where there is no such error.
    """
    y, both = sample.predictions.y, (sample.by_model[0], sample.by_model[-1])
    errors = [relative_losses(model) if relative_losses else np.abs(model.scores - y) for model in both]
    worst = [np.argmax(of_model[0]) for of_model in errors]
    donors = np.repeat(worst, _ONE_IN)
    scores = np.repeat([model.scores[0, row] for model, row in zip(both, worst, strict=True)], _ONE_IN)
    rows = np.append(np.arange(len(y)), donors)
    targets = np.append(y, y[donors] if relative_losses else scores + _PSEUDO_ERROR * (y[donors] - scores))
    by_model = [model._take(rows, targets) for model in sample.by_model]
    return by_model, sample.weights[donors] * (np.arange(len(donors)) % _ONE_IN == 0)


def _with_worst_rows(
    sample: ScoredSample, relative_losses: RelativeLosses
) -> tuple[list[Predictions], Doubles]:
    """As `_with_pseudo_errors`, for targets that cannot be moved. Each model's worst row recurs as it is."""
    outcome, worst = sample.outcome, []
    for model in (sample.by_model[0], sample.by_model[-1]):
        if relative_losses:
            losses = relative_losses(model)[0]
        elif outcome.decision:
            losses = BuiltinMeasure("brier").row_losses(model)[0]
        else:
            losses = BuiltinMeasure("deviance").row_losses(model)[0]
        worst.append(np.argmax(losses))
    donors = np.repeat(worst, _ONE_IN)
    by_model = [model._take(np.append(np.arange(len(sample.weights)), donors)) for model in sample.by_model]
    return by_model, sample.weights[donors] * (np.arange(len(donors)) % _ONE_IN == 0)


def _weight_batches(
    sample: ScoredSample, stands_for: Doubles, pseudo_weights: Doubles, seed: int, as_counts: bool
) -> Iterator[Doubles]:
    """Weights of the rows and the pseudo-rows: as observed, at the replicates' mean, and then in each replicate."""
    rng, n_choices = np.random.default_rng([seed, 1]), len(pseudo_weights) // 2
    if as_counts:
        # Each rounded by itself, units that all stand for 1.4 would make a smaller table, and a wider interval.
        stands_for = np.diff(np.floor(np.cumsum(stands_for) + 0.5), prepend=0)
        pseudo_weights = np.round(pseudo_weights)
    observed = stands_for[sample.units] * sample.weights
    as_observed = mean = np.append(observed, 0 * pseudo_weights)
    if not as_counts:
        mean = np.append(observed, pseudo_weights / n_choices)
        mean *= observed.sum() / mean.sum()
    n_replicates = int(np.clip(_MOST_CELLS // len(mean), _FEWEST_REPLICATES, _N_REPLICATES))
    step = max(_CELLS_PER_BATCH // len(mean), _FEWEST_PER_BATCH)
    for first in range(0, n_replicates, step):
        n, leading = min(step, n_replicates - first), [as_observed, mean] if first == 0 else []
        counts: NDArray[np.number]
        if as_counts:
            counts = rng.multinomial(int(stands_for.sum()), stands_for / stands_for.sum(), n)
            pseudo_counts = np.ones((n, 2))
        else:
            # NumPy is quicker with one shape than with one for each cell.
            counts = rng.standard_gamma(
                stands_for if np.ptp(stands_for) else stands_for[0], (n, len(stands_for))
            )
            pseudo_counts = rng.standard_exponential((n, 2))
        if sample.groups is not None:
            counts = counts[:, sample.groups]
        weights = np.zeros((n, len(mean)))
        np.multiply(counts, sample.weights, out=weights[:, : len(observed)])
        chosen = rng.integers(n_choices, size=(n, 2)) + np.array([0, n_choices])
        weights[np.arange(n)[:, None], len(observed) + chosen] = pseudo_counts * pseudo_weights[chosen]
        if not as_counts:
            # A user's measure may be a total, which must not vary with the number of rows.
            weights *= observed.sum() / weights.sum(axis=1, keepdims=True)
        yield np.vstack([*leading, weights]) if leading else weights


def _values(by_model: Sequence[Predictions], wanted: Sequence[ModelMeasure], weights: Doubles) -> Doubles:
    """(n_wanted, len(weights))."""
    weighted = [model.replace(weights=weights) for model in by_model]
    binned = cache(lambda model: _binned(weighted[model], weights))
    values = []
    for model, measure in wanted:
        is_regression = isinstance(measure, BuiltinMeasure) and measure.kind in _LOGISTIC_REGRESSIONS
        is_binned = (
            is_regression
            and weighted[model].n_classes == 2
            and len(weighted[model].y) > _MOST_UNBINNED
            and not isinstance(weighted[model], CensoredPredictions)
        )
        values.append(measure(binned(model) if is_binned else weighted[model]))
    return np.array(values)


def _binned(predictions: Predictions, weights: Doubles) -> Predictions:
    """Rows of one class and nearly one logit as one row, which makes a logistic regression many times cheaper."""
    logits = np.clip(predictions._log_scores[0, :, 0], -40, 40)
    two_deviations = np.subtract(*np.percentile(logits, [84, 16]))
    width = two_deviations / (2 * _BINS_PER_DEVIATION) or logits.std() / 50 or 1
    bins = 2 * np.round(logits / width) + predictions.y
    order = np.argsort(bins, kind="stable")
    _, starts, counts = np.unique(bins[order], return_index=True, return_counts=True)
    return Predictions.from_logits(
        predictions.y[order[starts]],
        (np.add.reduceat(logits[order], starts) / counts)[None],
        weights=np.add.reduceat(weights[:, order], starts, axis=1),
        positive=predictions.positive,
    )
