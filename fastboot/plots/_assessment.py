"""Estimates, differences between learners, and the instability of rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fastboot.assessment import Assessment, Comparison
from fastboot.measures import MeasureLike
from fastboot.plots._axes import BLUE, GREY, ORANGE, axes
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Beyond this many rows, the points of a vector file are drawn as one image.
_MOST_VECTOR_POINTS = 2000


def estimate_methods(
    result: Assessment, ax: Axes | None = None, *, measure: MeasureLike | None = None
) -> Axes:
    """Draw every estimate of one measure (by default the first), with the interval and the score of no skill."""
    found = result[next(iter(result)) if measure is None else measure]
    ax, methods = axes(ax), list(found.methods)
    if found.interval:
        ax.axvspan(*found.interval, color=BLUE, alpha=0.15, linewidth=0, label="95% interval")
    ax.axvline(found._no_skill, color=ORANGE, linestyle="--", label="no skill")
    ax.plot(list(found.methods.values()), range(len(methods)), "o", color=GREY)
    ax.plot(found.estimate, methods.index(found.method), "o", color=BLUE, markersize=10, label="recommended")
    ax.set_yticks(range(len(methods)), methods)
    ax.set(xlabel=text(found.measure), ylim=(len(methods) - 0.5, -0.5))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return ax


def learner_differences(
    versus: Comparison, ax: Axes | None = None, *, measure: MeasureLike | None = None
) -> Axes:
    """Draw the paired difference of each two learners in one measure (by default the first)."""
    first = next(iter(versus.values()))
    name = first[next(iter(first)) if measure is None else measure].measure
    differences = [difference for difference in versus.differences if difference.measure == name]
    ax = axes(ax)
    ax.axvline(0, color=GREY, linewidth=1)
    for line, difference in enumerate(differences):
        if difference.interval:
            ax.hlines(line, *difference.interval, color=BLUE, linewidth=2)
        ax.plot(difference.estimate, line, "o", color=BLUE)
    ax.set_yticks(range(len(differences)), [text(f"{d.first} - {d.second}") for d in differences])
    ax.set(xlabel=f"difference in {text(name)}, with its 95% interval", ylim=(len(differences) - 0.5, -0.5))
    return ax


def row_instability(result: Assessment, ax: Axes | None = None) -> Axes:
    """Draw the spread of each row's held-out prediction against its mean."""
    rows = result.instability
    if rows is None or not (rows.sd >= 0).any():
        raise ValueError(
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
