"""The page builder. Its methods take plain text, so the other files here write no markup."""

import base64
import html
import io
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from fastboot._display import Cells, html_table, preformatted, tag
from fastboot._quiet import ignoring
from fastboot._text import printable
from fastboot.plots import file_axes

# Narrow, so that the lettering is still legible when a phone shrinks the figure.
_WIDTH, _HEIGHT = 5.4, 4.0
# Text is left to the browser, which has fonts for every script. The salt makes the file repeatable.
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "fastboot"}
# matplotlib's style is one for the whole process, so threads draw in turn.
_DRAWING = threading.Lock()
_OF_FONTS = "Glyph .* missing from|Matplotlib currently does not support"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _svg(plot: Callable[..., Any], result: Any, height: float) -> bytes:
    from matplotlib import style

    file = io.BytesIO()
    # A user's own style might ask for LaTeX, or for white lettering.
    with _DRAWING, style.context(["default", _SVG]), ignoring(message=_OF_FONTS):
        ax = plot(result, file_axes((_WIDTH, height)))
        ax.figure.savefig(file, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return file.getvalue()


class Page:
    def __init__(self, title: str) -> None:
        self._title, self._parts = title, [tag("h1", title)]

    def heading(self, text: str) -> None:
        self._parts.append(tag("h2", text))

    def subheading(self, text: str) -> None:
        self._parts.append(tag("h3", text))

    @contextmanager
    def answers(self) -> Iterator[None]:
        """The box on the first screen, which holds each `answer`."""
        self._parts.append('<div class="answers">')
        yield
        self._parts.append("</div>")

    def answer(
        self, question: str, text: str, table: Cells | None = None, notices: Iterable[str] = ()
    ) -> None:
        self._parts += ["<section>", tag("h2", question), "<div>"]
        for notice in notices:
            self.paragraph(notice, "notice")
        self.paragraph(text)
        if table:
            self.table(*table)
        self._parts.append("</div></section>")

    def paragraph(self, text: str, style: str = "") -> None:
        """`style` is "subtitle", "verdict", "notice", "notice grave", "guide" or none."""
        self._parts.append(tag("p", text, style))

    def code(self, text: str) -> None:
        """Spaces and line breaks are kept, so that it can be pasted."""
        self._parts.append(preformatted(text))

    def items(self, texts: Iterable[str]) -> None:
        self._parts.append(f"<ul>{''.join(tag('li', text) for text in texts)}</ul>")

    def facts(self, facts: dict[str, Any]) -> None:
        """Those that are empty or None are left out."""
        pairs = (tag("dt", name) + tag("dd", fact) for name, fact in facts.items() if fact not in (None, ""))
        self._parts.append(f"<dl>{''.join(pairs)}</dl>")

    def table(
        self,
        header: Sequence[str],
        lines: Iterable[Sequence[Any]],
        marked: int | None = None,
        notes: Mapping[str, str] | None = None,
    ) -> None:
        self._parts.append(f'<div class="table">{html_table(header, lines, marked, notes)}</div>')

    def figure(
        self, plot: Callable[..., Any], result: Any, about: str, guide: str, height: float = _HEIGHT
    ) -> None:
        """Add `plot(result, ax)`. `about` stands in for it where it is not seen, and `guide` says how to read it."""
        source = f"data:image/svg+xml;base64,{base64.b64encode(_svg(plot, result, height)).decode()}"
        image = f'<img alt="{html.escape(printable(about))}" src="{source}">'
        self._parts.append(f"<figure>{image}{tag('figcaption', guide)}</figure>")

    def html(self) -> str:
        from importlib.resources import files

        return "\n".join(
            [
                '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
                tag("title", self._title),
                f"<style>\n{files('fastboot.report').joinpath('page.css').read_text('utf-8')}</style>",
                "</head>\n<body>\n<main>",
                *self._parts,
                "</main>\n</body>\n</html>\n",
            ]
        )
