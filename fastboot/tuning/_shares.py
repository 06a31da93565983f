"""Each member's share of a blend, by greedy picks with replacement on held-out loss (Caruana et al. 2004).

The picks are made again on several draws of the rows, and averaged. That steadies the shares, and it gives each row
shares that were chosen without it, on which an honest score can rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Places
from fastboot._codes import Purpose
from fastboot.assessment import row_losses

_DRAWS, _PICKS = 16, 8
_MOST_ROWS = 20_000
# A member with less is not worth its time in every prediction.
_LEAST_SHARE = 0.04
_AS_GOOD = 1.01


class Shares(NamedTuple):
    """An option is one setting of one path. Both arrays have a column for each, and their rows sum to 1.

    final: (n_options,) with at most one setting of each path. by_row: (n_rows, n_options), chosen without that row.
    """

    final: Doubles
    by_row: Doubles


def _pick(loss_inputs: Doubles, weights: Doubles, paths: Places, has_classes: bool) -> Doubles:
    """(n_options,) shares. Each path enters with its best setting alone."""
    alone = np.einsum("or,r->o", row_losses(loss_inputs, has_classes), weights)
    options = [np.flatnonzero(paths == path)[alone[paths == path].argmin()] for path in np.unique(paths)]
    open_inputs, picks, total = (
        loss_inputs[options],
        np.zeros(len(loss_inputs)),
        np.zeros(loss_inputs.shape[1]),
    )
    best, least = picks, np.inf
    for n in range(1, _PICKS + 1):
        losses = np.einsum("or,r->o", row_losses((total + open_inputs) / n, has_classes), weights)
        at = int(losses.argmin())
        total += open_inputs[at]
        picks[options[at]] += 1
        if n == 1 or losses[at] <= least:
            best, least = picks / n, losses[at]
    return best


def choose_shares(
    loss_inputs: Sequence[Doubles],
    weights: Doubles,
    units: NDArray[np.integer],
    paths: Places,
    has_classes: bool,
    seed: int,
) -> Shares:
    """`loss_inputs` has each option's (n_rows,) of `HeldOut`, and `paths` its path. `units` numbers the rows' groups."""
    if len(loss_inputs) == 1:
        return Shares(np.ones(1), np.ones((len(weights), 1)))
    generator = np.random.default_rng([seed, Purpose.VALIDATION])
    n_units = int(units.max()) + 1
    kept = min(0.5, _MOST_ROWS / len(weights))
    picked, left_out = np.zeros((_DRAWS, len(loss_inputs))), np.ones((len(weights), _DRAWS), bool)
    for draw in range(0, _DRAWS, 2):
        # Two halves that have no unit in common, so that every row is left out of half the draws at least.
        places = generator.permutation(n_units)[units] / n_units
        for number, half in enumerate((places < kept, places >= 1 - kept), draw):
            rows = np.flatnonzero(half & (weights > 0))
            picked[number] = _pick(
                np.array([one[rows] for one in loss_inputs]), weights[rows], paths, has_classes
            )
            left_out[rows, number] = False

    totals, final = np.bincount(paths, picked.mean(axis=0)), np.zeros(len(loss_inputs))
    for path in np.flatnonzero(totals >= min(_LEAST_SHARE, totals.max())):
        options = np.flatnonzero(paths == path).tolist()
        losses = [
            np.average(row_losses(loss_inputs[option], has_classes), weights=weights) for option in options
        ]
        final[options[np.argmin(losses)]] = totals[path]
    by_row = np.einsum("rd,do->ro", left_out, picked) / left_out.sum(axis=1, keepdims=True)
    return Shares(final / final.sum(), by_row)


def alone_if_as_good(shares: Shares, option: int, errors: Sequence[Doubles], weights: Doubles) -> Shares:
    """Give one option all, unless the blend has clearly less squared error.

    Where a line is right, members that level off gain nothing on these rows, and lose much on new ones beyond them.
    """
    blended = np.einsum("ro,or->r", shares.by_row, errors)
    if np.average(errors[option] ** 2, weights=weights) > _AS_GOOD * np.average(blended**2, weights=weights):
        return shares
    alone = np.eye(len(errors))[option]
    return Shares(alone, np.broadcast_to(alone, shares.by_row.shape))
