"""Plain text for the `str` of results: users' labels, and tables."""

import unicodedata
from collections.abc import Sequence
from typing import Any

LABEL_WIDTH = 18


def printable(value: Any) -> str:
    """Return `value` as one line, without the characters that XML or UTF-8 cannot hold."""
    line = " ".join(str(value).split())
    return "".join(
        "\ufffd" if unicodedata.category(char) in ("Cc", "Cs") or char in "\ufffe\uffff" else char
        for char in line
    )


def shortened(value: Any, width: int = LABEL_WIDTH) -> str:
    """Cut from the middle, because long labels often differ only at their ends."""
    line, tail = printable(value), width // 3
    return line if len(line) <= width else f"{line[: width - tail - 1]}…{line[-tail:]}"


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Lay out cells in columns: the first flush left, the others flush right."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in lines
    )
