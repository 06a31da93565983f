"""A column of text, and the levels that its words stand for."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from fastboot._arrays import Array, Flags, Indices, Integers
from fastboot._cells.words import MissingWords, WordIndex, tidy, word_key

BOOLEAN_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "faux"), 0.0),
}
_LONG_FRACTION = re.compile(r"-?\d{1,7}\.\d{8,}", re.ASCII)
_LETTERS_OF_A_GENOTYPE = 2
# `fromisoformat` alone would find a date in many a long number.
_ISO = re.compile(r"(\d{4}-\d\d)|\d{4}-\d\d-\d\d([ T].+)?|\d{8}(T.+)?")


@dataclass
class Texts:
    """Row i holds `words[codes[i]]`, or is missing if its code is -1. The column may be a file's or a frame's.

    `parsed` are the words that a frame held as numbers or booleans, and so have lost their spelling.
    """

    codes: Integers
    words: list[str]
    parsed: frozenset[str] = frozenset()

    @classmethod
    def joined(cls, parts: list["Texts"]) -> "Texts":
        """Join the blocks of a column."""
        if len(parts) == 1:
            return parts[0]
        code: dict[str, int] = {}
        codes = [
            np.array([*(code.setdefault(word, len(code)) for word in part.words), -1])[part.codes]
            for part in parts
        ]
        return cls(np.concatenate(codes), list(code))

    @property
    def filled(self) -> Flags:
        return self.codes >= 0

    @property
    def used(self) -> list[int]:
        """The codes of the words that some row has."""
        return np.flatnonzero(self.counts()).tolist()

    def by_row(self, by_word: Array, if_missing: Any) -> Array:
        """Return (n_rows,) the entry of each row's word."""
        return np.append(by_word, if_missing)[self.codes]

    def cells(self) -> list[str]:
        return list(np.array([*self.words, ""], object)[self.codes])

    def distinct_cells(self) -> tuple[Integers, list[str | float]]:
        """(n_rows,) each row's position among the words that some row has, and those, with numbers as numbers."""
        used, positions = self.used, np.full(len(self.words) + 1, -1)
        positions[used] = np.arange(len(used))
        words = (self.words[code] for code in used)
        numbers = self.parsed - {"True", "False"}
        return positions[self.codes], [float(word) if word in numbers else word for word in words]

    def counts(self) -> Indices:
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.words) + 1)[1:]

    def renamed(self, words: Sequence[str | None]) -> "Texts":
        """Give each word a new spelling, or None for missing. Words that no row holds are forgotten."""
        used = [word if count else None for word, count in zip(words, self.counts().tolist(), strict=True)]
        levels = sorted({word for word in used if word is not None})
        code: dict[str | None, int] = {word: number for number, word in enumerate(levels)}
        return Texts(np.array([code.get(word, -1) for word in (*used, None)])[self.codes], levels)

    def take(self, rows: Flags) -> "Texts":
        return Texts(self.codes[rows], self.words).renamed(self.words)

    def without(self, is_missing: Callable[[str], bool]) -> "Texts":
        return self.renamed([None if is_missing(word) else word for word in self.words])

    def commonest_spellings(self, missing: MissingWords) -> list[str | None]:
        """Return for each word the commonest of those that differ from it only as `word_key` allows."""
        spellings = [tidy(word) for word in self.words]
        counts: Counter[str] = Counter()
        for spelling, count in zip(spellings, self.counts().tolist(), strict=True):
            counts[spelling] += count
        commonest: dict[str, str] = {}
        level = {
            spelling: commonest.setdefault(word_key(spelling), spelling)
            for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling))
            if not missing.in_text(spelling)
        }
        if len(commonest) == 1 and len(next(iter(commonest))) <= _LETTERS_OF_A_GENOTYPE:
            # Case is then all that tells the levels apart, as it does "AA", "Aa" and "aa".
            level = {spelling: spelling for spelling in level}
        return [level.get(spelling) for spelling in spellings]


def iso_date(text: str) -> datetime | None:
    if not (found := _ISO.fullmatch(text.strip())):
        return None
    try:
        return datetime.fromisoformat(found[0] + ("-01" if found[1] else ""))
    except ValueError:
        return None


def _date_key(word: str) -> object:
    """Each format writes a date's midnight, its fractions of a second and its offset in its own way."""
    return ("-" in word and iso_date(word)) or word


def _resaved_key(word: str) -> str:
    """Saving a file again may drop a code's leading zeros or a word's quotes, and change the decimal mark."""
    key = word_key(word).strip("'")
    if _LONG_FRACTION.fullmatch(key) and float(single := np.float32(key)) == float(key):
        return str(single)  # 0.1 that was stored in float32
    return (key.lstrip("0") or "0") if key.isdigit() else re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", key)


def known_spellings(
    words: Sequence[str],
    levels: Sequence[str],
    missing: MissingWords,
    *,
    match_booleans: bool = True,
    aliases: Sequence[tuple[str, str]] = (),
) -> list[str | None]:
    """Return each word as the one of `levels` that it can only mean, or None if it is missing, or as it is.

    With `match_booleans`, 1, True and yes are one, if there are just two levels of that kind. `aliases` are
    (word, what it stands for), such as a code and its value label.
    """
    if aliases:
        meant, level_keys = {_resaved_key(word): level for word, level in aliases}, set(map(word_key, levels))
        # A label may be a number too. The words are codes if any can be nothing else.
        are_codes = any(meant.get(_resaved_key(word)) and word_key(word) not in level_keys for word in words)

        def translated(word: str) -> str:
            stays = missing.is_declared(word) or (not are_codes and word_key(word) in level_keys)
            return word if stays else meant.get(_resaved_key(word), word)

        words = list(map(translated, words))
    keys: list[Callable[[str], object]] = [tidy, word_key, _resaved_key, _date_key]
    are_booleans = len(levels) == 2 and {BOOLEAN_WORDS.get(word_key(level)) for level in levels} == {0, 1}
    if match_booleans and are_booleans:
        keys.append(lambda word: BOOLEAN_WORDS.get(word_key(word)))
    exact, lookup = set(levels), WordIndex(levels, keys)

    def spelling(word: str) -> str | None:
        if missing.is_declared(word):
            return None
        if word in exact:
            return word
        if found := lookup.find(word):
            return levels[found[0]] if len(found) == 1 else word
        return None if missing.in_text(word) else word

    return [spelling(word) for word in words]
