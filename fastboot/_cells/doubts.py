"""Cells that may not mean what they were read as. Each warning names the flag that settles it."""

import re
from itertools import compress

import numpy as np

from fastboot._cells.dates import lack_centuries
from fastboot._cells.inferred import Numbers
from fastboot._cells.numbers import spells_number
from fastboot._cells.spelling import FEWEST_ROWS_STORED
from fastboot._cells.texts import Texts
from fastboot._cells.words import MissingWords, Where, shown, tidy
from fastboot._checks import listing
from fastboot._text import flag

_REGION_NAME = re.compile("region|continent|country|market|territory", re.IGNORECASE)
_MANY_LEVELS = 100
_REGION = re.compile(r"[A-Z]{2,5}")


def doubts_of_numbers(where: Where, column: Numbers) -> list[str]:
    told = column.assumptions(where)
    if len(column.stray_rows):
        told.insert(
            0,
            f"{where} has {column.strays(where, FEWEST_ROWS_STORED)}, read as missing; --missing WORD confirms that, "
            f"and {flag('--categorical', where.name)} reads the column as categories",
        )
    if "padded" in column.signs:
        told.append(
            f"{where} has leading zeros, but was read as numbers; "
            f"if they are codes, give {flag('--categorical', where.name)}"
        )
    return told


def doubts_of_levels(where: Where, column: Texts, pooled_past: int) -> list[str]:
    """A model keeps only the commonest of more levels than `pooled_past`."""
    n_levels, drop = len(column.words), f"{flag('--drop', where.name)} leaves it out"
    if lack_centuries(column):
        return [
            f"{where} holds dates with years of two digits and was read as categories; "
            f"write them as YYYY-MM-DD for a number of days, or {flag('--categorical', where.name)} confirms that"
        ]
    numeric = np.array([n_levels > 4 and spells_number(word) for word in column.words], dtype=bool)
    if np.count_nonzero(numeric) > 4 and column.counts()[numeric].sum() > len(column.codes) / 2:
        words = listing(compress(column.words, ~numeric & (column.counts() >= FEWEST_ROWS_STORED)), most=3)
        words = words or ("different units" if numeric.all() else "words")
        return [
            f"{where} mixes numbers with {words} and was read as categories; "
            f"{flag('--categorical', where.name)} confirms that, and --missing WORD reads a word as missing"
        ]
    if n_levels > pooled_past:
        return [f"{where} has {n_levels:,} levels, of which a model tells only the commonest apart; {drop}"]
    return [f"{where} has {n_levels} levels, and those of a row or two are taken as one; {drop}"] * (
        n_levels > _MANY_LEVELS
    )


def _may_be_level(word: str, others: list[str], is_likely: bool) -> bool:
    """NA is also North America, Namibia and neuraminidase, Na is sodium, and Nan and Null are names."""
    if word in ("Na", "Nan"):
        return True
    is_code = 2 * sum(bool(_REGION.fullmatch(other)) for other in others) > len(others)
    return word == "NA" and bool(others) and (is_code or is_likely)


def settled_levels(
    where: Where, column: Texts, missing: MissingWords, is_declared: bool, warnings: list[str]
) -> Texts:
    """Make missing cells missing, and spell each level in one way. A declared column's differ by more than spacing."""
    written, commonest = [tidy(word) for word in column.words], column.commonest_spellings(missing)
    levels = [level for level in commonest if level is not None]
    for word in {word for word, level in zip(written, commonest, strict=True) if level is None}:
        is_likely = "" in written or bool(_REGION_NAME.search(where.name))
        if not missing.is_declared(word) and _may_be_level(word, levels, is_likely):
            warnings.append(
                f"{where} holds {word!r}, read as missing; {flag('--not-missing', word)} reads it as a level, "
                f"and {flag('--missing', word)} confirms it"
            )
    changed = {old: new for old, new in zip(written, commonest, strict=True) if new not in (None, old)}
    if not changed:
        return column.renamed(commonest)
    merged = column.renamed(commonest)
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
