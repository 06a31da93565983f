"""Run the command `validate`. Its help and its flags are in `flags/validate.py`."""

from __future__ import annotations

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastboot._arrays import Array
from fastboot._cells import FileSpellings, Spelling
from fastboot._checks import listing
from fastboot._model import Model
from fastboot._outcomes import Decision, read_targets
from fastboot.cli._horizon import model_time
from fastboot.cli._learner_options import outcome_keywords
from fastboot.cli._new_rows import (
    NewRows,
    OutcomeColumns,
    complete_column,
    exposure_in,
    load_model,
    model_file,
)
from fastboot.cli._output import Output
from fastboot.cli._table_options import load_judged_table
from fastboot.exceptions import InputError
from fastboot.tables import AUTO, naming_lines
from fastboot.validation import require_no_codes, validate

if TYPE_CHECKING:
    import pandas as pd


def _is_model(path: Path) -> bool:
    """Anything that is not a model's file or folder is taken for a column."""
    return path.suffix == ".npz" or model_file(path).is_file()


def _against_column(text: str | None) -> tuple[str | None, bool]:
    """The column that `--against` names, and whether it is to be reversed."""
    if text is None or _is_model(Path(text)):
        return None, False
    is_reversed = text.startswith("-") and not text[1:].isdigit()
    return text[1:] if is_reversed else text, is_reversed


def _scores(
    rows: pd.DataFrame, decision: Decision | None, option: str, name: str, is_reversed: bool
) -> pd.Series:
    """No row may lack one, as those that have a score are seldom a fair sample."""
    why = ", and both must be judged on the same rows" if option == "--against" else ""
    values = complete_column(rows, option, name, f"{why}; fill in what was assumed for them, or drop them")
    if is_reversed and (values.dtype.kind != "f" or not (decision and decision.is_binary)):
        raise InputError(
            f"--against can reverse {name!r} only if it holds numbers and the model has two classes"
        )
    if values.dtype.kind != "f" or not decision:
        return rows[name]
    require_no_codes(f"{option} names {name!r}, which", values, decision.classes)
    is_percent = FileSpellings.of(rows).spellings.get(name, Spelling()).unit == "%"
    scores = rows[name] / 100 if is_percent else rows[name]
    if not is_reversed:
        return scores
    return 1 - scores if 0 <= scores.min() <= scores.max() <= 1 else -scores


def _with_columns_of(
    comparator: Model, X: pd.DataFrame, file: NewRows, columns: OutcomeColumns
) -> pd.DataFrame:
    ours, theirs = file.model._rule.outcome, comparator._rule.outcome
    if comparator.classes.tolist() != file.model.classes.tolist():
        classes = (listing(model.classes) or "none" for model in (comparator, file.model))
        raise InputError("--against has the classes {}, but the model has {}".format(*classes))
    if ours.is_categorical != theirs.is_categorical:
        raise InputError(f"--against predicts {theirs.words.noun}, but the model predicts {ours.words.noun}")
    rows, _ = replace(file, model=comparator).read_labelled(columns, {})
    if len(rows) != len(X):
        raise InputError(
            "the two models disagree on which words mean a missing target; give them with --missing"
        )
    return X.join(rows[comparator.columns].drop(columns=X.columns, errors="ignore"))


def _named(y: Any, X: pd.DataFrame, name: str) -> Any:
    """The name of a column of classes may tell which is favourable."""
    import pandas as pd

    return pd.Series(y, X.index, name=name)


def _for_model(args: argparse.Namespace) -> tuple[dict[str, Any], Array]:
    """The arguments of `validate` for a saved model, and each row's line in the file."""
    model, (against, is_reversed) = load_model(args.model, args.threads), _against_column(args.against)
    if args.task != "auto" or args.cost or (args.positive is not None and model.horizon is None):
        raise InputError("--task, --cost and --positive are for a column of predictions; a model has its own")
    comparator = None if args.against is None or against else load_model(Path(args.against), args.threads)
    horizon = None if args.horizon is None else model_time("--horizon", args.horizon, model)
    with NewRows.of(args, model).rereadable() as file:
        design, against = file.design_columns(args), against and file.column_named("--against", against)
        by, columns = [file.column_named("--by", name) for name in args.by], file.outcome_columns(args)
        kinds = dict.fromkeys(by, AUTO) | design.kinds | ({against: AUTO} if against else {})
        rows, y = file.read_labelled(columns, kinds)
        X = rows[list(dict.fromkeys([*model.columns, *by]))]
        X = _with_columns_of(comparator, X, file, columns) if comparator else X
    y = _named(y, X, columns.target) if model._rule.outcome.is_categorical else y
    keywords = {"model": model, "X": X, "y": y, "by": by, "against": comparator, "horizon": horizon}
    keywords |= design.keywords(rows) | {
        "exposure": exposure_in(rows, columns.exposure),
        "positive": args.positive,
    }
    if against:
        decision = model._rule.outcome.decision
        keywords["against"] = _scores(rows, decision, "--against", against, is_reversed)
    return keywords, X.index.to_numpy()


def _for_column(args: argparse.Namespace) -> tuple[dict[str, Any], Array]:
    """The same for predictions in the file. With no model to go by, it is read as for training."""
    judged, (against, is_reversed) = str(args.model), _against_column(args.against)
    if args.target is None:
        raise InputError(f"there is no model at {judged}; to judge a column of that name, give --target too")
    if args.against is not None and against is None:
        raise InputError("--against names a model, and MODEL a column; give them the other way round")
    if args.event is not None and args.horizon is None:
        raise InputError(f"--horizon is needed, to say by what time {judged!r} holds the risks")
    try:
        table = load_judged_table(args, [judged, *filter(None, [against]), *args.by])
    except InputError as error:
        # They were passed as columns to keep.
        asker = f"there is no model at {judged}, and" if f"--keep {judged!r}" in str(error) else "the name"
        raise InputError(re.sub("^--keep", lambda _: asker, str(error))) from None
    about_y, rows = outcome_keywords(args, table), table.X.set_axis(table._lines)
    decision = read_targets(table.y, task=table.task, positive=about_y["positive"])[0].decision
    names, X = table._names, table.X
    by = [names.names[names.find("--by", name)] for name in args.by]
    if table.group_column in by:
        X = X.assign(**{str(table.group_column): table.groups})
    y = _named(table.y, X, table.target) if table.classes else table.y
    keywords = about_y | {"X": X, "y": y, "sample_weight": table.sample_weight}
    keywords |= {"groups": table.groups, "by": by}

    def scores(option: str, given: str, is_reversed: bool = False) -> pd.Series:
        return _scores(rows, decision, option, table._input(option, given), is_reversed).set_axis(
            table.X.index
        )

    keywords |= {
        "model": scores("MODEL", judged),
        "against": against and scores("--against", against, is_reversed),
    }
    return keywords, table._lines


def _references(texts: list[str] | None, given: list[str], by: list[str]) -> dict[str, str] | None:
    """A column of `by` may be named as it was `given` to --by. Both it and a level may hold an "="."""
    found, names = {}, dict(zip([*by, *given], 2 * by, strict=True))
    for text in texts or ():
        if named := [name for name in names if text.startswith(f"{name}=")]:
            found[names[max(named, key=len)]] = text[len(max(named, key=len)) + 1 :]
        elif len(set(by)) == 1:
            found[by[0]] = text
        else:
            raise InputError(f"--reference must be COL=LEVEL, with a column of --by, got {text!r}")
    return found or None


def run(args: argparse.Namespace) -> None:
    output = Output(args)
    with output.noting_warnings():
        keywords, lines = _for_model(args) if _is_model(args.model) else _for_column(args)
        keywords["reference"] = _references(args.reference, args.by, keywords["by"])
        keywords["favourable"] = args.favourable
        with naming_lines(lines):
            checked = validate(measures=args.measure, copies=args.copies, **keywords)
    output.deliver(checked)
