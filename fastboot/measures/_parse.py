"""Measures from text. Python's parser reads the syntax; nothing is evaluated."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from fastboot._outcomes import MeasureUse, Outcome
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures._builtin import DEFINITIONS, BuiltinMeasure, definition_of
from fastboot.measures._combinations import (
    AcceptableRanges,
    Constrained,
    Goals,
    Limit,
    Range,
    Term,
    WeightedSum,
)
from fastboot.measures._custom import CustomMeasure
from fastboot.measures._measure import Measure

MeasureLike = Measure | str | Callable[..., float]

_ALIASES = {
    "error_rate": "error",
    "f_beta": "fbeta",
    "g_mean": "gmean",
    "roc_auc": "auc",
    "log_loss": "cross_entropy",
    "squared_error": "mse",
    "ppv": "precision",
    "concordance": "c_index",
    "harrell_c": "c_index",
    "c_statistic": "auc",
    "ibs": "integrated_brier",
}
_ANDERSSON = {"fit": 1.0, "similarity": 0.5, "simplicity": 0.05}
_NAMES = tuple(sorted([*DEFINITIONS, "f1", "andersson"]))
_LONGEST_TEXT = 1000
_EXAMPLES = (
    "'auc', 'fbeta(2)', '0.7*auc + 0.3*f1', 'precision, recall>=0.9' or 'recall[0.8:1] + size[100:20]'"
)


def measure_names() -> tuple[str, ...]:
    """Return the names of the built-in measures.

    Returns
    -------
    tuple of str
        The names that `get_measure` knows, in alphabetical order and without aliases such as "roc_auc".
    """
    return _NAMES


def get_measure(spec: MeasureLike) -> Measure:
    """Return the measure that a text or a function stands for.

    Parameters
    ----------
    spec : str, callable or Measure
        Text of at most 1,000 characters, in which case does not matter. It is one of these, followed by any
        constraints, as in ``"precision, recall>=0.9"``:

        - a name, with any parameters: ``"auc"``, ``"fbeta(2)"`` or ``"lift(share=0.05)"``;
        - a sum: ``"0.7*auc + 0.3*f1"``;
        - a sum of acceptable ranges: ``"0.7*recall[0.8:1] + 0.3*size[100:20]"``;
        - goals: ``"goals(recall>=0.9, precision>=0.6)"``.

        A function ``f(y_true, y_score)`` is wrapped in a `CustomMeasure` with the default settings, and a `Measure` is
        returned as it is.

    Returns
    -------
    Measure
        Its `name` reads back as the same measure, unless it holds a function of yours.

    Raises
    ------
    ValueError
        If the text cannot be read, or names an unknown measure.
    TypeError
        If `spec` is not text, a function or a measure.

    See Also
    --------
    measure_names : The names of the built-in measures.

    Notes
    -----
    The text is parsed, and never evaluated. In a shell, put it in quotes.

    The aliases "log_loss", "roc_auc", "squared_error", "error_rate", "ppv" (precision) and "f2" are understood too.

    Examples
    --------
    >>> from fastboot.measures import get_measure
    >>> get_measure("ROC_AUC")
    <Measure auc>
    >>> measure = get_measure("precision, recall >= 0.9")
    >>> measure.direction, measure.parts
    ('higher', (<Measure precision>, <Measure recall>))
    """
    if isinstance(spec, Measure):
        return spec
    if callable(spec):
        return CustomMeasure(spec)
    if not isinstance(spec, str):
        raise InputTypeError(
            f"measure must be a name, a Measure or a function f(y_true, y_score), got {spec!r}"
        )
    if len(spec) > _LONGEST_TEXT:
        raise InputError(f"measure must be at most {_LONGEST_TEXT} characters long, got {len(spec)}")
    try:
        return _measure(ast.parse(_tidy(spec), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise InputError(f"measure {spec!r} cannot be read; write it like {_EXAMPLES}") from None


def _tidy(text: str) -> str:
    text = " ".join(text.lower().replace("≥", ">=").replace("≤", "<=").replace("²", "2").split())
    text = re.sub(r",? (subject to|s\.t\.|with|and) ", ", ", text)
    for name in (*_NAMES, *_ALIASES):
        if "_" in name:
            text = re.sub(rf"\b{name.replace('_', '[- ]')}\b", name, text)
    if not text.isprintable() or "#" in text:  # Python would drop the rest as a comment.
        raise SyntaxError
    return text


def _measure(node: ast.expr) -> Measure:
    match node:
        case ast.Name(name):
            return _named(name, [], [])
        case ast.Call(ast.Name("goals"), arguments, keywords):
            return _goals(arguments, keywords)
        case ast.Call(ast.Name(name), arguments, keywords):
            return _named(name, arguments, keywords)
        case ast.Compare() | ast.Tuple([ast.Compare(), *_]):
            text = ast.unparse(node).strip("()") if isinstance(node, ast.Tuple) else ast.unparse(node)
            raise InputError(
                f"measure {text!r} names nothing to make best; write it like 'precision, recall>=0.9'"
            )
        case ast.Tuple([first, *rest]) if rest:
            return Constrained(_measure(first), _limits(rest))
        case ast.BinOp() | ast.UnaryOp() | ast.Subscript():
            return _sum(_terms(node))
    raise SyntaxError


def _named(name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Measure:
    name = _ALIASES.get(name, name)
    if name == "andersson":
        weights = _bound(name, _ANDERSSON, arguments, keywords)
        parts = map(BuiltinMeasure, ("accuracy", "similarity", "simplicity"))
        return WeightedSum(
            [Term(weight, part) for weight, part in zip(weights, parts, strict=True) if weight]
        )
    if name in ("f1", "f2"):
        _bound(name, {}, arguments, keywords)
        return BuiltinMeasure("fbeta", (float(name[1]),))
    if name not in DEFINITIONS:
        guess = "".join(f" (did you mean {close!r}?)" for close in difflib.get_close_matches(name, _NAMES, 1))
        raise InputError(f"measure {name!r} is unknown{guess}; the measures are {', '.join(_NAMES)}")
    defaults = definition_of(name, bool(arguments or keywords)).defaults
    return BuiltinMeasure(name, _bound(name, defaults, arguments, keywords))


def _bound(
    name: str, defaults: dict[str, float], arguments: list[ast.expr], keywords: list[ast.keyword]
) -> tuple[float, ...]:
    """Match arguments to parameters, as a call would."""
    given = dict(zip(defaults, arguments, strict=False)) | {str(word.arg): word.value for word in keywords}
    if len(given) != len(arguments) + len(keywords) or not given.keys() <= defaults.keys():
        takes = f"only {', '.join(defaults)}" if defaults else "no parameters"
        got = ", ".join(ast.unparse(node) for node in (*arguments, *keywords))
        raise InputError(f"measure {name!r} takes {takes}, got ({got})")
    return tuple(_number(given[key]) if key in given else default for key, default in defaults.items())


def _is_number(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
        node = node.operand
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _number(node: ast.expr | None) -> float:
    if node is None or not _is_number(node):
        raise SyntaxError
    return float(ast.literal_eval(node))


def _terms(node: ast.expr) -> list[tuple[float, ast.expr]]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return [*_terms(left), _term(right, 1)]
        case ast.BinOp(left, ast.Sub(), right):
            return [*_terms(left), _term(right, -1)]
    weight, operand = _term(node, 1)
    if operand is node and not isinstance(node, ast.Name | ast.Call | ast.Subscript | ast.Tuple):
        raise SyntaxError
    return [(weight, operand)]


def _term(node: ast.expr, weight: float) -> tuple[float, ast.expr]:
    """Split off the factor, leaving a measure or a measure with a range."""
    match node:
        case ast.UnaryOp(ast.USub(), operand):
            return -weight, operand
        case ast.BinOp(factor, ast.Mult(), operand) if _is_number(factor):
            return weight * _number(factor), operand
        case ast.BinOp(operand, ast.Mult(), factor):
            return weight * _number(factor), operand
        case ast.BinOp(operand, ast.Div(), divisor) if _number(divisor):
            return weight / _number(divisor), operand
    return weight, node


def _sum(terms: list[tuple[float, ast.expr]]) -> Measure:
    ranges = []
    for weight, node in terms:
        match node:
            case ast.Subscript(part, ast.Slice(worst, desired, None) | ast.Tuple([worst, desired])):
                ranges.append(Range(weight, _measure(part), _number(worst), _number(desired)))
            case ast.Subscript():
                raise SyntaxError
    if not ranges:
        return WeightedSum([Term(weight, _measure(node)) for weight, node in terms])
    if len(ranges) < len(terms):
        bare = next(ast.unparse(node) for _, node in terms if not isinstance(node, ast.Subscript))
        raise InputError(
            f"measure {bare!r} needs a range [worst:desired] too, as other terms of its sum have one"
        )
    return AcceptableRanges(ranges)


def _limits(nodes: list[ast.expr]) -> list[Limit]:
    limits = []
    for node in nodes:
        if not isinstance(node, ast.Compare) or not all(isinstance(op, ast.GtE | ast.LtE) for op in node.ops):
            raise InputError(
                f"measure has {ast.unparse(node)!r} where a limit belongs; write it with >= or <=, "
                "like 'recall>=0.9'"
            )
        for op, (left, right) in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
            flipped = _is_number(left)
            part, value = (right, left) if flipped else (left, right)
            limits.append(
                Limit(_measure(part), ">=" if isinstance(op, ast.GtE) != flipped else "<=", _number(value))
            )
    return limits


def _goals(arguments: list[ast.expr], keywords: list[ast.keyword]) -> Goals:
    method, weights = "weighted", []
    for keyword in keywords:
        match keyword:
            case ast.keyword("method", ast.Name(word) | ast.Constant(str(word))):
                method = word
            case ast.keyword("weights", ast.List(items) | ast.Tuple(items)):
                weights = [_number(item) for item in items]
            case _:
                raise InputError(f"goals takes method=NAME and weights=[...], got {ast.unparse(keyword)}")
    if not arguments:
        raise InputError("measure 'goals' needs at least one goal, like 'goals(recall>=0.9, precision>=0.6)'")
    return Goals(_limits(arguments), method, weights)


def default_measures(outcome: Outcome, use: MeasureUse, probabilistic: bool = True) -> list[Measure]:
    """Those that a call takes when it is given none, the main one first.

    Scores that are not `probabilistic` only rank the rows.
    """
    measures = map(get_measure, outcome.default_measures[use])
    return [measure for measure in measures if probabilistic or "probabilities" not in measure.needs]


def stored_measure(name: str | None) -> Measure | None:
    """None for a user's own, which a model keeps only by its name."""
    with suppress(ValueError):
        return get_measure(name) if name else None
    return None
