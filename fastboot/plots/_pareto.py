"""A Pareto front, on the rows that found it and on others."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastboot._checks import choice
from fastboot._docstrings import shared_parameters
from fastboot.experiments import ParetoFront
from fastboot.plots._axes import BLUE, GREY, ORANGE, axes, finish
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    for values, style, label in (
        (front.baseline_training, ":", "Ordinary network, training rows"),
        (front.baseline_held_out, "-", "Ordinary network, held-out rows"),
    ):
        marker = None if len(values) > 1 else "s" if style == "-" else "x"
        line = style if len(values) > 1 else "none"
        ax.plot(values[:, across], values[:, up], linestyle=line, marker=marker, color=GREY, label=label)
    for values, colour, marker, label in (
        (front.training, BLUE, "+", "Front, training rows"),
        (front.held_out, ORANGE, "x", "Front, held-out rows"),
    ):
        ax.scatter(values[:, across], values[:, up], s=24, color=colour, marker=marker, label=label, zorder=3)
    return finish(ax, xlabel=text(names[across]), ylabel=text(names[up]))
