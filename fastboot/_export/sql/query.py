"""A model as one SELECT, as `Model.to_sql` specifies it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastboot._arrays import Array
from fastboot._data import DATE
from fastboot._export.forest import Forest
from fastboot._export.model_graph import PREDICTION, ModelGraph, model_graph, require_unicode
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
from fastboot._export.sql.steps import MOST_COLUMNS, Steps, chained
from fastboot._onnx import Body, read_parsed
from fastboot._storage import StoredModel
from fastboot._version import __version__
from fastboot.exceptions import InputError

# DuckDB takes half a minute and some GB to plan a query of this size. The weights can be counted before any work.
_MOST_WEIGHTS, _MOST_CHARACTERS = 250_000, 7_000_000


def sql_query(model: StoredModel, table: str, keys: str | Sequence[str], schema: str | None) -> str:
    keys = [keys] if isinstance(keys, str) or not np.iterable(keys) else list(keys)
    source = name(table, "table") if schema is None else f"{name(schema, 'schema')}.{name(table, 'table')}"
    key_names = [name(key, "key") for key in keys]
    require_unicode(model, "SQL")
    names = [f"column {position}" for position in range(len(model.coding.given))]
    made = model_graph(model, names, read_parsed)
    if (n_weights := _n_weights(made.graph.body)) > _MOST_WEIGHTS:
        raise _too_large(f"it has {n_weights:,} weights and leaves, and the limit is {_MOST_WEIGHTS:,}")
    tensors, refusals = _inputs(model, made, names)
    evaluate(made.graph.body, tensors, refusals)
    answers, carried = _answers(model, made, tensors), [column(key) for key in keys]
    if len({key.lower() for key in (*keys, *answers)}) < len(keys) + len(answers):
        raise InputError(f"keys must differ from each other, and from {' and '.join(answers)}, got {keys}")

    refused = formula("{0}", total(refusals))
    steps = Steps([*carried, refused, *answers.values()])
    if (width := max(map(len, columns := steps.columns()))) > MOST_COLUMNS:
        raise _too_large(f"a step needs {width:,} columns, and the limit is {MOST_COLUMNS:,}")
    chain = chained(columns, source, "stage" if table.lower().startswith("step") else "step")
    if len(chain) > _MOST_CHARACTERS:
        raise _too_large(f"its query has {len(chain):,} characters, and the limit is {_MOST_CHARACTERS:,}")

    results = [f"{steps.names[value]} AS {key}" for key, value in zip(key_names, carried, strict=True)]
    for output, value in answers.items():
        sql = steps.names[value]
        if output == PREDICTION and (decision := model.rule.outcome.decision):
            labels = enumerate(map(_label, decision.classes.tolist()))
            sql = f"CASE {sql}{''.join(f' WHEN {place} THEN {label}' for place, label in labels)} END"
        results.append(f"CASE WHEN {steps.names[refused]} = 0 THEN {sql} END AS {output}")
    selected = ",\n  ".join(results)
    return f"SELECT\n  {selected}\nFROM ( /* Written by fastboot {__version__}. */\n{chain}\n) AS scored"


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


def _inputs(model: StoredModel, made: ModelGraph, names: list[str]) -> tuple[dict[str, Array], list[Scalar]]:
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
            is_flag = bool(summaries) and summaries[position].span in ((0, 0), (0, 1), (1, 1))
            readings[input_name] = cell.number(code.spelling.strays, code.boolean or is_flag)
    if made.exposure and made.exposure[0] not in readings:
        readings[made.exposure[0]] = Cell(made.exposure[1], coding).duration()
    tensors = {input_name: np.array([value], object) for input_name, (value, _) in readings.items()}
    return tensors, [indicator(is_bad) for _, is_bad in readings.values() if is_bad]


def _answers(model: StoredModel, made: ModelGraph, tensors: dict[str, Array]) -> dict[str, Expression]:
    decision, prediction = model.rule.outcome.decision, tensors[made.prediction.name].item()
    answers = {PREDICTION: formula("{0}", prediction)}
    if decision and made.scores and decision.is_binary:
        score = tensors[made.scores.name][0, decision.positive]
        answers["probability" if model.rule.probabilistic else "score"] = formula("{0}", score)
    return answers


def _label(label: Any) -> str:
    if isinstance(label, bool | int):
        return str(label).upper()
    return f"CAST({literal(label)} AS DOUBLE PRECISION)" if isinstance(label, float) else quoted(str(label))
