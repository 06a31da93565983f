"""SIGTERM, which a scheduler sends when time is up, as an exception: finished work is then stored on the way out."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Terminated(BaseException):
    """To SIGTERM what KeyboardInterrupt is to SIGINT."""


def _die() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)


@contextmanager
def sigterm_raises() -> Iterator[bool]:
    """Make SIGTERM raise `Terminated`, unless the program handles it itself. Give whether it now does."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield False
        return
    owner = os.getpid()

    def handle(*_: object) -> None:
        # A pool's worker that is forked meanwhile inherits this handler.
        if os.getpid() != owner:
            _die()
        # A launcher may pass on the signal that the scheduler sent to all; a second must not cut the last write.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise Terminated

    signal.signal(signal.SIGTERM, handle)
    try:
        yield True
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def sigterm_deferred() -> Iterator[None]:
    """Let SIGTERM end the process as it would have, but only after the block has cleaned up."""
    with sigterm_raises() as ours:
        try:
            yield
        except Terminated:
            if ours:
                _die()
            raise
