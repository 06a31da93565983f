"""Whether a scikit-learn estimator's fit converged, by its iterations and by what it warned of."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from fastboot._codes import Status
from fastboot.engine._wrapped import is_search

_HEARD: ContextVar[list[Warning] | None] = ContextVar("heard", default=None)


@cache
def _listen() -> None:
    """Note each ConvergenceWarning where it is made, which changes nothing of how it is shown.

    `catch_warnings` cannot serve: its filters are shared by all threads, and a warning that is ignored, or was shown
    before, reaches no hook. A status must depend on neither.
    """
    from sklearn.exceptions import ConvergenceWarning

    made = ConvergenceWarning.__init__

    def noted(warning: Warning, *args: Any) -> None:
        made(warning, *args)
        if (heard := _HEARD.get()) is not None:
            heard.append(warning)

    ConvergenceWarning.__init__ = noted


@contextmanager
def convergence_warnings() -> Iterator[list[Warning]]:
    """Collect those of this thread alone."""
    _listen()
    heard: list[Warning] = []
    token = _HEARD.set(heard)
    try:
        yield heard
    finally:
        _HEARD.reset(token)


def _fitted_parts(held: Any, seen: set[int]) -> Iterator[Any]:
    """Each wrapper keeps its fitted copies under a name of its own, so all attributes are searched."""
    if isinstance(held, list | tuple):
        for item in held:
            yield from _fitted_parts(item, seen)
    elif isinstance(held, type) or id(held) in seen:
        return
    elif hasattr(held, "fit") or hasattr(held, "predict_proba"):
        seen.add(id(held))
        yield held
        yield from _fitted_parts(list(getattr(held, "__dict__", {}).values()), seen)


def _ran_out(part: Any) -> bool:
    if hasattr(part, "_heaviest"):  # The model of one of fastboot's own estimators.
        return part.family is None and bool((part._heaviest.ensemble.status == Status.MAX_ITER).all())
    # Boosting is meant to take all its rounds.
    if hasattr(part, "n_trees_per_iteration_") or hasattr(part, "n_estimators"):
        return False
    n_iter, limit = getattr(part, "n_iter_", None), getattr(part, "max_iter", None)
    return n_iter is not None and limit is not None and 0 < limit <= np.max(n_iter)


def status_of(estimator: Any, heard: list[Warning]) -> Status:
    """`heard` is what its fit warned of. A search also warns of the settings that it then drops."""
    parts = list(_fitted_parts(estimator, set()))
    warned = bool(heard) and not any(map(is_search, parts))
    return Status.MAX_ITER if warned or any(map(_ran_out, parts)) else Status.CONVERGED
