"""How a result was made: its table, learner, schemes and seed. `experiments` reports them too."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fastboot._arrays import Array
from fastboot._codes import Status
from fastboot._display import Shown
from fastboot._outcomes import Survival
from fastboot._training import LearnerLike
from fastboot.assessment._descriptions import (
    learner_as_code,
    learner_in_words,
    scheme_as_code,
    scheme_in_words,
)
from fastboot.assessment._setup import Setup
from fastboot.resampling import unit_count

_ENDINGS = {
    "max_iter": "ran to their limit of iterations",
    "stopped_early": "stopped early",
    "not_fitted": "did not fit their rows",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunDetails(Shown):
    """What every result that scores a learner says of its making.

    Attributes
    ----------
    n_rows : int
        The number of rows in the table.
    n_groups : int or None
        The number of groups; None if no `groups` were given.
    n_copies : int
        The number of rows that were taken for duplicates of others.
    left_out : dict
        ``{column: reason}`` for the columns that screening left out. `keep` overrules it.
    task : str
        "classification", "regression", "count", "amount" or "survival".
    horizon : float or None
        For a survival outcome, the time at which risks are judged.
    classes : dict or None
        ``{label: number of rows}``; None for a quantity.
    positive : label or None
        The positive class; None unless there are two classes.
    learner : str
        The learner, written as Python code.
    schemes : tuple of str
        The resampling schemes, as text.
    seed : int
        The seed that was used. Given as `rng`, it reproduces the result.
    instruction_sets : tuple of str
        The processor instruction sets that trained the fits, such as "avx2". The last bits of a result depend on them.
    releases : tuple of str
        The releases of fastboot that did the work. There are several if a checkpoint was begun by another release.
    status : dict of str to int
        How many fits ended in each way: "converged", "max_iter", "stopped_early", "not_fitted" or "diverged".
    warnings : tuple of str
        The text of each warning that was given about the table or the estimates.
    """

    n_rows: int
    n_groups: int | None
    n_copies: int
    left_out: dict[str, str]
    task: str
    horizon: float | None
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
        positive = positive if self.horizon is None else f"; risks are of the event by time {self.horizon:g}"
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
    setup: Setup, learner: LearnerLike, statuses: Iterable[Array], warnings: tuple[str, ...]
) -> dict[str, Any]:
    """The fields of `RunDetails`. `statuses` say how the fits ended, and `warnings` are those about the estimates."""
    dataset, outcome = setup.dataset, setup.dataset.outcome
    codes = Counter(code for status in statuses for code in status.ravel().tolist())
    return {
        "n_rows": dataset.n_rows,
        "n_groups": None if dataset.rows.as_given.groups is None else unit_count(dataset.rows),
        "n_copies": dataset.rows.n_copies,
        "left_out": dict(dataset.left_out),
        "task": outcome.task,
        "horizon": outcome.horizon if isinstance(outcome, Survival) else None,
        "classes": outcome.rows_by_class(dataset.targets) or None,
        "positive": outcome.positive_label,
        "learner": learner_as_code(learner),
        "_learner_in_words": learner_in_words(learner),
        "schemes": tuple(scheme_as_code(scheme, plan) for scheme, plan in setup.schemes),
        "_schemes_in_words": "; ".join(scheme_in_words(scheme, plan) for scheme, plan in setup.schemes),
        "seed": setup.seed,
        "instruction_sets": setup.execution.instruction_sets,
        "releases": setup.execution.releases,
        "status": {Status(code).name.lower(): count for code, count in codes.most_common()},
        "warnings": setup.warnings + warnings,
    }
