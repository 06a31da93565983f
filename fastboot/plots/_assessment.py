"""Estimates, differences between learners, and the instability of rows."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, Any

from fastboot._docstrings import shared_parameters
from fastboot._text import shortened
from fastboot.assessment import Assessment, Comparison, Difference
from fastboot.exceptions import InputError
from fastboot.measures import MeasureLike
from fastboot.plots._axes import BLUE, GREY, ORANGE, axes, finish
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Beyond this many rows, the points of a vector file are drawn as one image.
_MOST_VECTOR_POINTS = 2000
_MOST_PAIRED, _MOST_LINES = 4, 25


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
    found = result[next(iter(result)) if measure is None else measure]
    ax, methods = axes(ax), list(found.methods)
    if found.interval:
        ax.axvspan(*found.interval, color=BLUE, alpha=0.15, linewidth=0, label="95% interval")
    ax.axvline(found._no_skill, color=ORANGE, linestyle="--", label="no skill")
    others = [method for method in methods if method != found.method]
    ax.plot([found.methods[method] for method in others], [*map(methods.index, others)], "o", color=GREY)
    ax.plot(found.estimate, methods.index(found.method), "o", color=BLUE, markersize=10, label="recommended")
    ax.set_yticks(range(len(methods)), methods)
    return finish(ax, xlabel=text(found.measure), ylim=(len(methods) - 0.5, -0.5))


def drawn_differences(versus: Comparison, measure: MeasureLike | None = None) -> list[Difference]:
    if len(versus) <= _MOST_PAIRED:
        return [versus.difference(*pair, measure) for pair in combinations(versus, 2)]
    best, *others = versus.ranking(measure)[: 1 + _MOST_LINES]
    return [versus.difference(name, best, measure) for name in others]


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
    differences = drawn_differences(versus, measure)
    name = differences[0].measure
    ax = axes(ax)
    ax.axvline(0, color=GREY, linewidth=1)
    for line, difference in enumerate(differences):
        if difference.interval:
            ax.hlines(line, *difference.interval, color=BLUE, linewidth=2)
        ax.plot(difference.estimate, line, "o", color=BLUE)
    labels, what = (
        [f"{shortened(d.first)} - {shortened(d.second)}" for d in differences],
        f"difference in {name}",
    )
    if len(versus) > _MOST_PAIRED:
        labels, what = (
            [shortened(d.first, 26) for d in differences],
            f"{name} minus that of {shortened(differences[0].second)}",
        )
    ax.set_yticks(range(len(differences)), map(text, labels))
    ax.set(xlabel=f"{text(what)}, with its 95% interval", ylim=(len(differences) - 0.5, -0.5))
    return ax


@shared_parameters()
def row_instability(result: Assessment, ax: Axes | None = None) -> Axes:
    """Plot the standard deviation of each row's held-out prediction against its mean.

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
    style: dict[str, Any] = {
        "s": 12,
        "alpha": 0.7,
        "linewidths": 0,
        "rasterized": len(rows.sd) > _MOST_VECTOR_POINTS,
    }
    if rows.disagreement is None:
        ax.scatter(rows.mean, rows.sd, color=BLUE, **style)
        what = "prediction"
    else:
        points = ax.scatter(rows.mean, rows.sd, c=rows.disagreement, vmin=0, **style)
        ax.figure.colorbar(points, ax=ax, label="share of dissenting decisions")
        what = f"probability of {'the true class' if result.positive is None else text(result.positive)}"
    ax.set(xlabel=f"mean held-out {what}", ylabel="standard deviation over resamples", ylim=(0, None))
    return ax
