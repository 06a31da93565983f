"""Read cells as they are written, in the rows that `read_inputs` finds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fastboot.tables._format import Format
from fastboot.tables._grid import Grid
from fastboot.tables._names import Names, column_names, position_of
from fastboot.tables._open import open_grid


@contextmanager
def _opened(path: Path, form: Format, inputs: Sequence[str]) -> Iterator[tuple[Grid, Names]]:
    """`inputs` are the names that `read_inputs` is given, by which the sheet and the header are found."""
    if inputs and all(map(position_of, inputs)) and form.header is None:
        form = replace(form, header=False)
    with open_grid(path, form, inputs, []) as grid:
        yield grid, Names(column_names(grid))


def _cells(grid: Grid, places: Sequence[int]) -> list[list[str]]:
    columns: list[list[str]] = [[] for _ in places]
    for _, block in grid.blocks((), set(places)):
        for cells, place in zip(columns, places, strict=True):
            own = block[place]
            cells += map(str, own.astype(object).where(own.notna(), "").tolist())
    return columns


def read_written(
    path: Path, form: Format, inputs: Sequence[str], flag: str, wanted: Sequence[str]
) -> tuple[dict[str, list[str]], int]:
    """Return the columns that `flag` names, by the file's own names, and how many columns the file has."""
    with _opened(path, form, inputs) as (grid, names):
        places = list(dict.fromkeys(names.find(flag, one) for one in wanted))
        found = [names.names[place] for place in places]
        return dict(zip(found, _cells(grid, places), strict=True)), len(names.names)


def has_values(path: Path, form: Format, inputs: Sequence[str], name: str) -> bool:
    """Whether the file has this column, and some cell of it is not missing."""
    with _opened(path, form, inputs) as (grid, names):
        columns = _cells(grid, places) if (places := names.matches(name)) else []
    return any(cell.strip() and not form.missing.in_text(cell) for cells in columns for cell in set(cells))
