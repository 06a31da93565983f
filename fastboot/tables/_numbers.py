"""Numbers as people write them: either decimal mark, grouped thousands, and units."""

import re
import unicodedata
from collections.abc import Iterable

from fastboot.tables._words import shown

OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> re.Pattern[str]:
    group = f"[{OTHER_MARK[mark]} '\N{RIGHT SINGLE QUOTATION MARK}]"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{2}})*(?:{group}\d{{3}})+|\d+)"  # pairs: 12,34,567 in India
    fraction = r"\.\d*" if mark == "." else r",\d+"
    return re.compile(rf"[+-]?(?:{whole}(?:{fraction})?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_NUMBER = {mark: _number_pattern(mark) for mark in OTHER_MARK}
_TO_PYTHON = {
    mark: str.maketrans(mark, ".", other + " '\N{RIGHT SINGLE QUOTATION MARK}")
    for mark, other in OTHER_MARK.items()
}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_CURRENCY_FIRST = re.compile(r"([+-]?)([$€£¥₹]) ?(.+)")
_UNIT_LAST = re.compile(r"(.*\d) ?([%$€£¥₹]|°?[^\W\d_]{1,8}(?:/[^\W\d_]{1,4})?[23]?)")


def split_unit(text: str) -> tuple[str, str]:
    """Return a cell as (what may be a number, its unit or currency or "")."""
    text = text.strip()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if text[:1] == "(" and text[-1] == ")":  # an accountant's negative
        text = "-" + text[1:-1]
    elif text[-1:] == "-" and text[0].isdigit():  # a mainframe's
        text = "-" + text[:-1]
    if found := _CURRENCY_FIRST.fullmatch(text):
        return found[1] + found[3], found[2]
    if not text[-2:].isdigit() and (found := _UNIT_LAST.fullmatch(text)):
        return found[1], found[2]
    return text, ""


def to_number(text: str, mark: str) -> float | None:
    """Return the value of `text`, whose decimal mark is `mark`, or None if it is no number."""
    if _NUMBER[mark].fullmatch(text):
        return float(text.translate(_TO_PYTHON[mark]))
    return float(text) if _INFINITY.fullmatch(text) else None


def spells_number(text: str) -> bool:
    """Say whether a cell is a number under either decimal mark, whatever its unit."""
    digits = split_unit(text)[0]
    return any(pattern.fullmatch(digits) for pattern in _NUMBER.values())


def proven_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark of most of the `texts` that can be read in only one way."""
    lead = sum(
        bool(_NUMBER["."].fullmatch(text)) - bool(_NUMBER[","].fullmatch(text))
        for text in texts
        if "," in text or "." in text
    )
    return None if lead == 0 else "." if lead > 0 else ","


def decimal_mark(rows: Iterable[tuple[int, list[str]]], separator: str, warnings: list[str]) -> str:
    """Settle a file's decimal mark from its first (line number, cells), or refuse to guess."""
    cells = [(line, split_unit(cell)[0]) for line, row in rows for cell in row if "," in cell or "." in cell]
    if mark := proven_mark(text for _, text in cells):
        if mark == separator:
            warnings.append(
                'quoted cells such as "1,5" were read as numbers with a decimal comma; '
                "--decimal point reads them as text"
            )
        return mark
    for line, text in cells:
        point, comma = to_number(text, "."), to_number(text, ",")
        if None in (point, comma) or point == comma:
            continue
        if "," in text and separator == ",":
            warnings.append(
                f"{shown(text)} on line {line} was read as {point:g}; if it is not, give --decimal comma"
            )
            break
        # Semicolons are what spreadsheets write where a point groups thousands.
        if "," in text or separator == ";":
            raise ValueError(
                f"{shown(text)} on line {line} may be {point:g} or {comma:g}; "
                "say which with --decimal point or --decimal comma"
            )
    return "."
