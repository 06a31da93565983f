"""What each column adds to a row's score: interventional Shapley values against the training population.

Each fit samples permutations from only a few background rows. The bias of so few is mostly a constant in each column.
It is estimated on many synthetic rows of the population, where the values must average 0, and subtracted once.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from math import ceil
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._codes import StopFlag, poll
from fastboot._data import Features
from fastboot._model.perturber import Perturber, SingleFit
from fastboot._model.shapley.permutations import Permutations
from fastboot._model.shapley.scales import LogitScale, LogScale, PredictionScale, RiskScale
from fastboot._parallel import Execution
from fastboot.exceptions import InputError

# The fits together start from at least so many background rows. Permutations of few columns are cheap, and get more.
_FEWEST_ORIGINS, _MOST_ORIGINS, _STEPS = 16, 64, 200
_POPULATION = 320
# Few enough for the arrays of a link function to stay in the cache.
_CELLS_PER_BATCH = 2**16
# Float32 rounding leaves a thousandth of this between the fits taken apart and the fits whole.
_MOST_GAP = 1e-2


class _Part(NamedTuple):
    """A fit of fastboot's own, or with no `fit` all of a model's estimators, with its averages over the population.

    `mean` (n_scores,) is its average score there, and `offsets` (n_names, n_scores) are the bias of its values.
    """

    share: float
    fit: SingleFit | None
    permutations: Permutations
    mean: Doubles
    offsets: Doubles


class _Centre(NamedTuple):
    """`blended` (n_scores,) is the score of the parts' means. `offsets` are what blending them adds on average."""

    parts: list[_Part]
    blended: Doubles
    offsets: Doubles


class Shapley:
    """`explained` is always (n_rows,) the class whose logit is the score, and is 0 for a quantity.

    With `stakes` (n_classes,) from 0 to 1, there are only two classes to explain: 1 has that share of each class's
    probability, and 0 has the rest.
    """

    def __init__(self, perturber: Perturber, stakes: Doubles | None = None) -> None:
        self._perturber, self._outcome = perturber, perturber.outcome
        self._has_terms, self._scale = not perturber.blend.is_black_box, PredictionScale()
        if self._outcome.link == "log":
            self._scale = LogScale()
        elif self._outcome.link == "hazard":
            self._scale = RiskScale(2, None, False, self._outcome)
        elif decision := self._outcome.decision:
            self._scale = LogitScale(decision.n_classes, stakes, may_be_certain=not self._has_terms)
        self._population = perturber.background(_POPULATION, 0)
        if not self._has_terms and not len(self._population):
            raise InputError("contributions of scikit-learn estimators need a model that fit or tune made")
        self._centre: _Centre | None = None

    @property
    def baselines(self) -> Doubles:
        """(n_classes,), or (1,) for a quantity."""
        centre = self._centred(None)
        return self._scale.of_classes(centre.blended + centre.offsets.sum(axis=0))

    def values(
        self, features: Features, scores: Doubles, explained: Indices, execution: Execution
    ) -> Doubles:
        """(n_rows, n_names), for rows whose probabilities or predictions are `scores`."""
        features = self._perturber.unpooled(features)
        # A pipeline may know its levels by a type that only the user's own table tells.
        centre, (score_numbers, signs) = self._centred(features), self._scale.score_numbers(explained)

        def work(start: int, stop: int, flag: StopFlag | None) -> Doubles:
            rows, in_batch = features.take(slice(start, stop)), score_numbers[start:stop]
            each = (self._values_of(part, rows, in_batch, flag) for part in centre.parts)
            return self._scale.blend(each)[..., 0] - centre.offsets.T[in_batch]

        n_rows, n_coalitions = len(features), max(len(part.permutations) for part in centre.parts)
        limit = max(_CELLS_PER_BATCH // (n_coalitions * self._outcome.n_outputs), 32)
        values = work(0, n_rows, None) if n_rows <= 8 else execution.gather(work, n_rows, limit)
        totals = signs * self._scale.of_predictions(scores, score_numbers)[:, 0] - self.baselines[explained]
        return self._summing_to(signs[:, None] * values + 0.0, totals)

    def _values_of(
        self, part: _Part, rows: Features, score_numbers: Indices, stop: StopFlag | None
    ) -> tuple[float, Doubles, Doubles]:
        """The part's share, and its mean and values for the score that `score_numbers` gives for each row."""
        scores = self._scores_along(part.fit, part.permutations, rows, score_numbers, stop)
        values = part.permutations.gains(scores) - part.offsets.T[score_numbers, :, None]
        return part.share, part.mean[score_numbers, None], values

    def of_risk(self, stakes: Doubles, features: Features, scores: Doubles, execution: Execution) -> Doubles:
        """As `values`, for the logit of the sum of the probabilities times their `stakes`, which run from 0 to 1."""
        if np.count_nonzero(stakes) == 1:
            return self.values(features, scores, np.full(len(features), stakes.argmax()), execution)
        shapley = Shapley(self._perturber, stakes)
        return shapley.values(features, scores, np.ones(len(features), np.intp), execution)

    def _summing_to(self, values: Doubles, totals: Doubles) -> Doubles:
        """Make the values sum to their `totals`. The rounding error is shared by size, to keep each 0 and sign."""
        gaps, sizes = totals - values.cumsum(axis=1)[:, -1], np.abs(values).cumsum(axis=1)[:, -1]
        if not (close := np.abs(gaps) <= _MOST_GAP * (sizes + self._unit)).all():
            raise InputError(
                f"the contributions of row {close.argmin()} of X (counting from 0) do not add up to its score; "
                "it may lie too far from the training rows"
            )
        return values + np.abs(values) * (gaps / np.where(sizes > 0, sizes, 1)).clip(-1, 1)[:, None]

    @cached_property
    def _unit(self) -> float:
        """The size of a score, for its rounding."""
        if self._outcome.link != "identity":
            return 1.0
        spread = self._perturber.blend.heaviest.fitted.ensemble.target_spread
        return float(spread + 1e-3 * abs(self.baselines[0]))

    def _centred(self, like: Features | None) -> _Centre:
        if self._centre is None:
            self._centre = self._centre_of_fits() if self._has_terms else self._centre_of_estimators(like)
        return self._centre

    def _centre_of_fits(self) -> _Centre:
        perturber, parts = self._perturber, []
        # A file of format 1 knows no population, and has only each network's average row to go by.
        rows = self._population if len(self._population) else np.zeros((1, len(perturber.coding.columns)))
        linear_blend = np.zeros(())

        def each() -> Iterator[tuple[float, Doubles, Doubles]]:
            nonlocal linear_blend
            for fit, permutations, is_centred in self._sampling_plans():
                step = max(_CELLS_PER_BATCH // (len(permutations) * self._outcome.n_outputs), 1)
                batches = []
                for first in range(0, len(rows), step):
                    batch = perturber.features(rows[first : first + step], None)
                    scores = self._scores_along(fit, permutations, batch)
                    batches.append(permutations.gains(scores))
                gains = np.concatenate(batches)
                offsets = np.zeros(gains.shape[1:]) if is_centred else gains.mean(axis=0)
                mean = permutations.start(scores[0]) + offsets.sum(axis=0)
                parts.append(_Part(fit.share, fit, permutations, mean, offsets))
                linear_blend = linear_blend + fit.share * (gains - offsets)
                yield fit.share, mean[None], gains - offsets

        offsets = (self._scale.blend(each()) - linear_blend).mean(axis=0) * (len(self._population) > 0)
        blended = self._scale.of_mean([part.share for part in parts], [part.mean for part in parts])
        return _Centre(parts, blended, offsets)

    def _sampling_plans(self) -> Iterator[tuple[SingleFit, Permutations, bool]]:
        """Each fit with its permutations, and whether their values are known to average 0 as they are."""
        perturber, population, numbers = self._perturber, self._population, count()
        fits, wanted = iter(perturber.fits), self._n_origins
        for number, (_, share, fitted) in enumerate(perturber.blend.members, 1):
            # The fits of one member count alike, so together they can run evenly through each column.
            n_each = ceil(wanted * share / len(fitted))
            origins = perturber.background(n_each * len(fitted), number)
            # A network centres its inputs on the rows that it drew, which another mix of classes makes unlike the rest.
            knows_means = fitted.ensemble.has_centred_terms and not fitted.rule.offsets.any()
            for b, fit in zip(range(len(fitted)), fits, strict=False):
                is_additive = self._is_additive(fit)
                orders = [next(numbers) for _ in range(1 if is_additive else n_each)]
                background = origins[:0] if is_additive else origins[b :: len(fitted)]
                is_centred = not len(population) or (is_additive and knows_means)
                yield fit, Permutations.of(perturber.coding, orders, background), is_centred

    def _is_additive(self, fit: SingleFit) -> bool:
        """Whether its score on the population is the sum of its terms, so that any origin would do as well."""
        if fit.terms is None or not fit.terms.is_additive or self._outcome.n_outputs > 1:
            return False
        if self._outcome.decision:
            return True
        rows = self._population
        outputs = fit.terms.swaps(rows, np.empty(0, np.int32), np.empty((len(rows), 0)))
        are_within_bounds = np.allclose(
            self._scale.of_outputs(outputs, fit.fitted.rule),
            outputs,
            rtol=1e-12,
            atol=1e-12 * (self._outcome.link == "log"),
        )
        return bool(are_within_bounds) and not fit.terms.at_limits(outputs)

    @property
    def _n_origins(self) -> int:
        return int(np.clip(_STEPS // len(self._perturber.coding.names), _FEWEST_ORIGINS, _MOST_ORIGINS))

    def _centre_of_estimators(self, like: Features | None) -> _Centre:
        """They are slow, so each row of the population gets just one background row."""
        perturber, gains = self._perturber, []
        origins, starts = perturber.background(_FEWEST_ORIGINS, 1), []
        for number in range(len(origins)):
            permutations = Permutations.of(perturber.coding, [number], origins[[number]])
            rows = self._population[number :: len(origins)]
            scores = self._scale.of_predictions(perturber.along(rows, like, permutations, None))
            gains.append(permutations.gains(scores).mean(axis=0))
            starts.append(permutations.start(scores[0]))
        offsets = np.mean(gains, axis=0)
        mean = np.mean(starts, axis=0) + offsets.sum(axis=0)
        permutations = Permutations.of(perturber.coding, range(len(origins)), origins)
        part = _Part(1.0, None, permutations, mean, offsets)
        return _Centre([part], mean, np.zeros(offsets.shape))

    def _scores_along(
        self,
        fit: SingleFit | None,
        permutations: Permutations,
        rows: Features,
        score_numbers: Indices | None = None,
        stop: StopFlag | None = None,
    ) -> Doubles:
        """(n_rows, n_coalitions, n_scores), or only the score that `score_numbers` gives for each row."""
        poll(stop)
        if fit is None or fit.terms is None:
            return self._scale.of_predictions(
                self._perturber.along(rows.values, rows, permutations, stop), score_numbers
            )
        outputs = fit.terms.walks(rows.values, permutations.origins, permutations.orders)
        return self._scale.of_outputs(outputs, fit.fitted.rule, score_numbers)
