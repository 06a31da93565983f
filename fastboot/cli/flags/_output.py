"""The flags that say where a result goes."""

import argparse
from pathlib import Path


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def add_output(
    parser: argparse.ArgumentParser, files: str = "report.html and result.json", required: bool = False
) -> None:
    """Add what `Output` reads."""
    add_json(parser)
    about = f"write {files} into DIR; earlier ones are kept in DIR/earlier-N"
    parser.add_argument("--out", type=Path, metavar="DIR", required=required, help=about)
