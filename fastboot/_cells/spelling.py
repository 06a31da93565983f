"""How a column was written in training, and the reading of new cells by that alone, whatever their neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._arrays import Doubles, Flags, Integers
from fastboot._cells.numbers import (
    MARK_NAMES,
    OTHER_MARK,
    POINT,
    are_fractions,
    is_ambiguous,
    majority_mark,
    masked,
    split_unit,
    to_number,
    unit_key,
    without_codes,
)
from fastboot._cells.text_column import BOOLEAN_WORDS
from fastboot._cells.words import DASHES, MissingWords, QuotingWarning, Where, shown, word_key
from fastboot._text import counted
from fastboot.exceptions import InputError

# The two readings of 4.500 differ a thousandfold, so one that is this far beyond all training is not meant.
_FAR = 10
_MOST_OF_FRACTIONS = 2
# For privacy, no model or report stores text that fewer rows hold: it may identify a person.
FEWEST_ROWS_STORED = 3


@dataclass(frozen=True)
class Spelling:
    """How a column was written. A model file stores these fields under their names.

    decimal, unit: the decimal mark of its numbers, and the unit that was dropped from them.
    strays: the words that recurred among its numbers, and were read as missing.
    day_first: whether its dates had the day before the month, if they showed it.
    missing_codes: numbers that stand for no value, such as -999.
    special_codes: numbers that each give a reason why there is no value, such as a credit bureau's -7, -8 and -9.
    labels: the (code, value label) pairs of a category from SPSS, Stata or SAS; a user-missing code has the label "".
    has_strays: whether it had any strays, even ones too rare to store.
    utc_offset: the commonest offset in seconds, of dates that were written with one. They are held in UTC.
    """

    decimal: str = "."
    unit: str = ""
    strays: tuple[str, ...] = ()
    day_first: bool | None = None
    missing_codes: tuple[float, ...] = ()
    special_codes: tuple[float, ...] = ()
    labels: tuple[tuple[str, str], ...] = ()
    has_strays: bool = False
    utc_offset: int | None = None


@dataclass(frozen=True)
class NumberReader:
    """Reads new cells of a column that was numeric in training.

    span: the column's range in training, if known.
    usual: an absolute value that most of training stayed within.
    decimal: the decimal mark that the user gave for these cells.
    evident_mark: the decimal mark that the rest of their file shows.
    """

    spelling: Spelling
    missing: MissingWords
    span: tuple[float, float] | None = None
    usual: float = np.inf
    decimal: str | None = None
    evident_mark: str | None = None

    def read(
        self, where: Where, codes: Integers, cells: Sequence[str | float], warnings: list[str]
    ) -> Doubles:
        """Return (n_rows,) values, where row i holds `cells[codes[i]]`, or is missing if its code is -1."""
        cells = [str(cell) if isinstance(cell, bool) else cell for cell in cells]
        parts = {index: split_unit(cell) for index, cell in enumerate(cells) if isinstance(cell, str)}
        values = np.array([*(np.nan if index in parts else cell for index, cell in enumerate(cells)), np.nan])
        trained_unit, new_units = unit_key(self.spelling.unit), dict[str, str]()
        numbers_may_be_missing, strays, ambiguous = self.missing.declared or self.spelling.strays, [], {}
        for index, (digits, unit) in parts.items():
            value, word = self._number(digits), str(cells[index])
            if (value is None or unit or numbers_may_be_missing) and self._is_missing(word):
                continue
            if value is None and not unit:
                value = self._word(word_key(word))
            elif value is not None and unit and unit_key(unit) != trained_unit:
                new_units.setdefault(unit_key(unit), unit)
                if trained_unit:
                    value = None
                elif self._means_fraction(unit):
                    value /= 100
            if value is None:
                strays.append(index)
                continue
            values[index] = value
            if self.decimal is None and is_ambiguous(digits):
                ambiguous[index] = digits

        def quote(index: int) -> str:
            return f"{shown(str(cells[index]).replace(POINT, '.').strip())} {where.row(int(np.argmax(codes == index)))}"

        if ambiguous:
            evident = majority_mark(digits for digits, _ in parts.values()) or self.evident_mark
            warnings += self._check_marks(where, ambiguous, evident, quote)
        if trained_unit == "%":
            plain = [index for index in range(len(cells)) if not parts.get(index, ("", ""))[1]]
            warnings += self.fraction_warnings(where, self.without_codes(values[plain]))
        if new_units and not trained_unit:
            with_unit = [index for index, (_, unit) in parts.items() if unit and not np.isnan(values[index])]
            n_rows = int(np.isin(codes, with_unit).sum())
            warnings.append(self._unit_warning(where, list(new_units.values()), n_rows))
        if strays:
            is_stray, n_read = np.isin(codes, strays), int((~np.isnan(values[codes])).sum())
            unit_differs = bool(trained_unit and new_units)
            warnings.append(self._stray_warning(where, is_stray, n_read, quote(strays[0]), unit_differs))
        return self.without_codes(values)[codes]

    def read_blocks(self, where: Where, blocks: list[Any], warnings: list[str]) -> Doubles:
        """Read a file's column, of which a parser has made numbers of each block that was plain."""
        import pandas as pd

        if all(block.dtype.kind in "iuf" for block in blocks):
            values = self.without_codes(np.concatenate(blocks, dtype=np.float64))
            warnings += self.fraction_warnings(where, values)
            return values
        codes, cells = pd.factorize(np.concatenate(blocks, dtype=object))
        return self.read(where, codes, cells.tolist(), warnings)

    @property
    def mark(self) -> str:
        return self.decimal or self.spelling.decimal

    def without_codes(self, values: Doubles) -> Doubles:
        return without_codes(masked(values, self.spelling.missing_codes), self.missing, self.mark)

    def fraction_warnings(self, where: Where, values: Doubles) -> list[str]:
        """A workbook stores 57% as 0.57, and that is what pandas reads."""
        if self.spelling.unit != "%" or self.span is None or not are_fractions(values, np.array(self.span)):
            return []
        return [
            f"{where} was in '%' in training, so its {np.nanmax(values):g} is taken for {np.nanmax(values):g}%; "
            "if it is a fraction, multiply it by 100"
        ]

    def _is_missing(self, word: str) -> bool:
        return self.missing.in_numbers(word) or word_key(word) in self.spelling.strays

    def _mark_of(self, digits: str) -> str:
        """The decimal mark of a number that either could read: training's, unless that puts it far out of range."""
        if self.mark in digits or self.span is None:
            return self.mark
        is_far = abs(to_number(digits, self.mark) or 0) > _FAR * max(map(abs, self.span))
        return OTHER_MARK[self.mark] if is_far else self.mark

    def _number(self, digits: str) -> float | None:
        if POINT in digits:
            return to_number(digits.replace(POINT, "."), ".")
        if self.decimal:
            return to_number(digits, self.decimal)
        if is_ambiguous(digits):
            return to_number(digits, self._mark_of(digits))
        value = to_number(digits, self.mark)
        return to_number(digits, OTHER_MARK[self.mark]) if value is None else value

    def _word(self, key: str) -> float | None:
        """A dash that is not missing is an accountant's zero."""
        if key in DASHES:
            return 0
        is_boolean = key in ("true", "false") if self.span is None else set(self.span) <= {0, 1}
        return BOOLEAN_WORDS.get(key) if is_boolean else None

    def _means_fraction(self, unit: str) -> bool:
        return unit == "%" and self.usual <= _MOST_OF_FRACTIONS

    def _check_marks(
        self, where: Where, ambiguous: dict[int, str], evident: str | None, quote: Callable[[int], str]
    ) -> list[str]:
        """Other cells never change a cell's value, but their `evident` mark can show that it has been misread."""
        for index, digits in ambiguous.items():
            if (mark := self._mark_of(digits)) != (evident or self.mark):
                value, other = to_number(digits, mark), to_number(digits, OTHER_MARK[mark])
                start = f"{where} holds {quote(index)}"
                if not evident:
                    return [f"{start}, read as {value:g} to suit its range; --decimal overrules"]
                raise InputError(
                    f"{start}, which is {value:g} as in training, but {other:g} by the decimal "
                    f"{MARK_NAMES[evident]} of other cells; say which with --decimal point or --decimal comma"
                )
        return []

    def _stray_warning(
        self, where: Where, is_stray: Flags, n_read: int, example: str, unit_differs: bool
    ) -> QuotingWarning:
        """Refuse if the strays outnumber the `n_read` numbers, unless they are words and training had some too."""
        n_strays, was = int(is_stray.sum()), f"in {self.spelling.unit!r}" if unit_differs else "numeric"
        if n_strays > n_read and (unit_differs or not self.spelling.has_strays):
            advice = "convert it" if unit_differs else "--missing WORD reads a word as missing"
            name = f"{where} of X" if where.lines is None else where
            raise InputError(f"{name} was {was} in training, but holds {example}; {advice}")
        start = f"{where} was {was} in training, but has {counted(n_strays, 'other cell')}, read as missing"
        first = where.row(int(is_stray.argmax()))
        return QuotingWarning.of(f"{start}, such as {example}", kept=f"{start}, first {first}")

    def _unit_warning(self, where: Where, units: list[str], n_rows: int) -> QuotingWarning:
        if len(units) > 1:
            raise InputError(f"{where} must hold numbers in one unit, but has {units[0]!r} and {units[1]!r}")
        how = "fractions, which suits its range" if self._means_fraction(units[0]) else "plain numbers"
        start, end = f"{where} had no unit in training, but has", f"it was read as {how}"
        text, without_quote = f"{start} {units[0]!r}; {end}", f"{start} one in a row or two; {end}"
        return QuotingWarning.of(text, kept=text if n_rows >= FEWEST_ROWS_STORED else without_quote)
