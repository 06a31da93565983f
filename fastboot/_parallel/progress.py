"""Progress on stderr: a bar on a terminal, and a few plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A log gets a line when another tenth is done, but none sooner than this after the last.
_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_display(
    label: str, total: int, shown: bool, stored: int = 0
) -> Iterator[Callable[[int], object]]:
    """Give a function to call with each number of resamples finished, besides the `stored` ones."""
    if shown and stored:
        print(f"{label}: {stored} of {total} resamples are in the checkpoint", file=sys.stderr)
    if not shown:
        yield lambda _: None
    elif sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(desc=label, total=total, initial=stored, unit=" resamples", leave=False) as bar:
            yield bar.update
    else:
        yield _Lines(label, total, stored)


class _Lines:
    def __init__(self, label: str, total: int, done: int) -> None:
        self.label, self.total = label, total
        self.done = self.reported = done
        self.began = self.last = time.monotonic()

    def __call__(self, finished: int) -> None:
        self.done += finished
        now = time.monotonic()
        due = self.done - self.reported >= self.total / 10 and now - self.last >= _SECONDS_BETWEEN_LINES
        if due or self.done == self.total:
            self.reported, self.last = self.done, now
            print(
                f"{self.label}: {self.done} of {self.total} resamples, {now - self.began:.1f} s",
                file=sys.stderr,
            )
