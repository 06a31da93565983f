"""How a result was made: its table, learner, schemes and seed. `experiments` reports them too."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._codes import Status
from fastboot._display import Shown
from fastboot._training import LearnerLike
from fastboot.assessment._descriptions import learner_as_code, learner_in_words
from fastboot.assessment._setup import SchemeName, Setup
from fastboot.resampling import unit_count

_ENDINGS = {
    "max_iter": "ran to their limit of iterations",
    "stopped_early": "stopped early",
    "not_fitted": "did not fit their rows",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunDetails(Shown):
    n_rows: int
    n_groups: int | None
    n_copies: int
    left_out: dict[str, str]
    task: str
    classes: dict[Any, int] | None
    positive: Any
    learner: str
    schemes: tuple[str, ...]
    seed: int
    instruction_sets: tuple[str, ...]
    releases: tuple[str, ...]
    status: dict[str, int]
    warnings: tuple[str, ...]
    _learner_in_words: str
    _schemes_in_words: str

    def _heading(self, with_learner: bool = True) -> str:
        groups = f" in {self.n_groups:,} groups" if self.n_groups else ""
        groups += f" ({self.n_copies:,} rows are duplicates)" if self.n_copies else ""
        positive = "" if self.positive is None else f"; the positive class is {self.positive!r}"
        lines = [
            f"{self.n_rows:,} rows{groups}, {self.task}{positive}",
            f"Resampling: {self._schemes_in_words}",
        ]
        if with_learner:
            lines.append(f"Learner: {self._learner_in_words}")
        return "\n".join(lines)

    def _status_text(self) -> str:
        return ", ".join(f"{count:,} {_ENDINGS.get(status, status)}" for status, count in self.status.items())


def run_details(
    setup: Setup, learner: LearnerLike, schemes: Sequence[SchemeName], statuses: Iterable[NDArray[np.int8]]
) -> dict[str, Any]:
    """The fields of `RunDetails`, but for the warnings."""
    dataset, outcome = setup.dataset, setup.dataset.outcome
    codes = Counter(code for status in statuses for code in status.ravel().tolist())
    return {
        "n_rows": dataset.n_rows,
        "n_groups": None if dataset.rows.as_given.groups is None else unit_count(dataset.rows),
        "n_copies": dataset.rows.n_copies,
        "left_out": dict(dataset.left_out),
        "task": outcome.task,
        "classes": outcome.rows_by_class(dataset.targets) or None,
        "positive": outcome.positive_label,
        "learner": learner_as_code(learner),
        "_learner_in_words": learner_in_words(learner),
        "schemes": tuple(scheme.code for scheme in schemes),
        "_schemes_in_words": "; ".join(scheme.words for scheme in schemes),
        "seed": setup.seed,
        "instruction_sets": setup.execution.instruction_sets,
        "releases": setup.execution.releases,
        "status": {Status(code).name.lower(): count for code, count in codes.most_common()},
    }
