"""A model as one HTML page, as `Model.to_calculator` specifies it. The page runs the model's graph."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastboot._cells import shown_codes
from fastboot._data import DATE, HOUR, Coding, ColumnCode, ColumnSummary
from fastboot._export.model_graph import model_graph
from fastboot._export.packing import packed
from fastboot._files import PathLike, atomic_write, path_text
from fastboot._onnx import read_parsed
from fastboot._outcomes import Survival, is_answer
from fastboot._storage import StoredModel
from fastboot._templates import environment
from fastboot._text import printable

# As an older model has, which knows nothing of its training rows.
_NO_SUMMARY = ColumnSummary(0, ())


@dataclass(frozen=True)
class FormField:
    """`input` is its name in the graph. `control` is "select", or the type of an HTML input.

    options: of a select, as (the number for the graph, the text).
    typical: the control's value for the median, or for the commonest level.
    span: the training range of the coded column, and `shown_span` that in words.
    is_gap_known: whether the model has learnt what a missing cell means.
    """

    input: str
    label: str
    control: str = "number"
    options: tuple[tuple[int, str], ...] = ()
    typical: str = ""
    span: tuple[float, float] | None = None
    shown_span: str = ""
    notes: tuple[str, ...] = ()
    is_gap_known: bool = False
    is_required: bool = False


def write_calculator(path: PathLike, model: StoredModel, title: str | None) -> None:
    path, coding = path_text("path", path), model.coding
    names = [f"column-{position}" for position in range(len(coding.given))]
    made = model_graph(model, names, read_parsed)
    summaries = model.provenance.summaries or [_NO_SUMMARY] * len(names)
    fields = [
        _field(name, code, summary, coding)
        for name, code, summary in zip(names, coding.given, summaries, strict=False)
    ]
    if made.exposure and (name := made.exposure[0]) in names:
        fields[names.index(name)] = replace(fields[names.index(name)], is_required=True)
    elif made.exposure:
        about = "The exposure. With 1, the answer is the rate."
        fields.append(FormField(*made.exposure, typical="1", notes=(about,), is_required=True))
    results = {"values": made.values, "prediction": made.prediction, "scores": made.scores}
    data = packed(made.graph.body) | {"results": {key: value.name for key, value in results.items() if value}}
    wording = _wording(model)
    page = environment("fastboot._export").get_template("calculator.html")
    text = page.render(
        title=wording["answer"] if title is None else title,
        fields=fields,
        recalibrations=model.provenance.recalibrations,
        data=data | wording,
    )
    atomic_write(path, text.encode())


def _wording(model: StoredModel) -> dict[str, Any]:
    """What the page calls the `answer` and the classes. Of two classes, the answer is the `positive` one's score."""
    rule, outcome, target = model.rule, model.rule.outcome, printable(model.coding.target or "")
    if not (decision := outcome.decision):
        answer = (
            f"Predicted {target or 'value'}"
            if outcome.link == "identity"
            else f"Expected {target or outcome.task}"
        )
        return {"answer": answer}
    labels = [printable(label) for label in decision.classes.tolist()]
    wording = {
        "labels": labels,
        "areProbabilities": rule.probabilistic,
        "answer": f"Predicted {target or 'class'}",
    }
    if not decision.is_binary:
        return wording
    event = f"{target} = {labels[decision.positive]}" if target else f"“{labels[decision.positive]}”"
    answer = f"Probability of {event}" if rule.probabilistic else f"Score for {event} (not a probability)"
    if isinstance(outcome, Survival):
        # The threshold may be the default of a half, and a risk below that is not "low".
        answer, labels = _risk_name(outcome, target), ["not flagged", "flagged"]
    return wording | {
        "answer": answer,
        "labels": labels,
        "positive": decision.positive,
        "threshold": rule.threshold,
    }


def _risk_name(outcome: Survival, time_name: str) -> str:
    codes, horizon = outcome.event_codes, f"{outcome.horizon:g}"
    label = next((label for label, code in codes.items() if code == 1), "1")
    event = "the event" if is_answer(label) else f"“{printable(label)}”"
    unit = f" ({time_name})" if time_name.lower() not in ("", "time") else ""
    when = f"{horizon} days" if outcome.in_days else f"time {horizon}{unit}"
    return f"Risk of {event} by {when}" + ", allowing for competing events" * (
        max(codes.values(), default=0) > 1
    )


def _field(name: str, code: ColumnCode, summary: ColumnSummary, coding: Coding) -> FormField:
    field = FormField(name, code.name, is_gap_known=code.marks_missing)
    if code.levels is not None:
        options = (*enumerate(code.levels), (len(code.levels) if code.pooled else -1, "(another)"))
        commonest = str(np.argmax(summary.shares)) if summary.shares else ""
        return replace(field, control="select", options=options, typical=commonest)
    middle = _median(summary)
    if code.boolean:
        typical = "" if middle is None else str(round(middle))
        return replace(field, control="select", options=((0, "False"), (1, "True")), typical=typical)
    notes = []
    if code.time == DATE:
        has_time = any(day % 1 for day in (*(summary.span or ()), *summary.edges))
        has_time |= any(other.source == code.name and other.part == HOUR for other in coding.columns)
        field = replace(field, control="datetime-local" if has_time else "date")
        notes += [f"Time zone: {code.clock.name}."] if has_time and not code.clock.is_wall else []
    elif unit := "days" if code.time else code.spelling.unit:
        field = replace(field, label=f"{code.name} ({unit})")
    if special := code.spelling.special_codes:
        notes.append(f"Special codes: {shown_codes(special)}.")
    if summary.span is None or middle is None:
        return replace(field, notes=tuple(notes))
    low, high, typical = (
        _shown(value, code, field.control, summary.span) for value in (*summary.span, middle)
    )
    shown_span = f"{low} to {high}" if code.time != DATE else f"{low[:10]} to {high[:10]}"
    return replace(field, typical=typical, span=summary.span, shown_span=shown_span, notes=tuple(notes))


def _median(summary: ColumnSummary) -> float | None:
    """The top of the bin that holds it."""
    if summary.span is None:
        return None
    shares = np.cumsum(summary.shares)
    return (*summary.edges, summary.span[1])[int(shares.searchsorted(shares[-1] / 2 - 1e-9))]


def _shown(value: float, code: ColumnCode, control: str, span: tuple[float, float]) -> str:
    """As its control takes it. A number is given to a hundred-thousandth of the range, and never less than whole."""
    if code.time == DATE:
        minute = np.datetime64(int(code.clock.seconds(np.array([value]))[0]) // 60, "m")
        return str(minute.astype("M8[D]") if control == "date" else minute)
    width = span[1] - span[0]
    n_decimals = max(0, 5 - math.floor(math.log10(width))) if width else None
    return np.format_float_positional(value, n_decimals, trim="-")
