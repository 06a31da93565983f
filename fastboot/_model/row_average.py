"""A blend's prediction for a single row, where laying out the networks would take far longer than running them."""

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

    def __init__(self, blend: Blend, networks: Sequence[Networks]) -> None:
        sizes, outcome = [len(fits.weights) for fits in networks], blend.heaviest.fitted.outcome
        self._outputs = np.zeros((sum(sizes), 1, outcome.n_outputs), np.float32)
        ends = np.cumsum(sizes)
        self._members = [
            (fits.row_scorer(), fits.layout.inputs is None, self._outputs[end - size : end])
            for fits, size, end in zip(networks, sizes, ends, strict=True)
        ]
        offsets = [
            np.broadcast_to(member.fitted.rule.offsets, (size, outcome.n_outputs))
            for member, size in zip(blend.members, sizes, strict=True)
        ]
        self._rule = replace(blend.members[0].fitted.rule, offsets=np.concatenate(offsets))
        self._target = _target_transform(networks) if outcome.is_standardised else None
        # Each member's networks are a row of this. What follows its last is summed too, but never read.
        self._fit_numbers = np.minimum((ends - sizes)[:, None] + np.arange(max(sizes)), ends[-1] - 1)
        self._lasts = np.arange(len(sizes)), np.array(sizes) - 1
        shape = (-1, 1, *(1 for _ in outcome.prediction_shape))
        self._sizes = np.array(sizes, np.float64).reshape(shape)
        self._shares = np.reshape([member.share for member in blend.members], shape)
        self._lock = threading.Lock()

    @classmethod
    def of(cls, blend: Blend) -> RowAverage | None:
        """None unless it is all networks, and not too many."""
        networks = [fits for member in blend.members if (fits := member.fitted.ensemble.networks)]
        size = sum(
            len(fits.weights) * max(fits.layout.n_weights, fits.layout.sizes[0] * _PADDED_UNITS)
            for fits in networks
        )
        is_all_networks = len(networks) == len(blend.members)
        return cls(blend, networks) if is_all_networks and size <= _MOST_INPUTS_TIMES_UNITS else None

    def __call__(self, features: Features) -> Doubles:
        with self._lock:
            for scorer, is_standard, out in self._members:
                scorer.outputs(features.inputs if is_standard else features.values, out)
            outputs = self._outputs if self._target is None else self._target.in_target_units(self._outputs)
            scores = self._rule.scores(outputs)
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
