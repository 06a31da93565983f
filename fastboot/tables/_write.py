"""Write CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import io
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


def csv_cell(text: str) -> str:
    """Return `text` as `write_csv` writes it."""
    text = safe_cell(text)
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text or "\n" in text else text


def write_csv(frame: pd.DataFrame, file: str | os.PathLike[str] | IO[str]) -> None:
    """Write a frame as CSV that is safe to open in a spreadsheet.

    A cell or column name that a spreadsheet would run as a formula gets a leading apostrophe, and so stays text. That
    is text that begins with ``=``, ``+``, ``-``, ``@`` or a tab. Numbers, negative ones included, are written as they
    are.

    Parameters
    ----------
    frame : pandas.DataFrame
        The table. Its index is not written.
    file : str, path or open text file
        Where to write. A path is written as UTF-8.

    Examples
    --------
    >>> import sys
    >>> import pandas as pd
    >>> from fastboot.tables import write_csv
    >>> write_csv(pd.DataFrame({"label": ["=A1", "car"], "value": [-1, 2]}), sys.stdout)
    label,value
    '=A1,-1
    car,2
    """
    safe = frame.set_axis([safe_cell(name) for name in frame.columns], axis="columns")
    for position, (_, cells) in enumerate(frame.items()):
        if cells.dtype.kind not in "biufmM":
            safe.isetitem(position, cells.astype(object).map(safe_cell).to_numpy())
    safe.to_csv(file, index=False, lineterminator="\n")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """What `write_csv` would write."""
    write_csv(frame, text := io.StringIO())
    return text.getvalue().encode(errors="replace")
