"""Results on stdout and in files."""

import argparse
import json
import math
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from fastboot._checks import plain
from fastboot._files import atomic_write
from fastboot.plots import add_fonts
from fastboot.report import Reportable, write_report
from fastboot.tables import Table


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


def with_table(result: Result, table: Table) -> dict[str, Any]:
    """The JSON of a result that came from a file: what was read, and the warnings of both in one list."""
    content = result.to_dict()
    return content | {"warnings": [*table.warnings, *content["warnings"]], "table": table.to_dict()}


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def add_out(parser: argparse.ArgumentParser, files: str) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"write {files} into DIR")


def show(result: Result, args: argparse.Namespace) -> None:
    print(to_json(result.to_dict()) if args.json else result)


def prepare_folder(folder: Path | None) -> None:
    """Make the folder of `--out` before the work starts, so that a bad path loses nothing."""
    if folder is None:
        return
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"--out must be a folder, but {folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ValueError(f"--out names {folder}, which cannot be written to")


def write_text(text: str, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))


def write_json(content: Mapping[str, Any], folder: Path) -> None:
    write_text(to_json(content) + "\n", folder / "result.json")


@contextmanager
def noted_warnings() -> Iterator[list[str]]:
    """Yield a list that collects the text of each warning as it is shown, for the report."""
    noted, show_warning = [], warnings.showwarning

    def note(message: Warning | str, *details: Any, **keywords: Any) -> None:
        noted.append(str(message))
        show_warning(message, *details, **keywords)

    with warnings.catch_warnings():
        warnings.showwarning = note
        yield noted


def write_results(
    result: Reportable,
    args: argparse.Namespace,
    *,
    content: Mapping[str, Any] | None = None,
    table: Table | None = None,
    noted: Iterable[str] = (),
) -> None:
    """Write result.json and report.html into `--out`. `content` is the JSON, if it is more than the result."""
    write_json(result.to_dict() if content is None else content, args.out)
    write_report(result, args.out / "report.html", table=table, command=args.command_line, warnings=noted)


def write_figure(ax: Any, path: Path) -> None:
    add_fonts(ax)
    with atomic_write(path) as file:
        ax.figure.savefig(file, format="png", dpi=150)
