"""The page builder. Its methods take plain text, and this is the only file that writes markup."""

import base64
import html
import io
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fastboot._text import printable
from fastboot.plots import file_axes

# Narrow, so that the lettering is still legible when a phone shrinks the figure.
_WIDTH, _HEIGHT = 5.4, 4.0
# Text is left to the browser, which has fonts for every script. The salt makes the file repeatable.
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "fastboot"}
# matplotlib's style is one for the whole process, so threads draw in turn.
_DRAWING = threading.Lock()
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _tag(name: str, content: Any, style: str = "") -> str:
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{html.escape(printable(content))}</{name}>"


def _svg(plot: Callable[..., Any], result: Any, height: float) -> bytes:
    from matplotlib import style

    file = io.BytesIO()
    # A user's own style might ask for LaTeX, or for white lettering.
    with _DRAWING, style.context(["default", _SVG]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        ax = plot(result, file_axes((_WIDTH, height)))
        ax.figure.savefig(file, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return file.getvalue()


class Page:
    def __init__(self, title: str) -> None:
        self._title, self._parts = title, [_tag("h1", title)]

    def heading(self, text: str) -> None:
        self._parts.append(_tag("h2", text))

    def paragraph(self, text: str, style: str = "") -> None:
        """`style` is "verdict", "score", "notice", "guide" or none."""
        self._parts.append(_tag("p", text, style))

    def code(self, text: str) -> None:
        """Spaces and line breaks are kept, so that it can be pasted."""
        self._parts.append(f"<pre>{html.escape(text)}</pre>")

    def items(self, texts: Iterable[str]) -> None:
        self._parts.append(f"<ul>{''.join(_tag('li', text) for text in texts)}</ul>")

    def facts(self, facts: dict[str, Any]) -> None:
        """Those that are empty or None are left out."""
        pairs = (
            _tag("dt", name) + _tag("dd", fact) for name, fact in facts.items() if fact not in (None, "")
        )
        self._parts.append(f"<dl>{''.join(pairs)}</dl>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]], marked: int | None = None) -> None:
        """The first column holds names, and the others figures. Row number `marked` stands out."""
        lines = [f"<thead><tr>{''.join(_tag('th', name) for name in header)}</tr></thead><tbody>"]
        for i, row in enumerate(rows):
            opening = '<tr class="marked">' if i == marked else "<tr>"
            lines.append(f"{opening}{''.join(_tag('td', cell) for cell in row)}</tr>")
        self._parts += ['<div class="table"><table>', *lines, "</tbody></table></div>"]

    def figure(
        self, plot: Callable[..., Any], result: Any, about: str, guide: str, height: float = _HEIGHT
    ) -> None:
        """Add `plot(result, ax)`. `about` stands in for it where it is not seen, and `guide` says how to read it."""
        source = f"data:image/svg+xml;base64,{base64.b64encode(_svg(plot, result, height)).decode()}"
        image = f'<img alt="{html.escape(printable(about))}" src="{source}">'
        self._parts.append(f"<figure>{image}{_tag('figcaption', guide)}</figure>")

    def html(self) -> str:
        from importlib.resources import files

        return "\n".join(
            [
                '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
                _tag("title", self._title),
                f"<style>\n{files('fastboot.report').joinpath('page.css').read_text('utf-8')}</style>",
                "</head>\n<body>\n<main>",
                *self._parts,
                "</main>\n</body>\n</html>\n",
            ]
        )
