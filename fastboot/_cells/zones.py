"""The offsets from UTC that times are written with, as in 09:30+01:00."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from fastboot._cells.texts import Texts

_OFFSET = re.compile(r"\d:\d\d(?:[.,]\d+)? ?(?:Z|UTC|([+-])(\d\d?):?(\d\d)?(?: UTC)?)\s*$", re.IGNORECASE)


def _seconds_ahead(word: str) -> float:
    if not (found := _OFFSET.search(word)):
        return np.nan
    return (-60 if found[1] == "-" else 60) * (60 * int(found[2] or 0) + int(found[3] or 0))


def written_offsets(texts: Texts) -> NDArray[np.float64]:
    """Return (n_rows,) seconds ahead of UTC, with NaN for a cell that does not say."""
    return np.array([*map(_seconds_ahead, texts.words), np.nan])[texts.codes]


def usual_offset(texts: Texts) -> int | None:
    """Return the commonest offset in seconds, or None if most cells have none."""
    sample = texts.words[:: len(texts.words) // 2000 + 1]
    offsets = Counter(None if np.isnan(ahead) else int(ahead) for ahead in map(_seconds_ahead, sample))
    return max(offsets, key=offsets.__getitem__, default=None)
