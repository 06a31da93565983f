"""Text in an ONNX graph, read as `known_spellings` reads it.

ONNX can change case only by a locale, which a server may lack. So what is not spelt exactly as a level is matched
against regular expressions, in RE2's syntax.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from fastboot._cells import BOOLEAN_WORDS, MissingWords, known_spellings, tidy, word_key
from fastboot._data import Coding, ColumnCode
from fastboot._onnx.graph import ML, Value

_SPACE = r"[\s\pZ\x0b\x1c-\x1f\x85]"
_PADDING = r"[\pZ\x00-\x20\x7f\x85\x{200b}\x{feff}]*"
_SIGNS = re.compile(r"[\x00-\x1f!-/:-@\[-`{-\x7f]")
# RE2 limits the size of one expression. So many levels fit in it, if none is longer than this.
_LEVELS_AT_ONCE, _LONGEST_LEVEL = 63, 250
_UNMATCHED = -2.0


def level_numbers(column: Value, code: ColumnCode, coding: Coding) -> Value:
    """What `Coding.encode` makes of the (n_rows,) text `column`."""
    graph, exact = column.graph, exact_numbers(code, coding.missing_words)
    numbers = graph(
        "LabelEncoder",
        column,
        domain=ML,
        keys_strings=np.array([word.encode() for word in exact], object),
        values_floats=np.array(list(exact.values()), np.float32),  # It holds every level's number exactly.
        default_float=_UNMATCHED,
    ).cast()
    is_unmatched = numbers.equals(_UNMATCHED)
    found = _loose_numbers(graph("Compress", column, is_unmatched, axis=0), code, coding)
    ranks = graph("CumSum", is_unmatched.cast(np.int64), np.array(0, np.int64))
    return numbers.replaced(is_unmatched, graph("Gather", graph("Concat", np.zeros(1), found, axis=0), ranks))


def exact_numbers(code: ColumnCode, missing: MissingWords) -> dict[str, float]:
    """Each level, and the code of each that is a value label.

    A service whose parser took the level "1.10" for a number sends "1.1", where the model would get that number.
    """
    levels, parsed = code.levels or (), list[tuple[str, int]]()
    for number, level in enumerate(levels):
        with suppress(ValueError):
            parsed.append((str(float(level)), number))
    n_alike = Counter(word for word, _ in parsed)
    numbers = {word: float(number) for word, number in parsed if n_alike[word] == 1 and word != "nan"}
    for stored, label in code.spelling.labels:
        labelled = float(levels.index(label)) if label in levels else np.nan
        numbers |= dict.fromkeys((stored, f"{stored}.0"), labelled)
    numbers |= {level: float(number) for number, level in enumerate(levels)}
    declared = [word for word in numbers if missing.is_declared(word)]
    return numbers | dict.fromkeys([*declared, ""], np.nan)


def _loose_numbers(words: Value, code: ColumnCode, coding: Coding) -> Value:
    def matches(patterns: Iterable[str]) -> Value:
        return words.graph("RegexFullMatch", words, pattern=f"{_PADDING}(?:{'|'.join(patterns)}){_PADDING}")

    levels, missing = code.levels or (), coding.missing_words
    means_missing = matches(map(_word, sorted(missing.keys)))
    # The sum is 1 more than the level's number: each expression tells one binary digit of it, within its batch.
    total = means_missing.cast() * 0
    for weight, patterns in _binary_digits(_level_patterns(levels, coding.spellings)):
        total += matches(patterns).cast() * weight
    unknown = words.graph("Where", means_missing, np.nan, len(levels) if code.pooled else -1)
    numbers = unknown.replaced(total > 0, total - 1)
    if not missing.declared:
        return numbers
    return numbers.replaced(matches(_word(word_key(word)) for word in missing.declared), np.nan)


def _binary_digits(patterns: Sequence[str | None]) -> Iterator[tuple[int, list[str]]]:
    for start in range(0, len(patterns), _LEVELS_AT_ONCE):
        batch = [(k, pattern) for k, pattern in enumerate(patterns[start:][:_LEVELS_AT_ONCE], 1) if pattern]
        if start and batch:
            yield start, [pattern for _, pattern in batch]
        for digit in range(_LEVELS_AT_ONCE.bit_length()):
            if with_digit := [pattern for k, pattern in batch if k >> digit & 1]:
                yield 2**digit, with_digit


def _level_patterns(levels: Sequence[str], match_booleans: bool) -> list[str | None]:
    """For each level, the spellings that can mean no other. None if only its own can."""

    def meant(words: Iterable[str]) -> list[str | None]:
        return known_spellings(list(words), levels, MissingWords(), match_booleans=match_booleans)

    keys = list(map(word_key, levels))
    n_tidy, n_keys = Counter(map(tidy, levels)), Counter(keys)
    patterns: list[str | None] = []
    for level, key, quoted in zip(levels, keys, meant(f"''{key}''" for key in keys), strict=True):
        if len(level) > _LONGEST_LEVEL or n_tidy[tidy(level)] > 1:
            patterns.append(None)
        elif n_keys[key] > 1:
            patterns.append(_literal(tidy(level)))
        else:
            pattern = _resaved(key) if quoted == level else _word(key)
            # Folding may spell a letter anew, as it does a ligature.
            patterns.append(
                pattern if tidy(level).lower() == key else f"{pattern}|(?i:{_literal(tidy(level))})"
            )
    for word, meaning in zip(BOOLEAN_WORDS, meant(BOOLEAN_WORDS), strict=True) if len(levels) == 2 else ():
        if meaning in levels and word not in keys and patterns[number := levels.index(meaning)]:
            patterns[number] = f"{patterns[number]}|{_word(word)}"
    return patterns


def _literal(text: str) -> str:
    """With any spaces for one, and an accent as part of its letter or apart from it."""

    def sign(char: str) -> str:
        if char == " ":
            return f"{_SPACE}+"
        if _SIGNS.match(char):
            return rf"\x{ord(char):02x}"
        parted = unicodedata.normalize("NFD", char)
        return char if parted == char or _SIGNS.search(parted) else f"(?:{char}|{parted})"

    return "".join(map(sign, text))


def _ending(key: str) -> str:
    if re.fullmatch(r"[+-]?\d+", key):
        return r"(?:[.,]00?|\.)?"
    return r"\.?" if key[-1:].isalnum() else ""


def _any_case(key: str) -> str:
    return f"(?i:{_literal(key).replace('ss', '(?:ss|ß)')})"


def _word(key: str) -> str:
    """What has this `word_key`."""
    return _any_case(key) + _ending(key)


def _resaved(key: str) -> str:
    """As `_word`, but also in quotes, with other leading zeros, or with the other decimal mark."""
    pattern = _any_case(key := key.strip("'"))
    if key.isascii() and key.isdigit():
        pattern = f"0*{key.lstrip('0') or '0'}"
    elif parts := re.fullmatch(r"(-?[0-9]+)[.,]([0-9]+)", key):
        pattern = f"{parts[1]}[.,]{parts[2]}"
    return f"'*{pattern}(?:'+|{_ending(key)})"
