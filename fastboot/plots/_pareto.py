"""A Pareto front, on the rows that found it and on others."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastboot._checks import choice
from fastboot.experiments import ParetoFront
from fastboot.plots._axes import BLUE, GREY, ORANGE, axes
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def pareto_front(
    front: ParetoFront, ax: Axes | None = None, *, x: str | None = None, y: str | None = None
) -> Axes:
    """Plot the measure `y` against `x`, by default the first against the second, beside an ordinary network."""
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
        (front.training, BLUE, "o", "Front, training rows"),
        (front.held_out, ORANGE, "D", "Front, held-out rows"),
    ):
        ax.scatter(values[:, across], values[:, up], s=14, color=colour, marker=marker, label=label, zorder=3)
    ax.set(xlabel=text(names[across]), ylabel=text(names[up]))
    ax.legend(frameon=False)
    return ax
