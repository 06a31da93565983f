"""Run the command `predict`. Its help and its flags are in `flags/predict.py`."""

from __future__ import annotations

import argparse
import io
import json
import sys
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._checks import choice, real_number, whole_number
from fastboot._choices import HIGHER, LOWER
from fastboot._model import Model
from fastboot._outcomes import Rate, Survival, class_number
from fastboot.cli._horizon import model_time
from fastboot.cli._labels import find_label
from fastboot.cli._new_rows import NewRows, exposure_in, load_model
from fastboot.exceptions import InputError
from fastboot.explanation import Reasons, reasons_of
from fastboot.tables import EXPOSURE, csv_cell

_ROWS_PER_WRITE = 10_000


@dataclass(frozen=True)
class _Curves:
    """`times` is {as typed: in the model's unit}. The others are (n_rows, n_times)."""

    times: dict[str, float]
    risks: Doubles
    survival: Doubles


@dataclass(frozen=True)
class _Predicted:
    """What is printed for each row. `intervals` is (n_rows, 2), and `probabilities` (n_rows, n_classes)."""

    predictions: Array
    probabilities: Doubles | None
    copied: dict[str, list[str]]
    reasons: Reasons | None
    intervals: Doubles | None
    curves: _Curves | None


def _cells(texts: Any) -> NDArray[np.object_]:
    return np.array([csv_cell(str(text)) for text in texts], dtype=object)


def _spelt(column: Array) -> list[str]:
    """Numbers as `repr` gives them, which msgspec does ten times as fast, but for those that have an exponent."""
    if column.dtype != np.float64:
        return list(map(str, column.tolist()))
    numbers = column.tolist()
    cells = msgspec.json.encode(numbers)[1:-1].decode().split(",")
    for row in np.flatnonzero(~((np.abs(column) >= 1e-4) & (np.abs(column) < 1e16))).tolist():
        cells[row] = repr(numbers[row])
    return cells


def _json(value: Any) -> str:
    """Indenting would take the encoders off their compiled paths."""
    if not isinstance(value, np.ndarray):
        return json.dumps(value, allow_nan=False)
    if value.dtype == np.float64 and np.isfinite(value).all():
        # The garbage collector would walk through a list for each row again and again, but not through tuples.
        rows = value.tolist() if value.ndim == 1 else list(zip(*value.T.tolist(), strict=True))
        return msgspec.json.encode(rows).decode().replace(",", ", ")
    return _json(value.tolist())


def _columns(model: Model, predicted: _Predicted) -> list[tuple[str, Array]]:
    columns = [("prediction", predicted.predictions)]
    if predicted.probabilities is not None:
        word = "probability" if model._rule.probabilistic else "score"
        columns = [
            ("prediction", _cells(model.classes)[np.searchsorted(model.classes, predicted.predictions)])
        ]
        columns += zip((f"{word}_{label}" for label in model.classes), predicted.probabilities.T, strict=True)
        if model.horizon is not None:
            columns.append(("risk", predicted.probabilities[:, 1]))
    if (curves := predicted.curves) is not None:
        columns += zip((f"risk_{time}" for time in curves.times), curves.risks.T, strict=True)
        columns += zip((f"survival_{time}" for time in curves.times), curves.survival.T, strict=True)
    if predicted.intervals is not None:
        columns += zip(("low", "high"), predicted.intervals.T, strict=True)
    if predicted.reasons is not None:
        names = _cells([*model.columns, ""])
        for rank, positions in enumerate(predicted.reasons.places.T, 1):
            columns.append((f"reason_{rank}", names[positions]))
    for name, _ in columns:
        if name in predicted.copied:
            raise InputError(
                f"--copy names {name!r}, as the output does one of its own columns; rename it, or use --json"
            )
    return [*((name, _cells(cells)) for name, cells in predicted.copied.items()), *columns]


def _print_csv(model: Model, predicted: _Predicted) -> None:
    """Not by `write_csv`, which takes longer to write the rows than a model does to score them."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The locale's encoding may not hold every label.
        sys.stdout.reconfigure(encoding="utf-8")
    names, columns = zip(*_columns(model, predicted), strict=True)
    print(",".join(map(csv_cell, names)))
    for start in range(0, len(predicted.predictions), _ROWS_PER_WRITE):
        block = [_spelt(column[start : start + _ROWS_PER_WRITE]) for column in columns]
        print("\n".join(map(",".join, zip(*block, strict=True))))


def _print_json(model: Model, predicted: _Predicted) -> None:
    content: dict[str, Any] = {
        "n_rows": len(predicted.predictions),
        "task": model.task,
        "predictions": predicted.predictions,
    }
    if predicted.probabilities is not None:
        content["classes"] = model.classes
        content["probabilities" if model._rule.probabilistic else "scores"] = predicted.probabilities
        if isinstance(outcome := model._rule.outcome, Survival):
            content |= {"horizon": outcome.horizon, "risks": predicted.probabilities[:, 1]}
    if (curves := predicted.curves) is not None:
        content["times"] = list(curves.times.values())
        content |= {"risks_at_times": curves.risks, "survival_at_times": curves.survival}
    if predicted.intervals is not None:
        content["intervals"] = predicted.intervals
    if predicted.reasons is not None:
        names = model.columns
        content["reasons"] = [
            [names[column] for column in row if column >= 0] for row in predicted.reasons.places.tolist()
        ]
        content["reasons_towards"] = predicted.reasons.outcomes
    if predicted.copied:
        content["copied"] = predicted.copied
    print("{" + ", ".join(f"{_json(key)}: {_json(value)}" for key, value in content.items()) + "}")


def _towards(args: argparse.Namespace, model: Model) -> int | str | None:
    if args.towards is None:
        return None
    if args.reasons is None:
        raise InputError("--towards is for the reasons; give --reasons too")
    if model._rule.outcome.decision is None:
        return choice("--towards", args.towards, (HIGHER, LOWER))
    if isinstance(outcome := model._rule.outcome, Survival) and args.towards not in ("0", "1"):
        return int(outcome.event_codes[find_label("--towards", args.towards, list(outcome.event_codes))] == 1)
    return class_number("--towards", find_label("--towards", args.towards, model.classes), model.classes)


def _at_horizon(model: Model, text: str | None) -> Model:
    """Its decision is then on the risk by that time, at the same threshold, as in `validate`."""
    if text is None:
        return model
    horizon = model_time("--horizon", text, model)
    return replace(
        model, _rule=replace(model._rule, outcome=model._survival("--horizon").at_horizon(horizon))
    )


def _curves(model: Model, scores: Doubles, times: dict[str, float]) -> _Curves:
    outcome, at = model._survival("--times"), np.array(list(times.values()))
    return _Curves(times, outcome.risks(scores, at), outcome.survival(scores, at))


def _read(args: argparse.Namespace, model: Model) -> tuple[Any, Doubles, dict[str, list[str]]]:
    """The model's columns, each row's exposure, which is 1 if there is none, and the columns to copy."""
    if args.rate and not isinstance(outcome := model._rule.outcome, Rate):
        raise InputError(f"--rate is for a count or an amount, but this model predicts {outcome.words.noun}")
    given = NewRows.of(args, model, every_row=True)
    # A position is looked up in the header, before the rows are read.
    with given.rereadable() if args.exposure else nullcontext(given) as file:
        name = None if args.rate else file.exposure_column(args.exposure)
        rows, copied = file.read_with_copied(args.copy, {} if name is None else {name: EXPOSURE})
    exposure = exposure_in(rows, name)
    return rows[model.columns], np.ones(len(rows)) if exposure is None else exposure.to_numpy(), copied


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model, args.threads)
    if args.reasons is not None:
        whole_number("--reasons", args.reasons, 1)
    if args.interval is not None:
        real_number("--interval", args.interval, above=0, below=1)
        if not (outcome := model._rule.outcome).has_prediction_intervals:
            raise InputError(f"--interval is for a quantity, but this model predicts {outcome.words.noun}")
    towards = _towards(args, model)
    decider, typed = _at_horizon(model, args.horizon), [] if args.times is None else args.times.split(",")
    times = {text.strip(): model_time("--times", text.strip(), model) for text in typed}
    X, exposure, copied = _read(args, model)
    scores, outcome = model._scores(features := model._features(X)), decider._rule.outcome
    predicted = _Predicted(
        predictions=decider._decided(scores, features) if outcome.decision else scores * exposure,
        probabilities=outcome.probabilities(scores) if outcome.decision else None,
        copied=copied,
        reasons=None if args.reasons is None else reasons_of(model, features, scores, args.reasons, towards),
        intervals=None
        if args.interval is None
        else model._intervals(features, scores, args.interval, exposure),
        curves=_curves(model, scores, times) if times else None,
    )
    (_print_json if args.json else _print_csv)(decider, predicted)
