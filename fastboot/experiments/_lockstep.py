"""Run several calls in lockstep, so that what each asks for at one stage can be served with what the others ask for.

Each call has a thread, but only as a coroutine: one runs at a time, and always in the same order.
"""

import contextvars
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from queue import SimpleQueue
from typing import Any, TypeVar

Asked = TypeVar("Asked")
Served = TypeVar("Served")
T = TypeVar("T")

_CANCEL = object()


class _Coroutine:
    """After `resume`, `value` is what the call asks for or, once it `has_ended`, what it returned."""

    def __init__(self, call: Callable[[Callable[[Any], Any]], Any]) -> None:
        self.value: Any = None
        self._error: BaseException | None = None
        self.has_ended = False
        self._replies, self._paused = SimpleQueue[Any](), SimpleQueue[None]()
        self._thread = threading.Thread(target=contextvars.copy_context().run, args=(self._run, call))

    def _run(self, call: Callable[[Callable[[Any], Any]], Any]) -> None:
        try:
            self.value = call(self._ask)
        except BaseException as error:
            self._error = error
        self.has_ended = True
        self._paused.put(None)

    def _ask(self, asked: Any) -> Any:
        self.value = asked
        self._paused.put(None)
        if (reply := self._replies.get()) is _CANCEL:
            raise CancelledError
        return reply

    def resume(self, reply: Any = None) -> None:
        if self._thread.ident is None:
            self._thread.start()
        else:
            self._replies.put(reply)
        self._paused.get()
        if self._error is not None:
            raise self._error

    def close(self) -> None:
        if self._thread.ident is not None:
            self._replies.put(_CANCEL)
            self._thread.join()


def in_lockstep(
    calls: Sequence[Callable[[Callable[[Asked], Served]], T]], serve: Callable[[list[Asked]], list[Served]]
) -> list[T]:
    """Return `call(ask)` for each. `ask` waits until every call has asked or ended, and `serve` answers all."""
    coroutines = [*map(_Coroutine, calls)]
    try:
        for coroutine in coroutines:
            coroutine.resume()
        while waiting := [coroutine for coroutine in coroutines if not coroutine.has_ended]:
            for coroutine, reply in zip(waiting, serve([each.value for each in waiting]), strict=True):
                coroutine.resume(reply)
    finally:
        for coroutine in coroutines:
            coroutine.close()
    return [coroutine.value for coroutine in coroutines]
