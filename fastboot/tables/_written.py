"""Read cells as they are written, in the rows that `read_inputs` finds."""

from collections.abc import Sequence
from pathlib import Path

from fastboot.tables._columns import read_columns
from fastboot.tables._format import Format
from fastboot.tables._names import Names, column_names
from fastboot.tables._open import open_grid
from fastboot.tables._wanted import as_expected


def read_written(
    path: Path, form: Format, inputs: Sequence[str], flag: str | None, wanted: Sequence[str]
) -> tuple[dict[str, list[str]], int]:
    """Return the `wanted` columns, by the file's own names, and how many columns the file has.

    One that is absent is an error, if a `flag` names it. The sheet and the header are found by the `inputs`.
    """
    with open_grid(path, as_expected(form, inputs), inputs, []) as grid:
        names = Names(column_names(grid), len(grid.aside))
        places = dict.fromkeys(names.find(flag or "", one) for one in wanted if flag or names.matches(one))
        columns = read_columns(grid, form, (), places)[1] if places else {}
    return {names.names[place]: one.cells() for place, one in columns.items()}, len(names.names)  # type: ignore[union-attr]
