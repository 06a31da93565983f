"""Results on stdout and in files."""

import argparse
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from fastboot._checks import plain


class Result(Protocol):
    """What a command prints: `str(result)` for people, `to_dict()` for programs."""

    def to_dict(self) -> dict[str, Any]: ...


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(plain(key)): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_strict(item) for item in value]
    value = plain(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(content: Mapping[str, Any]) -> str:
    """Return strict JSON, in which a value that is not finite is null."""
    return json.dumps(_strict(content), indent=2, allow_nan=False, default=str)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def add_out(parser: argparse.ArgumentParser, files: str) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"write {files} into DIR")


def show(result: Result, args: argparse.Namespace) -> None:
    print(to_json(result.to_dict()) if args.json else result)
