"""How a frame's columns were written in its file. This travels in `frame.attrs` to any model that is made from it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from fastboot._cells.spelling import Spelling

_KEY = "fastboot"


@dataclass(frozen=True)
class FileSpellings:
    """`spellings` by column, and the user's `missing` and `not_missing` words."""

    spellings: dict[str, Spelling] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()

    def attach(self, frame: Any) -> None:
        """As one string, since pandas copies `attrs` deeply at each step and writes them to Parquet as JSON."""
        plain = Spelling()
        spellings = {name: vars(spelling) for name, spelling in self.spellings.items() if spelling != plain}
        if spellings or self.missing or self.not_missing:
            frame.attrs[_KEY] = json.dumps([spellings, self.missing, self.not_missing])

    @classmethod
    def of(cls, X: Any) -> FileSpellings:
        if not hasattr(type(X), "attrs") or _KEY not in X.attrs:
            return cls()
        return _parsed(X.attrs[_KEY])


@lru_cache(8)  # a frame that is scored row by row would parse them for each
def _parsed(text: str) -> FileSpellings:
    spellings, missing, not_missing = json.loads(text)
    spellings = {name: _spelling(fields) for name, fields in spellings.items()}
    return FileSpellings(spellings, tuple(missing), tuple(not_missing))


def _with_tuples(value: Any) -> Any:
    """JSON turned the tuples into lists."""
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _spelling(fields: dict[str, Any]) -> Spelling:
    return Spelling(**{name: _with_tuples(value) for name, value in fields.items()})
