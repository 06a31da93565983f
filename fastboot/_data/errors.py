"""What a regression remembers of its held-out errors, for conformal intervals (Lei et al. 2018)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fastboot._data.arrays import Doubles

_MOST_BINS, _ROWS_PER_BIN = 5, 200
# A bin that happens to have no error must not divide the others' by 0.
_LEAST_SCALE = 0.05
_MOST_LEVELS = 400


@dataclass(frozen=True)
class ErrorSummary:
    """The typical error is `scales` at the `predictions`, a line between them and level beyond.

    With a probability of at least `levels[i]`, a new row's error is within `multiples[i]` times that.
    """

    predictions: tuple[float, ...]
    scales: tuple[float, ...]
    levels: tuple[float, ...]
    multiples: tuple[float, ...]

    def __post_init__(self) -> None:
        if not (
            0 < len(self.predictions) == len(self.scales) and 0 < len(self.levels) == len(self.multiples)
        ):
            raise ValueError("the lists of its errors differ in length")

    @classmethod
    def of(cls, predictions: Doubles, targets: Doubles, weights: Doubles) -> ErrorSummary:
        """Rows with no weight were never held out."""
        rows = np.flatnonzero(weights)
        rows = rows[np.argsort(predictions[rows], kind="stable")]
        predictions, weights = predictions[rows], weights[rows] / weights[rows].sum()
        errors, n_effective = np.abs(predictions - targets[rows]), 1 / np.square(weights).sum()
        bins = np.array_split(np.arange(len(rows)), int(np.clip(n_effective // _ROWS_PER_BIN, 1, _MOST_BINS)))
        middles, scales = (
            np.array([np.average(values[one], weights=weights[one]) for one in bins])
            for values in (predictions, errors)
        )
        scales = np.maximum(scales, _LEAST_SCALE * scales.mean()) if scales.any() else np.ones(len(bins))
        multiples = errors / np.interp(predictions, middles, scales)
        order = np.argsort(multiples)
        # The new row counts as one more, and may be the worst of all.
        levels = weights[order].cumsum() * n_effective / (n_effective + 1)
        from_top = np.arange(len(rows)) + 1
        if len(rows) > _MOST_LEVELS:
            even, tail = (space(1, len(rows), _MOST_LEVELS // 2) for space in (np.linspace, np.geomspace))
            from_top = np.unique(np.rint([*even, *tail]).astype(int))
        kept = len(rows) - from_top[::-1]
        lists = middles, scales, levels[kept], multiples[order][kept]
        return cls(*(tuple(values.tolist()) for values in lists))

    def interval(self, predictions: Doubles, level: float) -> Doubles:
        """(n_rows, 2)."""
        at = int(np.searchsorted(self.levels, level - 1e-12))
        if at == len(self.levels):
            highest = math.floor(self.levels[-1] * 1e4) / 1e4
            raise ValueError(f"level is {level:g}, but the held-out rows are enough only for {highest:g}")
        half = self.multiples[at] * np.interp(predictions, self.predictions, self.scales)
        return np.column_stack([predictions - half, predictions + half])
