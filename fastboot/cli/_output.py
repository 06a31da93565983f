"""Results on stdout and in files."""

import argparse
import io
import json
import math
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from fastboot._checks import plain
from fastboot._faults import warn
from fastboot._files import write_together
from fastboot._text import serious_first
from fastboot.cli._earlier import earlier_folders, is_same, locked, next_folder, set_aside
from fastboot.exceptions import InputError
from fastboot.plots import add_fonts
from fastboot.report import Reportable, page_bytes
from fastboot.tables import Table

MODEL_FILE, REPORT_FILE, RESULT_FILE = "model.npz", "report.html", "result.json"
# Of every command, since a figure must not stay beside the report of another run.
_FIGURES = re.compile(r"(mix_curve|learning_curve|null_scores|mix|optimum|bounds|(errors|distinct)_\d+)\.png")
# By name. None is a figure that this result has not.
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
    return content | {
        "warnings": serious_first([*table.warnings, *content["warnings"]]),
        "table": table.to_dict(),
    }


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def add_out(parser: argparse.ArgumentParser, files: str) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help=f"write {files} into DIR; earlier ones are kept in DIR/earlier-N",
    )


def show(result: Result, args: argparse.Namespace) -> None:
    print(to_json(result.to_dict()) if args.json else result)


def prepare_folder(folder: Path | None) -> None:
    """Make the folder of `--out` before the work starts, so that a bad path loses nothing."""
    if folder is None:
        return
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out must be a folder, but {folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"--out names {folder}, which cannot be written to")


@contextmanager
def noted_warnings() -> Iterator[list[str]]:
    """Yield a list that collects the text of each warning as it is shown, for the report."""
    noted, show_warning = [], warnings.showwarning

    def note(message: Warning | str, *details: Any, **keywords: Any) -> None:
        # A text that quotes a row's own cell has a form without it, which may be `kept` in a file.
        [text, *_] = getattr(message, "args", None) or [message]
        noted.append(getattr(text, "kept", None) or (text if isinstance(text, str) else str(message)))
        show_warning(message, *details, **keywords)

    with warnings.catch_warnings():
        warnings.showwarning = note
        yield noted


def png(ax: Any) -> bytes:
    add_fonts(ax)
    ax.figure.savefig(file := io.BytesIO(), format="png", dpi=150)
    return file.getvalue()


def _require_no_input(paths: list[Path], args: argparse.Namespace) -> None:
    for given in filter(None, (getattr(args, name, None) for name in ("file", "model", "against"))):
        for path in paths:
            if os.path.isfile(given) and path.exists() and path.samefile(given):
                raise InputError(
                    f"--out would replace {given}, which this command reads; choose another folder"
                )


def _home_of_model(folder: Path) -> Path | None:
    """Where the folder's model is already kept, with its own report."""
    model = folder / MODEL_FILE
    return next((kept for kept in earlier_folders(folder) if is_same(model, kept / MODEL_FILE)), None)


def _save(
    result: Reportable,
    args: argparse.Namespace,
    content: Mapping[str, Any],
    table: Table | None,
    noted: list[str],
    files: Files,
) -> None:
    """An earlier run is set aside whole. Its model also stays in use, unless this run has one of its own."""
    folder: Path = args.out
    files = {path.name: None for path in sorted(folder.iterdir()) if _FIGURES.fullmatch(path.name)} | files
    changing = [folder / name for name in (REPORT_FILE, RESULT_FILE, *files)]
    _require_no_input(changing, args)
    earlier, aside = [path for path in changing if path.is_file()], next_folder(folder)
    if MODEL_FILE not in files and (model := folder / MODEL_FILE).is_file():
        if (home := _home_of_model(folder)) is None and earlier:
            earlier, home = [*earlier, model], aside
        remark = (
            f"{model} is from an earlier run, and this run's report and result do not tell how it was made"
        )
        remark += f"; those that do are in {home}" if home else ""
        warn(remark, UserWarning)
        noted, content = [*noted, remark], {**content, "warnings": [*content.get("warnings", ()), remark]}
    own = {
        RESULT_FILE: f"{to_json(content)}\n".encode(),
        REPORT_FILE: page_bytes(result, table, args.command_line, noted, folder),
    }
    with set_aside(earlier, aside):
        write_together({folder / name: data for name, data in (files | own).items()})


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
            with locked(args.out):
                _save(result, args, whole, table, noted, files())
    except BaseException as error:
        # A reader that has gone must not hide that the work was not saved.
        with suppress(OSError):
            print(printed(), flush=True)
        if isinstance(error, OSError):
            raise OSError(f"nothing in {args.out} was changed, as saving failed: {error}") from None
        raise
    print(printed())
