"""Column coding: from a user's columns to a network's inputs.

Coding only looks up levels. Means and scales come later, from each resample's own rows, so nothing leaks.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import (
    MissingWords,
    Notes,
    NumberReader,
    Spelling,
    Where,
    WordIndex,
    are_placeholders,
    known_spellings,
    missing_codes,
    name_key,
    placeholders_among,
    unit_key,
)
from fastboot._checks import listing
from fastboot._data.columns import Categories, Columns, TableLike, by_position, level_name
from fastboot._data.cycles import Clock, cycles_shown, place_in_cycle
from fastboot._data.limits import MAX_INPUTS, MAX_VALUE
from fastboot._data.memory import require_memory
from fastboot._data.remarks import said
from fastboot._data.times import DATE, Times
from fastboot._data.vectors import check_values
from fastboot._faults import warn
from fastboot.exceptions import DataWarning

if TYPE_CHECKING:
    from fastboot._data.summary import ColumnSummary

SPECIAL_CODE, NO_CODE = "special code", "none"
_TRUTH = {"false": 0.0, "true": 1.0}
# A column with more levels than the first keeps only its commonest: at most the second, each in so many rows.
POOLED_PAST, MOST_LEVELS, _FEWEST_ROWS = 1_000, 10_000, 10


@dataclass(frozen=True)
class ColumnCode:
    """How one column becomes inputs. `levels` is None for a numeric column.

    A column that had missing cells in training gets a last input that marks them.
    A `boolean` column is numeric, and a file may spell its cells True and False.
    A `pooled` column had too many levels to keep, and takes any other than its `levels` as one more.
    `time` is "date" for days since 1970 or "duration" for days, if that is what a numeric column was made from.
    A date `has_placeholders` if those that stand for none, such as 9999-12-31, are missing. Until format 3 none were.
    `spelling` is how its cells were written, if they came from a file or were screened.
    `source` names the user's column that it is derived from, as a weekday is from a date. Such codes come last.
    `part` says what it is of that column: a cycle, as the column's `clock` tells it, or its special code. Those are
    levels: first one for a cell that holds no code, and then the `special_codes` of the column's spelling.
    """

    name: str
    levels: tuple[str, ...] | None
    marks_missing: bool
    boolean: bool = False
    pooled: bool = False
    time: str | None = None
    spelling: Spelling = Spelling()  # noqa: RUF009
    source: str | None = None
    part: str | None = None
    clock: Clock = Clock()  # noqa: RUF009
    has_placeholders: bool = False

    @property
    def dummies(self) -> tuple[str, ...]:
        """The levels that have an input: of two levels, one says it all."""
        levels = self.levels or ()
        return levels[1:] if len(levels) == 2 and not self.pooled else levels

    @property
    def n_inputs(self) -> int:
        return (1 if self.levels is None else len(self.dummies)) + self.marks_missing

    @property
    def input_names(self) -> list[str]:
        names = [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.dummies]
        return [*names, f"{self.name} is missing"] if self.marks_missing else names

    def values(self, column: NDArray[np.float64] | Categories) -> NDArray[np.float64]:
        """A level becomes its place in `levels`. Any other is one past the last if they are pooled, and else -1."""
        if not isinstance(column, Categories):
            return column
        place = {level: number for number, level in enumerate(self.levels or ())}
        other = len(place) if self.pooled else -1
        return np.array([*(place.get(level, other) for level in column.levels), np.nan])[column.numbers]

    def without_placeholders(self, days: NDArray[np.float64]) -> NDArray[np.float64]:
        """A date's `missing_codes` are whole days."""
        if not self.has_placeholders:
            return days
        is_none = are_placeholders(days) | np.isin(np.floor(days), self.spelling.missing_codes)
        return np.where(is_none, np.nan, days)

    def write(self, values: NDArray[np.float64], inputs: NDArray[np.float64]) -> None:
        """Fill this column's standard `inputs`. NaN stands for the training mean, as does a level never seen."""
        if self.levels is None:
            inputs[:, 0] = values
        else:
            dummies = inputs[:, : len(self.dummies)]
            dummies[...] = values[:, None] == np.arange(
                len(self.levels) - len(self.dummies), len(self.levels)
            )
            dummies[~(values >= 0)] = np.nan
        if self.marks_missing:
            inputs[:, -1] = np.isnan(values)


def _is_plain_matrix(columns: Columns) -> bool:
    """Whether X is numbers with nothing missing or too large, and so needs no coding."""
    source = columns.source
    if columns.is_frame or source.dtype.kind not in "biuf":
        return False
    return float(source.min()) >= -MAX_VALUE and float(source.max()) <= MAX_VALUE


def _learn_column(
    columns: Columns, position: int, spelling: Spelling, is_bound: bool
) -> Iterator[ColumnCode]:
    """The column's own code, and then those derived from it. Only its own marks a missing cell."""
    name, column = columns.names[position], columns.read(position)
    if isinstance(column, Categories):
        yield replace(_learn_levels(columns, position, column), spelling=spelling)
    elif isinstance(column, Times) and column.kind != DATE:
        yield ColumnCode(name, None, bool(np.isnan(column.days).any()), time=column.kind, spelling=spelling)
    elif isinstance(column, Times):
        spelling = replace(spelling, missing_codes=placeholders_among(column.days))
        code = ColumnCode(name, None, False, time=DATE, spelling=spelling, has_placeholders=True)
        days = code.without_placeholders(column.days)
        clock = Clock.of(columns.zone(position), days)
        cycles = [] if is_bound else cycles_shown(clock.seconds(days))
        yield replace(code, marks_missing=bool(np.isnan(days).any()), clock=clock if cycles else Clock())
        yield from (_derived(columns, name, cycle, None) for cycle in cycles)
    else:
        marks_missing = bool(np.isnan(NumberReader(spelling, MissingWords()).without_codes(column)).any())
        yield ColumnCode(name, None, marks_missing, columns.is_boolean(position), spelling=spelling)
        if spelling.special_codes:
            yield _derived(columns, name, SPECIAL_CODE, (NO_CODE, *map(level_name, spelling.special_codes)))


def _derived(columns: Columns, source: str, part: str, levels: tuple[str, ...] | None) -> ColumnCode:
    name = f"{part} of {source}"
    while name in columns.names:
        name += "_"
    return ColumnCode(name, levels, False, source=source, part=part)


def _learn_levels(columns: Columns, position: int, column: Categories) -> ColumnCode:
    name, marks_missing = columns.names[position], bool((column.numbers < 0).any())
    n_rows = Counter[str]()
    for level, count in zip(
        column.levels, np.bincount(column.numbers[column.numbers >= 0]).tolist(), strict=False
    ):
        n_rows[level] += count
    if len(n_rows := +n_rows) <= POOLED_PAST:
        return ColumnCode(name, tuple(sorted(n_rows)), marks_missing)
    common = sorted((-count, level) for level, count in n_rows.items() if count >= _FEWEST_ROWS)[:MOST_LEVELS]
    warn(
        f"{columns.describe(position)} has {len(n_rows):,} different levels, and all but the {len(common):,} "
        "commonest are taken as one; drop it if it is an identifier, or convert it if it holds numbers or dates",
        DataWarning,
    )
    return ColumnCode(name, tuple(sorted(level for _, level in common)), marks_missing, pooled=True)


@dataclass(frozen=True)
class Coding:
    """The codes of all columns. If `by_name`, a data frame's columns are matched by name, in any order.

    For a table that came from a file, `target` names its target column, `missing` are the user's own spellings
    of a missing cell, such as "-999", and `not_missing` the usual ones that were values. A model of format 1 has
    no `spellings`, so each new file must speak for itself. `target_spelling` is how the target's numbers were
    written, and `weight_column` names the column that weighted the rows.

    `left_out` are the positions, in the X of training, of the columns that screening left out. An array of new rows
    may have them or not.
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

    @classmethod
    def learn(cls, X: TableLike, bound: Collection[str] = ()) -> Coding:
        """A date that is `bound` to a monotone effect gets no cycles, which would make it rise and fall."""
        columns = Columns(X)
        if _is_plain_matrix(columns):
            return cls(tuple(ColumnCode(name, None, False) for name in columns.names), by_name=False)
        notes = Notes.of(columns.source)
        codes = [
            code
            for position, name in enumerate(columns.names)
            for code in _learn_column(columns, position, notes.spellings.get(name, Spelling()), name in bound)
        ]
        coding = cls(tuple(sorted(codes, key=lambda code: code.source is not None)), columns.is_frame)
        if coding.n_inputs > MAX_INPUTS:
            raise ValueError(
                f"X's columns and levels make {coding.n_inputs:,} inputs; the limit is {MAX_INPUTS:,}"
            )
        return coding if notes == Notes() else coding._with_notes(notes, columns)

    def _with_notes(self, notes: Notes, columns: Columns) -> Coding:
        """A frame may have changed since it was read, and a word that it now holds cannot mean missing."""
        missing = notes.missing
        for column in map(columns.read, range(columns.n_columns) if missing else ()):
            missing = tuple(word for word in missing if not _holds(column, word))
        return replace(self, missing=missing, not_missing=notes.not_missing)

    @cached_property
    def given(self) -> tuple[ColumnCode, ...]:
        """The codes of the user's own columns, which are the first of `columns`."""
        return tuple(code for code in self.columns if code.source is None)

    @cached_property
    def names(self) -> list[str]:
        return [code.name for code in self.given]

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        """For each of `columns`, the position in `names` of the column that it is, or is derived from."""
        position = {name: i for i, name in enumerate(self.names)}
        return np.array(
            [position[code.name if code.source is None else code.source] for code in self.columns]
        )

    @cached_property
    def missing_words(self) -> MissingWords:
        return MissingWords(self.missing, self.not_missing)

    def number_reader(self, place: int, summaries: Sequence[ColumnSummary]) -> NumberReader:
        """For the numeric column at `place`. The `summaries` of training, if any, settle what a cell leaves open."""
        reader = NumberReader(self.columns[place].spelling, self.missing_words)
        if not summaries or (span := summaries[place].span) is None:
            return reader
        return replace(reader, span=span, usual=max(map(abs, summaries[place].edges or span)))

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
    def reads_numbers(self) -> bool:
        """Whether a number in some column may not mean what it says."""
        return any(
            code.time or code.source is not None or code.spelling.unit == "%" or code.spelling.missing_codes
            for code in self.columns
        )

    def numeric(self, what: str, name: Any, *, times: bool = False) -> int:
        """The position of the column of numbers, or perhaps of `times`, that the argument `what` names."""
        names = self.names
        if str(name) not in names:
            raise ValueError(f"{what} names {name!r}, which is not a column of X: {listing(names)}")
        code = self.columns[position := names.index(str(name))]
        if code.levels is not None or (code.time and not times):
            held = f"{code.time}s" if code.time else "categories"
            raise ValueError(f"{what} needs a column of numbers, but {code.name!r} holds {held}")
        return position

    def encode(self, X: TableLike, summaries: Sequence[ColumnSummary] = ()) -> NDArray[np.float64]:
        """Return (n_rows, n_columns) float64 in C order, with NaN for missing and a number for each level."""
        columns = Columns(X)
        positions = self._positions(columns)
        if self.is_plain and not self.missing and not self.reads_numbers and _is_plain_matrix(columns):
            cells = columns.source if len(positions) == columns.n_columns else columns.source[:, positions]
            return np.require(cells, np.float64, ["C", "A", "E"])

        values = _room(columns.n_rows, len(self.columns), "columns")
        warnings = self._unit_warnings(notes := Notes.of(columns.source))
        for place, (code, position) in enumerate(zip(self.given, positions, strict=True)):
            if code.time:
                days = columns.read_days(position, code.time, self.missing_words, code.spelling)
                values[:, place] = code.without_placeholders(days)
                continue
            column = columns.read(position, categorical=code.levels is not None)
            if isinstance(column, Times):
                if not np.isnan(column.days).all():
                    was = "numeric" if code.levels is None else "categorical"
                    raise ValueError(
                        f"{columns.describe(position)} was {was} in training, but holds {column.kind}s"
                    )
                column = column.days
            if isinstance(column, Categories) and code.levels is not None:
                column = self._respelt(column, code, warnings)
            elif isinstance(column, Categories):
                reader = self.number_reader(place, summaries)
                column = reader.read(Where(code.name), *column.cells(), warnings)
                check_values(columns.describe(position), column, allow_missing=True)
            elif self.missing or code.spelling.unit == "%" or code.spelling.missing_codes:
                column = (reader := self.number_reader(place, summaries)).without_codes(column)
                if not notes.spellings.get(code.name, Spelling()).unit:
                    warnings += reader.doubts_of_plain(Where(code.name), column)
            values[:, place] = code.values(column)
        said(warnings)
        return self._derive(values)

    def from_given(self, given: NDArray[np.float64]) -> NDArray[np.float64]:
        """From (n_rows, n_names) values of the user's own columns, special codes among them, to what `encode` gives."""
        return self._derive(np.pad(given, [(0, 0), (0, len(self.columns) - len(self.given))]))

    def as_given(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Undo `from_given`."""
        given = values[:, : len(self.given)].copy()
        for code, source, column in zip(self.columns, self.sources, values.T, strict=True):
            if code.part == SPECIAL_CODE:
                codes, rows = self.columns[source].spelling.special_codes, column > 0
                given[rows, source] = np.take(codes, column[rows].astype(np.intp) - 1)
        return given

    def _derive(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Fill the derived columns in place, and take the special codes out of the user's own."""
        for place in range(len(self.given), len(self.columns)):
            part, source = self.columns[place].part or "", self.columns[self.sources[place]]
            cells = values[:, self.sources[place]]
            if part != SPECIAL_CODE:
                values[:, place] = place_in_cycle(part, source.clock.seconds(cells))
                continue
            # In float32, as a file may have stored a code in either precision.
            with np.errstate(over="ignore"):
                found = cells.astype(np.float32)[:, None] == np.float32(source.spelling.special_codes)
            is_code = found.any(axis=1)
            values[:, place], cells[is_code] = np.where(is_code, found.argmax(axis=1) + 1, 0), np.nan
        return values

    def _unit_warnings(self, notes: Notes) -> list[str]:
        """For a frame that was read without this model, and so has lost its units."""
        warnings = []
        for code in self.columns if notes.spellings else ():
            own, unit = code.spelling.unit, notes.spellings.get(code.name, code.spelling).unit
            if own and unit and unit_key(own) != unit_key(unit):
                raise ValueError(
                    f"column {code.name!r} was in {own!r} in training, but is in {unit!r}; convert it"
                )
            if unit == "%" and not own:
                warnings.append(
                    f"column {code.name!r} is in '%', which the model does not know it to have been; "
                    "read_inputs(file, model) reads a file as the model needs it"
                )
        return warnings

    def _respelt(self, column: Categories, code: ColumnCode, warnings: list[str]) -> Categories:
        """Give each level its spelling of training, and warn of those that have none."""
        known, used = code.levels or (), column.used
        exact, levels = set(known), list(column.levels)
        if not self.missing and exact.issuperset(levels[number] for number in used):
            return column
        words = [levels[number] for number in used]
        if parsed := column.parsed - exact:
            by_value = _by_value(known)
            words = [by_value.get(_value_of(word), word) if word in parsed else word for word in words]
        spelt = known_spellings(words, known, self.missing_words, truths=self.spellings)
        numbers = np.full(len(levels) + 1, -1)
        for number, level in zip(used, spelt, strict=True):
            if level is not None:
                numbers[number], levels[number] = number, level
        if not code.pooled and (unseen := [one for one in spelt if one is not None and one not in exact]):
            warnings.append(
                f"column {code.name!r} has levels that training never saw, taken as its average: "
                f"{listing(dict.fromkeys(unseen), most=5)}"
            )
        return replace(column, numbers=numbers[column.numbers], levels=levels)

    def expand(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """From what `encode` gives to (n_rows, n_inputs) standard inputs."""
        if self.is_plain:
            return values
        inputs, start = _room(len(values), self.n_inputs, "inputs"), 0
        for code, column in zip(self.columns, values.T, strict=True):
            code.write(column, inputs[:, start : start + code.n_inputs])
            start += code.n_inputs
        return inputs

    @property
    def owners(self) -> NDArray[np.int32]:
        """(n_inputs,) the column of each standard input."""
        return np.arange(len(self.columns), dtype=np.int32).repeat([code.n_inputs for code in self.columns])

    @property
    def marks(self) -> NDArray[np.intp]:
        """The standard inputs that mark a missing cell."""
        lasts = np.cumsum([code.n_inputs for code in self.columns]) - 1
        return lasts[[code.marks_missing for code in self.columns]]

    def arrange(self, X: TableLike) -> Any:
        """Return X uncoded, with the columns of training in their order."""
        columns = Columns(X)
        positions = self._positions(columns)
        if positions == list(range(columns.n_columns)):
            return columns.source
        frame = columns.source
        return by_position(frame)[:, positions]

    def find_columns(self, names: Sequence[str]) -> list[int]:
        """Where each of its columns is among `names`: as spelt, or else as in a file, if just one can be meant."""
        position = {name: i for i, name in enumerate(names)}
        if absent := [name for name in self.names if name not in position]:
            spare = sorted(position.keys() - set(self.names))
            lookup, n_alike = WordIndex(spare, [name_key]), Counter(map(name_key, absent))
            for name in absent:
                if len(found := lookup.places(name)) == n_alike[name_key(name)] == 1:
                    position[name] = position[spare[found[0]]]
            if absent := [name for name in absent if name not in position]:
                raise ValueError(f"X lacks columns that were used in training: {listing(absent, most=50)}")
        return [position[name] for name in self.names]

    def _positions(self, columns: Columns) -> list[int]:
        if self.by_name and columns.is_frame:
            return self.find_columns(columns.names)
        if columns.n_columns == len(self.names):
            return list(range(columns.n_columns))
        if columns.n_columns != (n_given := len(self.names) + len(self.left_out)):
            raise ValueError(f"X has {columns.n_columns} columns, but training had {n_given}")
        return np.delete(np.arange(n_given), self.left_out).tolist()


def _room(n_rows: int, width: int, what: str) -> NDArray[np.float64]:
    require_memory(8 * n_rows * width, f"{n_rows:,} rows of {width:,} {what}")
    return np.empty((n_rows, width))


def _value_of(word: str) -> float | None:
    with suppress(ValueError):
        return float(word)
    return _TRUTH.get(word.casefold())


def _by_value(levels: Sequence[str]) -> dict[float | None, str]:
    """Finds the level "1.10" for the 1.1 that a parser made of it, unless another level has that value too."""
    values = list(map(_value_of, levels))
    counts = Counter(values)
    return {
        value: level
        for value, level in zip(values, levels, strict=True)
        if value is not None and counts[value] == 1
    }


def _holds(column: NDArray[np.float64] | Categories | Times, word: str) -> bool:
    missing = MissingWords([word])
    if isinstance(column, Categories):
        return any(missing.is_declared(column.levels[number]) for number in column.used)
    return not isinstance(column, Times) and bool(np.isin(column, missing_codes(missing, ".")).any())
