"""From a table to a model: blend several families, and choose the class mix and the decision rule.

Every candidate is scored on the same held-out rows, and among ties the simplest wins.
"""

import argparse

from fastboot.cli._labels import add_prevalence, parse_shares
from fastboot.cli._learner_options import (
    NATURAL,
    add_hidden,
    add_mix,
    add_problem_arguments,
    parse_mix,
    problem_keywords,
)
from fastboot.cli._output import (
    add_json,
    add_out,
    noted_warnings,
    prepare_folder,
    to_json,
    with_table,
    write_figure,
    write_results,
)
from fastboot.cli._run_options import add_run_arguments, run_keywords
from fastboot.cli._table_options import add_table_arguments, load_table
from fastboot.plots import MIX_SIZE, file_axes, has_mix_curve, mix_curve
from fastboot.resampling import Bootstrap
from fastboot.tuning import FINAL_RESAMPLES, tune


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser, judges=True)
    parser.add_argument(
        "--measure",
        metavar="M",
        help="what to judge by, such as auc, f1 or 'precision, recall>=0.9' (default: cost, error or mse)",
    )
    add_problem_arguments(parser)
    add_prevalence(parser)
    parser.add_argument("--size", type=int, metavar="M", help="a budget of distinct rows for each network")
    add = parser.add_argument_group("search", "Each is chosen from the data unless it is given.").add_argument
    add(
        "--models",
        default="auto",
        metavar="NAMES",
        help="the families to blend, with commas: linear, additive, small, deep, trees (which needs LightGBM), or "
        "auto for all but trees. --hidden or --decay trains one plain network instead (default: auto)",
    )
    add_hidden(add)
    add("--decay", type=float, metavar="D", help="the weight decay")
    add_mix(add)
    add(
        "--resamples",
        type=int,
        metavar="B",
        help=f"judge on so many bootstrap resamples (default: 8 folds for a blend, else {FINAL_RESAMPLES})",
    )
    add_json(parser)
    add_out(parser, "report.html, result.json, model.npz and mix_curve.png")
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    table = load_table(args)
    if table.time is not None and args.resamples is not None:
        raise ValueError("--time settles which rows are held out, so it cannot go with --resamples")
    classes = list(table.classes or ())
    settings = {
        "measure": args.measure,
        **problem_keywords(args, table),
        "prevalence": parse_shares("--prevalence", args.prevalence, classes),
        "proportions": parse_mix(args, table, natural=NATURAL),
        "resampling": None if args.resamples is None else Bootstrap(args.resamples, stratify=bool(classes)),
        "models": args.models,
        "size": args.size,
        "hidden": args.hidden,
        "decay": args.decay,
    }
    prepare_folder(args.out)
    with run_keywords(args) as keywords, noted_warnings() as noted:
        tuned = tune(table.X, table.y, **settings, **keywords)

    content = with_table(tuned, table)
    if args.out:
        tuned.model._of_file(table.target, table.missing).save(args.out / "model.npz")
        write_results(tuned, args, content=content, table=table, noted=noted)
        # The curve of an earlier run must not be left beside a result that has none.
        (args.out / "mix_curve.png").unlink(missing_ok=True)
        if has_mix_curve(tuned):
            write_figure(mix_curve(tuned, file_axes(MIX_SIZE)), args.out / "mix_curve.png")
    print(to_json(content) if args.json else tuned)
