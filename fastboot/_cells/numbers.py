"""Numbers as people write them: either decimal mark, grouped thousands, and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from fastboot._arrays import Doubles
from fastboot._cells.words import DASHES, MissingWords

OTHER_MARK = {".": ",", ",": "."}
# Stands for the decimal mark of a workbook's numeric cell, which is no evidence of the mark in its text cells.
POINT = "\x1e"
MARK_NAMES = {".": "point", ",": "comma"}
_GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}"  # these group thousands under either decimal mark


def _number_pattern(mark: str) -> re.Pattern[str]:
    group = f"[{OTHER_MARK[mark]}{_GROUPING}]"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{2}})*(?:{group}\d{{3}})+|\d+)"  # pairs: 12,34,567 in India
    fraction = r"\.\d*" if mark == "." else r",\d+"
    return re.compile(rf"[+-]?(?:{whole}(?:{fraction})?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_NUMBER = {mark: _number_pattern(mark) for mark in OTHER_MARK}
_TO_PYTHON = {mark: str.maketrans(mark, ".", other + _GROUPING) for mark, other in OTHER_MARK.items()}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_DIGIT_OR_DASH = re.compile(r"[-\d\N{EN DASH}\N{EM DASH}]")
_BARE = re.compile(r"[-+]?[\d.,]{0,40}\d([eE][-+]?\d+)?", re.ASCII)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LONGEST_NUMBER = 400
_CURRENCY_FIRST = re.compile(r"([+-]?)([$€£¥₹]) ?(.+)")
_UNIT_LAST = re.compile(r"(.*\d) ?([%$€£¥₹]|°?[^\W\d_]{1,8}(?:/[^\W\d_]{1,4})?[23]?)")
# Letters before a number are listed, since a level such as "A12" is no amount.
_CURRENCY = (
    r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫₦₱฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
    r"|(?:Rs|[Kk]r)\.?"
)
_MONEY = re.compile(rf"([-+( ]*)({_CURRENCY})([^A-Za-z]+)|([^A-Za-z]+?)({_CURRENCY})([-) ]*)")
_SAME_UNIT = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "inr": "₹"}


def _without_currency(text: str) -> tuple[str, str]:
    """An accountant puts the currency inside or outside the brackets, and a dash for nothing or for no cents."""
    currency = ""
    if found := _MONEY.fullmatch(text):
        before, currency, after = (part for part in found.groups() if part is not None)
        text = re.sub(r"(?<=[-+(]) +| +(?=[-)])", "", (before + after).strip())
        if text in DASHES:
            return "0", currency
    return re.sub(r"(?<=\d)[.,][-\N{EN DASH}]+$", "", text), currency


def split_unit(text: str, *, as_format_1: bool = False) -> tuple[str, str]:
    """Return a cell as (what may be a number, its unit or currency or "")."""
    text, currency = text.strip(), ""
    if _BARE.fullmatch(text):
        return text, ""
    if len(text) > _LONGEST_NUMBER:
        return "", ""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if not as_format_1:
        text, currency = _without_currency(text)
    if text[:1] == "(" and text[-1] == ")":  # an accountant's negative
        text = "-" + text[1:-1]
    elif text[-1:] == "-" and text[0].isdigit():  # a mainframe's
        text = "-" + text[:-1]
    if currency:
        return text, currency
    if found := _CURRENCY_FIRST.fullmatch(text):
        return found[1] + found[3], found[2]
    if not text[-2:].isdigit() and (found := _UNIT_LAST.fullmatch(text)):
        return found[1], found[2]
    return text, ""


def unit_key(unit: str) -> str:
    """Return a key under which `day` and `Days`, or `€` and `EUR`, are one."""
    if len(unit) <= 2 and unit[:1] in ("m", "M"):  # milli or mega
        return unit[0] + unit[1:].replace("L", "l")
    key = unit.casefold().rstrip(".")
    return _SAME_UNIT.get(key) or (key.removesuffix("s") if len(key) > 2 and key.isalpha() else key)


def to_number(text: str, mark: str) -> float | None:
    """Return the value of `text`, whose decimal mark is `mark`, or None if it is no number."""
    if _NUMBER[mark].fullmatch(text):
        return float(text.translate(_TO_PYTHON[mark]))
    return float(text) if _INFINITY.fullmatch(text) else None


def are_fractions(plain: Doubles, percentages: Doubles) -> bool:
    """Say whether plain numbers would be of the size of the percentages only if multiplied by 100."""
    most, most_percent = (np.fmax.reduce(np.abs(values), initial=0) for values in (plain, percentages))
    return bool(0 < 50 * most <= most_percent)


def is_ambiguous(text: str) -> bool:
    """Say whether the one mark of a number may be decimal or may group thousands, as in 4.500."""
    return bool(_AMBIGUOUS.fullmatch(text))


def missing_codes(missing: MissingWords, mark: str) -> list[float]:
    """Return the numbers that the user has declared missing: -999 also stands for -999.0.

    And -99.9 stands for what float32 makes of it.
    """
    read = (to_number(word.strip(), either) for word in missing.declared for either in {mark, "."})
    codes = [code for code in read if code is not None]
    return codes + [float(np.float32(code)) for code in codes if abs(code) < 2**24 and code % 1]


def without_codes(values: Doubles, missing: MissingWords, mark: str) -> Doubles:
    codes = missing_codes(missing, mark)
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def spells_number(text: str) -> bool:
    """Say whether a cell is a number under either decimal mark, whatever its unit."""
    if _NUMBER["."].fullmatch(text) and len(text) <= _LONGEST_NUMBER:
        return True
    digits = split_unit(text)[0] if _DIGIT_OR_DASH.search(text) else ""
    return any(pattern.fullmatch(digits) for pattern in _NUMBER.values())


def are_quoted(cells: Iterable[str]) -> bool:
    """Say whether apostrophes stand around every one of the cells, or around a number or a cell with a space."""
    missing = MissingWords()
    words = {cell.strip() for cell in cells if not missing.in_numbers(cell)}
    within = {word for word in words if len(word) > 1 and word[0] == word[-1] == "'"}
    needs_quotes = any(" " in word or _BARE.fullmatch(word[1:-1]) for word in within)
    return bool(within) and (within == words or needs_quotes)


def majority_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark of most of the `texts` that can be read in only one way."""
    lead = sum(
        count * (bool(_NUMBER["."].fullmatch(text)) - bool(_NUMBER[","].fullmatch(text)))
        for text, count in Counter(texts).items()
        if "," in text or "." in text
    )
    if lead == 0:
        return None
    return "." if lead > 0 else ","


def masked(values: Doubles, codes: tuple[float, ...]) -> Doubles:
    """With NaN for each of the `codes`. They are compared in float32, as a file may have -99.9 in either precision."""
    if not codes:
        return values
    with np.errstate(over="ignore"):
        return np.where(np.isin(values.astype(np.float32), np.array(codes, np.float32)), np.nan, values)
