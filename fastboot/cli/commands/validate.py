"""Judge a saved model on a file of labelled rows that it was not trained on.

Each measure gets a 95% interval, at the model's own costs and threshold. It also checks the calibration, and how
far each column has drifted since training. COL is a name, a position from 1, first or last.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastboot._cells import Notes, Spelling
from fastboot._checks import listing
from fastboot._model import Model
from fastboot.cli._learner_options import add_copies
from fastboot.cli._model_options import (
    add_model,
    add_target,
    add_threads,
    add_weights,
    column_named,
    filled,
    has_column,
    load_labelled,
    load_model,
    model_file,
    rereadable,
    weight_column,
    weights_in,
)
from fastboot.cli._output import add_json, add_out, deliver, noted_warnings, prepare_folder
from fastboot.cli._table_options import add_input_arguments
from fastboot.exceptions import InputError
from fastboot.tables import AUTO, CATEGORICAL, NUMERIC
from fastboot.validation import require_no_codes, validate

if TYPE_CHECKING:
    import pandas as pd

_KINDS = {"--weights": NUMERIC, "--groups": CATEGORICAL, "--against": AUTO}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model(parser)
    add_input_arguments(parser)
    add_target(parser)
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
    add_weights(parser)
    add(
        "--groups",
        metavar="COL",
        help="names each row's subject, whose rows are redrawn together (default: as in training)",
    )
    add_copies(parser)
    add_threads(parser)
    add_json(parser)
    add_out(parser, "report.html and result.json")


def _other_model(args: argparse.Namespace) -> Model | None:
    """Anything that is not a model's file or folder is taken for a column."""
    if args.against is None:
        return None
    path = Path(args.against)
    is_model = path.suffix == ".npz" or model_file(path).is_file()
    return load_model(path, args.threads) if is_model else None


def _scores(rows: pd.DataFrame, model: Model, name: str | None) -> Any:
    """Both must be judged on the same rows, and those that have a score are seldom a fair sample."""
    if name is None:
        return None
    if n_missing := int(rows[name].isna().sum()):
        raise InputError(
            f"--against names {name!r}, which is missing in {n_missing:,} of {len(rows):,} rows, and both must be "
            "judged on the same rows; fill in what was assumed for them, or drop them"
        )
    if len(model.classes) and rows[name].dtype.kind == "f":
        require_no_codes(f"--against names {name!r}, which", rows[name].to_numpy(), model.classes)
    is_percent = Notes.of(rows).spellings.get(name, Spelling()).unit == "%" and len(model.classes)
    return rows[name].to_numpy() / 100 if is_percent else rows[name].to_numpy()


def _reversed(scores: Any, model: Model, name: str) -> Any:
    if scores.dtype.kind != "f" or len(model.classes) != 2:
        raise InputError(
            f"--against can reverse {name!r} only if it holds numbers and the model has two classes"
        )
    return 1 - scores if 0 <= scores.min() <= scores.max() <= 1 else -scores


def _read(args: argparse.Namespace, model: Model, other: Model | None) -> tuple[Any, Any, dict[str, Any]]:
    """X, y and the keywords of `validate`."""
    text = None if other else args.against
    reverses = text is not None and text.startswith("-") and not text[1:].isdigit()
    given = {"--groups": args.groups, "--against": text and text[reverses:]}
    names = {flag: column_named(args, model, flag, name) for flag, name in given.items() if name is not None}
    if (weighted_by := weight_column(args, model)) is not None:
        names["--weights"] = weighted_by
    # A file without the subjects of training may well have one row for each.
    if args.groups is None and (subjects := model._coding.group_column) and has_column(args, model, subjects):
        names["--groups"] = subjects
    by = [column_named(args, model, "--by", name) for name in args.by]
    kinds = dict.fromkeys(by, AUTO) | {name: _KINDS[flag] for flag, name in names.items()}
    rows, y = load_labelled(args, model, kinds)
    weights, groups = weights_in(rows, weighted_by), filled(rows, "--groups", names.get("--groups"))
    scores = _scores(rows, model, names.get("--against"))
    X = rows[list(dict.fromkeys([*model.columns, *by]))]
    if other is not None:
        if other.classes.tolist() != model.classes.tolist():
            classes = (listing(one.classes) or "none" for one in (other, model))
            raise InputError("--against has the classes {}, but the model has {}".format(*classes))
        again = argparse.Namespace(**vars(args) | {"target": args.target or model._coding.target})
        theirs = load_labelled(again, other)[0]
        if len(theirs) != len(X):
            raise InputError(
                "the two models disagree on which words mean a missing target; give them with --missing"
            )
        X = X.join(theirs.drop(columns=X.columns, errors="ignore"))
    against = other or (_reversed(scores, model, names["--against"]) if reverses else scores)
    return X, y, {"by": by, "against": against, "sample_weight": weights, "groups": groups}


def run(args: argparse.Namespace) -> None:
    prepare_folder(args.out)
    model, other = load_model(args.model, args.threads), _other_model(args)
    with noted_warnings() as noted, rereadable(args) as saved:
        X, y, keywords = _read(saved, model, other)
        checked = validate(model, X, y, args.measure, copies=args.copies, **keywords)
    told = list(dict.fromkeys([*noted, *checked.warnings]))
    deliver(checked, args, noted, content=lambda: checked.to_dict() | {"warnings": told})
