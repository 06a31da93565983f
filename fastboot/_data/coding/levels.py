"""Which levels of a category a model keeps by name, and which of those a new cell means."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fastboot._cells import FEWEST_ROWS_STORED, MissingWords, QuotingWarning, Texts, known_spellings
from fastboot._checks import listing
from fastboot._text import counted

# A column with more levels than the first keeps only its commonest: at most the second, each in so many rows.
POOLED_PAST, MOST_LEVELS, _FEWEST_AMONG_MANY = 1_000, 10_000, 10
# So few rows are a truth table or a worked example, whose levels cannot each have three.
_MOST_OF_AN_EXAMPLE = 10
_BOOLEANS = {"false": 0.0, "true": 1.0}


def level_counts(column: Texts) -> Counter[str]:
    """The rows of each level that some row has. Blank text is no level, as it is none in a file or in ONNX."""
    n_rows = Counter[str]()
    for level, count in zip(column.words, column.counts().tolist(), strict=True):
        if count and level.strip():
            n_rows[level] += count
    return n_rows


def named_levels(counts: Counter[str], n_rows: int, is_count_table: bool) -> tuple[str, ...]:
    """The levels to keep. A table of counts lists each only once for each outcome, so there two rows are enough."""
    fewest = 2 if is_count_table or n_rows <= _MOST_OF_AN_EXAMPLE else FEWEST_ROWS_STORED
    if len(counts) > POOLED_PAST:
        fewest = _FEWEST_AMONG_MANY
    common = sorted((-count, level) for level, count in counts.items() if count >= fewest)
    return tuple(sorted(level for _, level in common[:MOST_LEVELS]))


def respelt(
    column: Texts,
    known: Sequence[str],
    labels: Sequence[tuple[str, str]],
    missing: MissingWords,
    match_booleans: bool = True,
) -> Texts:
    """Give each level its spelling among those `known`, if it has one, or make it missing if it says so."""
    exact = set(known)
    if not missing.declared and exact.issuperset(column.words):
        return column
    used, levels = column.used, list(column.words)
    words = [levels[number] for number in used]
    if parsed := column.parsed - exact:
        by_value = _by_value(known)
        words = [by_value.get(_value_of(word), word) if word in parsed else word for word in words]
    spellings = known_spellings(words, known, missing, match_booleans=match_booleans, aliases=labels)
    numbers = np.full(len(levels) + 1, -1)
    for number, level in zip(used, spellings, strict=True):
        if level is not None:
            numbers[number], levels[number] = number, level
    return replace(column, codes=numbers[column.codes], words=levels)


def unknown_levels(name: str, column: Texts, known: Sequence[str], pooled: bool) -> QuotingWarning:
    """The warning of levels that are not `known`."""
    exact = set(known)
    unknown = {level: count for level, count in level_counts(column).items() if level not in exact}
    fate = "or saw in only a row or two, taken as its rare ones" if pooled else "taken as its average"
    start = f"column {name!r} has levels that training never saw, {fate}: "
    shared = [level for level, count in unknown.items() if count >= FEWEST_ROWS_STORED]
    parts = [listing(shared, most=5)] if shared else []
    if n_others := len(unknown) - len(shared):
        parts.append(f"{counted(n_others, 'level')} in only a row or two")
    return QuotingWarning.of(start + listing(unknown, most=5), kept=start + ", and ".join(parts))


def _value_of(word: str) -> float | None:
    with suppress(ValueError):
        return float(word)
    return _BOOLEANS.get(word.casefold())


def _by_value(levels: Sequence[str]) -> dict[float | None, str]:
    """Finds the level "1.10" for the 1.1 that a parser made of it, unless another level has that value too."""
    values = list(map(_value_of, levels))
    counts, by_value = Counter(values), dict(zip(values, levels, strict=True))
    return {value: level for value, level in by_value.items() if value is not None and counts[value] == 1}
