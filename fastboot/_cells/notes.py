"""What a frame remembers of the file that it was read from, so that a model made from it can remember too."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from fastboot._cells.spelling import Spelling

_KEY = "fastboot"


@dataclass(frozen=True)
class Notes:
    """`spellings` by column, and the user's `missing` and `not_missing` words."""

    spellings: dict[str, Spelling] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()

    def attach(self, frame: Any) -> None:
        """As one string, since pandas copies `attrs` deeply at each step and writes them to Parquet as JSON."""
        plain = Spelling()
        spellings = {name: vars(one) for name, one in self.spellings.items() if one != plain}
        if spellings or self.missing or self.not_missing:
            frame.attrs[_KEY] = json.dumps([spellings, self.missing, self.not_missing])

    @classmethod
    def of(cls, X: Any) -> Notes:
        if not hasattr(type(X), "attrs") or _KEY not in X.attrs:
            return cls()
        spellings, missing, not_missing = json.loads(X.attrs[_KEY])
        own = {name: _spelling(fields) for name, fields in spellings.items()}
        return cls(own, tuple(missing), tuple(not_missing))


def _with_tuples(value: Any) -> Any:
    """JSON has lists in their place."""
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _spelling(fields: dict[str, Any]) -> Spelling:
    return Spelling(**{name: _with_tuples(value) for name, value in fields.items()})
