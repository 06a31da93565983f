"""A table's columns as screening sees them, whether they came from a frame, an array or a file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._cells import Spelling, Texts
from fastboot._data.frames.columns import level_name
from fastboot._data.frames.times import DATE

NUMBER, TEXT = "number", "text"


@dataclass(frozen=True, eq=False)
class Variable:
    """`values` (n_rows,) are numbers, days, or positions in `levels`, with NaN for missing.

    kind: NUMBER, TEXT, DATE or DURATION.
    cells: the column as a model is to read it, or None if that is just `values` and `levels`.
    is_parsed_date: whether it holds dates or times of day that were recognised in text or numbers, and not stored as
        such. They are used only if the target depends on them. Its `kind` is TEXT if they could not be read.
    was_text: whether a frame held these numbers as text.
    """

    name: str
    kind: str
    values: Doubles
    levels: list[str] = field(default_factory=list)
    spelling: Spelling = Spelling()  # noqa: RUF009
    cells: Any = None
    is_parsed_date: bool = False
    was_text: bool = False

    @classmethod
    def of_texts(cls, name: str, texts: Texts, **others: Any) -> Variable:
        return cls(name, TEXT, np.where(texts.filled, texts.codes, np.nan), texts.words, **others)

    @property
    def texts(self) -> Texts:
        return Texts(np.nan_to_num(self.values, nan=-1).astype(np.int32), self.levels)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The least and the greatest value; NaN if it has none."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @cached_property
    def varies(self) -> bool:
        """Whether it tells rows apart, as even one value and blanks do."""
        low, high = self.span
        return low < high or (low == high and bool(np.isnan(self.values).any()))

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers, as an identifier may."""
        if self.kind != NUMBER or self.span[0] % 1 or self.span[1] % 1:
            return False
        return not (self.values > np.floor(self.values)).any()

    @property
    def is_unreadable_date(self) -> bool:
        return self.is_parsed_date and self.kind == TEXT

    @property
    def is_date(self) -> bool:
        return self.kind == DATE

    def as_levels(self) -> Variable:
        """Take each distinct number as a level."""
        filled = ~np.isnan(self.values)
        distinct = np.unique(self.values[filled])
        codes, levels = np.where(filled, distinct.searchsorted(self.values), -1), [*map(level_name, distinct)]
        return Variable.of_texts(self.name, Texts(codes, levels).renamed(levels))

    def with_codes(self, missing: tuple[float, ...] = (), special: tuple[float, ...] = ()) -> Variable:
        """Screening sees both kinds as missing. A model gets the `special` ones, and gives each its own effect."""
        missing_codes = tuple(sorted({*self.spelling.missing_codes, *missing}))
        spelling = replace(self.spelling, missing_codes=missing_codes, special_codes=special)
        cells = np.where(np.isin(self.values, missing), np.nan, self.values)
        values = np.where(np.isin(cells, special), np.nan, cells)
        return replace(self, values=values, cells=cells, spelling=spelling)
