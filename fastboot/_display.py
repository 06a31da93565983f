"""How a result shows itself: as text in a terminal, and as tables in a notebook."""

import html
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fastboot._text import printable, text_table

# A header and its lines. The first column holds names, and the others figures.
Cells = tuple[list[str], list[list[str]]]
Block = str | Cells

_LINE_WIDTH = 100
# Without these classes, a notebook would typeset whatever lies between two dollar signs in a user's labels.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


class Verbatim(str):
    """Text whose spaces and line breaks matter."""


def _plain(block: Block) -> str:
    if not isinstance(block, str):
        return text_table(*block)
    if isinstance(block, Verbatim):
        return block
    # A flag or a path is never divided.
    wrapper = textwrap.TextWrapper(_LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, block.splitlines()))


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(_plain(block) for block in blocks if block)


def tag(name: str, content: Any, style: str = "") -> str:
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{html.escape(printable(content))}</{name}>"


def html_table(
    header: Sequence[str],
    lines: Iterable[Sequence[Any]],
    marked: int | None = None,
    notes: Mapping[str, str] | None = None,
) -> str:
    """Line number `marked` stands out. `notes` go in small print under the names that they belong to."""
    parts = [f"<table><thead><tr>{''.join(tag('th', title) for title in header)}</tr></thead><tbody>"]
    for i, (name, *figures) in enumerate(lines):
        opening = '<tr class="marked">' if i == marked else "<tr>"
        note = tag("small", notes[name]) if notes and name in notes else ""
        cells = "".join(tag("td", cell) for cell in figures)
        parts.append(f"{opening}<td>{html.escape(printable(name))}{note}</td>{cells}</tr>")
    return "\n".join([*parts, "</tbody></table>"])


def preformatted(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


def _markup(block: Block) -> str:
    if not isinstance(block, str):
        return html_table(*block)
    if isinstance(block, Verbatim):
        return preformatted(block)
    return "".join(tag("p", line) for line in block.splitlines())


class Shown:
    """A result that is paragraphs and tables. A dataclass must pass `repr=False`."""

    def _blocks(self) -> Iterable[Block]:
        """Empty ones are left out."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return f'<div class="{_NO_MATHEMATICS}">{"".join(map(_markup, self._blocks()))}</div>'
