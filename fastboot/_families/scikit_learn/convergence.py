"""Whether a scikit-learn estimator's fit converged.

Its `ConvergenceWarning` cannot tell: warning filters are shared by all threads, and a status must depend on none.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastboot._codes import Status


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


def _used_up_iterations(part: Any) -> bool:
    if hasattr(part, "_heaviest"):  # The model of one of fastboot's own estimators.
        return part.family is None and bool((part._heaviest.ensemble.status == Status.MAX_ITER).all())
    # Boosting is meant to take all its rounds.
    if hasattr(part, "n_trees_per_iteration_") or hasattr(part, "n_estimators"):
        return False
    if not getattr(part, "converged_", True):
        return True
    n_iter, limit = getattr(part, "n_iter_", None), getattr(part, "max_iter", None)
    return n_iter is not None and limit is not None and 0 < limit <= np.max(n_iter)


def status_of(estimator: Any) -> Status:
    return (
        Status.MAX_ITER
        if any(map(_used_up_iterations, _fitted_parts(estimator, set())))
        else Status.CONVERGED
    )
