"""From a model and some rows to a card in bins."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._data import Features, NamedColumns, TableLike
from fastboot._inference import warn_of_estimates
from fastboot._model import Model
from fastboot._text import Serious
from fastboot.deployment._binned import BinnedScorecard
from fastboot.deployment._binning import Binning, fine_binnings, range_labels, round_cuts
from fastboot.deployment._characteristics import Bin, BinnedSum, Characteristic, bins_of_slots
from fastboot.deployment._distillation import BinnedColumn, fit_effects
from fastboot.deployment._population import Observed, Population
from fastboot.deployment._scales import CardScale, OddsScale, scale_without_odds
from fastboot.exceptions import InputError

# Beside given rows, simulated ones count as so many. They speak for the levels and values that a short table lacks.
_SIMULATED_ALONE, _SIMULATED_BESIDE, _SIMULATED_WORTH = 10_000, 2_000, 100
# More rows would not move a whole point.
_MOST_FITTED = 50_000
# Rows on which each column is probed: fewer in a wide table, where they would take most of the time.
_MOST_PROBES, _FEWEST_PROBES, _PROBES_IN_ALL = 24, 4, 400
# An effect is taken for monotone if it goes back by no more than this share of the way that it goes forward.
_REVERSALS = 0.1
_COARSE_PDO = 5
_BANDS = np.linspace(0.02, 0.98, 17)


def binned_scorecard(
    model: Model,
    X: TableLike | None,
    y: Any,
    odds: OddsScale | None,
    most_bins: int,
    sample_weight: Any,
    exposure: Any,
) -> BinnedScorecard:
    if X is None:
        if not (y is sample_weight is exposure is None):
            raise InputError("y, sample_weight and exposure describe the rows of X, so give X too")
        rows = fitted_on = Population.simulated(model, _SIMULATED_ALONE, None)
    else:
        y, sample_weight, exposure = NamedColumns(
            X, y=y, sample_weight=sample_weight, exposure=exposure
        ).vectors.values()
        rows = Population.given(model, X, sample_weight, exposure)
        fitted_on = _with_simulated(model, rows)
    scale = odds or scale_without_odds(model._rule.outcome, fitted_on.scores)
    expected = Observed(scale.of_model(rows.scores), rows.weights)
    observed = None
    if X is not None and y is not None:
        observed = Observed.read(model, scale, rows, X, y, sample_weight, exposure)

    characteristics = []
    for binning, figures in _fit(model, fitted_on, rows.features, scale, most_bins):
        slots, numbers = binning.slots(rows.features.values), bins_of_slots(binning, figures)
        mean = round(float(np.average(figures[slots], weights=rows.weights)), 1)
        bins = _described(numbers[slots], numbers.max() + 1, expected, observed)
        characteristics.append(Characteristic(binning, figures, mean, bins))
    # The level is that of the rows that the card describes, so that rounding does not move their total.
    of_columns = BinnedSum(scale.combine.identity, characteristics, scale).totals(rows.features.values)
    table = BinnedSum(scale.base_figure(of_columns, expected.values, rows.weights), characteristics, scale)
    totals = table.totals(rows.features.values)
    predictions = scale.predictions(totals)

    gaps, cutoff, same_decision = np.abs(predictions - expected.values), _cutoff(model, table), None
    if isinstance(scale, OddsScale):
        decided = BinnedScorecard._decided(model, scale, cutoff, totals, rows.features)
        same_decision = float(np.mean(decided == model._decided(rows.scores, rows.features)))
    judge = observed or expected
    measures = {
        name: {
            "card": judge.measure(name, scale, predictions),
            "model": judge.measure(name, scale, expected.values),
        }
        for name in (scale.measures if observed else scale.measures[:1])
    }
    # By the model's own predictions, since the outcomes of its training rows would flatter it.
    of_model, of_card = (
        expected.measure(scale.measures[0], scale, of) for of in (expected.values, predictions)
    )
    loss = max(0.0, of_model - of_card)
    own_warnings = warn_of_estimates(
        [*_direction_warning(scale, expected), *_loss_warning(model, scale, loss)]
    )
    on_card = {str(each.binning.code.source or each.name) for each in characteristics}
    return BinnedScorecard(
        float(gaps.mean()),
        float(gaps.max()),
        same_decision,
        len(gaps),
        X is None,
        has_outcomes=observed is not None,
        base=table.base,
        cutoff=cutoff,
        measures=measures,
        expected_loss=loss,
        unused=[name for name in model.columns if name not in on_card],
        warnings=[*own_warnings, *judge.warnings],
        _sum=table,
        _bands=_bands(scale, totals, Observed(predictions, rows.weights), observed),
        _by_exposure=rows.has_exposure,
        _model=model,
    )


def _with_simulated(model: Model, rows: Population) -> Population:
    """Only coded values are kept, as the fit needs no more."""
    kept = np.flatnonzero(rows.weights)
    if len(kept) > _MOST_FITTED:
        kept = np.sort(np.random.default_rng(0).choice(kept, _MOST_FITTED, replace=False))
    more = Population.simulated(model, _SIMULATED_BESIDE, rows.features)
    weights = (
        rows.weights[kept] / rows.weights[kept].mean(),
        more.weights * _SIMULATED_WORTH / len(more.weights),
    )
    values = np.concatenate([rows.features.values[kept], more.features.values])
    return Population(
        Features(values), np.concatenate([rows.scores[kept], more.scores]), np.concatenate(weights)
    )


def _fit(
    model: Model, rows: Population, like: Features, scale: CardScale, most_bins: int
) -> list[tuple[Binning, Doubles]]:
    """Each column that earns a place, with the figure of each of its slots."""
    values = np.asfortranarray(rows.features.values)
    # Evenly by weight, so that the quantiles are those of the population.
    running = rows.weights.cumsum()
    sample = values[running.searchsorted((np.arange(len(values)) + 0.5) / len(values) * running[-1])]
    n_probes = np.clip(_PROBES_IN_ALL // values.shape[1], _FEWEST_PROBES, _MOST_PROBES)
    probes, columns = sample[np.random.default_rng(0).integers(len(sample), size=n_probes)], []
    for binning in fine_binnings(model._coding, sample):
        steps = np.diff(_partial_dependence(model, binning, probes, like, scale))
        # A number that the model ignores must not stand in for another, perhaps against the direction that was asked.
        kept = binning if steps.any() else replace(binning, cuts=np.empty(0))
        columns.append(BinnedColumn(kept, kept.slots(values), _direction(steps)))
    effects = fit_effects(columns, scale.of_model(rows.scores), rows.weights, scale, most_bins)
    found = []
    for (binning, slots, _), effect in zip(columns, effects, strict=True):
        sizes = np.bincount(slots, rows.weights, len(effect))
        numbers = bins_of_slots(binning, effect)
        figures = scale.figures(effect, int(np.bincount(numbers, sizes)[numbers].argmax()))
        if np.ptp(figures):
            found.append(binning.merged(figures))
    return found


def _partial_dependence(
    model: Model, binning: Binning, probes: Doubles, like: Features, scale: CardScale
) -> Doubles:
    """The mean link of the rows `probes`, with the column at a value below the first cut, and then at each cut."""
    if not len(cuts := binning.cuts):
        return np.zeros(1)
    grid = np.concatenate([[binning.lowest], cuts])
    given = np.tile(model._coding.as_given(probes), (len(grid), 1))
    given[:, binning.position] = grid.repeat(len(probes))
    scores = model._scores(model._perturber.features(model._coding.from_given(given), like))
    return scale.link(scale.of_model(scores)).reshape(len(grid), -1).mean(axis=1)


def _direction(steps: Doubles) -> int:
    """1 if the `steps` of a partial dependence rise, -1 if they fall, and 0 if they do both.

    A model's file does not record its `monotone`. Asking the model serves for that, and for an estimator's own.
    """
    rise, fall = steps[steps > 0].sum(), -steps[steps < 0].sum()
    return int(fall <= _REVERSALS * rise) - int(rise <= _REVERSALS * fall)


def _described(bins: Indices, n_bins: int, expected: Observed, observed: Observed | None) -> list[Bin]:
    def means(of: Observed | None) -> list[float | None]:
        if of is None:
            return [None] * n_bins
        sums, sizes = (
            np.bincount(bins, terms, n_bins).tolist() for terms in (of.weights * of.values, of.weights)
        )
        return [total / size if size else None for total, size in zip(sums, sizes, strict=True)]

    shares = np.bincount(bins, expected.weights, n_bins) / expected.weights.sum()
    return list(map(Bin, shares.tolist(), means(observed), means(expected)))


def _bands(
    scale: CardScale, totals: Doubles, expected: Observed, observed: Observed | None
) -> dict[str, Bin]:
    is_whole = isinstance(scale, OddsScale)
    cuts = round_cuts(totals, _BANDS, is_whole)
    bins = _described(cuts.searchsorted(totals, side="right"), len(cuts) + 1, expected, observed)
    return dict(zip(range_labels(cuts, is_whole), bins, strict=True))


def _cutoff(model: Model, table: BinnedSum) -> int | None:
    """The least score that gets the good outcome. There is none where costs come from a column."""
    scale, threshold = table.scale, model.threshold
    if not isinstance(scale, OddsScale) or threshold is None:
        return None
    if not 0 < (of_bad := threshold if scale.bad == scale.decision.positive else 1 - threshold) < 1:
        return int(
            table.base + (0 if of_bad else 1 + sum(each.figures.max() for each in table.characteristics))
        )
    return math.ceil(round(scale.score_at(of_bad), 6))


def _direction_warning(scale: CardScale, expected: Observed) -> list[str]:
    if not (isinstance(scale, OddsScale) and scale.is_assumed):
        return []
    if (share := np.average(expected.values, weights=expected.weights)) <= 0.5:
        return []
    good, bad = scale.names
    return [
        Serious(
            f"The labels do not say which outcome is good, so a high score was taken to mean {good}, although {bad} "
            f"is the outcome of {share:.0%} of the rows. If that is the wrong way round, name the other with --good "
            "(good=)"
        )
    ]


def _loss_warning(model: Model, scale: CardScale, loss: float) -> list[str]:
    is_additive = model._blend.is_additive
    if not loss > scale.notable_loss / (1 if is_additive else 2):
        return []
    remedy = "allow more bins with --bins (bins=)"
    if isinstance(scale, OddsScale) and scale.pdo < _COARSE_PDO:
        remedy = "raise pdo, since whole points are too coarse"
    elif not is_additive:
        remedy = (
            "tune with --models additive (models='additive'), since a card cannot show how columns interact. That "
            "card is seldom better than this one, but the model's report then describes it"
        )
    return [Serious(f"{scale.how_much_lost(loss)}. For a card nearer its model, {remedy}")]
