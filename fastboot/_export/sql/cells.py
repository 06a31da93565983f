"""Read a column of a database, whatever its type, as the inputs that `read_parsed` declares.

The three databases share no function for dates and no test of type, but each casts anything to text alike.
"""

from __future__ import annotations

import math
import string
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from fastboot._cells import BOOLEAN_WORDS, Texts, tidy, word_key
from fastboot._data import SECONDS_A_DAY, Coding, ColumnCode, respelt
from fastboot._export.sql.expressions import (
    Expression,
    Scalar,
    column,
    condition,
    formula,
    quoted,
    shared_text,
    text,
)
from fastboot._onnx import exact_numbers

_DIGITS = string.digits
_PADDING = shared_text(" \t\n\r\xa0")
# SQLite changes the case of these letters alone.
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_MISSING_LEVEL = -2


class Cell:
    """One of the user's columns. Each way to read it gives its numbers, and the condition that it is unreadable."""

    def __init__(self, name: str, coding: Coding) -> None:
        self._column, self._coding = column(name), coding
        # Joining drops a collation that ignores case.
        self._text = text("(CAST({0} AS TEXT) || '')", self._column)
        self._trimmed = text("trim({0}, {1})", self._text, _PADDING)
        self._key = text("lower({0})", self._trimmed)

    def level(self, code: ColumnCode) -> Scalar:
        """Its number: by the text as it stands, or else without padding, or else in any case."""
        levels = code.levels or ()
        other = len(levels) if code.pooled else -1
        exact = exact_numbers(code, self._coding.missing_words) | (
            {"": levels.index("")} if "" in levels else {}
        )
        loose = {key: number for key, number in self._meanings(exact, code).items() if number != other}
        key = text("replace(replace({0}, '   ', ' '), '  ', ' ')", self._key)
        if any(word.lstrip("-")[:1].isdigit() for word in loose):
            # A column of decimals gives the level 7 as 7.000.
            has_decimals = condition(f"trim({{0}}, '-{_DIGITS}') = '.' AND {{0}} <> '.'", self._key)
            key = text(
                "CASE WHEN {0} THEN rtrim(rtrim({1}, '0'), '.') ELSE {2} END", has_decimals, self._key, key
            )
        found = formula(f"CASE WHEN {{0}} THEN {_MISSING_LEVEL} ELSE {other} END", self._is_missing())
        found = _lookup(key, loose, found)
        exact = {word: number for word, number in exact.items() if loose.get(_sure_key(word) or "") != number}
        found = _lookup(
            self._trimmed, {word: exact[word] for word in exact if word == tidy(word) != ""}, found
        )
        found = _lookup(
            self._text,
            {word: exact[word] for word in exact if word in levels and word != (tidy(word) or None)},
            found,
        )
        return formula(f"nullif({{0}}, {_MISSING_LEVEL})", found)

    def _meanings(self, known: Iterable[str], code: ColumnCode) -> dict[str, float]:
        """What the model's own reader makes of each likely spelling of these words."""
        keys = sorted({key for word in (*known, *BOOLEAN_WORDS) for key in _spellings(word)} - {""})
        coding, cells = self._coding, Texts(np.arange(len(keys)), keys, frozenset(keys))
        cells = respelt(cells, code.levels or (), (), coding.missing_words, coding.spellings)
        return dict(zip(keys, code.values(cells).tolist(), strict=True))

    def number(self, strays: Iterable[str] = (), may_be_boolean: bool = False) -> tuple[Scalar, Scalar]:
        # PostgreSQL casts no boolean to a number, but through text SQLite keeps only 15 digits.
        source = self._key if may_be_boolean else self._column
        words = " WHEN {1} = 'true' THEN 1e0 WHEN {1} = 'false' THEN 0e0" if may_be_boolean else ""
        template = f"CASE WHEN {_is_number('{1}')} THEN CAST({{0}} AS DOUBLE PRECISION){words} END"
        value = formula(template, source, self._key)
        return value, self._is_unreadable(value, strays)

    def duration(self) -> tuple[Scalar, Scalar]:
        """In days, from a number of days or an interval such as "3 days 04:30:00"."""
        after_days = text(f"ltrim({{0}}, '-{_DIGITS}')", self._key)
        has_days = condition("substr({0}, 1, 4) = ' day' AND {0} <> {1}", after_days, self._key)
        days = formula("CASE WHEN {0} THEN {1} ELSE 0e0 END", has_days, _cast(_before(after_days, self._key)))
        time = text("CASE WHEN {0} THEN ltrim({1}, ' days,+') ELSE {2} END", has_days, after_days, self._key)
        unsigned = text("ltrim({0}, '-')", time)
        after_hours = text(f"ltrim({{0}}, '{_DIGITS}')", unsigned)
        seconds = formula(
            "CASE WHEN {0} = '' AND {1} THEN 0e0"
            " WHEN substr({2}, 1, 1) = ':' THEN ({3} * 3600 + {4} * 60 + {5})"
            " * CASE WHEN {0} = {6} THEN 1 ELSE -1 END END",
            time,
            has_days,
            after_hours,
            _checked(_before(after_hours, unsigned)),
            _checked(text("substr({0}, 2, 2)", after_hours)),
            _checked(text("substr({0}, 5)", after_hours)),
            unsigned,
        )
        whole = formula(f"floor({{0}} / {SECONDS_A_DAY})", seconds)
        interval = formula(
            f"({{0}} + {{1}} + ({{2}} - {{1}} * {SECONDS_A_DAY}) / {SECONDS_A_DAY})", days, whole, seconds
        )
        value = formula("coalesce({0}, {1})", _checked(self._key), interval)
        return value, self._is_unreadable(value)

    def date(self) -> tuple[list[Scalar], Scalar]:
        """From ISO 8601, with any time and offset, or from a number such as 20211227."""
        iso = text(
            f"CASE WHEN {{1}} THEN NULL WHEN length({{0}}) = 8 AND trim({{0}}, '{_DIGITS}') = ''"
            " THEN substr({0}, 1, 4) || '-' || substr({0}, 5, 2) || '-' || substr({0}, 7, 2)"
            " WHEN substr({0}, 5, 1) = '-' AND substr({0}, 8, 1) = '-' THEN {0} END",
            self._key,
            is_missing := self._is_missing(["infinity", "-infinity"]),
        )
        year, month, day = (
            _checked(text(f"substr({{0}}, {place})", iso)) for place in ("1, 4", "6, 2", "9, 2")
        )
        after_time = text(f"ltrim(substr({{0}}, 12), ':.{_DIGITS}')", iso)
        time = _seconds(_before(after_time, text("substr({0}, 12)", iso)))
        zone = text("trim({0})", after_time)
        offset = formula(
            "CASE WHEN {0} = 'z' OR {0} = 'utc' THEN 0e0 WHEN substr({0}, 1, 1) = '+' THEN {1}"
            " WHEN substr({0}, 1, 1) = '-' THEN 0 - {1} END",
            zone,
            _seconds(text("substr({0}, 2)", zone)),
        )
        is_unreadable = condition(
            "NOT {0} AND ({1} + {2} + {3} + {4} IS NULL OR ({5} <> '' AND {6} IS NULL))",
            *(is_missing, year, month, day, time, zone, offset),
        )
        return [year, month, day, time, offset], is_unreadable

    def _is_missing(self, others: Iterable[str] = ()) -> Expression:
        """Not by IN, of which DuckDB would make a join for each column."""
        keys = {*self._coding.missing_words.keys, *map(_lowered, others)}
        listed = "|".join(["", *sorted(keys | {"n.a."} if "n.a" in keys else keys), ""])
        template = f"length(replace({{1}}, '|' || coalesce({{0}}, '') || '|', '')) < {len(listed)}"
        return condition(template, self._key, shared_text(listed))

    def _is_unreadable(self, value: Scalar, strays: Iterable[str] = ()) -> Expression:
        others = [*self._coding.missing_words.among_numbers, *strays]
        return condition("{0} IS NULL AND NOT {1}", value, self._is_missing(others))


def _lowered(word: str) -> str:
    return word.translate(_ASCII_LOWER)


def _sure_key(word: str) -> str | None:
    """The key that every database makes of it in any locale, if that is plain. In Turkish, the small I has no dot."""
    is_plain = word.isascii() and word == tidy(word) and "I" not in word and "." not in word
    return word.lower() if is_plain else None


def _spellings(word: str) -> set[str]:
    """What `lower` may make of it in any case, or a database of it as a number or a date."""
    word = tidy(word)
    found = {word, word.lower(), word.upper(), word.title(), word_key(word)}
    with suppress(ValueError):
        if math.isfinite(number := float(word)):
            found |= {str(number).removesuffix(".0")}
    if len(word) == len("2021-12-27") and word.count("-") == 2:
        found |= {f"{word} 00:00:00", f"{word} 00:00:00.000000"}
    return set(map(_lowered, found))


def _lookup(word: Expression, numbers: dict[str, float], otherwise: Expression) -> Expression:
    cases = "".join(
        f" WHEN {quoted(known)} THEN {_MISSING_LEVEL if math.isnan(number) else int(number)}"
        for known, number in numbers.items()
    )
    return formula("CASE {0}{1} ELSE {2} END", word, cases, otherwise) if cases else otherwise


def _is_number(word: str) -> str:
    """SQLite would cast any other text to 0."""
    return f"trim({word}, '{_DIGITS}.+-e') = '' AND trim({word}, '.+-e') <> ''"


def _cast(word: Expression) -> Expression:
    return formula("CAST({0} AS DOUBLE PRECISION)", word)


def _checked(word: Expression) -> Expression:
    return formula(f"CASE WHEN {_is_number('{0}')} THEN CAST({{0}} AS DOUBLE PRECISION) END", word)


def _before(ending: Expression, whole: Expression) -> Expression:
    return text("substr({1}, 1, length({1}) - length({0}))", ending, whole)


def _seconds(clock: Expression) -> Expression:
    """Of HH:MM:SS, with or without its colons, which may end early or have a fraction."""
    digits = text("replace({0}, ':', '')", clock)
    parts = (_checked(text(f"('0' || substr({{0}}, {place}))", digits)) for place in ("1, 2", "3, 2", "5"))
    return formula("({0} * 3600 + {1} * 60 + {2})", *parts)
