from dataclasses import dataclass
from typing import Any

from fastboot._checks import flag, plain, whole_number
from fastboot._data import (
    CLASSIFICATION,
    MAX_ROWS,
    Proportions,
    Rows,
    VectorLike,
    class_shares,
    read_targets,
    whole_counts,
)
from fastboot.resampling._draws import Draws
from fastboot.resampling._scheme import Plan, Scheme


@dataclass(frozen=True)
class ClassProportions(Scheme):
    """Draw an exact number of rows from each class (Dupret & Koda 2000, section 3.3).

    proportions: `{label: share}`, where classes left out divide the rest naturally; or a share per class.
    size: the number of draws; by default the number of rows.
    replace: whether a row can be drawn again.

    This suits a population that is known in full. On a sample, a high share leaves no row of a rare class
    to test on: use `Bootstrap` with `Learner(proportions=...)`.
    """

    proportions: Proportions
    size: int | None = None
    replace: bool = True
    n_resamples: int = 200

    def __post_init__(self) -> None:
        if self.size is not None:
            whole_number("size", self.size, 1, MAX_ROWS)
        flag("replace", self.replace)
        whole_number("n_resamples", self.n_resamples, 1)

    def class_counts(self, y: VectorLike) -> dict[Any, int]:
        """Return the draws that each class gives: its share of `size`, rounded so that they add up."""
        rows = Rows(*read_targets(y, task=CLASSIFICATION))
        return dict(zip(rows.task.classes.tolist(), self._draws(rows), strict=True))

    def _draws(self, rows: Rows) -> list[int]:
        shares = class_shares("proportions", self.proportions, rows.task.classes, rows.class_counts)
        draws: list[int] = whole_counts(shares, int(self.size or rows.n_rows)).tolist()
        for label, wanted, there in zip(rows.task.classes, draws, rows.class_counts, strict=True):
            if wanted > there and not self.replace:
                raise ValueError(
                    f"proportions and size ask for {wanted} rows of class {plain(label)!r}, which has {there}; "
                    "lower them, or give replace=True"
                )
        return draws

    def _plan(self, rows: Rows, seed: int) -> Plan:
        rows.task.require_classes("ClassProportions")
        if rows.groups is not None:
            raise ValueError(
                "ClassProportions draws single rows, so it cannot keep groups whole; "
                "use Bootstrap with Learner(proportions=...)"
            )
        return Draws.of(
            rows.targets,
            self._draws(rows),
            n_resamples=int(self.n_resamples),
            replace=bool(self.replace),
            seed=seed,
            changes_mix=True,
        )
