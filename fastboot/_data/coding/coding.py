"""`Coding`: from a user's columns to a model's inputs, in two steps.

`encode` gives values: one number for each cell, such as a level's position. `expand` gives standard inputs: dummies
for the levels, and indicators of missing cells. Means and scales come later, from each resample's own rows, so that
they do not leak.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_INPUTS, MAX_VALUE, Doubles, Indices, check_values
from fastboot._cells import (
    FileSpellings,
    MissingWords,
    NumberReader,
    Spelling,
    Texts,
    Where,
    WordIndex,
    missing_codes,
    name_key,
    unit_key,
)
from fastboot._checks import listing
from fastboot._data.coding.column_code import SPECIAL_CODE, ColumnCode, learn_codes
from fastboot._data.coding.cycles import places_in_cycle
from fastboot._data.coding.levels import respelt, unknown_levels
from fastboot._data.frames.columns import Columns, TableLike, by_position
from fastboot._data.frames.times import Times
from fastboot._data.memory import require_memory
from fastboot._data.warning import warn_of_data
from fastboot.exceptions import InputError

if TYPE_CHECKING:
    from fastboot._data.training_record.summary import ColumnSummary


def _is_plain_matrix(columns: Columns) -> bool:
    """Whether X is numbers with nothing missing or too large, and so needs no coding."""
    source = columns.source
    if columns.is_frame or source.dtype.kind not in "biuf":
        return False
    return float(source.min()) >= -MAX_VALUE and float(source.max()) <= MAX_VALUE


def _is_table_of_counts(columns: Columns) -> bool:
    """Whether one category has each level in at most two rows, and no other column has more than two values."""
    n_categories = 0
    for column in map(columns.read, range(columns.n_columns)):
        cells = column.days if isinstance(column, Times) else column
        cells = cells.codes.astype(np.float64) if isinstance(cells, Texts) else cells
        if len(counts := np.unique(cells, return_counts=True)[1]) > 2:
            n_categories += 1
            if n_categories > 1 or not isinstance(column, Texts) or counts.max() > 2:
                return False
    return n_categories == 1


@dataclass(frozen=True)
class Coding:
    """The codes of all columns: first the user's own, and then those derived from them.

    by_name: whether a frame's columns are matched by name, in any order.
    left_out: the positions, in the X of training, of the columns that screening left out, or that were named as the
        groups, weights, time or exposure. An array of new rows may have them all, or none.
    weight_column, group_column, exposure_column: the names of those columns, if they were given by name.
    y_name: that of a series of classes, which may tell the favourable one. It need not be any file's column.

    The rest describe the file that the table came from, if any.

    target: the name of that column. `target_spelling` is how it was written.
    event_column, start_column: where the target is a time, the names of the other columns of its `Surv`.
    event_spelling, exposure_spelling: how those columns were written.
    missing, not_missing: the user's spellings of a missing cell, such as "-999", and the usual ones that were values.
    spellings: False for a model of format 1, which stored none, so that they are inferred from each new file.
    """

    columns: tuple[ColumnCode, ...]
    by_name: bool
    target: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    spellings: bool = True
    target_spelling: Spelling = Spelling()  # noqa: RUF009
    weight_column: str | None = None
    left_out: tuple[int, ...] = ()
    group_column: str | None = None
    exposure_column: str | None = None
    event_column: str | None = None
    start_column: str | None = None
    event_spelling: Spelling = Spelling()  # noqa: RUF009
    exposure_spelling: Spelling = Spelling()  # noqa: RUF009
    y_name: str | None = None

    @classmethod
    def learn(cls, X: TableLike, bound: Collection[str] = (), weighted: bool = False) -> Coding:
        """A date that is `bound` to a monotone effect gets no cycles, which would make it rise and fall.

        If the rows are `weighted`, they may be a table of counts, in which a level's two rows stand for many.
        """
        columns = Columns(X)
        if _is_plain_matrix(columns):
            return cls(tuple(ColumnCode(name, None, False) for name in columns.names), by_name=False)
        written, is_count_table = FileSpellings.of(columns.source), weighted and _is_table_of_counts(columns)
        codes: list[ColumnCode] = []
        for position, name in enumerate(columns.names):
            is_bound = name in bound
            codes += learn_codes(columns, position, written, is_bound=is_bound, is_count_table=is_count_table)
        coding = cls(tuple(sorted(codes, key=lambda code: code.source is not None)), columns.is_frame)
        if coding.n_inputs > MAX_INPUTS:
            raise InputError(
                f"X's columns and levels make {coding.n_inputs:,} inputs; the limit is {MAX_INPUTS:,}"
            )
        return coding if written == FileSpellings() else coding._with_missing_words(written, columns)

    def select(self, indices: Sequence[int]) -> Coding:
        return replace(self, columns=tuple(self.columns[index] for index in indices))

    def _with_missing_words(self, written: FileSpellings, columns: Columns) -> Coding:
        """A frame may have changed since it was read, and a word that it now holds cannot mean missing."""
        missing = written.missing
        for column in map(columns.read, range(columns.n_columns) if missing else ()):
            missing = tuple(word for word in missing if not _holds(column, word))
        return replace(self, missing=missing, not_missing=written.not_missing)

    @cached_property
    def given(self) -> tuple[ColumnCode, ...]:
        """The codes of the user's own columns, which are the first of `columns`."""
        return tuple(code for code in self.columns if code.source is None)

    @cached_property
    def names(self) -> list[str]:
        return [code.name for code in self.given]

    @cached_property
    def sources(self) -> Indices:
        """For each of `columns`, the position in `names` of the column that it is, or is derived from."""
        position = {name: i for i, name in enumerate(self.names)}
        sources = (code.name if code.source is None else code.source for code in self.columns)
        return np.array([position[name] for name in sources])

    @cached_property
    def missing_words(self) -> MissingWords:
        return MissingWords(self.missing, self.not_missing)

    def number_reader(self, index: int, summaries: Sequence[ColumnSummary]) -> NumberReader:
        """For the numeric column at `index`. The `summaries` of training, if any, settle what a cell leaves open."""
        reader = NumberReader(self.columns[index].spelling, self.missing_words)
        if not summaries or (span := summaries[index].span) is None:
            return reader
        return replace(reader, span=span, usual=max(map(abs, summaries[index].edges or span)))

    @property
    def input_names(self) -> list[str]:
        return [name for code in self.columns for name in code.input_names]

    @cached_property
    def n_inputs(self) -> int:
        return sum(code.n_inputs for code in self.columns)

    @cached_property
    def is_plain(self) -> bool:
        """Whether each column is one standard input."""
        return all(code.levels is None and not code.marks_missing for code in self.columns)

    @cached_property
    def takes_numbers_as_they_are(self) -> bool:
        """Whether no column holds times, percentages or missing-value codes, or is derived from another."""
        return not self.missing and not any(
            code.time or code.source is not None or code.spelling.unit == "%" or code.spelling.missing_codes
            for code in self.columns
        )

    def numeric(self, what: str, name: Any, *, times: bool = False) -> int:
        """The position of the column of numbers, or perhaps of `times`, that the argument `what` names."""
        names = self.names
        if str(name) not in names:
            raise InputError(f"{what} names {name!r}, which is not a column of X: {listing(names)}")
        code = self.columns[position := names.index(str(name))]
        if code.levels is not None or (code.time and not times):
            held = f"{code.time}s" if code.time else "categories"
            raise InputError(f"{what} needs a column of numbers, but {code.name!r} holds {held}")
        return position

    def encode(self, X: TableLike, summaries: Sequence[ColumnSummary] = ()) -> Doubles:
        """Return (n_rows, n_columns) float64 in C order, with NaN for missing and a number for each level."""
        values, warnings = self.encode_quietly(X, summaries)
        warn_of_data(warnings)
        return values

    def encode_quietly(self, X: TableLike, summaries: Sequence[ColumnSummary]) -> tuple[Doubles, list[str]]:
        """As `encode`, but the warnings are returned."""
        columns = Columns(X)
        positions = self._positions(columns)
        if self.is_plain and self.takes_numbers_as_they_are and _is_plain_matrix(columns):
            cells = columns.source if len(positions) == columns.n_columns else columns.source[:, positions]
            return np.require(cells, np.float64, ["C", "A", "E"]), []

        values = _allocate(columns.n_rows, len(self.columns), "columns")
        warnings = self._unit_warnings(written := FileSpellings.of(columns.source))
        for index, (code, position) in enumerate(zip(self.given, positions, strict=True)):
            if code.time:
                in_file = written.spellings.get(columns.names[position], Spelling())
                values[:, index] = code.read_days(columns, position, self.missing_words, in_file)
                continue
            column = code.read(columns, position)
            if isinstance(column, Texts) and code.levels is not None:
                labels = code.spelling.labels
                column = respelt(column, code.levels, labels, self.missing_words, self.spellings)
            elif isinstance(column, Texts):
                reader = self.number_reader(index, summaries)
                column = reader.read(Where(code.name), *column.distinct_cells(), warnings)
                check_values(columns.describe(position), column, allow_missing=True)
            elif self.missing or code.spelling.unit == "%" or code.spelling.missing_codes:
                column = (reader := self.number_reader(index, summaries)).without_codes(column)
                if not written.spellings.get(code.name, Spelling()).unit:
                    warnings += reader.fraction_warnings(Where(code.name), column)
            values[:, index] = coded = code.values(column)
            if isinstance(column, Texts) and code.has_new_levels(coded):
                warnings.append(unknown_levels(code.name, column, code.levels or (), code.pooled))
        return self._derive(values), warnings

    def from_given(self, given: Doubles) -> Doubles:
        """From (n_rows, n_names) values of the user's own columns, special codes among them, to what `encode` gives."""
        return self._derive(np.pad(given, [(0, 0), (0, len(self.columns) - len(self.given))]))

    def as_given(self, values: Doubles) -> Doubles:
        """Undo `from_given`."""
        given = values[:, : len(self.given)].copy()
        for code, source, column in zip(self.columns, self.sources, values.T, strict=True):
            if code.part == SPECIAL_CODE:
                codes, rows = self.columns[source].spelling.special_codes, column > 0
                given[rows, source] = np.take(codes, column[rows].astype(np.intp) - 1)
        return given

    def _derive(self, values: Doubles) -> Doubles:
        """Fill the derived columns in place, and take the special codes out of the user's own."""
        seconds: dict[str, Doubles] = {}
        for index in range(len(self.given), len(self.columns)):
            code, source = self.columns[index], self.columns[self.sources[index]]
            cells = values[:, self.sources[index]]
            if code.is_cycle:
                if source.name not in seconds:
                    seconds[source.name] = source.clock.seconds(cells)
                n_levels = len(code.levels or ())
                values[:, index] = places_in_cycle(str(code.part), n_levels, seconds[source.name])
                continue
            # In float32, as a file may have stored a code in either precision.
            with np.errstate(over="ignore"):
                found = cells.astype(np.float32)[:, None] == np.float32(source.spelling.special_codes)
            is_code = found.any(axis=1)
            values[:, index], cells[is_code] = np.where(is_code, found.argmax(axis=1) + 1, 0), np.nan
        return values

    def _unit_warnings(self, written: FileSpellings) -> list[str]:
        """For a frame that was read without this model, and so has lost its units."""
        warnings = []
        for code in self.columns if written.spellings else ():
            trained_unit, unit = code.spelling.unit, written.spellings.get(code.name, code.spelling).unit
            if trained_unit and unit and unit_key(trained_unit) != unit_key(unit):
                was = f"column {code.name!r} was in {trained_unit!r} in training"
                raise InputError(f"{was}, but is in {unit!r}; convert it")
            if unit == "%" and not trained_unit:
                warnings.append(
                    f"column {code.name!r} is in '%', which the model does not know it to have been; "
                    "read_inputs(file, model) reads a file as the model needs it"
                )
        return warnings

    def expand(self, values: Doubles) -> Doubles:
        """From what `encode` gives to (n_rows, n_inputs) standard inputs."""
        if self.is_plain:
            return values
        inputs, start = _allocate(len(values), self.n_inputs, "inputs"), 0
        for code, column in zip(self.columns, values.T, strict=True):
            code.write(column, inputs[:, start : start + code.n_inputs])
            start += code.n_inputs
        return inputs

    @property
    def owners(self) -> NDArray[np.int32]:
        """(n_inputs,) the column of each standard input."""
        return np.arange(len(self.columns), dtype=np.int32).repeat([code.n_inputs for code in self.columns])

    @property
    def missing_indicators(self) -> Indices:
        """The positions of the standard inputs that indicate a missing cell."""
        lasts = np.cumsum([code.n_inputs for code in self.columns]) - 1
        return lasts[[code.marks_missing for code in self.columns]]

    def arrange(self, X: TableLike) -> Any:
        """Return X uncoded, with the columns of training in their order."""
        columns = Columns(X)
        positions = self._positions(columns)
        if positions == list(range(columns.n_columns)):
            return columns.source
        return by_position(columns.source)[:, positions]

    def find_columns(self, names: Sequence[str]) -> list[int]:
        """Where each of its columns is among `names`: as spelt, or else as in a file, if just one can be meant."""
        position = {name: i for i, name in enumerate(names)}
        if absent := [name for name in self.names if name not in position]:
            spare = sorted(position.keys() - set(self.names))
            lookup, n_alike = WordIndex(spare, [name_key]), Counter(map(name_key, absent))
            for name in absent:
                if len(found := lookup.find(name)) == n_alike[name_key(name)] == 1:
                    position[name] = position[spare[found[0]]]
            if absent := [name for name in absent if name not in position]:
                raise InputError(f"X lacks columns that were used in training: {listing(absent, most=50)}")
        return [position[name] for name in self.names]

    def _positions(self, columns: Columns) -> list[int]:
        if self.by_name and columns.is_frame:
            return self.find_columns(columns.names)
        if columns.n_columns == len(self.names):
            return list(range(columns.n_columns))
        if columns.n_columns != (n_given := len(self.names) + len(self.left_out)):
            raise InputError(f"X has {columns.n_columns} columns, but training had {n_given}")
        return np.delete(np.arange(n_given), self.left_out).tolist()


def _allocate(n_rows: int, width: int, what: str) -> Doubles:
    require_memory(8 * n_rows * width, f"{n_rows:,} rows of {width:,} {what}")
    return np.empty((n_rows, width))


def _holds(column: Doubles | Texts | Times, word: str) -> bool:
    missing = MissingWords([word])
    if isinstance(column, Texts):
        return any(missing.is_declared(column.words[code]) for code in column.used)
    return not isinstance(column, Times) and bool(np.isin(column, missing_codes(missing, ".")).any())
