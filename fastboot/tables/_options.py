"""The options that say how a file is written."""

import codecs
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fastboot._cells import MissingWords
from fastboot._checks import choice, flag, whole_number
from fastboot.exceptions import InputError, InputTypeError

WHITESPACE = " "
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", r"\t": "\t", "space": WHITESPACE, "pipe": "|"}
_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}

Words = str | float | Iterable[str | float]


@dataclass(frozen=True)
class Format:
    """The user's options, checked. None leaves one to be inferred from the file.

    as_format_1: read cells as the release that wrote a model of format 1 did.
    every_row: keep the rows that look like units or totals, so that each row of the file gets a prediction.
    """

    header: bool | None
    skip: int
    separator: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | int | None
    missing: MissingWords
    as_format_1: bool = False
    every_row: bool = False


def several(name: str, given: Any) -> tuple[Any, ...]:
    """Return an option that takes one value or many as a tuple."""
    if given is None:
        return ()
    values = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    for value in values:
        if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
            raise InputTypeError(f"{name} takes text or numbers, got {value!r}")
    return values


def words(name: str, given: Any) -> list[str]:
    return [str(value) for value in several(name, given)]


def _separator(given: str) -> str:
    separator = _SEPARATORS.get(given, given) if isinstance(given, str) else ""
    if len(separator) != 1 or separator.isalnum() or separator in "\"'\r\n":
        raise InputError(f"separator must be comma, semicolon, tab, space, pipe or one symbol, got {given!r}")
    return separator


def _encoding(given: str) -> str:
    try:
        "a".encode(given)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"encoding must be a name such as utf-8 or cp1251, got {given!r}") from None
    return codecs.lookup(given).name


def checked_format(
    header: bool | None,
    skip: int,
    separator: str | None,
    decimal: str | None,
    encoding: str | None,
    sheet: str | int | None,
    missing: Words,
    not_missing: Words,
) -> Format:
    return Format(
        header=None if header is None else flag("header", header),
        skip=whole_number("skip", skip),
        separator=None if separator is None else _separator(separator),
        decimal=None if decimal is None else _DECIMALS[choice("decimal", decimal, _DECIMALS)],
        encoding=None if encoding is None else _encoding(encoding),
        sheet=sheet if sheet is None or isinstance(sheet, str) else whole_number("sheet", sheet, low=1),
        missing=MissingWords(words("missing", missing), words("not_missing", not_missing)),
    )
