"""A plot as the bytes of an image file."""

import io
import threading
from collections.abc import Callable
from typing import Any

from fastboot._quiet import ignoring
from fastboot.plots._axes import file_axes

# In inches. Narrow, so that the lettering is still legible when a phone shrinks the figure.
_SVG_WIDTH = 5.4
# Text is left to the browser, which has fonts for every script. The salt makes the file repeatable.
_SVG_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "fastboot"}
_FONT_WARNINGS = "Glyph .* missing from|Matplotlib currently does not support"
# matplotlib has one style for the whole process, so threads draw in turn.
_DRAWING = threading.Lock()


def png(plot: Callable[..., Any], result: Any) -> bytes:
    file = io.BytesIO()
    plot(result, file_axes()).figure.savefig(file, format="png", dpi=150)
    return file.getvalue()


def svg(plot: Callable[..., Any], result: Any, **options: Any) -> bytes:
    from matplotlib import style

    file = io.BytesIO()
    # A user's own style might ask for LaTeX, or for white lettering.
    with _DRAWING, style.context(["default", _SVG_STYLE]), ignoring(message=_FONT_WARNINGS):
        figure = plot(result, file_axes(_SVG_WIDTH), **options).figure
        # Left to savefig, the layout would cost a second drawing of the whole figure.
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(file, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return file.getvalue()
