"""A column of text, and the levels that its words stand for."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from fastboot._arrays import Array, Flags, Indices, Integers
from fastboot._cells.words import MissingWords, WordIndex, tidied, tidy, word_key, word_keys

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
        import pandas as pd

        numbers, words = pd.factorize(np.array([word for part in parts for word in part.words], object))
        by_part = np.split(numbers, np.cumsum([len(part.words) for part in parts[:-1]]))
        codes = [part.by_row(by_word, -1) for part, by_word in zip(parts, by_part, strict=True)]
        return cls(np.concatenate(codes), words.tolist())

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
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.words) + 1)[1:]

    def renamed(self, words: Sequence[str | None]) -> "Texts":
        """Give each word a new spelling, or None for missing. Words that no row holds are forgotten."""
        spellings = np.array(words, object)
        kept = np.flatnonzero((self.counts() > 0) & np.not_equal(spellings, np.array(None)))
        # A list of strings sorts far sooner than an array of them.
        order = np.array(sorted(kept.tolist(), key=words.__getitem__), np.intp)  # type: ignore[arg-type]
        spellings, codes = spellings[order], np.full(len(words) + 1, -1)
        is_new = np.ones(len(order), bool)
        is_new[1:] = spellings[1:] != spellings[:-1]
        codes[order] = np.cumsum(is_new) - 1
        return Texts(codes[self.codes], spellings[is_new].tolist())

    def take(self, rows: Flags) -> "Texts":
        return Texts(self.codes[rows], self.words).renamed(self.words)

    def without(self, is_missing: Callable[[str], bool]) -> "Texts":
        return self.renamed([None if is_missing(word) else word for word in self.words])

    def without_missing(self, missing: MissingWords) -> "Texts":
        """Of a column that holds numbers or times."""
        maybe = missing.keys.union(word_keys(missing.among_numbers))
        suspects = compress(self.words, map(maybe.__contains__, word_keys(self.words)))
        found = set(filter(missing.in_numbers, suspects))
        return self.without(found.__contains__) if found else self.renamed(self.words)

    def commonest_spellings(self, missing: MissingWords) -> list[str | None]:
        """Return for each word the commonest of those that differ from it only as `word_key` allows."""
        keys = word_keys(spellings := tidied(self.words))
        if len(distinct := set(keys)) < len(keys):
            counts: Counter[tuple[str, str]] = Counter()
            for spelling, key, count in zip(spellings, keys, self.counts().tolist(), strict=True):
                counts[spelling, key] += count
            commonest: dict[str, str] = {}
            for spelling, key in sorted(counts, key=lambda pair: (-counts[pair], pair)):
                commonest.setdefault(key, spelling)
            # With one short key, case is all that tells the levels apart, as it does "AA", "Aa" and "aa".
            if len(levels := distinct - missing.keys) != 1 or len(levels.pop()) > _LETTERS_OF_A_GENOTYPE:
                spellings = [commonest[key] for key in keys]
        if distinct.isdisjoint(missing.keys):
            return list(spellings)
        return [None if key in missing.keys else word for word, key in zip(spellings, keys, strict=True)]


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


@lru_cache(64)  # a model meets the same levels in each call, and may have thousands
def _level_index(levels: tuple[str, ...], match_booleans: bool) -> tuple[frozenset[str], WordIndex]:
    keys: list[Callable[[str], object]] = [tidy, word_key, _resaved_key, _date_key]
    are_booleans = len(levels) == 2 and {BOOLEAN_WORDS.get(word_key(level)) for level in levels} == {0, 1}
    if match_booleans and are_booleans:
        keys.append(lambda word: BOOLEAN_WORDS.get(word_key(word)))
    return frozenset(levels), WordIndex(levels, keys)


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
    exact, lookup = _level_index(tuple(levels), match_booleans)

    def spelling(word: str) -> str | None:
        if missing.is_declared(word):
            return None
        if word in exact:
            return word
        if found := lookup.find(word):
            return levels[found[0]] if len(found) == 1 else word
        return None if missing.in_text(word) else word

    return [spelling(word) for word in words]
