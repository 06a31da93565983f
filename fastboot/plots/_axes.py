"""What all plots share. matplotlib is imported only when something is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#666666"
SIZE = (6.4, 4.0)


def axes(ax: Axes | None) -> Axes:
    """Return `ax`, or new pyplot axes, in the house style."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=SIZE, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def file_axes() -> Axes:
    """Return axes that belong to no window, for drawing into a file on a machine with no display."""
    from matplotlib.figure import Figure

    return Figure(figsize=SIZE, layout="constrained").add_subplot()


def text(value: Any) -> str:
    """Show a user's label as it is: matplotlib would read a pair of dollar signs as a formula."""
    return str(value).replace("$", r"\$")
