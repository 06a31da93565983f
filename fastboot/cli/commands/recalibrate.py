"""Run the command `recalibrate`. Its help and its flags are in `flags/recalibrate.py`."""

import argparse

from fastboot.cli._labels import parse_shares
from fastboot.cli._new_rows import (
    NewRows,
    exposure_in,
    load_model,
    model_file,
)
from fastboot.cli._output import MODEL_FILE, Output
from fastboot.cli._run_options import shows_progress
from fastboot.exceptions import InputError
from fastboot.tables import naming_lines


def run(args: argparse.Namespace) -> None:
    model, new_file = load_model(args.model, args.threads), args.out / MODEL_FILE
    if new_file.exists() and new_file.samefile(model_file(args.model)):
        raise InputError(f"--out would replace {new_file}, which this command reads; choose another folder")
    output = Output(args)
    if args.prevalence:
        model._rule.outcome.require_classes("--prevalence")
    prevalence = parse_shares("--prevalence", args.prevalence, model.classes)
    with output.noting_warnings():
        with NewRows.of(args, model).rereadable() as file:
            design, columns = file.design_columns(args), file.outcome_columns(args)
            rows, y = file.read_labelled(columns, design.kinds)
        with naming_lines(rows.index.to_numpy()):
            new = model.recalibrate(
                rows[model.columns],
                y,
                slope=not args.no_slope,
                exposure=exposure_in(rows, columns.exposure),
                prevalence=prevalence,
                positive=args.positive,
                copies=args.copies,
                progress=shows_progress(),
                **design.keywords(rows),
            )
    record = new.recalibrations[-1]
    output.deliver(
        record, model=new, text=lambda: f"{output.without_repeats(record)}\n\nThe new model is {new_file}."
    )
