"""A model as one SELECT, as `Model.to_sql` specifies it, and the parts of it that a scorecard's shares."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Array
from fastboot._data import DATE, ColumnSummary
from fastboot._export.forest import Forest
from fastboot._export.model_graph import PREDICTION, model_graph, require_unicode
from fastboot._export.sql.cells import Cell
from fastboot._export.sql.expressions import (
    Expression,
    Scalar,
    column,
    formula,
    indicator,
    literal,
    name,
    quoted,
    total,
)
from fastboot._export.sql.operators import evaluate
from fastboot._export.sql.steps import MOST_COLUMNS, Steps, chained, operands_first
from fastboot._onnx import Body, Graph, encode, read_parsed
from fastboot._storage import StoredModel
from fastboot._text import joined
from fastboot._version import __version__
from fastboot.exceptions import InputError

# DuckDB takes half a minute and some GB to plan a query of this size. The weights can be counted before any work.
_MOST_WEIGHTS, _MOST_CHARACTERS = 250_000, 7_000_000


class Subquery(NamedTuple):
    """Its `text` reads the user's table.

    keys: the items of a SELECT that give them their own names again.
    names: of its columns for the results that were asked for.
    is_read: the condition that a row has an answer.
    """

    text: str
    keys: list[str]
    names: list[str]
    is_read: str


class ScoredTable:
    """The table to score. `outputs` are the names of the query's own columns."""

    def __init__(
        self, table: str, keys: str | Sequence[str], schema: str | None, outputs: Sequence[str]
    ) -> None:
        keys = [keys] if isinstance(keys, str) or not np.iterable(keys) else list(keys)
        self._table = name(table, "table")
        if schema is not None:
            self._table = f"{name(schema, 'schema')}.{self._table}"
        self._prefix = "stage" if table.lower().startswith("step") else "step"
        self._keys = {name(key, "key"): column(key) for key in keys}
        if len({key.lower() for key in (*keys, *outputs)}) < len(keys) + len(outputs):
            raise InputError(f"keys must differ from each other, and from {joined(outputs)}, got {keys}")

    def rows(self, results: Sequence[Expression], refusals: Sequence[Scalar]) -> Subquery:
        """Each of the `refusals` is 1 for a row that has no answer."""
        refused = formula("{0}", total(refusals))
        steps = Steps([*self._keys.values(), refused, *results])
        if (width := max(map(len, columns := steps.columns()))) > MOST_COLUMNS:
            raise _too_large(f"a step needs {width:,} columns, and the limit is {MOST_COLUMNS:,}")
        if len(chain := chained(columns, self._table, self._prefix)) > _MOST_CHARACTERS:
            raise _too_large(
                f"its query has {len(chain):,} characters, and the limit is {_MOST_CHARACTERS:,}"
            )
        return Subquery(
            f"( /* Written by fastboot {__version__}. */\n{chain}\n)",
            [f"{steps.names[value]} AS {key}" for key, value in self._keys.items()],
            [steps.names[result] for result in results],
            f"{steps.names[refused]} = 0",
        )


def sql_query(model: StoredModel, table: str, keys: str | Sequence[str], schema: str | None) -> str:
    decision, outputs = model.rule.outcome.decision, [PREDICTION]
    if decision and decision.is_binary:
        outputs.append("probability" if model.rule.probabilistic else "score")
    source, names = ScoredTable(table, keys, schema, outputs), _input_names(model)
    made = model_graph(model, names, read_parsed)
    if (n_weights := _n_weights(made.graph.body)) > _MOST_WEIGHTS:
        raise _too_large(f"it has {n_weights:,} weights and leaves, and the limit is {_MOST_WEIGHTS:,}")
    tensors, refusals = _inputs(model, names, made.exposure)
    evaluate(made.graph.body, tensors, refusals)
    answers = [tensors[made.prediction.name].item()]
    if decision and made.scores and decision.is_binary:
        answers.append(tensors[made.scores.name][0, decision.positive])

    rows = source.rows([formula("{0}", answer) for answer in answers], refusals)
    results = rows.keys
    for output, sql in zip(outputs, rows.names, strict=True):
        if output == PREDICTION and decision:
            labels = enumerate(map(label, decision.classes.tolist()))
            sql = f"CASE {sql}{''.join(f' WHEN {place} THEN {text}' for place, text in labels)} END"
        results.append(f"CASE WHEN {rows.is_read} THEN {sql} END AS {output}")
    selected = ",\n  ".join(results)
    return f"SELECT\n  {selected}\nFROM {rows.text} AS scored"


def coded_columns(model: StoredModel, positions: Collection[int]) -> tuple[list[Scalar], list[Scalar]]:
    """Every column as `Coding.encode` gives it, and the refusals that concern those at the `positions`."""
    coding, names = model.coding, _input_names(model)
    values = encode(graph := Graph(names), coding, names, model.provenance.summaries, read_parsed)
    tensors, refusals = _inputs(model, names, None)
    evaluate(graph.body, tensors, refusals)
    needed = coding.sources[list(positions)].tolist()
    others = {column(code.name) for position, code in enumerate(coding.given) if position not in needed}
    return tensors[values.name][0].tolist(), [
        refusal for refusal in refusals if others.isdisjoint(operands_first([formula("{0}", refusal)]))
    ]


def _input_names(model: StoredModel) -> list[str]:
    require_unicode(model, "SQL")
    return [f"column {position}" for position in range(len(model.coding.given))]


def _n_weights(body: Body) -> int:
    count = 0
    for node in body.nodes:
        if node.kind == "Scan":
            count += sum(int(np.count_nonzero(body.constants[operand])) for operand in node.operands)
        elif node.kind == "TreeEnsembleRegressor":
            count += Forest.of(node.attributes).leaves.size
    return count


def _too_large(reason: str) -> InputError:
    return InputError(
        f'this model is too large for SQL: {reason}. Tune a smaller one with models="additive" (--models additive), '
        '"linear" or "small", or on fewer columns; ONNX and the calculator take this one as it is'
    )


def _inputs(
    model: StoredModel, names: list[str], exposure: tuple[str, str] | None
) -> tuple[dict[str, Array], list[Scalar]]:
    """One row of each input of the graph, and what is 1 if a cell is unreadable."""
    coding, summaries = model.coding, model.provenance.summaries
    readings: dict[str, tuple[Any, Scalar | None]] = {}
    for position, (code, input_name) in enumerate(zip(coding.given, names, strict=True)):
        cell = Cell(code.name, coding)
        if code.levels is not None:
            readings[input_name] = cell.level(code), None
        elif code.time:
            readings[input_name] = cell.date() if code.time == DATE else cell.duration()
        else:
            is_flag = bool(summaries) and _is_flag(summaries[position])
            readings[input_name] = cell.number(code.spelling.strays, code.boolean or is_flag)
    if exposure and exposure[0] not in readings:
        readings[exposure[0]] = Cell(exposure[1], coding).duration()
    tensors = {input_name: np.array([value], object) for input_name, (value, _) in readings.items()}
    return tensors, [indicator(is_bad) for _, is_bad in readings.values() if is_bad]


def _is_flag(summary: ColumnSummary) -> bool:
    """A share that runs from 0 to 1 is none: a flag is read through text, which would cost it digits."""
    return summary.span in ((0, 0), (0, 1), (1, 1)) and {*summary.edges} <= {0, 1}


def label(value: Any) -> str:
    if isinstance(value, bool | int):
        return str(value).upper()
    return f"CAST({literal(value)} AS DOUBLE PRECISION)" if isinstance(value, float) else quoted(str(value))
