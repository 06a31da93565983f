"""What a frame remembers of the screening of its file, so that a job sees in it what the command sees in the file."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastboot._cells import Texts
from fastboot._data.screening.screen import Request, Screening
from fastboot._data.screening.variables import NUMBER, Variable

_KEY = "fastboot.screening"


def _packed(numbers: Any) -> str:
    return base64.b64encode(zlib.compress(np.diff(numbers, prepend=0).astype("<i4").tobytes(), 1)).decode()


def _unpacked(text: str, index: Any) -> Any:
    """The numbers of the frame's rows, which may be some of the file's, or None if its labels are no longer theirs."""
    numbers = np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i4").cumsum()
    fits = index.dtype.kind in "iu" and index.min() >= 0 and index.max() < len(numbers)
    return numbers[index.to_numpy()] if fits else None


@dataclass(frozen=True)
class ReaderNotes:
    """`keeps_target` is whether `keep` named the target. A frame that `is_file` has messages name flags.

    `subjects` and `order` hold, for a column that was left out, each row's rank in it and never its cell. They are
    screened again, so a frame whose rows have since got other labels is not grouped by them.
    """

    is_file: bool = False
    keep: list[str] = field(default_factory=list)
    needed: list[str] = field(default_factory=list)
    keeps_target: bool = False
    left_out: dict[str, str] = field(default_factory=dict)
    subjects: dict[str, str] = field(default_factory=dict)
    order: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_screening(cls, screening: Screening, request: Request, keeps_target: bool) -> ReaderNotes:
        subjects, order, left_out = screening.subjects, screening.order, screening.left_out
        inputs = {variable.name for variable in screening.inputs}
        return cls(
            True,
            list(request.keep),
            list(request.needed),
            keeps_target,
            left_out,
            {subjects.column: _packed(subjects.groups)} if subjects and subjects.column not in inputs else {},
            {order.column: _packed(np.unique(order.times, return_inverse=True)[1])}
            if order and order.column in left_out
            else {},
        )

    @classmethod
    def of(cls, X: Any) -> ReaderNotes:
        return cls(**json.loads(X.attrs[_KEY])) if hasattr(type(X), "attrs") and _KEY in X.attrs else cls()

    def attach(self, frame: Any) -> None:
        """As one string, since pandas copies `attrs` deeply at each step and writes them to Parquet as JSON."""
        frame.attrs[_KEY] = json.dumps(vars(self))

    def hidden(self, X: Any) -> list[Variable]:
        found = []
        for name, text in (self.subjects | self.order).items():
            if name in X.columns or (numbers := _unpacked(text, X.index)) is None:
                continue
            if name in self.order:
                found.append(Variable(name, NUMBER, numbers.astype(np.float64)))
            else:
                distinct, codes = np.unique(numbers, return_inverse=True)
                found.append(Variable.of_texts(name, Texts(codes, list(map(str, distinct)))))
        return found
