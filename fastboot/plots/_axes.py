"""What all plots share. matplotlib is imported only when something is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._inference import INTERVAL_LABEL, IntervalEstimate
from fastboot.exceptions import InputError
from fastboot.plots._text import add_fonts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#666666"
CLASS_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, "#56B4E9")
# In inches.
WIDTH, HEIGHT = 6.4, 4.0
# In characters, of which a legend's key takes about six.
_LEGEND_WIDTH = 68
# The label of a file's figure, whose height is left to the plot. A user's own figure is never resized.
FILE_LABEL = "fastboot"


class NotApplicable(InputError):
    """The result has nothing that this plot could show."""


def is_for_file(ax: Axes) -> bool:
    return ax.figure.get_label() == FILE_LABEL


def axes(ax: Axes | None, height: float = HEIGHT) -> Axes:
    """Return `ax`, or new pyplot axes, in the style of all plots."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(WIDTH, height), layout="constrained")
    elif is_for_file(ax):
        ax.figure.set(figheight=height)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def list_axes(ax: Axes | None, names: Sequence[str], line_height: float = 0.25) -> Axes:
    """Return axes with a line for each of the `names`, from the top down. Line i is at y = i."""
    ax = axes(ax, max(2.6, 1.7 + line_height * len(names)))
    ax.set_yticks(range(len(names)), names, fontsize="small")
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=6)
    return ax


def draw_estimates(ax: Axes, estimates: Sequence[IntervalEstimate], label: str = "") -> None:
    """Draw a forest plot on `list_axes`. With a `label`, the points and their intervals are in the legend."""
    lines = range(len(estimates))
    ax.plot([each.estimate for each in estimates], lines, "o", color=BLUE, label=label)
    low, high = np.transpose([each._ends for each in estimates])
    ax.hlines(lines, low, high, color=BLUE, alpha=0.5, linewidth=2, label=label and INTERVAL_LABEL)


def on_log_scale(ax: Axes, *names: str) -> None:
    """For the axes "x" or "y", once all is drawn. Their ticks are plain numbers, and not powers of ten."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    for name in names:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        if (n_decades := np.ptp(np.log10(getattr(ax, f"get_{name}lim")()))) > 1:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if n_decades < 2.2 else (1,), numticks=6))
        else:
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def finish(ax: Axes, drop: float = 32, **settings: Any) -> Axes:
    """Apply `settings` as `ax.set` does, and put the legend `drop` points below the axes, where it hides nothing."""
    from matplotlib.transforms import offset_copy

    ax.set(**settings)
    if labels := ax.get_legend_handles_labels()[1]:
        below = offset_copy(ax.transAxes, ax.get_figure(), y=-drop, units="points")  # type: ignore[arg-type]
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            ncols=len(labels) if sum(len(label) + 6 for label in labels) <= _LEGEND_WIDTH else 2,
            labelspacing=0.7,
            frameon=False,
            fontsize="small",
            columnspacing=1,
        )
    add_fonts(ax)
    return ax
