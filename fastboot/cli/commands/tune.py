"""Make a model of a table, and say how well it will do on new rows.

It blends linear and additive models, neural networks and boosted trees, and chooses the class mix and the decision
threshold. The score comes from out-of-fold predictions, so no test set needs to be kept aside.
The target may be classes, a quantity, a count or an amount (--exposure), or a censored time (--event, --horizon).
"""

import argparse
import shlex

from fastboot._display import Passage, as_text, serious_warnings
from fastboot._model import Model
from fastboot.cli._learner_options import (
    refuse_with_time,
    table_classes,
)
from fastboot.cli._output import REPORT_FILE, Output, add_output
from fastboot.cli._run_options import add_run_arguments, run_keywords
from fastboot.cli._table_options import load_table
from fastboot.cli._tuning_options import add_tuning_arguments, tuning_keywords
from fastboot.plots import mix_curve
from fastboot.report import next_commands
from fastboot.resampling import Bootstrap
from fastboot.tuning import FINAL_RESAMPLES, summary_passages, tune


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = add_tuning_arguments(parser)
    add(
        "--resamples",
        type=int,
        metavar="B",
        help=f"score on so many bootstrap resamples (default: folds for a blend, else {FINAL_RESAMPLES})",
    )
    parser.add_argument(
        "--candidates",
        action="store_true",
        help="also print each class mix and decision rule that was compared",
    )
    add_output(parser, "report.html, result.json, model.npz and mix_curve.png")
    add_run_arguments(parser)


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
