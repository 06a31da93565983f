"""Results on stdout and in files."""

import argparse
import io
import json
import math
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from fastboot._checks import plain
from fastboot._faults import warn
from fastboot._files import write_together
from fastboot.plots import add_fonts
from fastboot.report import Reportable, page_bytes
from fastboot.tables import Table

MODEL_FILE, REPORT_FILE = "model.npz", "report.html"
# By name. None removes the figure of an earlier run, which must not stay beside a result that has none.
Files = dict[str, bytes | None]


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


def png(ax: Any) -> bytes:
    add_fonts(ax)
    ax.figure.savefig(file := io.BytesIO(), format="png", dpi=150)
    return file.getvalue()


def _save(
    result: Reportable,
    args: argparse.Namespace,
    content: Mapping[str, Any],
    table: Table | None,
    noted: list[str],
    files: Files,
) -> None:
    if MODEL_FILE not in files and (args.out / MODEL_FILE).exists():
        remark = (
            f"{args.out / MODEL_FILE} is from an earlier run, and the report.html and result.json beside it now "
            "tell of this run, not of how that model was made"
        )
        warn(remark, UserWarning)
        noted, content = [*noted, remark], {**content, "warnings": [*content.get("warnings", ()), remark]}
    own = {
        "result.json": f"{to_json(content)}\n".encode(),
        REPORT_FILE: page_bytes(result, table, args.command_line, noted, args.out),
    }
    write_together({args.out / name: data for name, data in (files | own).items()})


def deliver(
    result: Reportable,
    args: argparse.Namespace,
    noted: list[str],
    *,
    content: Callable[[], Mapping[str, Any]] | None = None,
    table: Table | None = None,
    files: Callable[[], Files] = dict,
    text: Callable[[], str] | None = None,
) -> None:
    """Save into `--out` and print, each even if the other fails.

    `content` gives the JSON, if it is more than the result's, and `files` what goes beside it and the report.
    `text` gives what is printed for people, if that is more than the result's.
    """
    whole = (content or result.to_dict)() if args.json or args.out else {}

    def printed() -> str:
        return to_json(whole) if args.json else (text or result.__str__)()

    try:
        if args.out:
            _save(result, args, whole, table, noted, files())
    except BaseException as error:
        # A reader that has gone must not hide that the work was not saved.
        with suppress(OSError):
            print(printed(), flush=True)
        if isinstance(error, OSError):
            raise OSError(f"nothing in {args.out} was changed, as saving failed: {error}") from None
        raise
    print(printed())
