"""How a measure would differ on other rows like these: Rubin's Bayesian bootstrap, with a row yet unseen.

Mistakes that happen not to occur leave no spread to resample. So each redraw has one more row of each of two
classes, which is answered rightly or wrongly by the toss of a coin. For a share, that gives the mid-p interval.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Places
from fastboot.measures import BuiltinMeasure, CustomMeasure, Measure, Predictions
from fastboot.validation._cases import Cases, answers_at

_N_REDRAWS, _FEWEST_REDRAWS = 1000, 200
# Rows x redraws: in all, which only large groups exceed, and in one batch.
_MOST_CELLS, _CELLS_PER_BATCH, _FEWEST_PER_BATCH = 2 * 10**8, 2**18, 8
# A long table is thinned to about so many units.
_MOST_UNITS, _FEWEST_PER_CELL = 4000, 50
# Each unseen row is one of so many: for each toss of the two models' coins, some spread over a class's scores.
_N_SPREAD = 8
_N_CHOICES = 4 * _N_SPREAD
_UNSEEN_ERROR = 1.25
_REGRESSIONS = ("calibration_slope", "calibration_intercept")
_BINS_PER_DEVIATION = 8


def _needs_counts(measure: Measure) -> bool:
    return any(isinstance(one, CustomMeasure) and not one.sample_weight for one in measure._singles())


def _row_sizes(cases: Cases) -> list[Doubles]:
    """What each row can add to a sum, in the ways that may have a long tail."""
    sizes = [cases.weights]
    for one in cases.answers:
        if not one.n_classes:
            sizes += [cases.weights * (one.y - centre) ** 2 for centre in (one.scores[0], one.y.mean())]
        elif one.probabilistic:
            sizes.append(cases.weights * BuiltinMeasure("cross_entropy").row_losses(one)[0])
    if (costs := cases.own.row_costs) is not None:
        sizes.append(cases.weights * costs[np.arange(len(costs)), cases.own.y].max(axis=1))
    return sizes


def _thinned(cases: Cases, rng: np.random.Generator) -> tuple[Cases, Doubles]:
    """Some units, and (n_units,) how many each stands for, as in the bag of little bootstraps.

    A unit is the likelier to stay, the rarer its class and decisions are and the larger its weight or loss.
    """
    if cases.n_units <= _MOST_UNITS:
        return cases, np.ones(cases.n_units)
    cells = np.zeros(len(cases.weights), np.intp)
    if cases.own.n_classes:
        cells += cases.own.y
        for one in cases.answers:
            cells = 2 * cells + (one.decisions[0] == one.y)
    counts = np.bincount(cells)
    quota = max(_MOST_UNITS / np.count_nonzero(counts), _FEWEST_PER_CELL)
    shares = 1 / counts[cells]
    for sizes in _row_sizes(cases):
        totals = np.bincount(cells, sizes)
        shares = np.maximum(shares, sizes / np.where(totals > 0, totals, 1)[cells])
    chances = np.minimum(np.bincount(cases.units, quota * shares), 1)
    kept = rng.random(len(chances)) < chances
    return cases.take(np.flatnonzero(kept[cases.units])), 1 / chances[kept]


def _spread_over(order: Places, mass: Doubles) -> Places:
    """(_N_SPREAD,) of the rows in `order`, at even steps of their `mass`."""
    running = np.cumsum(mass[order])
    return order[np.searchsorted(running, running[-1] * (np.arange(_N_SPREAD) + 0.5) / _N_SPREAD)]


def _with_unseen_classes(cases: Cases, rng: np.random.Generator) -> tuple[list[Predictions], Doubles]:
    """The answers, with the choices for two unseen rows after them, and those choices' weights."""
    own, n_classes = cases.own, cases.own.n_classes
    tosses = np.tile(np.repeat(np.arange(4), _N_SPREAD), 2)
    labels = np.repeat([0, 1], _N_CHOICES) if n_classes == 2 else rng.integers(n_classes, size=len(tosses))
    rivals = (labels + rng.integers(1, n_classes, len(labels))) % n_classes
    # The models' decisions are tossed apart, as rows on which they disagree may be unseen too.
    decided = [np.where(tosses & bit, rivals, labels) for bit in (1, 2)]
    steps = np.arange(len(tosses)) % _N_SPREAD
    sources, cost_sources = np.empty((2, len(tosses)), np.intp)
    for number in np.unique([labels, rivals]):
        rows = np.flatnonzero(own.y == number) if (own.y == number).any() else np.arange(len(own.y))
        by_score = rows[np.argsort(own._ranking_of(number)[0, rows], kind="stable")]
        sources[decided[0] == number] = _spread_over(by_score, cases.weights)[steps[decided[0] == number]]
        stakes = np.ones(len(own.y)) if own.row_costs is None else own.row_costs[:, number].max(axis=1)
        by_stake = rows[np.argsort(stakes[rows], kind="stable")]
        cost_sources[labels == number] = _spread_over(by_stake, stakes)[steps[labels == number]]
    seen = np.arange(len(own.y))
    answers = [
        answers_at(
            one,
            np.append(seen, sources),
            np.append(own.y, labels),
            decisions=np.append(one.decisions[0], more)[None],
            row_costs=own._costs_of(np.append(seen, cost_sources)),
        )
        for one, more in zip(cases.answers, decided, strict=False)
    ]
    return answers, cases.observation_weights[labels]


def _with_unseen_errors(cases: Cases) -> tuple[list[Predictions], Doubles]:
    """As `_with_unseen_classes`. Each model's worst row recurs in half of the redraws, a little worse."""
    y, worst = cases.own.y, [np.argmax(np.abs(one.scores[0] - one.y)) for one in cases.answers]
    sources = np.repeat([worst[0], worst[-1]], _N_CHOICES)
    scores = np.repeat([cases.own.scores[0, worst[0]], cases.answers[-1].scores[0, worst[-1]]], _N_CHOICES)
    targets = np.append(y, scores + _UNSEEN_ERROR * (y[sources] - scores))
    answers = [answers_at(one, np.append(np.arange(len(y)), sources), targets) for one in cases.answers]
    return answers, cases.weights[sources] * (np.arange(len(sources)) % 4 == 0)


def _pooled(predictions: Predictions, weights: Doubles) -> Predictions:
    """Rows of one class and nearly one logit as one row, which makes a logistic regression many times cheaper."""
    logits = np.clip(predictions._log_scores[0, :, 0], -40, 40)
    width = (
        np.subtract(*np.percentile(logits, [84, 16])) / (2 * _BINS_PER_DEVIATION) or logits.std() / 50 or 1
    )
    bins = 2 * np.round(logits / width) + predictions.y
    order = np.argsort(bins, kind="stable")
    _, starts, counts = np.unique(bins[order], return_index=True, return_counts=True)
    return Predictions.from_logits(
        predictions.y[order[starts]],
        (np.add.reduceat(logits[order], starts) / counts)[None],
        weights=np.add.reduceat(weights[:, order], starts, axis=1),
        positive=predictions.positive,
    )


class Redraws:
    """The same redraws serve every measure and both models, which pairs them."""

    def __init__(self, cases: Cases, seed: int) -> None:
        rng = np.random.default_rng([seed, 0])
        self._seed, (self._cases, self._sizes) = seed, _thinned(cases, rng)
        unseen = (
            _with_unseen_classes(self._cases, rng)
            if cases.own.n_classes
            else _with_unseen_errors(self._cases)
        )
        self._answers, self._unseen_weights = unseen

    def moves(self, wanted: Sequence[tuple[int, Measure]]) -> tuple[Doubles, Doubles]:
        """For each (model's number, measure), how far its value moves from that of the rows as they are.

        The first is (n_wanted, n_redraws), and the second (n_wanted,), at the mean of the redraws' weights.
        """
        found: dict[int, Doubles] = {}
        for whole in (False, True):
            some = {i: pair for i, pair in enumerate(wanted) if _needs_counts(pair[1]) == whole}
            if some:
                values = np.hstack([self._values(list(some.values()), one) for one in self._batches(whole)])
                found |= dict(zip(some, values, strict=True))
        values = np.array([found[i] for i in range(len(wanted))])
        with np.errstate(invalid="ignore"):
            return values[:, 2:] - values[:, :1], values[:, 1] - values[:, 0]

    def _values(self, wanted: Sequence[tuple[int, Measure]], weights: Doubles) -> Doubles:
        answers = [one.replace(weights=weights) for one in self._answers]
        pools = answers[0].n_classes == 2
        return np.array(
            [
                measure(_pooled(answers[at], weights) if pools and _is_regression(measure) else answers[at])
                for at, measure in wanted
            ]
        )

    def _batches(self, whole: bool) -> Iterator[Doubles]:
        """Weights of the rows: as they are and at their mean, and then in each redraw. `whole` makes them counts."""
        cases, rng = self._cases, np.random.default_rng([self._seed, 1])
        unseen, sizes = self._unseen_weights, np.round(self._sizes) if whole else self._sizes
        seen = sizes[cases.units] * cases.weights
        mean = np.append(seen, unseen / _N_CHOICES * (not whole))
        yield np.array([np.append(seen, 0 * unseen), mean * (1 if whole else seen.sum() / mean.sum())])
        n_redraws = int(np.clip(_MOST_CELLS // len(mean), _FEWEST_REDRAWS, _N_REDRAWS))
        step = max(_CELLS_PER_BATCH // len(mean), _FEWEST_PER_BATCH)
        for n in np.diff([*range(0, n_redraws, step), n_redraws]):
            counts: NDArray[np.number]
            if whole:
                counts = rng.multinomial(int(sizes.sum()), sizes / sizes.sum(), n)
                more = np.ones((n, 2))
            else:
                counts, more = rng.standard_gamma(sizes, (n, len(sizes))), rng.standard_exponential((n, 2))
            weights = np.zeros((n, len(mean)))
            weights[:, : len(seen)] = (
                counts if cases.groups is None else counts[:, cases.groups]
            ) * cases.weights
            chosen = rng.integers(_N_CHOICES, size=(n, 2)) + np.array([0, _N_CHOICES])
            weights[np.arange(n)[:, None], len(seen) + chosen] = (
                more * (np.round(unseen) if whole else unseen)[chosen]
            )
            # A user's measure may be a total, which must not vary with the number of rows.
            yield weights if whole else weights * (seen.sum() / weights.sum(axis=1, keepdims=True))


def _is_regression(measure: Measure) -> bool:
    return isinstance(measure, BuiltinMeasure) and measure.kind in _REGRESSIONS
