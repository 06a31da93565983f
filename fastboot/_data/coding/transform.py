"""The standardising of inputs and target, which the kernels learn from each resample's drawn rows alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Array, Doubles, Stacked


@dataclass(frozen=True, eq=False)
class Transform(Stacked):
    """A network sees (value - center) / scale. Both are (n, n_inputs + 1), with the target's last.

    A missing cell counts as the center. An infinite scale marks a constant, which has no effect on a network.
    Inputs that are not standard also have `knots` (n, n_knots), as `Inputs` describes.
    """

    center: Doubles
    scale: Doubles
    knots: Doubles | None = None

    @classmethod
    def identity(cls, n: int, n_inputs: int, n_knots: int = 0) -> Transform:
        knots = np.zeros((n, n_knots)) if n_knots else None
        return cls(np.zeros((n, n_inputs + 1)), np.ones((n, n_inputs + 1)), knots)

    @property
    def spread(self) -> Doubles:
        """The scale, with 0 for a constant."""
        return np.where(np.isposinf(self.scale), 0, self.scale)

    def filled(self, inputs: Doubles) -> Doubles:
        """`inputs` (n_rows, n_inputs), with the mean of the centers in each missing cell."""
        return np.where(np.isnan(inputs), self.center[:, :-1].mean(axis=0), inputs)

    def in_target_units(self, outputs: Array) -> Doubles:
        """Undo the standardising of a quantity, for `outputs` (n, n_rows, 1)."""
        values = self.center[:, -1, None, None] + self.spread[:, -1, None, None] * outputs.astype(np.float64)
        return values if self.knots is None else values.clip(*self.knots.T[-2:, :, None, None])

    def with_target_rescaled(self, slope: float, intercept: float) -> Transform:
        """One whose `in_target_units` are `slope` times these, plus `intercept`."""
        center, scale = self.center.copy(), self.scale.copy()
        center[:, -1], scale[:, -1] = slope * center[:, -1] + intercept, slope * scale[:, -1]
        if self.knots is None:
            return Transform(center, scale)
        target_limits = slope * self.knots[:, -2:] + intercept
        return Transform(center, scale, np.hstack([self.knots[:, :-2], target_limits]))

    def carry_over(self, layers: Sequence[tuple[Doubles, Doubles]], new: Transform) -> None:
        """Change one network's `layers` in place, so that it predicts under `new` as it did under this."""
        (first, first_biases), (last, last_biases) = layers[0], layers[-1]
        first_biases += (first * ((new.center - self.center) / self.scale)[0, :-1, None]).sum(axis=0)
        first *= (new.spread / self.scale)[0, :-1, None]
        spread, gap, new_scale = self.spread[0, -1], (self.center - new.center)[0, -1], new.scale[0, -1]
        last *= spread / new_scale
        last_biases[:] = (last_biases * spread + gap) / new_scale


def column_means(inputs: Doubles) -> Doubles:
    """Of the cells that are not missing; 0 for a column that has none."""
    return np.nansum(inputs, axis=0) / np.maximum((~np.isnan(inputs)).sum(axis=0), 1)
