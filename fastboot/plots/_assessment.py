"""Estimates, differences between learners, and the instability of rows."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL
from fastboot._outcomes import AMOUNT, COUNT, SURVIVAL
from fastboot._text import shortened
from fastboot.exceptions import InputError
from fastboot.measures import MeasureLike
from fastboot.plots._axes import BLUE, GREY, ORANGE, axes, draw_estimates, finish, is_for_file, list_axes
from fastboot.plots._curves import shown_rows
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fastboot.assessment import Assessment, Comparison
# Beyond this many rows, the points of a vector file are drawn as one image.
_MOST_VECTOR_POINTS = 2000
_MOST_POINTS = 10_000
_MOST_PAIRED, _MOST_AGAINST_BEST = 4, 25


@shared_parameters()
def estimate_methods(
    result: Assessment, ax: Axes | None = None, *, measure: MeasureLike | None = None
) -> Axes:
    """Plot each method's estimate of one measure, with the 95% interval and the score of no skill.

    Parameters
    ----------
    result : Assessment
        The result of `assess`.
    ax
    measure : str or Measure, optional
        By default the first that was assessed.

    Returns
    -------
    matplotlib.axes.Axes
    """
    score = result[next(iter(result)) if measure is None else measure]
    methods = list(score.methods)
    ax = list_axes(ax, methods)
    if score.interval:
        ax.axvspan(*score.interval, color=BLUE, alpha=0.15, linewidth=0, label=INTERVAL_LABEL)
    ax.axvline(score._no_skill, color=ORANGE, linestyle="--", label="no skill")
    others = [method for method in methods if method != score.method]
    ax.plot([score.methods[method] for method in others], [*map(methods.index, others)], "o", color=GREY)
    ax.plot(score.estimate, methods.index(score.method), "o", color=BLUE, markersize=10, label="recommended")
    return finish(ax, xlabel=text(score.measure))


@shared_parameters()
def learner_differences(
    versus: Comparison, ax: Axes | None = None, *, measure: MeasureLike | None = None
) -> Axes:
    """Draw the paired differences between learners, with their intervals.

    Up to four learners are drawn pair by pair. Of more, the next 25 are each drawn against the best.

    Parameters
    ----------
    versus : Comparison
        From `compare`.
    ax
    measure : str or Measure, optional
        By default the first that was assessed.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if len(versus) <= _MOST_PAIRED:
        differences = [versus.difference(*pair, measure) for pair in combinations(versus, 2)]
        names = [f"{shortened(pair.first)} - {shortened(pair.second)}" for pair in differences]
        quantity = f"Difference in {differences[0].measure}"
    else:
        best, *others = versus.ranking(measure)[: 1 + _MOST_AGAINST_BEST]
        differences = [versus.difference(name, best, measure) for name in others]
        names = [shortened(name, 26) for name in others]
        quantity = f"{differences[0].measure} minus that of {shortened(best)}"
    ax = list_axes(ax, [text(name) for name in names])
    ax.axvline(0, color=GREY, linewidth=1)
    draw_estimates(ax, differences)
    return finish(ax, xlabel=f"{text(quantity)}, with its {INTERVAL_LABEL}")


@shared_parameters()
def row_instability(result: Assessment, ax: Axes | None = None) -> Axes:
    """Plot the standard deviation of each row's out-of-fold prediction against its mean.

    Of over 10,000 rows, it shows a random 10,000.

    Parameters
    ----------
    result : Assessment
        The result of `assess`, with a scheme that holds rows out more than once.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    rows = result.instability
    if rows is None or not (rows.sd >= 0).any():
        raise InputError(
            "result has no spread of predictions: that needs a scheme that holds rows out more than once, "
            "and a learner that gives probabilities or values"
        )
    ax = axes(ax)
    n_rows = len(rows.sd)
    shown = np.sort(shown_rows(n_rows, _MOST_POINTS))
    if len(shown) < n_rows:
        ax.set_title(f"{len(shown):,} of {n_rows:,} rows", fontsize="medium")
    mean, sd = rows.mean[shown], rows.sd[shown]
    style: dict[str, Any] = {"s": 12, "alpha": 0.7, "lw": 0, "rasterized": n_rows > _MOST_VECTOR_POINTS}
    if rows.disagreement is None:
        ax.scatter(mean, sd, color=BLUE, **style)
        quantity = f"expected {result.task}" if result.task in (COUNT, AMOUNT) else "prediction"
    else:
        points = ax.scatter(mean, sd, c=rows.disagreement[shown], vmin=0, **style)
        # A file's figure lays out one axes, so there the bar must be a part of them.
        inset = ax.inset_axes((1.04, 0, 0.035, 1)) if is_for_file(ax) else None
        ax.figure.colorbar(points, inset, ax, label="Share of fits that decide otherwise")
        quantity = f"probability of {'the true class' if result.positive is None else text(result.positive)}"
        quantity = "risk by the horizon" if result.task == SURVIVAL else quantity
    ylabel = "Standard deviation over resamples"
    return finish(ax, xlabel=f"Mean out-of-fold {quantity}", ylabel=ylabel, ylim=(0, None))
