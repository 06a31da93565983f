"""pandas matches rows by their index, and fastboot by their position. The user must hear where the two differ."""

from typing import Any

from fastboot._data.columns import offers
from fastboot._data.remarks import said


def index_of(values: Any) -> Any:
    """The index of a pandas frame or series, or None."""
    return values.index if offers(values, "index", "iloc") else None


def _disagree(first: Any, second: Any) -> bool:
    if len(first) != len(second) or first.nlevels != second.nlevels or first.equals(second):
        return False
    shared = first.isin(second)
    if shared.all() and second.isin(first).all():
        return True
    # An index that was reset says nothing of its rows, and two in rising order may be a lag that is meant.
    is_reset = any(index.tolist() == list(range(len(index))) for index in (first, second))
    in_order = first.is_monotonic_increasing and second.is_monotonic_increasing
    return bool(shared.any()) and not (is_reset or in_order)


def check_indexes(**arguments: Any) -> tuple[str, ...]:
    """Warn of each argument whose index puts its rows elsewhere than the first index does; return the texts."""
    found = [(name, index) for name, values in arguments.items() if (index := index_of(values)) is not None]
    return said(
        f"{found[0][0]} and {name} have index labels in different orders, but rows are matched by position; if "
        f"the labels say which belong together, pass {name}.loc[{found[0][0]}.index], and otherwise {name}.to_numpy()"
        for name, index in found[1:]
        if _disagree(found[0][1], index)
    )
