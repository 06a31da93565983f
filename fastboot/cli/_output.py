"""Results on stdout and in files."""

import argparse
import json
import math
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from fastboot._checks import plain
from fastboot._faults import warn
from fastboot._files import write_together
from fastboot._text import serious_first
from fastboot.cli._backups import backed_up, earlier_folders, is_same, locked, next_folder
from fastboot.exceptions import InputError
from fastboot.report import page_bytes
from fastboot.tables import Table

MODEL_FILE, REPORT_FILE, RESULT_FILE = "model.npz", "report.html", "result.json"
# The figures of every command, since a figure must not stay beside the report of another run.
_FIGURES = re.compile(r"(mix_curve|learning_curve|null_scores|mix|optimum|bounds|(errors|distinct)_\d+)\.png")
# Contents by name. None removes the file.
Files = dict[str, bytes | None]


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


def add_output(parser: argparse.ArgumentParser, files: str = "report.html and result.json") -> None:
    """Add what `Output` reads."""
    add_json(parser)
    about = f"write {files} into DIR; earlier ones are kept in DIR/earlier-N"
    parser.add_argument("--out", type=Path, metavar="DIR", help=about)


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


def _require_no_input(paths: list[Path], args: argparse.Namespace) -> None:
    for given in filter(None, (getattr(args, name, None) for name in ("file", "model", "against"))):
        for path in paths:
            if os.path.isfile(given) and path.exists() and path.samefile(given):
                raise InputError(
                    f"--out would replace {given}, which this command reads; choose another folder"
                )


def _backup_of_model(folder: Path) -> Path | None:
    """The backup that already holds the folder's model, with its own report."""
    model = folder / MODEL_FILE
    return next((kept for kept in earlier_folders(folder) if is_same(model, kept / MODEL_FILE)), None)


@dataclass(frozen=True)
class Output:
    """Where a command's result goes. `table` is what it was trained on, and `warnings` are those shown meanwhile."""

    args: argparse.Namespace
    table: Table | None
    warnings: list[str]

    @classmethod
    @contextmanager
    def of(cls, args: argparse.Namespace, table: Table | None = None) -> Iterator[Self]:
        """Put this around the work. It makes the folder first, so that a bad path loses nothing."""
        if (folder := args.out) is not None:
            if folder.exists() and not folder.is_dir():
                raise InputError(f"--out must be a folder, but {folder} is a file")
            folder.mkdir(parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK | os.X_OK):
                raise InputError(f"--out names {folder}, which cannot be written to")
        with noted_warnings() as noted:
            yield cls(args, table, noted)

    def deliver(
        self, result: Any, files: Callable[[], Files] = dict, text: Callable[[], str] | None = None
    ) -> None:
        """Save into `--out` and print, each even if the other fails.

        `files` gives what goes beside the report and the JSON, and `text` what is printed in place of the result.
        """
        args = self.args
        content = self._content(result) if args.json or args.out else {}

        def printed() -> str:
            return to_json(content) if args.json else (text or result.__str__)()

        try:
            if args.out:
                with locked(args.out):
                    self._save(result, content, files())
        except BaseException as error:
            # A closed stdout must not hide that the work was not saved.
            with suppress(OSError):
                print(printed(), flush=True)
            if isinstance(error, OSError):
                raise OSError(f"nothing in {args.out} was changed, as saving failed: {error}") from None
            raise
        print(printed())

    def _content(self, result: Any) -> dict[str, Any]:
        """The result's JSON, with the warnings from reading a file before its own."""
        content: dict[str, Any] = result.to_dict()
        if self.table is not None:
            every = serious_first([*self.table.warnings, *content["warnings"]])
            return content | {"warnings": every, "table": self.table.to_dict()}
        if "model" in self.args:
            return content | {"warnings": list(dict.fromkeys([*self.warnings, *result.warnings]))}
        return content

    def _save(self, result: Any, content: dict[str, Any], files: Files) -> None:
        """An earlier run is backed up whole. Its model also stays in use, unless this run has one of its own."""
        folder, noted = self.args.out, self.warnings
        files = {
            path.name: None for path in sorted(folder.iterdir()) if _FIGURES.fullmatch(path.name)
        } | files
        changing = [folder / name for name in (REPORT_FILE, RESULT_FILE, *files)]
        _require_no_input(changing, self.args)
        earlier, backup = [path for path in changing if path.is_file()], next_folder(folder)
        if MODEL_FILE not in files and (model := folder / MODEL_FILE).is_file():
            if (home := _backup_of_model(folder)) is None and earlier:
                earlier, home = [*earlier, model], backup
            message = f"{model} is from an earlier run, and this run's report and result do not tell how it was made"
            message += f"; those that do are in {home}" if home else ""
            warn(message, UserWarning)
            noted = [*noted, message]
            content = content | {"warnings": [*content.get("warnings", ()), message]}
        files[RESULT_FILE] = f"{to_json(content)}\n".encode()
        files[REPORT_FILE] = page_bytes(result, self.table, self.args.command_line, noted, folder)
        with backed_up(earlier, backup):
            write_together({folder / name: data for name, data in files.items()})
