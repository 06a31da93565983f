"""The results of `fastboot.experiments`: a learning curve, a permutation test, a Pareto front and the symmetry task."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastboot._checks import choice
from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL
from fastboot._text import counted
from fastboot.exceptions import InputError
from fastboot.plots._axes import BLUE, GREY, ORANGE, axes, finish
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fastboot.experiments import LearningCurve, ParetoFront, PermutationTest, SymmetryResult, SymmetryRun
_MOST_TICKS, _MOST_BARS = 8, 30


@shared_parameters()
def learning_curve(curve: LearningCurve, ax: Axes | None = None) -> Axes:
    """Draw the out-of-fold score, with its interval, against the rows trained on.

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
    estimates, apparent = np.transpose([(point.estimate, point.apparent) for point in curve.points])
    ax.plot(sizes, estimates, "o-", color=BLUE, label=f"out-of-fold, with its {INTERVAL_LABEL}")
    ax.plot(sizes, apparent, ".--", color=GREY, label="on training rows")
    ax.set_xscale("log")
    # Sizes that lie close on this scale would have their labels overlap.
    ticks: list[int] = []
    for size in sizes[::-1]:
        if not ticks or np.log(ticks[-1] / size) > np.log(sizes[-1] / sizes[0]) / _MOST_TICKS:
            ticks.append(size)
    ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
    ax.set_xticks([], minor=True)
    return finish(ax, xlabel="Training rows", ylabel=text(curve.measure))


@shared_parameters()
def null_scores(test: PermutationTest, ax: Axes | None = None) -> Axes:
    """Draw a histogram of the scores with the target permuted, and mark the true score.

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
    ax.hist(scores.round(12), n_bars, color=BLUE, alpha=0.6, label="target permuted")
    if np.isfinite(test.estimate):
        ax.axvline(test.estimate, color=ORANGE, linewidth=2.5, label=f"true target, p = {test.p_value:.2g}")
    return finish(ax, xlabel=f"Out-of-fold {text(test.measure)}", ylabel="Permutations")


@shared_parameters()
def pareto_front(
    front: ParetoFront, ax: Axes | None = None, *, x: str | None = None, y: str | None = None
) -> Axes:
    """Plot a Pareto front in two of its measures, beside an ordinary network at many thresholds.

    Parameters
    ----------
    front : ParetoFront
        The result of `experiments.pareto_front`.
    ax
    x, y : str, optional
        The measures across and up; by default the second and the first.

    Returns
    -------
    matplotlib.axes.Axes
    """
    names = front.measures
    up = names.index(choice("y", y or next(name for name in names if name != x), names))
    across = names.index(choice("x", x or next(name for name in names if name != names[up]), names))
    ax = axes(ax)
    for values, line, marker, label in (
        (front.baseline_training, ":", "x", "Ordinary network, training rows"),
        (front.baseline_held_out, "-", "s", "Ordinary network, held-out rows"),
    ):
        ax.plot(
            values[:, across], values[:, up], line if len(values) > 1 else marker, color=GREY, label=label
        )
    for values, colour, marker, label in (
        (front.training, BLUE, "+", "Front, training rows"),
        (front.held_out, ORANGE, "x", "Front, held-out rows"),
    ):
        ax.scatter(values[:, across], values[:, up], s=24, color=colour, marker=marker, label=label, zorder=3)
    return finish(ax, xlabel=text(names[across]), ylabel=text(names[up]))


def _symmetry_run(result: SymmetryResult, draws: int | None) -> SymmetryRun:
    for run in result.runs:
        if draws in (None, run.draws):
            return run
    raise InputError(f"draws must be one of {[run.draws for run in result.runs]}, got {draws!r}")


def _mark_mixes(ax: Axes, run: SymmetryRun) -> Axes:
    ax.axvline(run.natural, color=GREY, linestyle=":", linewidth=1, label="natural mix")
    ax.axvline(run.draws / 2, color=GREY, linestyle="-.", linewidth=1, label="equal classes")
    ax.axvline(run.predicted_best, color=ORANGE, linewidth=1, label=f"theory's best: {run.predicted_best}")
    ax.set(xlabel=f"Symmetric patterns among {run.draws} draws", xlim=(0, run.draws), ylim=(0, None))
    ax.set_xticks(np.linspace(0, run.draws, 9).round())
    return finish(ax)


@shared_parameters()
def symmetry_errors(result: SymmetryResult, ax: Axes | None = None, *, draws: int | None = None) -> Axes:
    """Plot the mean errors at each class mix, as Figures 1 and 2 of Dupret & Koda (2000) do.

    The boxes are one standard deviation among the networks.

    Parameters
    ----------
    result : SymmetryResult
        The result of `experiments.symmetry`.
    ax
    draws : int, optional
        Which of its runs to show, by its number of draws; by default the first.

    Returns
    -------
    matplotlib.axes.Axes
    """
    run, ax = _symmetry_run(result, draws), axes(ax)
    mixes, means, spreads, predicted = np.array(
        [(row.symmetric, row.mean_errors, row.sd_errors, row.predicted_errors) for row in run.rows]
    ).T
    width, bottoms = run.draws / 40, means - spreads
    ax.bar(mixes, 2 * spreads, width, bottoms, color=BLUE, alpha=0.2, label="one standard deviation")
    label = f"mean of {counted(result.n_resamples, 'network')}"
    ax.plot(mixes, means, "o-", color=BLUE, markersize=4, label=label)
    ax.plot(mixes, predicted, "--", color=ORANGE, label="theory: a learner that memorises")
    ax.set(ylabel=f"Patterns wrong, of {2**result.bits}", title=f"Errors with {run.draws} draws")
    return _mark_mixes(ax, run)


@shared_parameters()
def symmetry_distinct(result: SymmetryResult, ax: Axes | None = None, *, draws: int | None = None) -> Axes:
    """Plot the distinct patterns drawn at each class mix, as Figures 3 and 4 of Dupret & Koda (2000) do.

    Parameters
    ----------
    result : SymmetryResult
        The result of `experiments.symmetry`.
    ax
    draws : int, optional
        Which of its runs to show, by its number of draws; by default the first.

    Returns
    -------
    matplotlib.axes.Axes
    """
    run, ax = _symmetry_run(result, draws), axes(ax)
    mixes = [row.symmetric for row in run.rows]
    ax.plot(mixes, [row.mean_distinct for row in run.rows], "o", color=BLUE, markersize=4, label="mean drawn")
    ax.plot(mixes, [row.predicted_distinct for row in run.rows], "--", color=ORANGE, label="expected")
    ax.set(ylabel="Distinct patterns", title=f"Distinct patterns in {run.draws} draws")
    return _mark_mixes(ax, run)
