"""Choose the command, and turn errors and warnings into short messages."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import pkgutil
import shlex
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fastboot._signals import Terminated, sigterm_raises
from fastboot._version import __version__
from fastboot.cli import flags
from fastboot.exceptions import FastbootError

if TYPE_CHECKING:
    from concurrent.futures import Executor


PROGRAM = "fastboot-nn"
INTERNAL_ERROR, BAD_INPUT, INTERRUPTED, BROKEN_PIPE, TERMINATED = 1, 2, 130, 141, 143


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Make a model of a table, with the evidence to defend it. Start with tune.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(flags.__path__):
        if module.name.startswith("_"):
            continue
        command = importlib.import_module(f"{flags.__name__}.{module.name}")
        about = command.__doc__ or ""
        # An abbreviated flag would stop working the day that a second flag begins the same way.
        subparser = subparsers.add_parser(
            module.name.replace("_", "-"),
            help=about.partition("\n")[0],
            description=about,
            allow_abbrev=False,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(command=module.name)
    return parser


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    # A closed stderr must not cost the run its results.
    with suppress(OSError):
        print(f"warning: {message}", file=sys.stderr)


def _run(words: list[str], mpi_executor: Executor | None = None) -> int:
    args = _parser().parse_args(words)
    args.command_line, args.mpi_executor = shlex.join([PROGRAM, *words]), mpi_executor
    # Not before, so that help and usage errors need no NumPy.
    from fastboot._checkpoints import ShardFinished
    from fastboot.cli._output import to_json

    command = importlib.import_module(f"fastboot.cli.commands.{args.command}")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            command.run(args)
        except ShardFinished as shard:
            print(to_json(shard.to_dict()) if args.json else shard)
    sys.stdout.flush()
    return 0


def _run_on_ranks(words: list[str]) -> int:
    from fastboot.cli._backends import run_on_ranks

    def command(executor: Executor | None) -> int:
        return _reporting_errors(lambda: _run(words, executor))

    return run_on_ranks(command, aborting=(INTERRUPTED, TERMINATED))


def _reporting_errors(run: Callable[[], int]) -> int:
    try:
        return run()
    except KeyboardInterrupt:
        print(f"{PROGRAM}: interrupted", file=sys.stderr)
        return INTERRUPTED
    except Terminated:
        print(f"{PROGRAM}: terminated", file=sys.stderr)
        return TERMINATED
    except BrokenPipeError:
        # The reader has gone, as after `| head`; Python must not flush into the pipe again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except Exception as error:
        return _report(error)


def _report(error: Exception) -> int:
    traced = os.environ.get("FASTBOOT_TRACEBACK", "") not in ("", "0")
    if traced:
        traceback.print_exception(error)
    if isinstance(error, FastbootError | OSError | ImportError | MemoryError | UnicodeEncodeError):
        print(f"{PROGRAM}: error: {str(error) or type(error).__name__}", file=sys.stderr)
        return BAD_INPUT
    how = "" if traced else " with the traceback that FASTBOOT_TRACEBACK=1 shows"
    print(f"{PROGRAM}: internal error: {type(error).__name__}: {error}", file=sys.stderr)
    print(f"This is a fault in fastboot {__version__}; please report it{how}.", file=sys.stderr)
    return INTERNAL_ERROR


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The terminal's encoding may not hold every label.
        sys.stdout.reconfigure(errors="backslashreplace")
    with sigterm_raises():
        return _reporting_errors(lambda: _run_on_ranks(words) if flags.asks_for_mpi(words) else _run(words))
