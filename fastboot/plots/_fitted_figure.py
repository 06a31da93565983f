"""The layout of a figure that goes into a file. Importing this module imports matplotlib.

Constrained layout serves any grid of axes, and measures each tick label about ten times. One axes needs that once.
Lengths are in pixels, and margins are those to the left, below, to the right and above.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from fastboot._arrays import Doubles

# In points, between the lettering and the figure's edge.
_PAD = 3
# The share of the figure's width, and of its height, that the axes keep however long their labels are.
_LEAST_SHARE = 0.2


class FittedFigure(Figure):
    """A figure of one axes, which take all the room that their lettering leaves when it is drawn."""

    def draw(self, renderer: RendererBase) -> None:
        ax: Any = self.axes[0]
        room = self.bbox.padded(-_PAD * self.dpi / 72)
        notes = [note.get_tightbbox(renderer) for note in (*ax.texts, *ax.child_axes) if note.get_in_layout()]
        margins = _margins(ax, [*_letter_axis(ax, "y", renderer), *notes])
        # Only the depth of a label counts. No margin could make room for its length.
        margins[0] = max(margins[0], _margins(ax, _boxes([ax.yaxis.label], renderer).values())[0])
        # The width that is left decides which ticks the x axis gets.
        _place(ax, room, margins)
        margins = np.maximum(margins, _margins(ax, _letter_axis(ax, "x", renderer)))

        centred = _boxes([ax.title, ax.xaxis.label, ax.get_legend()], renderer)
        margins[1::2] = np.maximum(margins, _margins(ax, centred.values()))[1::2]
        _place(ax, room, margins)
        for artist, box in centred.items():
            _keep_within(ax, room, artist, box.width)
        super().draw(renderer)


def _letter_axis(ax: Axes, name: str, renderer: RendererBase) -> list[Bbox]:
    """Settle the ticks of the axis "x" or "y", and put its label beyond theirs. Return the boxes of the rest."""
    axis = getattr(ax, f"{name}axis")
    axis.set_major_locator(FixedLocator(axis.get_majorticklocs()))
    # A label that has been given a place is not placed again at each drawing.
    axis.set_label_coords(0, 0)
    for text in (axis.label, axis.offsetText):
        text.set_visible(False)
    ticks = Bbox.union([ax.bbox, axis.get_tightbbox(renderer) or ax.bbox])
    for text in (axis.label, axis.offsetText):
        text.set_visible(True)
    left, below = np.subtract(ticks.min, ax.bbox.min) - renderer.points_to_pixels(axis.labelpad)
    place, shift = ((0.5, 0), (0, below)) if name == "x" else ((0, 0.5), (left, 0))
    axis.set_label_coords(*place, ax.transAxes + Affine2D().translate(*shift))
    return [ticks, *_boxes([axis.offsetText], renderer).values()]


def _boxes(artists: list[Any], renderer: RendererBase) -> dict[Any, Bbox]:
    """Of those that show something."""
    shown = (each for each in artists if each and (isinstance(each, Legend) or each.get_text()))
    return {each: each.get_window_extent(renderer) for each in shown}


def _margins(ax: Axes, boxes: Iterable[Bbox]) -> Doubles:
    whole = Bbox.union([ax.bbox, *(box for box in boxes if box and np.isfinite(box.extents).all())])
    return np.abs(np.subtract(whole.extents, ax.bbox.extents))


def _place(ax: Axes, room: Bbox, margins: Doubles) -> None:
    size = np.maximum(room.size - margins[:2] - margins[2:], np.multiply(_LEAST_SHARE, room.size))
    corner = np.minimum(room.min + margins[:2], room.max - size)
    ax.set_position(Bbox.from_bounds(*corner, *size).transformed(ax.figure.transSubfigure.inverted()))


def _keep_within(ax: Axes, room: Bbox, artist: Any, width: float) -> None:
    """Beside long labels the axes lie far to the right, and what is centred on them may not fit."""
    centre = ax.bbox.intervalx.mean()
    half = min(width, room.width) / 2
    x = 0.5 + (np.clip(centre, room.x0 + half, room.x1 - half) - centre) / ax.bbox.width
    if isinstance(artist, Legend):
        depth = ax.bbox.y0 - artist.get_bbox_to_anchor().y0
        # In inches, as the axes may have another height if the figure is drawn again.
        below = ScaledTranslation(0, -depth / ax.figure.dpi, ax.figure.dpi_scale_trans)
        artist.set_bbox_to_anchor((x, 0), ax.transAxes + below)
    else:
        artist.set_x(x)
        artist.set_fontsize(artist.get_fontsize() * min(room.width / width, 1))
