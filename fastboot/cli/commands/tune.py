"""Run the command `tune`. Its help and its flags are in `flags/tune.py`."""

import argparse
import shlex

from fastboot._display import Passage, as_text, serious_warnings
from fastboot._model import Model
from fastboot.cli._learner_options import (
    refuse_with_time,
    table_classes,
)
from fastboot.cli._output import REPORT_FILE, Output
from fastboot.cli._run_options import run_keywords
from fastboot.cli._table_options import load_table
from fastboot.cli._tuning_options import tuning_keywords
from fastboot.plots import mix_curve
from fastboot.report import next_commands
from fastboot.resampling import Bootstrap
from fastboot.tuning import summary_passages, tune


def run(args: argparse.Namespace) -> None:
    table = load_table(args)
    refuse_with_time(args, "resamples")
    settings = tuning_keywords(args, table)
    if args.resamples is not None:
        settings["resampling"] = Bootstrap(args.resamples, stratify=bool(table_classes(args, table)))
    output = Output(args)
    with run_keywords(args) as keywords, output.noting_warnings():
        tuned = tune(table.X, table.y, **settings, **keywords)
    model = table._remembered_by(tuned.model)

    def text() -> str:
        candidates: list[Passage] = [tuned._candidate_cells(), tuned.verdict] if args.candidates else []
        summary = summary_passages(tuned, [*table.warnings, *output.warnings])
        return as_text([serious_warnings([*table.warnings, *tuned.warnings]), *candidates, *summary])

    output.deliver(tuned, table, {"mix_curve.png": mix_curve}, model, text)
    if not args.json:
        print(f"\n{_what_next(args, model)}")


def _what_next(args: argparse.Namespace, model: Model) -> str:
    if args.out:
        return f"Read {args.out / REPORT_FILE}. Next:\n{next_commands(args.out, model)}"
    words = shlex.split(args.command_line)
    end = words.index("--") if "--" in words else len(words)
    again = shlex.join([*words[:end], "--out", "results", *words[end:]])
    return f"Nothing was saved. To get the model and its report:\n{again}"
