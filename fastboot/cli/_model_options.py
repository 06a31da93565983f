"""The arguments of the commands that apply a saved model to a file."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Coding
from fastboot._faults import warn
from fastboot.cli._labels import find_label
from fastboot.cli._table_options import format_options, load_inputs
from fastboot.engine import Model, load
from fastboot.exceptions import DataWarning
from fastboot.tables import CATEGORICAL, NUMERIC, checked_format, column_names, open_grid, plain_file

if TYPE_CHECKING:
    import pandas as pd

_BOOLEAN_WORDS = ("False", "True", "0", "1")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a model file, or the folder that tune wrote"
    )


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: all that this job may use")


def load_model(path: Path, n_threads: int | None = None) -> Model:
    return load(path / "model.npz" if path.is_dir() else path, n_threads=n_threads)


def add_target(parser: argparse.ArgumentParser) -> None:
    """Add what `load_labelled` reads, beside the arguments of `add_input_arguments`."""
    parser.add_argument("--target", metavar="COL", help="the column of outcomes (default: the model's own)")


def load_rows(
    args: argparse.Namespace, model: Model, others: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read the model's columns from the file, and then `others`, each with its kind, that are not among them."""
    others = {name: kind for name, kind in (others or {}).items() if name not in model.columns}
    if model._coding.by_name:
        return _read(args, model._coding, model.columns, others)
    return _read_in_order(args, model._coding, model.columns, others)


def load_labelled(
    args: argparse.Namespace, model: Model, others: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, NDArray[Any]]:
    """As `load_rows`, with each row's outcome. Rows that have none are dropped, as they are in training."""
    if (target := args.target or model._coding.target) is None:
        raise ValueError("--target is needed, as this model was not made from a file: the column of outcomes")
    if target in model.columns:
        raise ValueError(f"--target names {target!r}, which is one of the model's inputs")
    rows = load_rows(args, model, {**(others or {}), target: CATEGORICAL if len(model.classes) else NUMERIC})
    if not (known := rows[target].notna()).any():
        raise ValueError(f"the target {target!r} has no values")
    if not known.all():
        warn(f"dropped {(~known).sum():,} rows in which the target {target!r} is missing", DataWarning)
    rows = rows[known].reset_index(drop=True)
    outcomes = rows.pop(target)
    if not len(model.classes):
        return rows, outcomes.to_numpy()
    words = outcomes.cat.remove_unused_categories().cat
    labels = [find_label(f"the target {target!r}", word, model.classes) for word in words.categories]
    return rows, np.array(labels)[words.codes]


def _read(
    args: argparse.Namespace, coding: Coding, names: Sequence[str], others: Mapping[str, str]
) -> pd.DataFrame:
    """Read the columns that the file calls `names`."""
    codes = dict(zip(names, coding.columns, strict=True))
    levels = {
        name: _BOOLEAN_WORDS if code.boolean else code.levels or ()
        for name, code in codes.items()
        if code.boolean or code.levels is not None
    }
    kinds = {name: CATEGORICAL if name in levels else code.time or NUMERIC for name, code in codes.items()}
    pooled = [name for name, code in codes.items() if code.pooled]
    return load_inputs(
        args, {**kinds, **others}, levels, target=coding.target, missing=coding.missing, pooled=pooled
    )


def _read_in_order(
    args: argparse.Namespace, coding: Coding, numbers: list[str], others: Mapping[str, str]
) -> pd.DataFrame:
    """Read for a model that was fitted to an array, whose columns have only `numbers` for names."""
    form = checked_format(**format_options(args))
    # Standard input can be read only once, and its header must be seen first.
    with plain_file(args.file) as path:
        with open_grid(path, form, (), []) as grid:
            names, has_header = column_names(grid), grid.header is not None
        names = [name for name in names if name not in others]
        if set(numbers) <= set(names):
            names = numbers
        elif len(names) != len(numbers):
            raise ValueError(
                f"the model was fitted to an array, so its columns have no names; the file must hold just "
                f"those {len(numbers)}, in their order, but it has {len(names)}"
            )
        args = argparse.Namespace(**vars(args) | {"file": path, "header": has_header})
        return _read(args, coding, names, others).set_axis([*numbers, *others], axis="columns")
