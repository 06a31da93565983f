"""Tell the user whether the resamples keep duplicate rows together."""

from collections.abc import Iterable

from fastboot._data import Rows, warn_of_data
from fastboot.exceptions import InputError
from fastboot.resampling._plan import Plan


def _divides_duplicates(plan: Plan, rows: Rows) -> bool:
    assert rows.duplicates
    return any(
        rows.duplicates.is_divided_by(plan.counts(b, b + 1)[0] > 0, plan.held_out(b, b + 1)[0])
        for b in range(plan.n_resamples)
    )


def warn_of_duplicates(rows: Rows, plans: Iterable[Plan]) -> tuple[str, ...]:
    """Warn of any duplicates, and of whether the plans keep them together; return the texts."""
    if rows.duplicates is None:
        return ()
    divided = [_divides_duplicates(plan, rows) for plan in plans]
    divided = divided or [not rows.duplicates.is_within(rows.groups)]
    if any(divided) and rows.duplicates.is_asked:
        raise InputError(
            "copies='together', but the resampling trains on a row and holds out its duplicate; use Bootstrap or KFold"
        )
    treatment = "each row is resampled together with its duplicates, or else scores would be optimistic"
    if any(divided):
        which, whose = ("the", "the") if all(divided) else ("one", "its")
        treatment = (
            f"{which} resampling cannot keep them together, and trains on duplicates of rows that it holds out, "
            f"so {whose} scores are optimistic; drop the duplicates"
        )
    return warn_of_data(rows.duplicates.warnings(rows.outcome, rows.targets, treatment))
