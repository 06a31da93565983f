"""Score a saved model on a file of labelled rows that it was not trained on.

Each measure gets a 95% interval, at the model's own costs and threshold. It also checks the calibration, and how
far each column has drifted since training (PSI). COL is a name, a position from 1, first or last.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastboot._cells import FileSpellings, Spelling
from fastboot._checks import listing
from fastboot._model import Model
from fastboot.cli._learner_options import add_copies
from fastboot.cli._new_rows import (
    NewRows,
    add_model_and_rows,
    add_target_and_weights,
    complete_column,
    load_model,
    model_file,
    weights_in,
)
from fastboot.cli._output import Output, add_output
from fastboot.exceptions import InputError
from fastboot.tables import AUTO, CATEGORICAL, NUMERIC
from fastboot.validation import require_no_codes, validate

if TYPE_CHECKING:
    import pandas as pd

_KINDS = {"--weights": NUMERIC, "--groups": CATEGORICAL, "--against": AUTO}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model_and_rows(parser)
    add_target_and_weights(parser)
    add(
        "--measure",
        action="append",
        metavar="M",
        help="such as auc, ks or 'net_benefit(0.1)' (repeatable; default: the usual ones for the task)",
    )
    add(
        "--by",
        action="append",
        default=[],
        metavar="COL",
        help="also score each of its subgroups (repeatable)",
    )
    add(
        "--against",
        metavar="MODEL_OR_COL",
        help="compare with another model, or with a column of the positive class's probabilities, of scores or of "
        "predictions; --against=-COL reverses a score on which higher is safer",
    )
    add(
        "--groups",
        metavar="COL",
        help="names each row's subject, whose rows are resampled together (default: as in training)",
    )
    add_copies(parser)
    add_output(parser)


def _comparator(args: argparse.Namespace) -> Model | None:
    """Anything that is not a model's file or folder is taken for a column."""
    if args.against is None:
        return None
    path = Path(args.against)
    is_model = path.suffix == ".npz" or model_file(path).is_file()
    return load_model(path, args.threads) if is_model else None


def _comparator_scores(rows: pd.DataFrame, model: Model, name: str, is_reversed: bool) -> Any:
    """No row may lack one, as those that have a score are seldom a fair sample."""
    advice = ", and both must be judged on the same rows; fill in what was assumed for them, or drop them"
    scores, decision = complete_column(rows, "--against", name, advice), model._rule.outcome.decision
    if decision and scores.dtype.kind == "f":
        require_no_codes(f"--against names {name!r}, which", scores, decision.classes)
    if decision and FileSpellings.of(rows).spellings.get(name, Spelling()).unit == "%":
        scores = scores / 100
    if not is_reversed:
        return scores
    if scores.dtype.kind != "f" or not (decision and decision.is_binary):
        raise InputError(
            f"--against can reverse {name!r} only if it holds numbers and the model has two classes"
        )
    return 1 - scores if 0 <= scores.min() <= scores.max() <= 1 else -scores


def _with_columns_of(comparator: Model, X: pd.DataFrame, file: NewRows, target: str | None) -> pd.DataFrame:
    if comparator.classes.tolist() != file.model.classes.tolist():
        classes = (listing(model.classes) or "none" for model in (comparator, file.model))
        raise InputError("--against has the classes {}, but the model has {}".format(*classes))
    theirs, _ = replace(file, model=comparator).read_labelled(target or file.model._coding.target, {})
    if len(theirs) != len(X):
        raise InputError(
            "the two models disagree on which words mean a missing target; give them with --missing"
        )
    return X.join(theirs.drop(columns=X.columns, errors="ignore"))


def _read(
    args: argparse.Namespace, file: NewRows, comparator: Model | None
) -> tuple[Any, Any, dict[str, Any]]:
    """X, y and the keywords of `validate`."""
    model, text = file.model, None if comparator else args.against
    is_reversed = text is not None and text.startswith("-") and not text[1:].isdigit()
    given = {"--groups": args.groups, "--against": text[1:] if text and is_reversed else text}
    names = {flag: file.column_named(flag, name) for flag, name in given.items() if name is not None}
    if (weighted_by := file.weight_column(args)) is not None:
        names["--weights"] = weighted_by
    # A file without the subjects of training may well have one row for each.
    if args.groups is None and (subjects := model._coding.group_column) and file.has_column(subjects):
        names["--groups"] = subjects
    by = [file.column_named("--by", name) for name in args.by]
    kinds = dict.fromkeys(by, AUTO) | {name: _KINDS[flag] for flag, name in names.items()}
    rows, y = file.read_labelled(args.target, kinds)
    X = rows[list(dict.fromkeys([*model.columns, *by]))]
    keywords = {"by": by, "against": comparator, "sample_weight": weights_in(rows, weighted_by)}
    if "--groups" in names:
        keywords["groups"] = complete_column(rows, "--groups", names["--groups"])
    if "--against" in names:
        keywords["against"] = _comparator_scores(rows, model, names["--against"], is_reversed)
    return _with_columns_of(comparator, X, file, args.target) if comparator else X, y, keywords


def run(args: argparse.Namespace) -> None:
    output = Output(args)
    model, comparator = load_model(args.model, args.threads), _comparator(args)
    with output.noting_warnings(), NewRows.of(args, model).rereadable() as file:
        X, y, keywords = _read(args, file, comparator)
        checked = validate(model, X, y, args.measure, copies=args.copies, **keywords)
    output.deliver(checked)
