"""What a plan does with rows that are copies of one original."""

from collections.abc import Iterable

from fastboot._data import Rows, warn_of_data
from fastboot.exceptions import InputError
from fastboot.resampling._scheme import Plan


def _divides_copies(plan: Plan, rows: Rows) -> bool:
    assert rows.duplicates
    return any(
        rows.duplicates.is_divided_by(plan.counts(b, b + 1)[0] > 0, plan.held_out(b, b + 1)[0])
        for b in range(plan.n_resamples)
    )


def check_copies(rows: Rows, plans: Iterable[Plan]) -> tuple[str, ...]:
    """Warn of any copies, and of whether the plans keep them together; return the texts."""
    if rows.duplicates is None:
        return ()
    divided = [_divides_copies(plan, rows) for plan in plans] or [not rows.duplicates.is_within(rows.groups)]
    if any(divided) and rows.duplicates.is_asked:
        raise InputError(
            "copies='together', but the resampling trains on a row and holds out its copy; use Bootstrap or KFold"
        )
    outcome = "each row is resampled together with its copies, which would otherwise flatter every score"
    if any(divided):
        which = "its scores" if not all(divided) else "the scores"
        outcome = (
            f"{'the' if all(divided) else 'one'} resampling cannot keep them together, and trains on copies of "
            f"rows that it holds out, so {which} flatter; drop the copies"
        )
    return warn_of_data(rows.duplicates.warnings(rows.task, rows.targets, outcome))
