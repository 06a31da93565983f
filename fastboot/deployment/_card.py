"""What both forms of scorecard have: a table to save, and a statement of how closely it follows the model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastboot._data import Coding
from fastboot._display import Shown
from fastboot._files import PathLike, atomic_write, path_text
from fastboot._text import printable
from fastboot.tables import csv_bytes

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Card(Shown):
    mean_difference: float
    max_difference: float
    same_decision: float | None
    n_rows: int
    simulated: bool

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def save(self, path: PathLike) -> None:
        """Write the table as UTF-8 CSV.

        A name or category that a spreadsheet would run as a formula gets a leading apostrophe, which is no part of it.
        The file holds single values from the training rows: any knots and limits, and categories that several hold.

        Parameters
        ----------
        path : str or path
            The file to write, exactly as named. If writing fails, an earlier file is left as it was.
        """
        atomic_write(path_text("path", path), csv_bytes(self.to_frame()))

    def _how_close(self, word: str) -> str:
        rows = "simulated rows" if self.simulated else "given rows"
        text = (
            f"On {self.n_rows:,} {rows}, the table's {word} differs from the model's by "
            f"{_two_digits(self.mean_difference)} on average and {_two_digits(self.max_difference)} at most"
        )
        if self.same_decision is None:
            return text + "."
        n_differing = round((1 - self.same_decision) * self.n_rows)
        return text + f", and its decision in {f'{n_differing:,}' if n_differing else 'none'} of them."


def _two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.12g}"


def how_to_read_cells(coding: Coding) -> str:
    """Sentences, each after a space, on the cells that are not what they seem."""
    text = ""
    if any(code.spelling.special_codes for code in coding.given):
        text += " A cell that holds a listed code gets that code's points, and no others for its column."
    if any(code.other_codes for code in coding.given):
        text += " In a column with codes, other customary ones are missing; the file lists them."
    if any(code.has_placeholders for code in coding.given):
        text += " A date that stands for none, such as 9999-12-31, is missing."
    if coding.missing:
        text += f" A cell that reads {' or '.join(map(printable, coding.missing))} is missing."
    return text
