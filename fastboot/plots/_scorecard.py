"""The bins of a scorecard or a rating table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastboot._checks import listing
from fastboot._docstrings import shared_parameters
from fastboot.exceptions import InputError, InputTypeError
from fastboot.plots._axes import BLUE, ORANGE, finish, list_axes
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fastboot.deployment import BinnedScorecard

_LABEL_WIDTH = 26
# In square points: the area of the mark of a bin that holds no rows, and what all the rows would add to it.
_LEAST_AREA, _WHOLE_AREA = 8, 300


@shared_parameters()
def scorecard_bins(card: BinnedScorecard, ax: Axes | None = None, *, column: str | None = None) -> Axes:
    """Plot the expected and any observed rate in each band of a card's score, or in each bin of one column.

    The area of a mark grows with the bin's share of the rows. A bin that holds none is left out.

    Parameters
    ----------
    card : BinnedScorecard
        What `fastboot.deployment.scorecard` returns for `points` or `bins`.
    ax
    column : str, optional
        One that is on the card. Each bin's points or relativity is then written on the right.

    Returns
    -------
    matplotlib.axes.Axes
    """
    from matplotlib.ticker import PercentFormatter

    from fastboot.deployment import BinnedScorecard

    if not isinstance(card, BinnedScorecard):
        raise InputTypeError(
            f"scorecard_bins needs a card in bins, from points= or bins=, got a {type(card).__name__}"
        )
    scale, by_name = card._sum.scale, {each.name: each for each in card._sum.characteristics}
    if column is None:
        lines = [(label, 0.0, band) for label, band in card._bands.items()]
    elif column in by_name:
        lines = card._labelled_bins(by_name[column])
    else:
        raise InputError(f"column must be on the card, which has {listing(by_name)}; got {column!r}")
    labels, figures, bins = zip(*(line for line in lines if line[2].share), strict=True)
    ax, places = list_axes(ax, [text(label, _LABEL_WIDTH) for label in labels]), range(len(bins))
    shares, observed, expected = np.array(bins, float).T
    areas = _LEAST_AREA + _WHOLE_AREA * shares
    whose = "card" if column is None else "model"
    ax.scatter(expected, places, areas, facecolors="none", edgecolors=BLUE, label=f"expected by the {whose}")
    if card.has_outcomes:
        ax.scatter(
            observed, places, areas, color=ORANGE, alpha=0.7, linewidths=0, zorder=0.9, label="observed"
        )
    if column is not None:
        right = ax.secondary_yaxis("right")
        right.set_yticks(places, list(map(scale.written, figures)), fontsize="small")
        right.set_ylabel(scale.figure)
    ax.grid(axis="y", alpha=0.3)
    if card._has_odds:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    title = f"Bands of the {scale.total}" if column is None else text(column)
    return finish(
        ax, title=title, xlabel=scale.observed.removeprefix("observed_").replace("_", " ").capitalize()
    )
