"""Warn of cells that may not mean what they were read as. Each warning names the flag that settles it."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress
from operator import ne

import numpy as np

from fastboot._cells.dates import lack_centuries
from fastboot._cells.number_column import Numbers
from fastboot._cells.numbers import spells_number
from fastboot._cells.spelling import FEWEST_ROWS_STORED
from fastboot._cells.text_column import Texts
from fastboot._cells.words import MissingWords, Where, shown, tidied
from fastboot._checks import listing
from fastboot._text import flag

_REGION_NAME = re.compile("region|continent|country|market|territory", re.IGNORECASE)
_MANY_LEVELS = 100
_REGION = re.compile(r"[A-Z]{2,5}")


def number_warnings(where: Where, column: Numbers) -> list[str]:
    warnings, categorical = column.assumptions(where), flag("--categorical", where.name)
    if len(column.stray_rows):
        strays = f"{where} has {column.strays(where, FEWEST_ROWS_STORED)}, read as missing"
        advice = f"--missing WORD confirms that, and {categorical} reads the column as categories"
        warnings.insert(0, f"{strays}; {advice}")
    if "padded" in column.examples:
        warnings.append(
            f"{where} has leading zeros, but was read as numbers; if they are codes, give {categorical}"
        )
    return warnings


def level_warnings(where: Where, column: Texts, pooled_past: int) -> Iterator[str]:
    """Yield at most one. Of more levels than `pooled_past`, a model keeps only the commonest."""
    n_levels, drop = len(column.words), f"{flag('--drop', where.name)} leaves it out"
    confirm = f"{flag('--categorical', where.name)} confirms that"
    numeric = np.array([n_levels > 4 and spells_number(word) for word in column.words], dtype=bool)
    if lack_centuries(column.words):
        yield (
            f"{where} holds dates with years of two digits and was read as categories; "
            f"write them as YYYY-MM-DD for a number of days, or {confirm}"
        )
    elif np.count_nonzero(numeric) > 4 and column.counts()[numeric].sum() > len(column.codes) / 2:
        words = listing(compress(column.words, ~numeric & (column.counts() >= FEWEST_ROWS_STORED)), most=3)
        words = words or ("different units" if numeric.all() else "words")
        advice = f"{confirm}, and --missing WORD reads a word as missing"
        yield f"{where} mixes numbers with {words} and was read as categories; {advice}"
    elif n_levels > pooled_past:
        yield f"{where} has {n_levels:,} levels, of which a model tells only the commonest apart; {drop}"
    elif n_levels > _MANY_LEVELS:
        yield f"{where} has {n_levels} levels, and those of a row or two are taken as one; {drop}"


def _may_be_level(word: str, levels: Iterable[str], is_likely: bool) -> bool:
    """NA is also North America, Namibia and neuraminidase, Na is sodium, and Nan and Null are names."""
    if word != "NA":
        return word in ("Na", "Nan")
    are_codes = [bool(_REGION.fullmatch(level)) for level in levels]
    return bool(are_codes) and (2 * sum(are_codes) > len(are_codes) or is_likely)


def settled_levels(
    where: Where, column: Texts, missing: MissingWords, is_declared: bool, warnings: list[str]
) -> Texts:
    """Apply the `missing` words, and give each level its commonest spelling.

    If the column `is_declared` categorical, spellings that differ by more than spacing stay different levels.
    """
    written, commonest = tidied(column.words), column.commonest_spellings(missing)
    differing = dict(compress(zip(written, commonest, strict=True), map(ne, written, commonest)))
    for word in (word for word, level in differing.items() if level is None):
        levels = filter(None, commonest)
        is_likely = "" in written or bool(_REGION_NAME.search(where.name))
        if not missing.is_declared(word) and _may_be_level(word, levels, is_likely):
            warnings.append(
                f"{where} holds {word!r}, read as missing; {flag('--not-missing', word)} reads it as a level, "
                f"and {flag('--missing', word)} confirms it"
            )
    changed = {old: new for old, new in differing.items() if new is not None}
    merged = column.renamed(commonest)
    if not changed:
        return merged
    common = set(compress(merged.words, merged.counts() >= FEWEST_ROWS_STORED))
    pairs = [(shown(old), shown(str(new))) for old, new in changed.items() if new in common][:3]
    pairs = pairs or [("a rare one", "another like it")]
    if is_declared:
        warnings.append(f"{where} is declared categorical, so {' and '.join(pairs[0])} are two levels")
        return column.renamed([new and old for old, new in zip(written, commonest, strict=True)])
    warnings.append(
        f"{where} has several spellings of one value; read {', '.join(map(' as '.join, pairs))}; "
        f"{flag('--categorical', where.name)} keeps them apart"
    )
    return merged
