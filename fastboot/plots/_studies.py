"""A learning curve, and the scores of a permutation test."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot.plots._axes import BLUE, GREY, ORANGE, axes, finish
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fastboot.experiments import LearningCurve, PermutationTest

_MOST_TICKS, _MOST_BARS = 8, 30


@shared_parameters()
def learning_curve(curve: LearningCurve, ax: Axes | None = None) -> Axes:
    """Draw the held-out score, with its interval, against the rows trained on.

    Parameters
    ----------
    curve : LearningCurve
        From `experiments.learning_curve`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax, sizes = axes(ax), [point.n_rows for point in curve.points]
    lows, highs = np.transpose([point.interval or (np.nan, np.nan) for point in curve.points])
    ax.fill_between(sizes, lows, highs, color=BLUE, alpha=0.15, linewidth=0)
    ax.plot(
        sizes,
        [point.estimate for point in curve.points],
        "o-",
        color=BLUE,
        label="held out, with 95% interval",
    )
    ax.plot(sizes, [point.apparent for point in curve.points], ".--", color=GREY, label="on its own rows")
    ax.set_xscale("log")
    # Sizes that lie close on this scale would have their labels overlap.
    ticks: list[int] = []
    for size in sizes[::-1]:
        if not ticks or np.log(ticks[-1] / size) > np.log(sizes[-1] / sizes[0]) / _MOST_TICKS:
            ticks.append(size)
    ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
    ax.set_xticks([], minor=True)
    return finish(ax, xlabel="rows trained on", ylabel=text(curve.measure))


@shared_parameters()
def null_scores(test: PermutationTest, ax: Axes | None = None) -> Axes:
    """Draw a histogram of the scores with the target shuffled, and mark the true score.

    Parameters
    ----------
    test : PermutationTest
        From `experiments.permutation_test`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax, scores = axes(ax), test.null_scores[np.isfinite(test.null_scores)]
    n_bars = max(1, min(_MOST_BARS, len(np.unique(scores)), round(len(scores) ** 0.5)))
    ax.hist(scores.round(12), n_bars, color=BLUE, alpha=0.6, label="target shuffled")
    if np.isfinite(test.estimate):
        ax.axvline(test.estimate, color=ORANGE, linewidth=2.5, label=f"true target, p = {test.p_value:.2g}")
    return finish(ax, xlabel=f"held-out {text(test.measure)}", ylabel="shuffles")
