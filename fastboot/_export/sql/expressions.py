"""Scalar expressions in SQL, and arithmetic on them. NULL stands for NaN, and a NULL condition is false."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from fastboot.exceptions import InputError, InputTypeError

# Sums are bracketed in groups of so many terms, since SQLite and DuckDB refuse an expression that is 1,000 deep.
_GROUP = 16
# PostgreSQL raises where a result overflows or underflows. Three factors of exp(-230) still do not.
_MOST_EXPONENT = 230.0


@dataclass(frozen=True, eq=False)
class Expression:
    """Pieces of SQL and other expressions, in brackets where needed. Make it by `of`, so that equal ones are one.

    is_number: and not text or a condition.
    is_first: whether it is a column of the query's first step, which alone reads the user's table.
    """

    parts: tuple[str | Expression, ...]
    is_number: bool
    is_first: bool

    @staticmethod
    def of(parts: Iterable[str | Expression], is_number: bool = True, is_first: bool = False) -> Expression:
        parts = tuple(parts)
        return _MADE.setdefault((is_number, parts), Expression(parts, is_number, is_first))

    @cached_property
    def operands(self) -> list[Expression]:
        """With any repeats. DuckDB repeats the x of `CASE x WHEN` for each WHEN."""
        parts = (*self.parts, *self.parts[1:2]) if self.parts[0] == "CASE " else self.parts
        return [part for part in parts if isinstance(part, Expression)]


_MADE = WeakValueDictionary[object, Expression]()


@dataclass(frozen=True, eq=False)
class ByLevel:
    """What depends only on a level: its value for each `key`, which counts from 0 and is never NULL."""

    key: Expression
    values: tuple[Any, ...]

    @cached_property
    def expression(self) -> Expression:
        texts = list(map(weight, self.values))
        [(usual, _)] = Counter(texts).most_common(1)
        cases = "".join(f" WHEN {key} THEN {text}" for key, text in enumerate(texts) if text != usual)
        return Expression.of(
            ["CASE ", self.key, f"{cases} ELSE {usual} END"], not isinstance(self.values[0], bool)
        )


# Text is SQL as it stands.
Scalar = Expression | ByLevel | float | str


def is_constant(value: Scalar) -> bool:
    return not isinstance(value, Expression | ByLevel | str)


def quoted(text: str, mark: str = "'") -> str:
    """A user's text, as a string."""
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}; rename it")
    return mark + text.replace(mark, mark * 2) + mark


def name(text: str, of: str = "column") -> str:
    if not isinstance(text, str):
        raise InputTypeError(f"a {of} must be given by its name, as text, got {text!r}")
    if not text:
        raise InputError(f"SQL allows no {of} with an empty name; give it one")
    return quoted(text, '"')


def column(text: str) -> Expression:
    """Unqualified, SQLite would take the name of an absent column for a string."""
    return Expression.of([f"t.{name(text)}"], is_number=False, is_first=True)


def shared_text(text: str) -> Expression:
    """A constant that is written only once."""
    return Expression.of([f"CAST({quoted(text)} AS TEXT)"], is_number=False, is_first=True)


def literal(value: float) -> str:
    """An exponent makes it a float: DuckDB would take 0.5 for a decimal, and SQLite would divide 1 by 2 to get 0."""
    if isinstance(value, bool):
        return "(1 = 1)" if value else "(1 = 0)"
    if math.isnan(value):
        return "CAST(NULL AS DOUBLE PRECISION)"
    return _as_float(repr(min(max(float(value), -1e300), 1e300)).removesuffix(".0"))


def weight(value: float) -> str:
    """As `literal`, but what was trained in float32 gets only the digits that tell it apart there."""
    is_single = (
        not isinstance(value, bool) and abs(value) < 1e7 and float(single := np.float32(value)) == value
    )
    return _as_float(str(single).removesuffix(".0")) if is_single else literal(value)


def _as_float(digits: str) -> str:
    return digits if "e" in digits else f"{digits}e0"


def part(value: Scalar) -> str | Expression:
    if isinstance(value, ByLevel):
        return value.expression
    return value if isinstance(value, Expression | str) else literal(value)


@cache
def _pieces(template: str) -> list[str | int]:
    return [int(piece) if place % 2 else piece for place, piece in enumerate(re.split(r"\{(\d)\}", template))]


def formula(template: str, *operands: Scalar, is_number: bool = True) -> Expression:
    """Put the operands in the places of {0}, {1} and so on. No user's text may be in the template itself."""
    parts = list(map(part, operands))
    return Expression.of(
        (parts[piece] if isinstance(piece, int) else piece for piece in _pieces(template)), is_number
    )


def condition(template: str, *operands: Scalar) -> Expression:
    return formula(f"({template})", *operands, is_number=False)


def text(template: str, *operands: Scalar) -> Expression:
    return formula(template, *operands, is_number=False)


def summed(terms: Sequence[Sequence[str | Expression]]) -> Scalar:
    """The sum of terms that are each given as their parts."""
    if not terms:
        return 0.0
    if len(terms) == len(terms[0]) == 1 and isinstance(terms[0][0], Expression):
        return terms[0][0]
    for _ in range(max(1, math.ceil(math.log(len(terms) + 1, _GROUP)))):
        groups = (terms[start : start + _GROUP] for start in range(0, len(terms), _GROUP))
        terms = [["(", *[piece for term in group for piece in (" + ", *term)][1:], ")"] for group in groups]
    return Expression.of(terms[0])


def dot(values: Sequence[Scalar], weights: Sequence[float], are_many: bool = False) -> Scalar:
    """SQLite compares each constant with all before it, except a function's result. That tells if they `are_many`."""
    terms: list[Sequence[str | Expression]] = []
    constant = 0.0
    for value, factor in zip(values, weights, strict=True):
        if not factor:
            continue
        if not isinstance(value, Expression | ByLevel | str):
            constant += value * factor
        elif factor == 1:
            terms.append([part(value)])
        elif are_many:
            terms.append([part(value), f" * {'-' * (factor < 0)}abs({weight(abs(factor))})"])
        else:
            terms.append([part(value), f" * {weight(factor)}"])
    return summed([*terms, *([[literal(constant)]] if constant else [])]) if terms else constant


def total(values: Sequence[Scalar]) -> Scalar:
    return values[0] if len(values) == 1 else dot(values, [1.0] * len(values))


def indicator(is_true: Scalar) -> Expression:
    return formula("CASE WHEN {0} THEN 1e0 ELSE 0e0 END", is_true)


def clipped(value: Scalar, low: Scalar, high: Scalar) -> Expression:
    return formula("CASE WHEN {0} < {1} THEN {1} WHEN {0} > {2} THEN {2} ELSE {0} END", value, low, high)


def exponential(value: Scalar) -> Expression:
    return formula("exp({0})", clipped(value, -_MOST_EXPONENT, _MOST_EXPONENT))
