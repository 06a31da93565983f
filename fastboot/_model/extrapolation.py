"""How far a prediction may be off for a row that lies beyond the training rows, where no out-of-fold error can tell."""

from collections.abc import Callable, Sequence

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import ColumnSummary, Features
from fastboot._model.perturber import Perturber

# The trend is measured over these shares of a column's range, from its edge inwards.
_TREND_SPANS = (0.25, 0.75)
# Beyond the edge, the outcome may do anything from levelling off to going on at so many times that trend.
_STEEPEST = 2.0
_N_LEVELS = 8


class Extrapolation:
    def __init__(self, perturber: Perturber, summaries: Sequence[ColumnSummary]) -> None:
        self._perturber, coding = perturber, perturber.coding
        self._low, self._high = np.array([summary.span or (-np.inf, np.inf) for summary in summaries]).T
        self._is_category = np.array([code.levels is not None for code in coding.columns])
        self._common_levels = np.zeros((_N_LEVELS, len(summaries)))
        for column in np.flatnonzero(self._is_category).tolist():
            commonest = np.argsort(np.negative(summaries[column].shares or (1,)), kind="stable")
            self._common_levels[:, column] = np.resize(commonest, _N_LEVELS)

    def widening(
        self, features: Features, predictions: Doubles, model: Callable[[Features], Doubles]
    ) -> Doubles:
        """(n_rows, 2) what to add to the ends of each row's prediction interval."""
        features = self._perturber.unpooled(features)
        values = features.values

        def predict(altered: Doubles) -> Doubles:
            return model(self._perturber.features(altered, features))

        widening = np.zeros((len(values), 2))
        for is_outside, alternatives in (
            ((values < self._low) | (values > self._high), self._continued),
            ((values < 0) & self._is_category, self._as_known_levels),
        ):
            if len(rows := np.flatnonzero(is_outside.any(axis=1))):
                gaps = alternatives(values[rows], predict) - predictions[rows]
                widening[rows] += np.column_stack([gaps.min(axis=0, initial=0), gaps.max(axis=0, initial=0)])
        return widening

    def _continued(self, values: Doubles, predict: Callable[[Doubles], Doubles]) -> Doubles:
        """(n, n_rows): the prediction at the nearest point within the ranges, and its trends carried on to the row."""
        edges, widths = values.clip(self._low, self._high), self._high - self._low
        # A column that was constant has no trend to follow.
        beyond = np.where(widths > 0, np.nan_to_num(values - edges), 0)
        distances = np.maximum((np.abs(beyond) / np.where(widths > 0, widths, 1)).max(axis=1), 1e-300)
        at_edge, directions = predict(edges), beyond / distances[:, None]
        trends = [(at_edge - predict(edges - span * directions)) / span for span in _TREND_SPANS]
        return np.array([at_edge, *(at_edge + _STEEPEST * distances * trend for trend in trends)])

    def _as_known_levels(self, values: Doubles, predict: Callable[[Doubles], Doubles]) -> Doubles:
        """(n, n_rows): a level that training never saw may be like any of the common ones."""
        is_unseen = (values < 0) & self._is_category
        return np.array([predict(np.where(is_unseen, levels, values)) for levels in self._common_levels])
