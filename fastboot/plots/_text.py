"""Users' labels in plots: as text, short enough to leave room for the plot, and in a font that has them."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from fastboot._text import shortened

if TYPE_CHECKING:
    from matplotlib.artist import Artist


@cache
def _characters(path: str) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    try:
        return frozenset(get_font(path).get_charmap())
    except (OSError, RuntimeError):
        # matplotlib's list of fonts outlives those that are uninstalled.
        return frozenset()


def _families_for(char: str) -> list[str] | None:
    """The font family to add for a character: none if the usual font has it, and None if no font does."""
    from matplotlib.font_manager import FontProperties, findfont, fontManager

    if char.isascii() or ord(char) in _characters(findfont(FontProperties())):
        return []
    for font in fontManager.ttflist:
        regular = font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort")
        if regular and ord(char) in _characters(font.fname):
            return [font.name]
    return None


def text(value: Any, width: int = 40) -> str:
    """Show a user's label as it is: matplotlib would read a pair of dollar signs as a formula.

    A character that no font has becomes its code, as a row of empty boxes would not tell labels apart.
    """
    from matplotlib import rcParams

    line = shortened(value, width)
    # With this setting the text is drawn by a browser, which has fonts of its own.
    if rcParams["svg.fonttype"] != "none":
        codes = (f"<{ord(char):X}>" if _families_for(char) is None else char for char in line)
        line = shortened("".join(codes), width)
    return line.replace("$", r"\$")


def add_fonts(artist: Artist) -> None:
    """Give each text within `artist` the installed fonts that its characters need."""
    from matplotlib.text import Text

    for shown in artist.findobj(Text):
        needed = [family for char in shown.get_text() for family in _families_for(char) or ()]
        if needed:
            shown.set_fontfamily(list(dict.fromkeys([*shown.get_fontfamily(), *needed])))
