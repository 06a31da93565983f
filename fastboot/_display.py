"""How a result shows itself: as text in a terminal, and as tables in a notebook."""

import html
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fastboot._text import Serious, printable, sentence, serious_first, text_table

# A header and its rows. The first column holds names, and the others figures.
Cells = tuple[list[str], list[list[str]]]
Passage = str | Cells

_LINE_WIDTH = 100
# Without these classes, a notebook would typeset whatever lies between two dollar signs in a user's labels.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


class Verbatim(str):
    """Text whose spaces and line breaks matter."""


def _plain(passage: Passage) -> str:
    if not isinstance(passage, str):
        return text_table(*passage)
    if isinstance(passage, Verbatim):
        return passage
    # A flag or a path is never divided, and an indent shows where each of several paragraphs begins.
    indent = "  " if "\n" in passage else ""
    wrapper = textwrap.TextWrapper(_LINE_WIDTH, "", indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, passage.splitlines()))


def as_text(passages: Iterable[Passage]) -> str:
    return "\n\n".join(_plain(passage) for passage in passages if passage)


def _tag(name: str, content: Any) -> str:
    return f"<{name}>{html.escape(printable(content))}</{name}>"


def html_table(
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    marked: int | None = None,
    notes: Mapping[str, str] | None = None,
) -> str:
    """Row number `marked` stands out. `notes` go in small print under the names that they belong to."""
    parts = [f"<table><thead><tr>{''.join(_tag('th', title) for title in header)}</tr></thead><tbody>"]
    for i, (name, *figures) in enumerate(rows):
        opening = '<tr class="marked">' if i == marked else "<tr>"
        note = _tag("small", notes[name]) if notes and name in notes else ""
        cells = "".join(_tag("td", cell) for cell in figures)
        parts.append(f"{opening}<td>{html.escape(printable(name))}{note}</td>{cells}</tr>")
    return "\n".join([*parts, "</tbody></table>"])


def _markup(passage: Passage) -> str:
    if not isinstance(passage, str):
        return html_table(*passage)
    if isinstance(passage, Verbatim):
        return f"<pre>{html.escape(passage)}</pre>"
    return "".join(_tag("p", line) for line in passage.splitlines())


def serious_warnings(warnings: Iterable[str]) -> str:
    """They must be read before any figure."""
    return "\n".join(
        f"Warning: {sentence(text)}" for text in serious_first(warnings) if isinstance(text, Serious)
    )


class Shown:
    """A result that is paragraphs and tables. A dataclass must pass `repr=False`."""

    def _passages(self) -> Iterable[Passage]:
        """Empty ones are left out."""
        raise NotImplementedError

    def _all_passages(self) -> list[Passage]:
        return [serious_warnings(getattr(self, "warnings", ())), *self._passages()]

    def __repr__(self) -> str:
        return as_text(self._all_passages())

    def _repr_html_(self) -> str:
        return f'<div class="{_NO_MATHEMATICS}">{"".join(map(_markup, self._all_passages()))}</div>'
