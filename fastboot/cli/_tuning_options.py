"""From the flags that say what to tune, to the keywords of `tune` and of the jobs that repeat it."""

import argparse
from typing import Any

from fastboot.cli._labels import parse_shares
from fastboot.cli._learner_options import (
    parse_mix,
    problem_keywords,
    table_classes,
)
from fastboot.cli.flags import NATURAL
from fastboot.tables import Table


def tuning_keywords(args: argparse.Namespace, table: Table) -> dict[str, Any]:
    classes = table_classes(args, table)
    return {
        "measure": args.measure,
        **problem_keywords(args, table),
        "prevalence": parse_shares("--prevalence", args.prevalence, classes),
        "proportions": parse_mix(args, table, natural=NATURAL),
        "decision": args.decision,
        "models": args.models,
        "effort": args.effort,
        "size": args.size,
        "hidden": args.hidden,
        "decay": args.decay,
    }
