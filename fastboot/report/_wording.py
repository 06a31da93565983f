"""The phrases of a page that take more logic than a template should hold."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fastboot._model import Model
from fastboot._outcomes import AMOUNT, COUNT, SURVIVAL, Outcome, Survival
from fastboot._text import shortened
from fastboot.explanation import Explanation

_MOST_LISTED = 60


def listed(items: Iterable[Any]) -> str:
    texts = list(map(str, items))
    rest = f" and {len(texts) - _MOST_LISTED:,} more" if len(texts) > _MOST_LISTED else ""
    return ", ".join(texts[:_MOST_LISTED]) + rest


def quoted(label: Any) -> str:
    return f"“{shortened(label, 40)}”"


def class_counts(classes: dict[Any, int] | None, n_rows: int) -> str:
    counts = sorted((classes or {}).items(), key=lambda item: -item[1])
    return listed(f"{label}: {count:,} ({100 * count / n_rows:.3g}%)" for label, count in counts)


def outcome_fact(task: str, classes: dict[Any, int] | None, n_rows: int) -> tuple[str, str]:
    """A name and a value, for what was read of the target."""
    if task == SURVIVAL:
        return "Events", f"{(classes or {}).get(1, 0):,} observed by the horizon"
    if task in (COUNT, AMOUNT):
        return "Outcome", f"{task}s, on a log link"
    return "Classes", class_counts(classes, n_rows) or "none; the target is a number"


def class_shares(shares: dict[Any, float] | None) -> str:
    return listed(f"{label}: {100 * share:.3g}%" for label, share in (shares or {}).items())


def monotone(directions: dict[str, int] | None) -> str:
    verbs = {1: "never falls", -1: "never rises"}
    return listed(f"{verbs[direction]} with {name}" for name, direction in (directions or {}).items())


def costs(outcome: Outcome, model: Model | None) -> str:
    """Those that differ from 1 for a mistake and 0 for a right decision."""
    decision = outcome.decision
    if decision is None:
        return ""
    matrix = [[f"{cost:g}" for cost in row] for row in decision.costs]
    if model and decision.cost_columns is not None:
        for i, j in zip(*(decision.cost_columns >= 0).nonzero(), strict=True):
            matrix[i][j] = f"the row's {model.columns[decision.cost_columns[i, j]]}"
    if isinstance(outcome, Survival):
        text = f"{matrix[1][0]} for missing an event by the horizon, and {matrix[0][1]} for a false alarm"
        return "" if decision.has_equal_costs else text
    unusual, has_ones = [], False
    for i, (label, row) in enumerate(zip(decision.classes, matrix, strict=True)):
        mistakes = set(row[:i] + row[i + 1 :])
        has_ones |= "1" in mistakes
        if row[i] == "0" and len(mistakes) == 1:
            unusual += [f"{cost} for misclassifying {label}" for cost in mistakes - {"1"}]
            continue
        for j, cost in enumerate(row):
            if cost != ("0" if i == j else "1"):
                unusual.append(f"{cost} for taking {label} as {decision.classes[j]}")
    return f"{listed(unusual)}; otherwise 1" if unusual and has_ones else listed(unusual)


def next_commands(folder: Path, model: Model) -> str:
    """What to do with the model that `tune --out` wrote. They can be pasted into a shell."""
    # A name that begins with a hyphen would be taken for a flag.
    path = shlex.quote(os.path.join(".", folder) if str(folder).startswith("-") else str(folder))
    extra = "--interval 0.9" if model._rule.outcome.has_prediction_intervals else "--reasons 3"
    steps = {
        f"predict {path} new.csv {extra}": "predict new rows",
        f"validate {path} later.csv --out checked": "check it on later rows with known outcomes",
        f"explain {path} later.csv --out drivers": "see what each column does",
    }
    width = max(map(len, steps))
    return "\n".join(f"fastboot-nn {command:{width}}  # {purpose}" for command, purpose in steps.items())


def next_calls(model: Model) -> str:
    """The same in Python."""
    outcome, calls = model._rule.outcome, ["predict(new_rows)"]
    if isinstance(outcome, Survival):
        calls = ["predict_risk(new_rows)", f"predict_survival(new_rows, times=[{outcome.horizon:g}])"]
    elif outcome.decision:
        calls.append(
            "predict_proba(new_rows)" if model._rule.probabilistic else "decision_function(new_rows)"
        )
    if outcome.has_prediction_intervals:
        calls.append("predict_interval(new_rows)")
    return "\n".join(f"tuned.model.{call}" for call in [*calls, 'save("model.npz")'])


def explanation_verdict(result: Explanation) -> str:
    if not result.importance:
        return f"The model's prediction moves most with {result._order[0]}."
    clear = [name for name, score in result.importance.items() if score.interval and score.interval[0] > 0]
    if not clear:
        return "These rows do not show that any column helps the model."
    return (
        f"The model relies most on {', '.join(clear[:3])}. Of its {len(result.importance):,} columns, "
        f"{len(clear):,} {'has' if len(clear) == 1 else 'have'} an importance clearly above 0."
    )


def effect_range(result: Explanation, name: str) -> str:
    *label, lowest, highest = result._extremes(name)
    quantity = result._prediction_name.replace("a class", label[0]) if label else result._prediction_name
    if lowest != highest:
        return f"{name}: the mean {quantity} runs from a low of {lowest} to a high of {highest}."
    return (
        f"{name}: the mean {quantity} is {lowest}."
        if lowest
        else f"{name} has no known values in these rows."
    )
