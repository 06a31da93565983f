"""Match a model's columns with those of a file of new rows: by name, or by position if either has no names."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from fastboot._cells import name_key, spells_number
from fastboot._checks import listing
from fastboot._faults import warn
from fastboot._text import counted
from fastboot.exceptions import DataWarning, InputError
from fastboot.tables._names import Names, column_names, position_of
from fastboot.tables._options import Format
from fastboot.tables._readers.grid import Grid
from fastboot.tables._readers.opening import open_grid
from fastboot.tables._readers.source import Source


def match_by_name(
    grid: Grid, wanted: list[str], others: set[str | None], advice: Mapping[str, str]
) -> list[int]:
    """Return the position of each column that is `wanted`. `others` are those that are no inputs of the model.

    `advice` says what to do without some of them.
    """
    names = Names(column_names(grid))
    found = [names.matches(name) for name in wanted]
    if absent := [name for name, positions in zip(wanted, found, strict=True) if not positions]:
        needed = "" if others.issuperset(absent) else " that the model needs"
        raise InputError(
            f"the file lacks {counted(len(absent), 'column')}{needed}: "
            f"{listing(absent, most=30)}; its columns are {listing(names.names)}"
            + "".join(f"; {advice[name]}" for name in absent if advice.get(name))
        )
    repeats = set(names.names) - {names.names[positions[0]] for positions in found}
    owners: dict[int, str] = {}
    for name, positions in zip(wanted, found, strict=True):
        if len(positions) > 1 or f"{names.names[positions[0]]} (2)" in repeats:
            raise InputError(f"the file has more than one column {name!r}; remove or rename one")
        if owners.setdefault(positions[0], name) != name:
            both = f"{owners[positions[0]]!r} and {name!r}"
            raise InputError(f"the model needs both {both}, but the file has only one")
    return list(owners)


def _without_target(positions: list[int], width: int, target: str | None, warnings: list[str]) -> list[int]:
    """Return where the inputs lie once the target column is gone."""
    gaps = [known[0]] if (known := position_of(target or "")) else sorted(set(range(width)) - set(positions))
    first, last = ([position - (position > gap) for position in positions] for gap in (gaps[0], gaps[-1]))
    if first != last:
        if gaps[-1] != width - 1:
            raise InputError(f"the file has no header, and one of its {width} columns is gone; put it back")
        warnings.append(
            f"the file has {width - 1} of {width} columns; the last was taken to be the one that is gone"
        )
    return last


def match_by_position(
    grid: Grid, wanted: list[str], target: str | None, left_out: Sequence[int], warnings: list[str]
) -> list[int]:
    """For a model whose file had no header. This one may also have columns at the positions that were `left_out`."""
    in_training = list(filter(None, map(position_of, wanted)))
    positions, trained_width = [position for position, _ in in_training], in_training[0][1]
    for width in (grid.width, grid.n_filled):
        if width == trained_width:
            return positions
        if target in wanted:
            continue  # Which column is gone cannot be told, and an input must never be taken for the target.
        if width == len(positions):
            return [sorted(positions).index(position) for position in positions]
        if width == trained_width - 1:
            return _without_target(positions, trained_width, target, warnings)
        if width == len(positions) + len(left_out):
            kept = [position for position in range(width) if position not in left_out]
            return [kept[sorted(positions).index(position)] for position in positions]
    raise InputError(
        f"the file has {counted(grid.n_filled, 'column')}, but the model was trained on a file with "
        f"no header and {trained_width} columns; give the same columns, "
        f"{'the target among them' if target in wanted else 'with or without the target'}"
    )


def match_in_order(grid: Grid, wanted: list[str], form: Format, left_out: Sequence[int]) -> list[int]:
    """For a file with no header, when the model's columns have names."""
    for unused in ((), left_out) if form.header is False else ():
        if (width := len(wanted) + len(unused)) in (grid.width, grid.n_filled):
            return [position for position in range(width) if position not in unused]
    raise InputError(
        f"the file has no header to match with the model's columns, {listing(wanted)}; add one, "
        f"or give --no-header if the file holds just those {len(wanted)} in that order"
    )


def file_columns(path: Source, form: Format) -> tuple[list[str], bool]:
    """Their names, and whether a header gave them."""
    with open_grid(path, replace(form, every_row=False), (), []) as grid:
        return column_names(grid)[: grid.width - len(grid.metadata)], grid.header is not None


def has_numbers_for_header(path: Source, form: Format, numbers: list[str]) -> bool | None:
    """pandas writes an array under the header 0, 1, 2 and so on, which could be a row too. None if it is not there."""
    first: list[str] = []
    with suppress(ValueError):  # such as for a file of one row, which then has no header
        first = file_columns(path, replace(form, header=True))[0]
    if sorted(found := [name for name in first if name in numbers]) != sorted(numbers):
        return None
    if not all(spells_number(name) for name in first) and len(numbers) > 1:
        return True
    is_header = found == numbers and len(numbers) > 2
    taken, flag = ("the columns' names", "--no-header") if is_header else ("a row of data", "--header")
    line = f"the first line, {listing(first, most=4)}"
    warn(f"{line}, was taken for {taken}; if it is not, give {flag}", DataWarning)
    return is_header


def array_columns(
    numbers: list[str], names: list[str], others: Collection[str], left_out: Sequence[int]
) -> list[str]:
    """Which of the file's `names` hold the columns of a model that was fitted to an array, and has only `numbers`."""
    inputs = [name for name in names if name_key(name) not in map(name_key, others)]
    if set(numbers) <= set(inputs):
        return numbers
    if len(inputs) == len(numbers) + len(left_out):
        return [name for position, name in enumerate(inputs) if position not in left_out]
    if len(inputs) != len(numbers):
        besides = f" besides {listing(others)}" if others else ""
        raise InputError(
            f"the model was fitted to an array, so its columns have no names; the file must hold just "
            f"those {len(numbers) + len(left_out)}, in their order, but it has {len(inputs)}{besides}"
        )
    return inputs
