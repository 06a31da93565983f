"""Write CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import os
import re
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # with their full-width forms
_HARMLESS = re.compile(r"[+-]|[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def safe_cell(cell: Any) -> Any:
    """Return `cell` so that a spreadsheet reads text as text."""
    if not isinstance(cell, str):
        return cell
    if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        cell = "'" + cell
    # A bare return is not quoted, and would end the row.
    return cell.replace("\r\n", "\n").replace("\r", "\n")


def write_csv(frame: pd.DataFrame, file: str | os.PathLike[str] | IO[str]) -> None:
    """Write `frame`, without its index, as UTF-8 CSV to a path or an open text file.

    A label or column name that a spreadsheet would run as a formula, such as `=A1` or `@risk`, gets
    a leading apostrophe and stays text. Numbers, negative ones included, are written as they are.
    """
    safe = frame.set_axis([safe_cell(name) for name in frame.columns], axis="columns")
    for place, (_, cells) in enumerate(frame.items()):
        if cells.dtype.kind not in "biufmM":
            safe.isetitem(place, cells.astype(object).map(safe_cell).to_numpy())
    safe.to_csv(file, index=False, lineterminator="\n")
