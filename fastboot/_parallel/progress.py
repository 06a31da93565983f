"""Progress on stderr: a bar on a terminal, and a few plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A log gets a line when another tenth is done, but none sooner than this after the last.
_SECONDS_BETWEEN_LINES = 10
_THOUSANDTHS = 1000

Advance = Callable[[int], object]


@contextmanager
def progress_display(
    label: str, total: int, shown: bool, stored: int = 0, counted: bool = True
) -> Iterator[Advance]:
    """Give a function to call with each number of resamples finished, besides the `stored` ones.

    Unless they are `counted`, only the share of the total is shown.
    """
    if not shown:
        yield lambda _: None
    elif sys.stderr.isatty():
        from tqdm import tqdm

        form = None if counted else "{l_bar}{bar}| {elapsed}"
        with tqdm(
            desc=label, total=total, initial=stored, unit=" resamples", leave=False, bar_format=form
        ) as bar:
            yield bar.update
    else:
        yield _Lines(label, total, stored, counted)


class OverallProgress:
    """One display for a call whose runs are not all known beforehand. Each run fills the stretch up to some share."""

    def __init__(self, advance: Advance) -> None:
        self._advance, self._at = advance, 0

    @classmethod
    @contextmanager
    def shown(cls, label: str, shown: bool) -> Iterator["OverallProgress"]:
        with progress_display(label, _THOUSANDTHS, shown, counted=False) as advance:
            yield (overall := cls(advance))
            overall._move_to(_THOUSANDTHS)

    @contextmanager
    def stretch(self, end: float, total: int, stored: int, may_recur: bool) -> Iterator[Advance]:
        """As `progress_display`. A run that `may_recur` leaves half of the stretch for the next."""
        start, done = self._at, stored
        length = max(end * _THOUSANDTHS - start, 0) / (2 if may_recur else 1)

        def advance(finished: int) -> None:
            nonlocal done
            done += finished
            self._move_to(start + int(length * min(done / total, 1)))

        yield advance

    def _move_to(self, position: int) -> None:
        if position > self._at:
            self._advance(position - self._at)
            self._at = position


class _Lines:
    def __init__(self, label: str, total: int, done: int, counted: bool) -> None:
        self.label, self.total, self.counted = label, total, counted
        self.done = self.reported = done
        self.began = self.last = time.monotonic()

    def __call__(self, finished: int) -> None:
        self.done += finished
        now = time.monotonic()
        due = self.done - self.reported >= self.total / 10 and now - self.last >= _SECONDS_BETWEEN_LINES
        if due or self.done == self.total:
            self.reported, self.last = self.done, now
            done = (
                f"{self.done} of {self.total} resamples" if self.counted else f"{self.done / self.total:.0%}"
            )
            print(f"{self.label}: {done}, {now - self.began:.1f} s", file=sys.stderr)
