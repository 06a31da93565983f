"""How a column was written in training, and new cells read by that alone, whatever their neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells.numbers import (
    MARK_NAMES,
    OTHER_MARK,
    POINT,
    are_among,
    are_fractions,
    is_ambiguous,
    proven_mark,
    split_unit,
    to_number,
    unit_key,
    without_codes,
)
from fastboot._cells.texts import TRUTHS
from fastboot._cells.words import DASHES, MissingWords, Quoting, Where, shown, word_key
from fastboot._text import counted
from fastboot.exceptions import InputError

# The two readings of 4.500 differ a thousandfold, so one that is this far beyond all training is not meant.
_FAR = 10
_MOST_OF_FRACTIONS = 2
# Text that fewer rows hold may be about a person, and a model is passed around.
FEWEST_ROWS_STORED = 3


@dataclass(frozen=True)
class Spelling:
    """Of a column. `strays` are the words that recur among its numbers, which were read as missing.

    It `has_strays` if it had any, even those too rare to store. Dates that were written with offsets, and are held in
    UTC, have the commonest as their `utc_offset`, in seconds.

    `missing_codes` are numbers that stand for no value, such as -999. `special_codes` stand each for its own reason
    why there is none, such as -7, -8 and -9 in a credit bureau's counts. `labels` are the (code, value label) pairs
    of a category from SPSS, Stata or SAS, with "" as the label of a user-missing code.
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
    """`span` is the column's range in training and `usual` a size that most of it stayed within, if they are known.

    `decimal` is the user's word for these cells, and `proven` the mark that the rest of their file shows.
    """

    spelling: Spelling
    missing: MissingWords
    span: tuple[float, float] | None = None
    usual: float = np.inf
    decimal: str | None = None
    proven: str | None = None

    def read(
        self, where: Where, codes: NDArray[np.integer], cells: Sequence[str | float], warnings: list[str]
    ) -> NDArray[np.float64]:
        """Return (n_rows,) values, where row i holds `cells[codes[i]]`, or nothing if its code is -1."""
        cells = [str(cell) if isinstance(cell, bool) else cell for cell in cells]
        parts = {place: split_unit(cell) for place, cell in enumerate(cells) if isinstance(cell, str)}
        values = np.array([*(np.nan if place in parts else cell for place, cell in enumerate(cells)), np.nan])
        own, units, strays, unsure = unit_key(self.spelling.unit), dict[str, str](), [], []
        for place, (digits, unit) in parts.items():
            value, word = self._number(digits), str(cells[place])
            if value is None or unit or self.missing.declared or self.spelling.strays:
                if self.missing.in_numbers(word) or word_key(word) in self.spelling.strays:
                    continue
                if value is None:
                    value = None if unit else self._word(word_key(word))
                elif unit and unit_key(unit) != own:
                    units.setdefault(unit_key(unit), unit)
                    value = None if own else value / 100 if self._is_fraction(unit) else value
            if value is None:
                strays.append(place)
                continue
            values[place] = value
            if self.decimal is None and is_ambiguous(digits):
                unsure.append(place)

        def cell(place: int) -> str:
            return f"{shown(str(cells[place]).replace(POINT, '.').strip())} {where.row(int(np.argmax(codes == place)))}"

        if unsure:
            proven = proven_mark(digits for digits, _ in parts.values()) or self.proven
            warnings += self._check_marks(where, {place: parts[place][0] for place in unsure}, proven, cell)
        if own == "%":
            plain = [place for place in range(len(cells)) if not parts.get(place, ("", ""))[1]]
            warnings += self.doubts_of_plain(where, self.without_codes(values[plain]))
        if units and not own:
            with_unit = [place for place, (_, unit) in parts.items() if unit and not np.isnan(values[place])]
            n_rows = int(np.isin(codes, with_unit).sum())
            warnings.append(self._unit_warning(where, list(units.values()), n_rows))
        if strays:
            n_strays, unit = int(np.isin(codes, strays).sum()), self.spelling.unit
            was = f"in {unit!r}" if own and units else "numeric"
            are_expected = self.spelling.has_strays and not (own and units)
            if not are_expected and n_strays > np.count_nonzero(~np.isnan(values[codes])):
                way = "convert it" if own and units else "--missing WORD reads a word as missing"
                name = f"{where} of X" if where.lines is None else where
                raise InputError(f"{name} was {was} in training, but holds {cell(strays[0])}; {way}")
            start = (
                f"{where} was {was} in training, but has {counted(n_strays, 'other cell')}, read as missing"
            )
            warnings.append(warning := Quoting(f"{start}, such as {cell(strays[0])}"))
            warning.kept = f"{start}, first {where.row(int(np.argmax(np.isin(codes, strays))))}"
        return self.without_codes(values)[codes]

    def read_blocks(self, where: Where, blocks: list[Any], warnings: list[str]) -> NDArray[np.float64]:
        """Read a file's column, of which a parser has made numbers of each block that was plain."""
        import pandas as pd

        if all(block.dtype.kind in "iuf" for block in blocks):
            values = self.without_codes(np.concatenate(blocks, dtype=np.float64))
            warnings += self.doubts_of_plain(where, values)
            return values
        codes, cells = pd.factorize(np.concatenate(blocks, dtype=object))
        return self.read(where, codes, cells.tolist(), warnings)

    @property
    def mark(self) -> str:
        return self.decimal or self.spelling.decimal

    def without_codes(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if codes := self.spelling.missing_codes:
            values = np.where(are_among(values, codes), np.nan, values)
        return without_codes(values, self.missing, self.mark)

    def doubts_of_plain(self, where: Where, values: NDArray[np.float64]) -> list[str]:
        """A workbook stores 57% as 0.57, and that is what pandas reads."""
        if self.spelling.unit != "%" or self.span is None or not are_fractions(values, np.array(self.span)):
            return []
        return [
            f"{where} was in '%' in training, so its {np.nanmax(values):g} is taken for {np.nanmax(values):g}%; "
            "if it is a fraction, multiply it by 100"
        ]

    def _mark_of(self, digits: str) -> str:
        """Of a number that either mark could read."""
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
        is_truth = key in ("true", "false") if self.span is None else set(self.span) <= {0, 1}
        return TRUTHS.get(key) if is_truth else None

    def _is_fraction(self, unit: str) -> bool:
        return unit == "%" and self.usual <= _MOST_OF_FRACTIONS

    def _check_marks(
        self, where: Where, unsure: dict[int, str], proven: str | None, cell: Callable[[int], str]
    ) -> list[str]:
        """Neighbours never change a cell's value, but they can show that it has been misread."""
        for place, digits in unsure.items():
            if (mark := self._mark_of(digits)) != (proven or self.mark):
                value, other = (to_number(digits, one) for one in (mark, OTHER_MARK[mark]))
                if not proven:
                    return [
                        f"{where} holds {cell(place)}, read as {value:g} to suit its range; --decimal overrules"
                    ]
                raise InputError(
                    f"{where} holds {cell(place)}, which is {value:g} as in training, but {other:g} by the decimal "
                    f"{MARK_NAMES[proven]} of other cells; say which with --decimal point or --decimal comma"
                )
        return []

    def _unit_warning(self, where: Where, units: list[str], n_rows: int) -> Quoting:
        if len(units) > 1:
            raise InputError(f"{where} must hold numbers in one unit, but has {units[0]!r} and {units[1]!r}")
        how = "fractions, which suits its range" if self._is_fraction(units[0]) else "plain numbers"
        start, end = f"{where} had no unit in training, but has", f"it was read as {how}"
        warning = Quoting(text := f"{start} {units[0]!r}; {end}")
        warning.kept = text if n_rows >= FEWEST_ROWS_STORED else f"{start} one in a row or two; {end}"
        return warning
