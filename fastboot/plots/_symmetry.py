"""Figures 1-4 of Dupret & Koda (2000), with the prediction of their theory."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot._text import counted
from fastboot.exceptions import InputError
from fastboot.experiments import SymmetryResult, SymmetryRun
from fastboot.plots._axes import BLUE, GREY, ORANGE, axes, finish

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _run(result: SymmetryResult, draws: int | None) -> SymmetryRun:
    for run in result.runs:
        if draws in (None, run.draws):
            return run
    raise InputError(f"draws must be one of {[run.draws for run in result.runs]}, got {draws!r}")


def _finish(ax: Axes, run: SymmetryRun) -> Axes:
    ax.axvline(run.natural, color=GREY, linestyle=":", linewidth=1, label="natural mix")
    ax.axvline(run.draws / 2, color=GREY, linestyle="-.", linewidth=1, label="equal classes")
    ax.axvline(run.predicted_best, color=ORANGE, linewidth=1, label=f"theory's best: {run.predicted_best}")
    ax.set(xlabel=f"symmetric patterns among {run.draws} draws", xlim=(0, run.draws), ylim=(0, None))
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
    run, ax = _run(result, draws), axes(ax)
    mixes, means, spreads, predicted = np.array(
        [(row.symmetric, row.mean_errors, row.sd_errors, row.predicted_errors) for row in run.rows]
    ).T
    ax.bar(
        mixes,
        2 * spreads,
        run.draws / 40,
        means - spreads,
        color=BLUE,
        alpha=0.2,
        label="one standard deviation",
    )
    ax.plot(
        mixes,
        means,
        "o-",
        color=BLUE,
        markersize=4,
        label=f"mean of {counted(result.n_resamples, 'network')}",
    )
    ax.plot(mixes, predicted, "--", color=ORANGE, label="theory: a learner that memorises")
    ax.set(ylabel=f"patterns wrong, of {2**result.bits}", title=f"Errors with {run.draws} draws")
    return _finish(ax, run)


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
    run, ax = _run(result, draws), axes(ax)
    mixes = [row.symmetric for row in run.rows]
    ax.plot(mixes, [row.mean_distinct for row in run.rows], "o", color=BLUE, markersize=4, label="mean drawn")
    ax.plot(mixes, [row.predicted_distinct for row in run.rows], "--", color=ORANGE, label="expected")
    ax.set(ylabel="distinct patterns", title=f"Distinct patterns in {run.draws} draws")
    return _finish(ax, run)
