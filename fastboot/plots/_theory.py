"""Figures 5 and 6 of Dupret & Koda (2000), and the optimal mix of any number of classes."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot.plots._axes import BLUE, GREY, ORANGE, NotApplicable, axes, finish
from fastboot.plots._text import text
from fastboot.theory import OptimalProportions, TwoClasses

if TYPE_CHECKING:
    from matplotlib.axes import Axes
_PRIORS = np.linspace(0, 1, 501)
# A stretch of the curve narrower than this has no room for its slope.
_LABELLED_WIDTH = 0.08
_MOST_TICKS = 30


def _rows_follow_prior(best: OptimalProportions) -> bool:
    """With a prevalence of its own, the prior can vary while the rows at hand stay as they are."""
    return np.allclose(best.available / best.available.sum(), best.population / best.population.sum(), atol=0)


def _problems(best: OptimalProportions) -> list[TwoClasses]:
    """Return the problem of `best` again at each of `_PRIORS`."""
    if best.bounds is None:
        raise NotApplicable(
            f"best must have two classes and no cost for a right decision, got {len(best.classes)} classes "
            f"and a diagonal of {best.costs.diagonal()}"
        )
    priors = np.column_stack([_PRIORS, 1 - _PRIORS])
    mixes = priors * best.available.sum() if _rows_follow_prior(best) else [best.available] * len(priors)
    costs = best.costs.sum(axis=1).tolist()
    return [
        TwoClasses(available.tolist(), population.tolist(), best.size, costs)
        for available, population in zip(mixes, priors * best.population.sum(), strict=True)
    ]


def _optima(best: OptimalProportions) -> tuple[list[float], list[str]]:
    ability = [0, 0] if best.ability is None else best.ability.tolist()
    optima = [problem.optimum(ability) for problem in _problems(best)]
    return [float(share) for share, _ in optima], [limit for _, limit in optima]


def _draw_optimum(best: OptimalProportions, shares: list[float], ax: Axes) -> Axes:
    first = text(best.classes[0])
    prior = best.population[0] / best.population.sum()
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="the prior itself")
    ax.plot(_PRIORS, shares, color=BLUE, linewidth=2.5, label="optimum")
    ax.plot(prior, best.proportions[0], "o", color=ORANGE, markeredgecolor="black", label="this problem")
    costs = best.costs.sum(axis=1)
    ax.set(
        xlabel=f"Prior of class {first}, $q_a$",
        ylabel=r"Its proportion in training, $\alpha$",
        xlim=(-0.02, 1.02),
        ylim=(-0.05, 1.05),
        title=f"m = {best.size}, N = {best.population.sum():.10g}, costs {costs[0]:g} and {costs[1]:g}",
    )
    return finish(ax)


@shared_parameters()
def proportion_curve(best: OptimalProportions, ax: Axes | None = None) -> Axes:
    """Plot the first class's best proportion against its prior, as Figure 5 of Dupret & Koda (2000) does.

    Parameters
    ----------
    best : OptimalProportions
        The result of `optimal_proportions`, for two classes.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    shares, limits = _optima(best)
    ax = axes(ax)
    for limit, members in groupby(range(len(limits)), key=limits.__getitem__):
        stretch = list(members)
        start, middle, end = stretch[0], stretch[len(stretch) // 2], stretch[-1]
        width = _PRIORS[end] - _PRIORS[start]
        if width >= _LABELLED_WIDTH:
            slope = (shares[end] - shares[start]) / width
            source = {"interior": "Eq 22" if best.ability is None else "Eq 41", "ability": "ability"}
            on_floor = shares[middle] == 0
            ax.annotate(
                f"{source.get(limit, f'Eq {limit[2:]}')}\nslope {slope:.3g}",
                (_PRIORS[middle], shares[middle]),
                xytext=(0, 6) if on_floor else (8, -4),
                textcoords="offset points",
                ha="left" if slope else "center",
                va="bottom" if on_floor else "top",
                color=BLUE,
                fontsize="small",
            )
    return _draw_optimum(best, shares, ax)


@shared_parameters()
def proportion_bounds(best: OptimalProportions, ax: Axes | None = None) -> Axes:
    """Plot the first class's best proportion between its bounds, as Figure 6 of Dupret & Koda (2000) does.

    Parameters
    ----------
    best : OptimalProportions
        The result of `optimal_proportions`, for two classes.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    low, high = np.transpose([problem.bounds() for problem in _problems(best)])
    ax = axes(ax)
    ax.fill_between(_PRIORS, low, high, color=BLUE, alpha=0.12, linewidth=0)
    ax.plot(_PRIORS, high, "--", color=BLUE, label="upper bound (Eq 43)")
    ax.plot(_PRIORS, low, ":", color=BLUE, label="lower bound (Eq 42)")
    return _draw_optimum(best, _optima(best)[0], ax)


@shared_parameters()
def proportion_bars(best: OptimalProportions, ax: Axes | None = None) -> Axes:
    """Plot the rows of each class to train on, within the rows at hand.

    Parameters
    ----------
    best : OptimalProportions
        The result of `optimal_proportions`, for any number of classes.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax = axes(ax)
    lines = np.arange(len(best.classes))
    ax.barh(lines, best.available, color=GREY, alpha=0.3, label="at hand")
    ax.barh(lines, best.counts, color=BLUE, label="to train on")
    step = -(-len(lines) // _MOST_TICKS)
    ax.set_yticks(lines[::step], [text(label) for label in best.classes[::step]])
    kind = "Optimal mix" if best.proved else "Best mix found (not proved optimal)"
    title = f"{kind} for {best.size} of {best.available.sum()} rows"
    return finish(ax, title=title, xlabel="Rows", ylabel="Class", ylim=(len(lines) - 0.5, -0.5))
