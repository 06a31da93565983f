"""Each member's weight in a blend, by greedy picks with replacement on out-of-fold loss (Caruana et al. 2004).

The picks are made again on several halves of the rows, and averaged. That steadies the weights, and it gives each row
weights that were chosen without it, on which an honest score can rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, Indices, Integers
from fastboot._codes import Purpose
from fastboot._outcomes import Outcome

_N_HALVES, _N_PICKS = 16, 8
_MOST_ROWS = 20_000
# A member with less is not worth its time in every prediction.
_LEAST_WEIGHT = 0.04
# Of a noisy outcome's weights, this share is spread over the members that tie, as the picks mostly follow chance.
_SHRINKAGE = 0.7
# A member that is far off in a few rows has a standard error as large as its gap, and would seem to tie. So none counts
# as more than this share of the blend's loss.
_MOST_ERROR = 0.05


class WeightedLoss(NamedTuple):
    """The outcome's loss on some rows, which count by their `weights` (n_rows,)."""

    outcome: Outcome
    targets: Array
    weights: Doubles

    def totals(self, loss_inputs: Doubles) -> Doubles:
        """From (n_members, n_rows) to (n_members,)."""
        return np.einsum("mr,r->m", self.outcome.row_losses(loss_inputs, self.targets), self.weights)

    def mean(self, loss_inputs: Doubles) -> float:
        return float(np.average(self.outcome.row_losses(loss_inputs, self.targets), weights=self.weights))


def choose_weights(
    loss_inputs: Sequence[Doubles], loss: WeightedLoss, units: Integers, paths: Indices, seed: int
) -> tuple[Doubles, Doubles]:
    """Return the weights (n_members,), and those (n_rows, n_members) that were chosen without each row.

    `loss_inputs` has each member's (n_rows,) of `HeldOut`, and `paths` numbers its search path: at most one member of a
    path gets any weight. `units` numbers the rows' groups.
    """
    n_members, n_rows = len(loss_inputs), len(units)
    if n_members == 1:
        return np.ones(1), np.ones((n_rows, 1))
    generator = np.random.default_rng([seed, Purpose.VALIDATION])
    n_units, fraction = int(units.max()) + 1, min(0.5, _MOST_ROWS / n_rows)
    picked, left_out = np.zeros((_N_HALVES, n_members)), np.ones((n_rows, _N_HALVES), bool)
    for pair in range(0, _N_HALVES, 2):
        # Two halves that have no unit in common, so that every row is left out of half of them at least.
        positions = generator.permutation(n_units)[units] / n_units
        for number, half in enumerate((positions < fraction, positions >= 1 - fraction), pair):
            rows = np.flatnonzero(half & (loss.weights > 0))
            on_half = WeightedLoss(loss.outcome, loss.targets[rows], loss.weights[rows])
            picked[number] = _pick(np.array([member[rows] for member in loss_inputs]), on_half, paths)
            left_out[rows, number] = False

    # A path's whole weight goes to its best member on all rows.
    totals, weights = np.bincount(paths, picked.mean(axis=0)), np.zeros(n_members)
    for path in np.flatnonzero(totals >= min(_LEAST_WEIGHT, totals.max())):
        members = np.flatnonzero(paths == path).tolist()
        weights[members[np.argmin([loss.mean(loss_inputs[member]) for member in members])]] = totals[path]
    by_row = np.einsum("rh,hm->rm", left_out, picked) / left_out.sum(axis=1, keepdims=True)
    return weights / weights.sum(), by_row


def _pick(loss_inputs: Doubles, loss: WeightedLoss, paths: Indices) -> Doubles:
    """(n_members,) weights. Each path enters with its best member alone."""
    alone = loss.totals(loss_inputs)
    entrants = [np.flatnonzero(paths == path)[alone[paths == path].argmin()] for path in np.unique(paths)]
    entrant_inputs = loss_inputs[entrants]
    picks, total = np.zeros(len(loss_inputs)), np.zeros(loss_inputs.shape[1])
    best, least = picks, np.inf
    for n in range(1, _N_PICKS + 1):
        losses = loss.totals((total + entrant_inputs) / n)
        picked = int(losses.argmin())
        total += entrant_inputs[picked]
        picks[entrants[picked]] += 1
        if n == 1 or losses[picked] <= least:
            best, least = picks / n, losses[picked]
    if loss.outcome.is_noisy:
        best = (1 - _SHRINKAGE) * best
        best[entrants] += _SHRINKAGE * _among_the_tied(entrant_inputs, best[entrants] / best.sum(), loss)
    return best


def _among_the_tied(loss_inputs: Doubles, picked: Doubles, loss: WeightedLoss) -> Doubles:
    """(n_members,) weights that are equal, but fade with the standard errors by which a member trails the blend."""
    blended = np.einsum("m,mr->r", picked, loss_inputs)
    losses = loss.outcome.row_losses(np.vstack([blended, loss_inputs]), loss.targets)
    gaps = (losses[1:] - losses[0]) * loss.weights
    errors = np.sqrt(np.square(gaps - gaps.sum(axis=1, keepdims=True) / max(len(blended), 1)).sum(axis=1))
    errors = np.minimum(errors, _MOST_ERROR * np.abs(losses[0] * loss.weights).sum())
    squares = np.square(np.maximum(gaps.sum(axis=1), 0) / np.maximum(errors, 1e-12))
    weights = np.exp((squares.min() - squares) / 4)
    return weights / weights.sum()
