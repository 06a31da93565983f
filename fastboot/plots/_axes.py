"""What all plots share. matplotlib is imported only when something is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fastboot.exceptions import InputError
from fastboot.plots._text import add_fonts
from fastboot.plots._text import text as text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#666666"
SIZE = (6.4, 4.0)
# In characters, of which a legend's key takes about six.
_LEGEND_WIDTH = 68


class NotApplicable(InputError):
    """The result has nothing that this plot could show."""


def lines_height(n_lines: int) -> float:
    """In inches, for a plot with a line for each column or level."""
    return max(2.6, 1.5 + 0.24 * n_lines)


def axes(ax: Axes | None, size: tuple[float, float] = SIZE) -> Axes:
    """Return `ax`, or new pyplot axes, in the house style."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def file_axes(size: tuple[float, float] = SIZE) -> Axes:
    """Return axes that belong to no window, for drawing into a file on a machine with no display."""
    from matplotlib.figure import Figure

    return Figure(figsize=size, layout="constrained").add_subplot()


def finish(ax: Axes, **settings: Any) -> Axes:
    """Apply `settings` as `ax.set` does, and put the legend below the axes, where it can hide nothing."""
    from matplotlib.transforms import offset_copy

    ax.set(**settings)
    if labels := ax.get_legend_handles_labels()[1]:
        below = offset_copy(ax.transAxes, ax.get_figure(), y=-32, units="points")  # type: ignore[arg-type]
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
