"""A column of numbers whose decimal mark and unit are inferred from its own cells, as in training."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices
from fastboot._cells.numbers import (
    MARK_NAMES,
    are_fractions,
    majority_mark,
    missing_codes,
    split_unit,
    to_number,
    unit_key,
    without_codes,
)
from fastboot._cells.spelling import FEWEST_ROWS_STORED, Spelling
from fastboot._cells.text_column import Texts
from fastboot._cells.words import DASHES, MissingWords, Where, shown, word_key
from fastboot._checks import listing
from fastboot._text import counted
from fastboot.exceptions import InputError

_FEW_STRAYS = 0.05  # of a column's filled cells
_MANY_VALUES, _FEW_WORDS, _MOST_STRAYS = 20, 10, 100
_SAMPLED = 2000
# Codes take up under one in so many of the numbers in their range.
_SPARSE = 5
_BAND = re.compile(r"\d \D+ \d|^\D+ \d")
# Forms of a cell that call for a warning, or suggest that the column is no quantity.
_NOTABLE_FORMS = {
    "padded": re.compile(r"0\d+"),
    "bracketed": re.compile(r"\(.*\)"),
    "dash": re.compile("|".join(DASHES)),
}


@dataclass
class Numbers:
    """`values` is (n_rows,), with NaN for missing cells and for strays, which are words among the numbers.

    stray_words: each stray with its count, in order of appearance.
    units: each unit as written, by its `unit_key`; "" stands for plain numbers.
    marks: the decimal marks that this column shows, where they differ from the file's.
    examples: one cell for each of `_NOTABLE_FORMS` that was seen, and for "fraction" among percentages.
    """

    values: Doubles
    stray_rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    stray_words: Counter[str] = field(default_factory=Counter)
    units: dict[str, str] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)
    examples: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parsed(
        cls,
        texts: Texts,
        mark: str,
        missing: MissingWords,
        *,
        is_sure: bool = False,
        as_format_1: bool = False,
    ) -> "Numbers":
        """Read cells with thousands, units or words among them. `mark` is the file's, or the user's if `is_sure`."""
        import pandas as pd

        words, sample = texts.words, texts.words[:: len(texts.words) // _SAMPLED + 1]
        column_mark = mark if is_sure else majority_mark(split_unit(word)[0] for word in sample) or mark
        values, units = np.full(len(words), np.nan), np.full(len(words), "", dtype=object)
        if column_mark == ".":  # beside a few stray words most cells are plain, and need no work in Python
            values[:] = pd.to_numeric(np.array(words, dtype=object), errors="coerce")
        unit_names = {"": ""}
        for index in np.flatnonzero(np.isnan(values)).tolist():
            digits, unit = split_unit(words[index], as_format_1=as_format_1)
            is_zero = digits in DASHES and not missing.in_numbers(digits) and not as_format_1
            values[index] = 0 if is_zero else to_number(digits, column_mark)
            units[index] = unit_key(unit) if unit and not as_format_1 else unit
            unit_names.setdefault(units[index], unit)
        bears_unit = ~np.isnan(values) & ((units != "") | (values != 0))  # a plain 0 suits any unit
        examples = {}
        is_plain = bears_unit & (units == "")
        symbols = [key for key in unit_names if key and not key[-1].isalnum()]
        # In a spreadsheet, some cells of a column often lack its format.
        if len(symbols) == 1 and is_plain.any() and (others := units == symbols[0]).any() and not as_format_1:
            is_plain &= ~np.isin(values, missing_codes(missing, column_mark))
            if symbols == ["%"] and are_fractions(values[is_plain], values[others]):
                values[is_plain], examples["fraction"] = 100 * values[is_plain], words[is_plain.argmax()]
            units[units == ""] = symbols[0]
        counts = texts.counts()
        n_by_unit = Counter[str]()
        for key, count in zip(units[bears_unit].tolist(), counts[bears_unit].tolist(), strict=True):
            if count:
                n_by_unit[key] += count
        usual = n_by_unit.most_common(1)
        for key, _ in usual:
            values[bears_unit & (units != key)] = np.nan
        stray = np.isnan(values)
        stray[stray] = [not missing.in_numbers(words[index]) for index in np.flatnonzero(stray)]
        rows = np.flatnonzero(texts.by_row(stray, False))
        stray_words = Counter[str]()
        for code in pd.unique(texts.codes[rows]).tolist():
            stray_words[words[code].strip()] += int(counts[code])
        notable = [cell for word in words if (cell := word.strip())[:1] in ("0", "(", *DASHES)]
        for name, form in _NOTABLE_FORMS.items():
            if cell := next(filter(form.fullmatch, notable), ""):
                examples[name] = cell
        unit_found = {key: unit_names[key] for key, _ in usual}
        values = texts.by_row(values, np.nan)
        return cls(values, rows, stray_words, unit_found, {column_mark} - {mark}, examples)

    @classmethod
    def joined(cls, parts: list["Numbers"], mark: str, missing: MissingWords) -> "Numbers":
        """Join the blocks of a column, and make the user's codes missing."""
        whole, start = parts[0], len(parts[0].values)
        for part in parts[1:]:
            whole.stray_rows = np.append(whole.stray_rows, part.stray_rows + start)
            whole.stray_words.update(part.stray_words)
            whole.units |= part.units
            whole.marks |= part.marks
            whole.examples |= part.examples
            start += len(part.values)
        if len(parts) > 1:
            whole.values = np.concatenate([part.values for part in parts])
        whole.values = without_codes(whole.values, missing, mark)
        return whole

    @property
    def filled(self) -> Flags:
        filled = ~np.isnan(self.values)
        filled[self.stray_rows] = True
        return filled

    def take(self, rows: Flags) -> "Numbers":
        stray_rows = (np.cumsum(rows) - 1)[self.stray_rows[rows[self.stray_rows]]]
        return replace(self, values=self.values[rows], stray_rows=stray_rows)

    def is_text(self) -> bool:
        """Whether the column is better read as categories: its words are too many to be slips or notes like "<0.5"."""
        if len(self.units) > 1:
            return True
        n_words = len(self.stray_rows)
        if not n_words:
            return False
        numbers = self.values[~np.isnan(self.values)]
        n_distinct = len(np.unique(numbers))
        # Bands such as "3 to 4", beside "1 car" and "2 cars", are no slips however rare they are.
        has_bands = any(self.units) and any(map(_BAND.search, self.stray_words))
        if n_distinct < 2 or (has_bands and n_distinct <= _MANY_VALUES):
            return True
        if n_words <= _FEW_STRAYS * (n_words + len(numbers)) or (n_words == 1 and len(numbers) > 3):
            return False
        return n_distinct <= _MANY_VALUES or (n_words > len(numbers) and len(self.stray_words) > _FEW_WORDS)

    def is_padded_codes(self) -> bool:
        """Whether whole numbers have leading zeros, as postcodes do, and are not just counts of a fixed width."""
        if not (padded := self.examples.get("padded")) or (self.values > np.floor(self.values)).any():
            return False
        distinct = np.unique(self.values[~np.isnan(self.values)])
        fill_the_width = distinct[-1] >= 10 ** (len(padded) - 1)
        are_sparse, repeat = np.ptp(distinct) > _SPARSE * len(distinct), 2 * len(distinct) < len(self.values)
        return bool(fill_the_width and are_sparse and repeat)

    def is_few_values_with_unit(self) -> bool:
        return any(self.units) and len(np.unique(self.values)) <= _MANY_VALUES

    def spelling(self, mark: str) -> Spelling:
        """`mark` is the file's."""
        counts = Counter(map(word_key, self.stray_words.elements())).most_common(_MOST_STRAYS)
        strays = tuple(word for word, count in counts if count >= FEWEST_ROWS_STORED)
        unit = next(iter(self.units.values()), "")
        return Spelling(next(iter(self.marks), mark), unit, strays, has_strays=bool(counts))

    def strays(self, where: Where, fewest_rows: int = 1) -> str:
        """Describe the strays. A warning goes into reports, so for privacy it quotes only those with `fewest_rows`."""
        quoted = [word for word, n_rows in self.stray_words.items() if n_rows >= fewest_rows][:3]
        words = f"{', '.join(map(shown, quoted))}; " if quoted else ""
        count = counted(len(self.stray_rows), "word")
        return f"{count} among its numbers ({words}first {where.row(self.stray_rows[0])})"

    def check_new_rows(self, where: Where) -> list[str]:
        """Return the warnings about a column that a model needs as numbers, or refuse it if it is not numeric."""
        if len(self.units) > 1:
            raise InputError(f"{where} must hold numbers in one unit, but has {listing(self.units.values())}")
        if not len(self.stray_rows):
            return self.assumptions(where)
        if 2 * len(self.stray_rows) > self.filled.sum() and self.is_text():
            raise InputError(
                f"{where} is numeric in the model but has {self.strays(where)}; --missing WORD reads a word as missing"
            )
        strays = f"{where} has {self.strays(where, FEWEST_ROWS_STORED)}, read as missing"
        return [strays, *self.assumptions(where)]

    def as_compact_dates(self) -> Texts:
        """Return numbers such as 20200131 as text."""
        values, codes = np.unique(self.values, return_inverse=True)
        return Texts(codes, ["" if math.isnan(value) else f"{value:.0f}" for value in values.tolist()])

    def assumptions(self, where: Where) -> list[str]:
        """Return a warning for each assumption that was made to read the column as numbers."""
        found = [
            f"was read as numbers, without the unit {shown(unit)}" for unit in self.units.values() if unit
        ]
        for mark in self.marks:
            found.append(f"was read with a decimal {MARK_NAMES[mark]}; if that is wrong, give --decimal")
        if fraction := self.examples.get("fraction"):
            found.append(f"has fractions such as {shown(fraction)} among its percentages, multiplied by 100")
        has_currency = any(not unit.isalpha() for unit in self.units if unit not in ("", "%"))
        is_money = has_currency or "bracketed" in self.examples
        if (dash := self.examples.get("dash")) and is_money and np.isnan(self.values).any():
            found.append(f"has a dash among its amounts, read as missing; --not-missing={dash} reads it as 0")
        return [f"{where} {assumption}" for assumption in found]
