"""What `read_table` found in screening a file. It travels in `frame.attrs`, so a job sees what the command sees."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastboot._cells import Texts
from fastboot._data.screening.screen import Screening, ScreeningOptions
from fastboot._data.screening.variables import Variable

_KEY = "fastboot.screening"


def _packed(numbers: Any) -> str:
    return base64.b64encode(zlib.compress(np.diff(numbers, prepend=0).astype("<i4").tobytes(), 1)).decode()


def _unpacked(text: str, index: Any) -> Any:
    """The numbers of the frame's rows, which may be some of the file's, or None if its labels are no longer theirs."""
    numbers = np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i4").cumsum()
    fits = index.dtype.kind in "iu" and index.min() >= 0 and index.max() < len(numbers)
    return numbers[index.to_numpy()] if fits else None


@dataclass(frozen=True)
class FileScreening:
    """`keeps_target` is whether `keep` named the target. If the frame `is_file`, messages name flags.

    For a column that was left out but marks `subjects` or the `order` of a series, those hold each row's rank in it and
    never its cell. They are screened again, so a frame whose index has since changed is not grouped by them.
    """

    is_file: bool = False
    keep: list[str] = field(default_factory=list)
    needed: list[str] = field(default_factory=list)
    keeps_target: bool = False
    left_out: dict[str, str] = field(default_factory=dict)
    subjects: dict[str, str] = field(default_factory=dict)
    order: dict[str, str] = field(default_factory=dict)
    target_name: str | None = None

    @classmethod
    def of_screening(
        cls, screening: Screening, options: ScreeningOptions, keeps_target: bool
    ) -> FileScreening:
        keep, needed = list(options.keep), list(options.needed)
        notes = cls(True, keep, needed, keeps_target, screening.left_out, target_name=options.target_name)
        subjects, order = screening.subjects, screening.order
        if subjects and all(variable.name != subjects.column for variable in screening.inputs):
            notes.subjects[subjects.column] = _packed(subjects.groups)
        if order and order.name in screening.left_out:
            notes.order[order.name] = _packed(np.unique(order.values, return_inverse=True)[1])
        return notes

    @classmethod
    def of(cls, X: Any) -> FileScreening:
        return cls(**json.loads(X.attrs[_KEY])) if hasattr(type(X), "attrs") and _KEY in X.attrs else cls()

    def attach(self, frame: Any) -> None:
        """As one string, since pandas copies `attrs` deeply at each step and writes them to Parquet as JSON."""
        frame.attrs[_KEY] = json.dumps(vars(self))

    def hidden(self, X: Any) -> list[Variable]:
        """The columns of `subjects` and `order`, for the rows of X."""
        found = []
        for name, text in (self.subjects | self.order).items():
            if name in X.columns or (numbers := _unpacked(text, X.index)) is None:
                continue
            if name in self.order:
                found.append(Variable.of(name, numbers.astype(np.float64)))
            else:
                distinct, codes = np.unique(numbers, return_inverse=True)
                found.append(Variable.of(name, Texts(codes, list(map(str, distinct)))))
        return found
