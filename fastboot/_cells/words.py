"""When two spellings are the same word, and which words mean that a cell is missing."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

# "none", "unknown" and "-" are absent on purpose: real tables use them as levels and labels.
_MISSING = (
    *("", "?", ".", "NA", "N/A", "N.A.", "NaN", "NaT", "NULL", "<NA>", r"\N"),
    *("#N/A", "#NA", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!"),
    *("#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#PYTHON!", "#GETTING_DATA", "#ERROR!"),
    *("#WERT!", "#BEZUG!", "#ZAHL!", "#ÜBERLAUF!", "#VALEUR!", "#NOM?", "#NOMBRE!", "#N/D"),
)
DASHES = ("-", "\N{EN DASH}", "\N{EM DASH}")
_MISSING_AMONG_NUMBERS = (*DASHES, "--", "---", "..", "None", "missing", "Missing")

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_BETWEEN_WORDS = re.compile(r"(?<=\w)[ _.-]+(?=\w)")
_WHOLE_WITH_DECIMALS = re.compile(r"([+-]?\d+)[.,]0{1,2}")


def tidy(text: str) -> str:
    """Return `text` as it is shown: composed, with single spaces and nothing invisible."""
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def tidied(texts: list[str]) -> list[str]:
    """Return each of the `texts` as `tidy` does. One look at them all shows that most columns need nothing."""
    joined = " ".join(filter(None, texts))
    return texts if tidy(joined) == joined else list(map(tidy, texts))


_compatible = partial(unicodedata.normalize, "NFKC")


@lru_cache(2**12)
def word_key(text: str) -> str:
    """Return what is left of `text` without its case, spacing, final full stop or final ".0"."""
    return _without_ending(tidy(_compatible(text)).casefold())


def word_keys(texts: Iterable[str]) -> list[str]:
    """Return each `word_key` of a column, which may have a different word in every row."""
    if not (words := tidied(list(map(_compatible, texts)))):
        return []
    folded = "\n".join(words).casefold()
    keys = folded.split("\n")
    return list(map(_without_ending, keys)) if "." in folded or "," in folded else keys


def _without_ending(key: str) -> str:
    if whole := _WHOLE_WITH_DECIMALS.fullmatch(key):
        return whole[1]
    return key[:-1] if key.endswith(".") and key[-2:-1].isalnum() else key


def name_key(name: str) -> str:
    """Return a key under which `Credit amount`, `credit_amount` and `credit.amount` are one."""
    return _BETWEEN_WORDS.sub("_", word_key(name))


def shown(text: str, most: int = 40) -> str:
    """Quote a cell for a message."""
    return repr(text if len(text) <= most else text[: most - 3] + "...")


class QuotingWarning(str):
    """A warning that quotes cells. For privacy a report stores `kept` instead, which quotes no rare text."""

    kept: str

    @classmethod
    def of(cls, text: str, kept: str) -> "QuotingWarning":
        warning = cls(text)
        warning.kept = kept
        return warning


class WordIndex:
    """Finds a word among `known`, trying each of the `keys` in turn. Each key's index is built on first use."""

    def __init__(self, known: Sequence[str], keys: Sequence[Callable[[str], object]]) -> None:
        self._known, self._keys, self._indexes = known, keys, dict[int, dict[object, list[int]]]()

    def find(self, word: str) -> list[int]:
        for number, key in enumerate(self._keys):
            if number not in self._indexes:
                # Other threads see it only when it is whole.
                index: dict[object, list[int]] = {}
                for position, known_word in enumerate(self._known):
                    index.setdefault(key(known_word), []).append(position)
                self._indexes[number] = index
            if found := self._indexes[number].get(key(word)):
                return found
        return []


class Where(NamedTuple):
    """A column, for messages. `lines` (n_rows,) are its rows' lines in a file; a frame has none."""

    name: str
    lines: Any = None

    def __str__(self) -> str:
        return f"column {self.name!r}"

    def row(self, row: int) -> str:
        return f"in row {row} (counting from 0)" if self.lines is None else f"on line {self.lines[row]}"


def _date_spellings(key: str) -> list[str]:
    """A date as the user sees it, and as it comes from a workbook or a Parquet file."""
    day = key
    if found := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", key):
        low, high = sorted(map(int, found.groups()[:2]))
        day = f"{found[3]}-{low:02}-{high:02}" if low == high or high > 12 else key
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", day):
        return [key]
    fractions = ("", ".000", ".000000", ".000000000")
    midnights = (f"{day}{gap}00:00:00{zeros}" for gap in " t" for zeros in fractions)
    return [key, day, *(midnight + zone for midnight in midnights for zone in ("", "z", "+00:00"))]


class MissingWords:
    """The usual spellings of a missing cell, with the user's additions and exceptions."""

    def __init__(self, missing: Iterable[str] = (), not_missing: Iterable[str] = ()) -> None:
        self.declared, self.not_missing = tuple(missing), tuple(not_missing)
        exempt = set(map(word_key, self.not_missing)) - {""}
        self._declared = {key for word in self.declared for key in _date_spellings(word_key(word))}
        self.keys = _USUAL_KEYS - exempt | self._declared
        self.among_numbers = {word for word in _MISSING_AMONG_NUMBERS if word.casefold() not in exempt}

    def __or__(self, later: "MissingWords") -> "MissingWords":
        """Where the two disagree, `later` wins."""
        declared = [word for word in self.declared if word_key(word) not in map(word_key, later.not_missing)]
        return MissingWords((*declared, *later.declared), (*self.not_missing, *later.not_missing))

    def is_declared(self, text: str) -> bool:
        return bool(self._declared) and word_key(text) in self._declared

    def in_text(self, text: str) -> bool:
        return word_key(text) in self.keys

    def in_numbers(self, text: str) -> bool:
        return text.strip() in self.among_numbers or self.in_text(text)


_USUAL_KEYS = frozenset(map(word_key, _MISSING))
