"""What a job's learners need of the table, which screening must know before it leaves a column out."""

from collections.abc import Iterable, Iterator
from typing import Any

from fastboot._data import Columns, Monotone, TableLike, read_monotone
from fastboot.engine._learner import Learner, LearnerLike
from fastboot.engine._wrapped import parts, will_predict

_CATEGORY_SETTINGS = ("cat_features", "categorical_features", "categorical_feature")


def _selections(estimator: Any) -> Iterator[Any]:
    """Each way in which it, or a part of it, picks columns."""
    for part in parts(estimator):
        settings = part.get_params(deep=False)
        yield from (columns for _, step, columns in settings.get("transformers") or () if step != "drop")
        yield from (
            settings[name] for name in _CATEGORY_SETTINGS if not isinstance(settings.get(name), str | None)
        )


def _picked(selection: Any) -> list[Any]:
    """A selector that goes by the columns' types picks none in particular."""
    if callable(selection):
        return []
    return [selection] if isinstance(selection, str | int | slice) else list(selection)


def columns_needed(
    X: TableLike, learners: Iterable[LearnerLike], monotone: Monotone = None
) -> dict[str, Any]:
    """The arguments `needed` and `monotone` of `Dataset.read`. What picks columns by position needs them all."""
    picked, bound = list[Any](), dict[str, int]()
    for learner in learners:
        if isinstance(learner, Learner):
            picked += [0] * (learner.network.masks is not None)
            bound = (read_monotone(learner.network.monotone) or {}) | bound
        elif will_predict(learner):
            picked += (column for selection in _selections(learner) for column in _picked(selection))
    needed = picked if all(isinstance(column, str) for column in picked) else Columns(X).names
    return {"needed": needed, "monotone": bound | (read_monotone(monotone) or {})}
