"""Rows of pandas arguments are paired by their index labels, as pandas pairs them."""

from typing import Any

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._checks import offers
from fastboot._outcomes import Surv
from fastboot.exceptions import InputError

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 5_000, 200
# A correlation of so many standard errors is seldom chance.
_CLEAR_Z = 2.8


def index_of(values: Any) -> Any:
    """The index of a pandas frame or series, or None."""
    return values.index if offers(values, "index", "iloc") else None


def _is_reset(index: Any) -> bool:
    return bool(index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index))))


def _scores(values: Any) -> Doubles:
    """(n_rows, n_columns) standardised ranks, with text in its order of appearance."""
    import pandas as pd

    frame = pd.DataFrame(values).iloc[:, :_SAMPLED_COLUMNS]
    columns = [
        cells if cells.dtype.kind in "biufmM" else pd.Series(pd.factorize(cells.astype(str))[0])
        for _, cells in frame.items()
    ]
    ranks = np.column_stack([cells.rank(na_option="top").to_numpy(float) for cells in columns])
    return (ranks - ranks.mean(axis=0)) / np.maximum(ranks.std(axis=0), 1e-9)


def _belong_by_position(X: Any, values: Any, by_label: Indices) -> bool:
    """Whether the rows are related as they stand, and more so than as their labels would pair them.

    That is so after a shuffle, if only one of the two then lost its labels, as to a scaler.
    """
    rows = np.arange(len(by_label))[:: 1 + len(by_label) // _SAMPLED_ROWS]
    inputs = _scores(X.iloc[rows])
    in_place, paired = (
        np.abs(inputs.T @ _scores(values.iloc[order])).max() / np.sqrt(len(rows))
        for order in (rows, by_label[rows])
    )
    return bool(in_place > max(_CLEAR_Z, paired))


def _order(X: Any, values: Any, name: str) -> Indices | None:
    """The position in `values` of each row of X, or None if they are paired as they stand."""
    index, other = X.index, values.index
    if len(index) != len(other) or index.nlevels != other.nlevels or index.equals(other):
        return None
    shared, is_reset = index.isin(other), _is_reset(index) or _is_reset(other)
    if shared.all() and index.is_unique and other.is_unique:
        by_label = other.get_indexer(index)
        return None if is_reset and _belong_by_position(X, values, by_label) else by_label
    # An index that was reset says nothing of its rows, and two in rising order may be a lag that is meant.
    if is_reset or not shared.any() or (index.is_monotonic_increasing and other.is_monotonic_increasing):
        return None
    fault = "repeat" if shared.all() else "are not all the same"
    raise InputError(
        f"the index labels of {name} are in another order than those of the rows, and {fault}, so they cannot be "
        f"paired; give both the same index, or pass {name}.to_numpy() to pair them by position"
    )


def aligned(X: Any, /, **vectors: Any) -> dict[str, Any]:
    """Return the `vectors` in the order of X's rows. If X has no index, the first that has one stands for it."""
    for name, values in vectors.items():
        if isinstance(values, Surv) and values._index is not None and index_of(X) is not None:
            import pandas as pd

            order = _order(X, pd.DataFrame(np.asarray(values), values._index), name)
            vectors[name] = values if order is None else values[order]
    indexed = {name: values for name, values in vectors.items() if index_of(values) is not None}
    first = X if index_of(X) is not None else next(iter(indexed.values()), None)
    orders: list[tuple[Any, Indices | None]] = []
    for name, values in indexed.items():
        # Arguments with one index come from one frame, and so move together.
        known = [order for index, order in orders if index.equals(values.index)]
        orders.append((values.index, order := known[0] if known else _order(first, values, name)))
        if order is not None:
            vectors[name] = values.iloc[order]
    return vectors
