"""Results on stdout and in files."""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._checks import plain
from fastboot._faults import warn
from fastboot._files import write_together
from fastboot._text import serious_first
from fastboot.cli._backups import backed_up, earlier_folders, is_same, locked, next_folder
from fastboot.exceptions import InputError

if TYPE_CHECKING:
    from fastboot._model import Model
    from fastboot.tables import Table


MODEL_FILE, REPORT_FILE, RESULT_FILE = "model.npz", "report.html", "result.json"
# The figures and tables of every command, since one must not stay beside the report of another run.
_FIGURES = re.compile(
    r"(mix_curve|learning_curve|null_scores|mix|optimum|bounds|(errors|distinct)_\d+)\.png"
    r"|((prediction|mape|classification|calibration)_instability|ratio_estimates)\.png|stability_(rows|ratios)\.csv"
    r"|sites_forest_\w+\.png|sites_scores\.csv"
)
# By the name of the file that each is drawn into.
Plots = Mapping[str, Callable[..., Any]]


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


@contextmanager
def noting_warnings(noted: list[str]) -> Iterator[None]:
    """Add the text of each warning to `noted` as it is shown."""
    show_warning = warnings.showwarning

    def note(message: Warning | str, *details: Any, **keywords: Any) -> None:
        # A text that quotes a row's own cell has a form without it, which may be `kept` in a file.
        [text, *_] = getattr(message, "args", None) or [message]
        noted.append(getattr(text, "kept", None) or (text if isinstance(text, str) else str(message)))
        show_warning(message, *details, **keywords)

    with warnings.catch_warnings():
        warnings.showwarning = note
        yield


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


def _attachments(result: Any, plots: Plots, model: Model | None) -> dict[str, bytes]:
    from fastboot._storage import MODEL_FORMAT
    from fastboot.plots import NotApplicable, png

    files = {} if model is None else {MODEL_FILE: MODEL_FORMAT.bytes_of(model._stored("saved"))}
    for name, plot in plots.items():
        with suppress(NotApplicable):
            files[name] = png(plot, result)
    return files


class Output:
    """Where a command's result goes. Make it before the work, so that a bad `--out` loses nothing."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.warnings: list[str] = []
        if (folder := args.out) is not None:
            if folder.exists() and not folder.is_dir():
                raise InputError(f"--out must be a folder, but {folder} is a file")
            folder.mkdir(parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK | os.X_OK):
                raise InputError(f"--out names {folder}, which cannot be written to")

    def noting_warnings(self) -> AbstractContextManager[None]:
        """Put this around the work, so that its warnings reach the report."""
        return noting_warnings(self.warnings)

    def without_repeats(self, result: Any) -> str:
        """The result as text, less those of its warnings that have been shown."""
        every = getattr(result, "warnings", ())
        unshown = tuple(text for text in every if text not in self.warnings)
        return str(replace(result, warnings=unshown) if len(unshown) < len(every) else result)

    def deliver(
        self,
        result: Any,
        table: Table | None = None,
        plots: Plots | None = None,
        model: Model | None = None,
        text: Callable[[], str] | None = None,
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        """Save into `--out` and print, each even if the other fails.

        `table` is what was trained on. The `model`, any other `files`, and those `plots` that apply to the result, are
        saved beside the report and the JSON. `text` gives what is printed in place of the result.
        """
        args = self.args
        content = self._content(result, table) if args.json or args.out else {}

        def printed() -> str:
            if args.json:
                return to_json(content)
            return text() if text else self.without_repeats(result)

        try:
            if args.out:
                with locked(args.out):
                    self._save(
                        result, table, content, {**_attachments(result, plots or {}, model), **(files or {})}
                    )
        except BaseException as error:
            # A closed stdout must not hide that the work was not saved.
            with suppress(OSError):
                print(printed(), flush=True)
            if isinstance(error, OSError):
                raise OSError(f"nothing in {args.out} was changed, as saving failed: {error}") from None
            raise
        print(printed())

    def _content(self, result: Any, table: Table | None) -> dict[str, Any]:
        """The result's JSON, with the warnings from reading a file before its own."""
        content: dict[str, Any] = result.to_dict()
        if table is not None:
            every = serious_first([*table.warnings, *content["warnings"]])
            return content | {"warnings": every, "table": table.to_dict()}
        if "model" in self.args:
            return content | {"warnings": list(dict.fromkeys([*self.warnings, *result.warnings]))}
        return content

    def _save(self, result: Any, table: Table | None, content: dict[str, Any], new: dict[str, bytes]) -> None:
        """An earlier run is backed up whole. Its model also stays in use, unless this run has one of its own."""
        from fastboot.report import page_bytes

        folder, noted = self.args.out, self.warnings
        stale = [path.name for path in sorted(folder.iterdir()) if _FIGURES.fullmatch(path.name)]
        # None removes a file.
        files: dict[str, bytes | None] = dict.fromkeys(stale) | new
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
        files[REPORT_FILE] = page_bytes(result, table, self.args.command_line, noted, folder)
        with backed_up(earlier, backup):
            write_together({folder / name: data for name, data in files.items()})
