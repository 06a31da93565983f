"""A blend's prediction for a single row, where laying out its fits would take far longer than running them."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastboot._arrays import Doubles
from fastboot._backend import Networks
from fastboot._data import Features, Transform
from fastboot._training import Blend

# The networks are kept a second time, and padded.
_MOST_INPUTS_TIMES_UNITS = 2**22
_PADDED_UNITS = 16


class RowAverage:
    """`Blend.average` to the last bit, in as few calls as for one member."""

    def __init__(self, blend: Blend) -> None:
        members, outcome = [member.fitted for member in blend.members], blend.heaviest.fitted.outcome
        networks = [fits for fitted in members if (fits := fitted.ensemble.networks)]
        # The networks' outputs come first. They are float32 and may be standardised, so they are made apart.
        in_order = sorted(members, key=lambda fitted: not fitted.ensemble.networks)
        firsts = dict(zip(in_order, np.cumsum([0, *map(len, in_order)]), strict=False))
        self._outputs = np.zeros((len(blend), 1, outcome.n_outputs))
        self._of_networks = self._outputs[: sum(len(fits.weights) for fits in networks)].astype(np.float32)
        self._members = []
        for fitted, first in firsts.items():
            fits = fitted.ensemble.networks
            out = (self._of_networks if fits else self._outputs)[first : first + len(fitted)]
            self._members.append((fitted.ensemble.row_scorer(), fits and fits.layout.inputs is None, out))
        offsets = [
            np.broadcast_to(fitted.rule.offsets, (len(fitted), outcome.n_logits)) for fitted in in_order
        ]
        self._rule = replace(members[0].rule, offsets=np.concatenate(offsets))
        self._target = _target_transform(networks) if networks and outcome.is_standardised else None
        # Each member's fits are a row of this. What follows its last is summed too, but never read.
        sizes, starts = np.array([[len(fitted), firsts[fitted]] for fitted in members]).T
        self._fit_numbers = np.minimum(starts[:, None] + np.arange(max(sizes)), len(blend) - 1)
        self._lasts = np.arange(len(sizes)), sizes - 1
        shape = (-1, 1, *(1 for _ in outcome.prediction_shape))
        self._sizes = sizes.astype(np.float64).reshape(shape)
        self._shares = np.reshape([member.share for member in blend.members], shape)
        self._lock = threading.Lock()

    @classmethod
    def of(cls, blend: Blend) -> RowAverage | None:
        """None if it has a black box, or too many networks."""
        size = sum(
            len(fits.weights) * max(fits.layout.n_weights, fits.layout.sizes[0] * _PADDED_UNITS)
            for member in blend.members
            if (fits := member.fitted.ensemble.networks)
        )
        return None if blend.is_black_box or size > _MOST_INPUTS_TIMES_UNITS else cls(blend)

    def __call__(self, features: Features) -> Doubles:
        with self._lock:
            for scorer, is_standard, out in self._members:
                scorer.outputs(features.inputs if is_standard else features.values, out)
            raw = self._of_networks
            self._outputs[: len(raw)] = raw if self._target is None else self._target.in_target_units(raw)
            scores = self._rule.scores(self._outputs)
        # Running sums, as only they are sure to add in order.
        totals = np.add.accumulate(scores[self._fit_numbers], axis=1)[self._lasts]
        average: Doubles = np.add.accumulate(self._shares * (totals / self._sizes))[-1]
        return average


def _target_transform(networks: Sequence[Networks]) -> Transform:
    """Just the target's part of every network's transform."""
    parts = []
    for fits in networks:
        center, scale, knots = fits.transform.center, fits.transform.scale, fits.transform.knots
        limits = np.tile([-np.inf, np.inf], (len(center), 1)) if knots is None else knots[:, -2:]
        parts.append(np.broadcast_to(np.c_[center[:, -1], scale[:, -1], limits], (len(fits.weights), 4)))
    return Transform(*np.split(np.concatenate(parts), [1, 2], axis=1))
