"""A plot as the bytes of an image file."""

from __future__ import annotations

import io
import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from fastboot._quiet import ignoring
from fastboot.plots._axes import FILE_LABEL, HEIGHT, WIDTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes
# In inches. Narrow, so that the lettering is still legible when a phone shrinks the figure.
_SVG_WIDTH = 5.4
# Text is left to the browser, which has fonts for every script. The salt makes the file repeatable.
_SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "fastboot"}
_FONT_WARNINGS = "Glyph .* missing from|Matplotlib currently does not support"
# matplotlib has one style for the whole process, so threads draw in turn.
_DRAWING = threading.RLock()
_USUAL_TICKS = 9


@contextmanager
def _style(settings: dict[str, Any]) -> Iterator[None]:
    """A user's own style might ask for LaTeX, or for white lettering."""
    from matplotlib import style

    # A title that is given its height is not placed by measuring the axes again.
    styles: Any = ["default", {"axes.titley": 1, **settings}]
    with _DRAWING, style.context(styles):
        yield


@cache
def _blank_axes() -> bytes:
    """Pickled, as loading axes with their ticks takes a fifth of the time of making them."""
    from fastboot.plots._fitted_figure import FittedFigure

    with _style({}):
        ax = FittedFigure((WIDTH, HEIGHT), label=FILE_LABEL).add_subplot()
        # About where the layout will put them, since their height decides which ticks the y axis gets.
        ax.set_position((0.12, 0.22, 0.86, 0.7))
        for axis in (ax.xaxis, ax.yaxis):
            axis.get_major_ticks(_USUAL_TICKS)
            axis.get_minor_ticks(0)
    return pickle.dumps(ax)


def file_axes(width: float = WIDTH) -> Axes:
    """Return axes that belong to no window, for drawing into a file on a machine with no display."""
    ax = pickle.loads(_blank_axes())
    ax.figure.set_figwidth(width)
    return ax


def png(plot: Callable[..., Any], result: Any) -> bytes:
    file = io.BytesIO()
    with _style({}):
        plot(result, file_axes()).figure.savefig(file, format="png", dpi=150)
    return file.getvalue()


def svg(plot: Callable[..., Any], result: Any, **options: Any) -> bytes:
    file = io.BytesIO()
    with _style(_SVG_STYLE), ignoring(message=_FONT_WARNINGS):
        figure = plot(result, file_axes(_SVG_WIDTH), **options).figure
        figure.savefig(file, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return file.getvalue()
