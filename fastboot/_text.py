"""Plain text for the `str` of results: users' labels, numbers and tables."""

import math
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

Interval = tuple[float, float]

LABEL_WIDTH = 18
_LEAST_SHOWN = 1e-12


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


def number(value: float | None, sign: str = "", like: float | None = None) -> str:
    """Three decimals, or as many as suit a value of the size of `like`, which is `value` by default."""
    if value is None or not math.isfinite(value):
        return "undefined"
    size = abs(value if like is None else like)
    if not size or 0.03 <= size < 100:
        return f"{value:{sign}z.3f}"
    return (
        f"{value:{sign}z.{max(2 - math.floor(math.log10(size)), 0)}f}"
        if 1e-5 < size < 1e9
        else f"{value:{sign}.3g}"
    )


def span(interval: Interval | None, sign: str = "", like: float | None = None) -> str:
    if interval is None:
        return ""
    like = max(map(abs, interval)) if like is None else like
    ends = [number(end, sign, like) for end in interval]
    if interval[0] * interval[1] > 0 and min(map(abs, interval)) > _LEAST_SHOWN:
        # Rounded to 0, an end would hide that the interval leaves 0 out.
        ends = [
            text if text.strip("+0.") else f"{end:{sign}.1g}"
            for text, end in zip(ends, interval, strict=True)
        ]
    return " to ".join(ends)


def figure(score: Any, sign: str = "", like: float | None = None) -> str:
    """An estimate, and its interval in brackets if it has one, to the same decimals."""
    if score.interval is None:
        return number(score.estimate, sign, like)
    like = max(map(abs, score.interval)) if like is None else like
    return f"{number(score.estimate, sign, like)} ({span(score.interval, sign, like)})"


def expected(score: Any, rows: str = "new") -> str:
    interval = (
        f" ({score.level:.0%} interval {span(score.interval, like=score.estimate)})" if score.interval else ""
    )
    return f"Expected {score.measure} on {rows} rows: {number(score.estimate)}{interval}."


def fine_number(value: float, digits: int = 4) -> str:
    """Four decimals, for tables in which estimates differ by as little as their Monte Carlo error."""
    if math.isnan(value):
        return "-"
    return f"{value:z.4f}" if 1e-3 <= abs(value) < 10 or not value else f"{value:.{digits}g}"


def fine_span(interval: Interval | None) -> str:
    return "none" if interval is None else f"{fine_number(interval[0])} to {fine_number(interval[1])}"


def percent(share: float) -> str:
    """Whole numbers, but a share near 0 or 1 is never rounded to that."""
    if not math.isfinite(share):
        return "an unknown share"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{100 * share:.0f}%" if share >= 0.0995 else f"{100 * share:z.2g}%"


def joined(texts: Iterable[str]) -> str:
    *others, last = texts
    return f"{', '.join(others)} and {last}" if others else last


def sentence(text: str) -> str:
    """A warning as a sentence. It may begin with a column's name, so only its end is changed."""
    return text if text.endswith((".", "?")) else f"{text}."


def hidden_units(hidden: tuple[int, ...], kind: str = "hidden") -> str:
    return f"{' and '.join(map(str, hidden))} {kind} unit{'s' * (hidden != (1,))}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Lay out cells in columns: the first flush left, the others flush right."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in lines
    )


def flag(name: str, value: object) -> str:
    """A flag with its value, as a POSIX shell and then argparse will read it back."""
    text = str(value)
    return f"{name}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


class Serious(str):
    """The text of a warning that changes what the result means, and so is shown before anything else."""


def serious_first(warnings: Iterable[str]) -> list[str]:
    """Return each warning once. A text is serious if any copy of it is."""
    texts = list(warnings)
    return list(dict.fromkeys([*(text for text in texts if isinstance(text, Serious)), *texts]))
